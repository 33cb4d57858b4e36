"""A published inspections study."""

from functools import cached_property
from typing import Annotated

import pandas as pd
from pydantic import Field

from pipelines.settings import PalateError, unknown
from pipelines.studies.inspections.features import Evidence
from pipelines.studies.inspections.model import Forecaster, forecast
from pipelines.studies.inspections.tables import PLANNED
from pipelines.studies.inspections.worklist import Shares, fill_worklist
from pipelines.studies.study import MOST_RESULTS, Id, Study, Text, method
from pipelines.tables.contract import Contract

Capacity = Annotated[int | None, Field(ge=1, le=MOST_RESULTS, description="How many businesses, if not as configured.")]


class InspectionsStudy(Study):
    @property
    def menu(self) -> dict[str, str]:
        return {"worklist": "Worklist", "history": "History", "predict": "Forecast"}

    @property
    def inputs(self) -> Contract:
        return PLANNED

    @method
    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The violations that a visit to each business_id on each date would find, from what was known before then.

        The counts are fitted for the weighted RMSLE. `risk` is the expected number of severe violations.
        """
        asked = self._typed(PLANNED, frame)
        answer = forecast(*self._forecaster, asked).set_axis(frame.index)
        if strangers := (self._forecaster[1].places(asked["business_id"]) < 0).sum():
            answer.attrs["note"] = f"Rows for an unknown business, which get a newcomer's forecast: {strangers:,}."
        return answer

    @method
    def worklist(
        self,
        capacity: Capacity = None,
        neighbourhood: Annotated[Text | None, Field(description="Only businesses in this neighbourhood.")] = None,
        zip: Annotated[Id | None, Field(description="Only businesses with this postal code.")] = None,
        facility_type: Annotated[Text | None, Field(description="Only businesses of this type.")] = None,
    ) -> pd.DataFrame:
        """The open businesses to visit next: the riskiest, the longest overdue, and a few drawn by lot."""
        rows = self._priorities
        for column, wanted in {"neighbourhood": neighbourhood, "zip": zip, "facility_type": facility_type}.items():
            if wanted:
                matches = self._priorities[column].str.casefold() == wanted.strip().casefold()
                if not matches.any():
                    raise PalateError(unknown(column, wanted, self._priorities[column].dropna().unique()))
                rows = rows[matches[rows.index]]
        capacity = capacity or self.settings["capacity"]
        answer = fill_worklist(rows, capacity, Shares(self.settings["overdue_share"], self.settings["random_share"]))
        if len(answer) < capacity:
            answer.attrs["note"] = f"There are only {len(answer):,} open businesses to choose from."
        return answer

    @method
    def history(self, business_id: Annotated[Id, Field(description="The business to look up.")]) -> pd.DataFrame:
        """A business's inspections, the latest first."""
        visits = self._visits[self._visits["business_id"] == business_id]
        answer = visits.iloc[::-1].reset_index(drop=True)
        if answer.empty:
            answer.attrs["note"] = f"No inspection of {business_id!r} is on record."
        return answer

    @cached_property
    def _forecaster(self) -> tuple[Forecaster, Evidence]:
        saved = self.model("violations")
        return Forecaster.restore(saved["forecaster"]), Evidence(**saved["evidence"])

    @cached_property
    def _priorities(self) -> pd.DataFrame:
        return self.table("priorities")

    @cached_property
    def _visits(self) -> pd.DataFrame:
        return self.table("inspections")

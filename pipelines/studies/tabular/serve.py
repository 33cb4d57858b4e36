from functools import cached_property

import pandas as pd

from pipelines.learn.inputs import Inputs
from pipelines.studies.predicting import PredictingStudy
from pipelines.studies.tabular import features
from pipelines.tables.contract import Column, ColumnType, Contract


class TabularStudy(PredictingStudy):
    @property
    def menu(self) -> dict[str, str]:
        return {"predict": "Predict"}

    @cached_property
    def _roles(self) -> dict[str, features.Role]:
        return self.model("columns")["roles"]

    @property
    def categories(self) -> list[str]:
        return [name for name, role in self._roles.items() if role == "category"]

    @property
    def inputs(self) -> Contract:
        types: dict[str, ColumnType] = {
            name: "text" if role == "category" else role for name, role in self._roles.items()
        }
        types |= {self.settings["time"]: "date"} if self.settings["time"] else {}
        return Contract(
            "rows", "A case to predict.", tuple(Column(name, kind, "", must_exist=True) for name, kind in types.items())
        )

    def _prepare(self, rows: pd.DataFrame) -> Inputs:
        return features.inputs(rows, self._roles, self.settings["time"])

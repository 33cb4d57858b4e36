"""The settings of an inspections study."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from pipelines.studies.settings import StudySettings

Weight = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class InspectionsSettings(StudySettings):
    capacity: int = Field(50, ge=1, description="How many businesses the worklist names.")
    scope: list[str] = Field([], description="The facility types to study, such as restaurant. All, if none is given.")
    weights: tuple[Weight, Weight, Weight] = Field(
        (1, 2, 5), description="What a minor, a major and a severe violation count for in the metric."
    )
    random_share: float = Field(0.1, ge=0, le=1, description="The share of the worklist that is drawn by lot.")
    overdue_share: float = Field(0.1, ge=0, le=1, description="The share of the worklist kept for overdue businesses.")
    overdue_days: int = Field(365, ge=1, description="A business is overdue after this long without a visit.")
    reinspection_days: int = Field(
        30,
        ge=0,
        description="A visit of no stated type this soon after a failed one is a re-inspection. Businesses visited "
        "this recently go to the back of the worklist's queue.",
    )
    horizon_days: int = Field(90, ge=1, le=3650, description="How far ahead models are trained and tested to forecast.")
    backtests: int = Field(3, ge=2, le=24, description="Periods to backtest. The last one scores; the others choose.")
    use_cuisine: bool = Field(False, description="Let the served model use cuisines and the words that name them.")
    use_snapshots: bool = Field(
        False, description="Let the served model use undated stars, review counts, check-ins and reviewers' figures."
    )
    keep_bulk_entries: bool = Field(
        False, description="Keep days with ten times the usual number of records, nearly all of them clean."
    )

    @field_validator("scope", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.random_share + self.overdue_share > 1:
            raise ValueError("random_share and overdue_share must not add up to more than 1.")
        return self

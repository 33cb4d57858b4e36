"""The model's inputs for any visit, from what was known before its cutoff."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pipelines.studies.inspections.history import Columns, History, Moments
from pipelines.studies.inspections.running import Totals

REVIEW_WINDOWS = (30, 90)
_REVIEW_PRIOR = 3
_YEAR_DAYS = 365.2425


@dataclass(frozen=True)
class Evidence:
    """Everything that features are made from. It is saved with the model, so serving computes them as training did."""

    business_ids: list[str]
    visits: pd.DataFrame
    attributes: pd.DataFrame
    groups: dict[str, np.ndarray]
    signals: pd.DataFrame
    horizon_days: int

    def features(self, moments: Moments) -> pd.DataFrame:
        columns = self.history.features(moments) | self._calendar(moments) | self._reviews(moments)
        values = np.column_stack([*columns.values(), self.attributes.to_numpy()[moments.place]])
        return pd.DataFrame(values.astype(np.float32), columns=[*columns, *self.attributes])

    def places(self, business_ids: pd.Series) -> np.ndarray:
        return self._roster.get_indexer(business_ids)

    def state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _roster(self) -> pd.Index:
        return pd.Index(self.business_ids)

    @property
    def tomorrow(self) -> int:
        """The first day of which nothing is known."""
        return int(self.visits["day"].max()) + 1

    @cached_property
    def history(self) -> History:
        return History(self.visits, **self.groups)

    @cached_property
    def review_totals(self) -> Totals:
        said = self.signals.drop(columns=["place", "day"])
        values = {**said.fillna(0), "reviews": np.ones(len(said)), "users": said["user_stars"].notna()}
        return Totals(self.signals["place"].to_numpy(), self.signals["day"].to_numpy(), values)

    def recent_reviews(self, moments: Moments, days: int) -> Columns:
        ever = self.review_totals.before(moments.place, moments.cutoff)
        older = self.review_totals.before(moments.place, moments.cutoff - days)
        return {name: ever[name] - older[name] for name in ever}

    def _calendar(self, moments: Moments) -> Columns:
        weekday = (moments.day + 3) % 7
        season = 2 * np.pi * (moments.day % _YEAR_DAYS) / _YEAR_DAYS
        return {
            "days_ahead": np.minimum(moments.day - moments.cutoff, self.horizon_days),
            "weekday": weekday,
            "weekend": weekday >= 5,
            "winter": np.cos(season),
            "spring": np.sin(season),
        }

    def _reviews(self, moments: Moments) -> Columns:
        if self.signals.empty:
            return {}
        ever = self.review_totals.before(moments.place, moments.cutoff)
        found = {}
        recent = {str(days): self.recent_reviews(moments, days) for days in REVIEW_WINDOWS}
        for span, sums in {"all": ever, **recent}.items():
            found[f"text_{span}_none"] = sums["reviews"] == 0
            found[f"text_{span}_reviews"] = np.log1p(sums["reviews"])
            for name in ("hygiene", "sentiment"):
                found[f"text_{span}_{name}"] = sums[name] / (sums["reviews"] + _REVIEW_PRIOR)
        users = np.where(ever["users"] > 0, ever["users"], np.nan)
        return found | {f"snapshot_{name}": ever[name] / users for name in ("user_reviews", "user_stars")}

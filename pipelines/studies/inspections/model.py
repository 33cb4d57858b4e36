"""A fitted forecaster, in the one form that every servable candidate takes."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from pipelines.studies.inspections.features import Evidence
from pipelines.studies.inspections.history import Moments
from pipelines.studies.inspections.running import day_numbers
from pipelines.text.asof import DatedCounts
from pipelines.text.tokens import Tfidf

_SHARPNESS = 10
_BATCH_ROWS = 20_000


@dataclass(frozen=True)
class Regression:
    """A straight line through the columns, and trees that correct it."""

    columns: list[str]
    low: np.ndarray
    usual: np.ndarray
    high: np.ndarray
    slopes: np.ndarray
    intercept: float
    trees: str = ""
    link: Literal["identity", "log", "log1p"] = "identity"
    factor: float = 1.0
    """Undoing a log understates an average. This puts it right."""

    def score(self, features: pd.DataFrame) -> np.ndarray:
        values = features[self.columns].to_numpy()
        line = self.offsets(values) @ self.slopes + self.intercept
        return line + self._booster.predict(values) if self.trees and len(values) else line

    def offsets(self, values: np.ndarray) -> np.ndarray:
        """Distances from the usual value, none for a blank. The bounds keep the line from running away."""
        return np.nan_to_num(values.clip(self.low, self.high) - self.usual, copy=False)

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        score = self.score(features)
        if self.link == "log1p":  # A smooth floor, so that the cleanest places still have an order.
            return self.factor * np.expm1(np.logaddexp(0, _SHARPNESS * score) / _SHARPNESS)
        return np.exp(score) if self.link == "log" else score

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.trees)


@dataclass(frozen=True)
class Documents:
    """TF-IDF of a restaurant's reviews from before a cutoff: all of them, or those of the last `days`."""

    tfidf: Tfidf
    counts: DatedCounts
    days: int | None

    def before(self, moments: Moments) -> sparse.csr_array:
        return self.tfidf.weigh(self.counts.before(moments.place, moments.cutoff, self.days))


@dataclass(frozen=True)
class TermEffects:
    """What each term adds to the level."""

    documents: Documents
    slopes: np.ndarray
    intercept: float

    def predict(self, moments: Moments) -> np.ndarray:
        return self.documents.before(moments) @ self.slopes + self.intercept


@dataclass(frozen=True)
class Forecaster:
    weights: Mapping[str, float]
    counts: Mapping[str, Regression]
    """The expected count of each severity."""
    risk: Regression
    level: Regression | None = None
    """The log of the weighted total, which is what the metric compares. The counts are scaled to add up to it."""
    terms: TermEffects | None = None

    def predict(self, features: pd.DataFrame, moments: Moments) -> pd.DataFrame:
        counts = np.column_stack([self.counts[name].predict(features) for name in self.weights]).clip(0)
        if self.level:
            level = self.level.predict(features) + (self.terms.predict(moments) if self.terms else 0)
            total = counts @ np.array(list(self.weights.values()))
            counts *= (np.expm1(level.clip(0)) / np.where(total > 0, total, np.inf))[:, None]
        risk = self.risk.predict(features).clip(0)
        return pd.DataFrame(np.column_stack([counts, risk]), columns=[*self.weights, "risk"], dtype=float)

    @property
    def reads_reviews(self) -> bool:
        return any(column.startswith("text_") for column in self.risk.columns)

    def state(self) -> dict[str, Any]:
        return asdict(self) | {"weights": [list(pair) for pair in self.weights.items()]}

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> Self:
        terms = None
        if saved["terms"]:
            read = saved["terms"]["documents"]
            documents = Documents(Tfidf(**read["tfidf"]), DatedCounts(**read["counts"]), read["days"])
            terms = TermEffects(**saved["terms"] | {"documents": documents})
        counts = {name: Regression(**one) for name, one in saved["counts"].items()}
        level = Regression(**saved["level"]) if saved["level"] else None
        return cls(dict(saved["weights"]), counts, Regression(**saved["risk"]), level, terms)


def forecast(model: Forecaster, evidence: Evidence, asked: pd.DataFrame) -> pd.DataFrame:
    """Forecasts for rows of business_id and date. No row affects another."""
    day = day_numbers(asked["date"])
    moments = Moments(evidence.places(asked["business_id"]), day, np.minimum(day, evidence.tomorrow))
    batches = (moments.take(slice(at, at + _BATCH_ROWS)) for at in range(0, len(day) or 1, _BATCH_ROWS))
    return pd.concat([model.predict(evidence.features(batch), batch) for batch in batches], ignore_index=True)

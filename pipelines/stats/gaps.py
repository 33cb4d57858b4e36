"""The one permutation test, over arrays. `compare` offers it over a frame."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from pipelines.finding import Finding, figure
from pipelines.settings import PalateError
from pipelines.stats.cells import Cells
from pipelines.stats.intervals import gap_intervals
from pipelines.stats.permutation import Alternative, p_value

Statistic = Literal["mean", "rmse"]


@dataclass(frozen=True)
class Gap:
    """A statistic inside a group and in the rest, and their difference with its 95% interval."""

    inside: float
    rest: float
    effect: float
    low: float
    high: float
    p_value: float
    n: int
    alternative: Alternative = "two-sided"

    @property
    def interval(self) -> str:
        return f"95% interval {figure(self.low)} to {figure(self.high)}"

    def finding(self, question: str, evidence: str, margin: float = 0) -> Finding:
        """The verdict can be "no" when the interval rules out a gap of `margin` in the direction tested."""
        widest = {"two-sided": max(self.high, -self.low), "greater": self.high, "less": -self.low}[self.alternative]
        numbers = self.effect, self.low, self.high, self.p_value, self.p_value, self.n
        return Finding(question, evidence, *numbers, negligible=bool(widest <= margin))


def level_gaps(
    values: Any,
    level: np.ndarray,
    *,
    cluster: Any = None,
    strata: Any = None,
    statistic: Statistic = "mean",
    alternative: Alternative = "two-sided",
    resamples: int = 9999,
    seed: int = 0,
) -> list[Gap]:
    """Each level (a code from 0) against the rest. All share one p-value: that of the largest studentized gap.

    For "rmse" the values are errors. A row without a cluster is a cluster of its own.
    """
    power = 0.5 if statistic == "rmse" else 1
    values, level = np.asarray(values, float) ** (1 / power), np.asarray(level, np.int64)
    if not np.isfinite(values).all():
        raise PalateError("Every value to compare must be a finite number.")
    unit = np.arange(len(values)) if cluster is None else codes(cluster)
    stratum, weights = np.zeros(len(values), np.int64), None
    if strata is not None:
        stratum = codes(strata)
        values, weights = _within_strata(values, level, stratum)
    tested = Cells.of(values, level, unit)
    measured = tested if weights is None else Cells.of(values, level, unit, weights)
    unit_stratum = np.zeros(tested.n_units, np.int64)
    unit_stratum[unit] = stratum
    if (unit_stratum[unit] != stratum).any():
        raise PalateError("Each cluster must lie in one stratum.")
    p = p_value(tested if tested.nested else measured, unit_stratum[tested.unit], alternative, resamples, seed)
    rows = gap_intervals(measured, power, seed).to_dict("records")
    return [Gap(**row, p_value=p, n=len(values), alternative=alternative) for row in rows]


def group_gap(values: Any, group: Any, **options: Any) -> Gap:
    """The rows where `group` is true against the others, with the options of `level_gaps`."""
    group = np.asarray(group, bool)
    if group.all() or not group.any():
        raise PalateError("Both groups need rows to be compared.")
    return level_gaps(values, group, **options)[1]


def paired_gap(values: Any, others: Any, *, cluster: Any = None, **options: Any) -> Gap:
    """Two measures of the same units, such as two models' errors. The effect is `values` minus `others`."""
    unit = np.arange(len(values)) if cluster is None else codes(cluster)
    first = np.repeat([True, False], len(values))
    gap = group_gap(np.concatenate([values, others]), first, cluster=np.tile(unit, 2), **options)
    return replace(gap, n=len(values))


def error_removed(errors: Any, others: Any, **options: Any) -> Gap:
    """Whether a model's RMSE (`rest`) is below another's (`inside`). Like every gain, it is positive if so."""
    return paired_gap(others, errors, statistic="rmse", alternative="greater", **options)


def negligible_gap(values: pd.Series) -> float:
    """A tenth of a standard deviation, measured so that a few absurd values cannot make a real gap look small."""
    return 0.1 * values.clip(*values.quantile([0.01, 0.99])).std()


def codes(labels: Any) -> np.ndarray:
    """A code from 0 for each distinct label, and one of its own for each blank."""
    found, distinct = pd.factorize(pd.Series(labels))
    return np.where(found >= 0, found, len(distinct) + np.cumsum(found < 0) - 1)


def _within_strata(values: np.ndarray, level: np.ndarray, stratum: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Take out the strata's own levels, and weight the rows so that both groups have the same mix of strata."""
    rows = np.bincount(stratum)
    share = (np.bincount(stratum, level) / rows)[stratum]
    weights = np.where(level == 1, 1 - share, share)
    own_level = (np.bincount(stratum, values) / rows)[stratum]
    return values - own_level + np.average(own_level, weights=weights), weights

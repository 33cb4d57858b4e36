"""Totals by group as they stood on any day. Every feature of the past is read from here, so none can see ahead."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pipelines.text.asof import first_stamp, stamp

NO_GROUP = -1
# Weights double every half-life from this day in 2020. At 30 days, a float holds 74 years either side.
_ORIGIN_DAY, _MOST_DOUBLINGS = 18_262, 900


def day_numbers(dates: Any) -> np.ndarray:
    """Days since 1970."""
    return np.asarray(dates).astype("datetime64[D]").astype(np.int64)


class Timeline:
    """Dated rows, each in a group."""

    def __init__(self, groups: np.ndarray, days: np.ndarray) -> None:
        stamps = stamp(groups, days)
        self.order = np.argsort(stamps, kind="stable")
        self.stamps = stamps[self.order]

    def latest(self, groups: np.ndarray, days: np.ndarray, skip: int = 0) -> np.ndarray:
        """The position in `order` of each group's last row before that day, or of an earlier one. -1 if it has none."""
        at = np.searchsorted(self.stamps, stamp(groups, days)) - 1 - skip
        if not len(self.stamps):
            return np.full_like(at, -1)
        found = (at >= 0) & (groups != NO_GROUP) & (self.stamps[at.clip(0)] > first_stamp(groups))
        return np.where(found, at, -1)


class Latest(Timeline):
    """The values of a group's most recent rows."""

    def __init__(self, groups: np.ndarray, days: np.ndarray, values: Mapping[str, np.ndarray]) -> None:
        super().__init__(groups, days)
        self.values = {name: np.append(column[self.order], np.nan) for name, column in values.items()}

    def before(self, groups: np.ndarray, days: np.ndarray, skip: int = 0) -> dict[str, np.ndarray]:
        at = self.latest(groups, days, skip)
        return {name: column[at] for name, column in self.values.items()}


class Totals(Timeline):
    """Sums over a group's earlier rows, in which a row counts half as much with every half-life that passes.

    >>> totals = Totals(np.array([0, 0]), np.array([0, 90]), {"found": np.array([8.0, 2.0])}, half_life_days=90)
    >>> totals.before(np.array([0, 0, 1]), np.array([90, 180, 180]))["found"].round(9).tolist()
    [4.0, 3.0, 0.0]
    """

    def __init__(
        self, groups: np.ndarray, days: np.ndarray, values: Mapping[str, np.ndarray], half_life_days: float = np.inf
    ) -> None:
        super().__init__(groups, days)
        self.half_life_days = half_life_days
        grown = pd.DataFrame(values, dtype=float).mul(self._growth(days), axis=0).iloc[self.order]
        running = grown.groupby(groups[self.order]).cumsum()
        self.running = {name: np.append(running[name], 0.0) for name in values}

    def before(self, groups: np.ndarray, days: np.ndarray) -> dict[str, np.ndarray]:
        """One total for each day. Where `groups` has a row of several groups for each day, they are added up."""
        several = groups if groups.ndim == 2 else groups[:, None]
        at = self.latest(several, days[:, None])
        return {name: column[at].sum(axis=1) / self._growth(days) for name, column in self.running.items()}

    def _growth(self, days: np.ndarray) -> np.ndarray:
        return np.exp2(np.clip((days - _ORIGIN_DAY) / self.half_life_days, -_MOST_DOUBLINGS, _MOST_DOUBLINGS))

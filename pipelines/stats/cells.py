"""Rows reduced to sums, which is all that a test or an interval of means needs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Cells:
    """The sum and count of the values of each level in each unit. A unit is a row, or a whole cluster."""

    unit: np.ndarray
    level: np.ndarray
    sums: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, level: np.ndarray, unit: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """`level` and `unit` are codes from 0, with none unused."""
        levels = level.max() + 1
        cell, keys = pd.factorize(unit * levels + level)
        weights = np.ones(len(values)) if weights is None else weights
        return cls(keys // levels, keys % levels, np.bincount(cell, values * weights), np.bincount(cell, weights))

    @property
    def n_levels(self) -> int:
        return int(self.level.max()) + 1

    @property
    def n_units(self) -> int:
        return int(self.unit.max()) + 1

    @property
    def nested(self) -> bool:
        """Whether each unit lies in one level. If not, as with pairs, the levels are compared inside the units."""
        return len(self.unit) == self.n_units

    @property
    def mean(self) -> float:
        return float(self.sums.sum() / self.counts.sum())

    def pull(self, level: int, centres: tuple[float, float], slopes: tuple[float, float] = (1, 1)) -> np.ndarray:
        """How far each unit moves the gap between this level's mean and the rest's, measured from their centres."""
        inside = self.level == level
        weights = slopes[0] / self.counts[inside].sum(), -slopes[1] / self.counts[~inside].sum()
        return np.bincount(
            self.unit, (self.sums - np.where(inside, *centres) * self.counts) * np.where(inside, *weights)
        )

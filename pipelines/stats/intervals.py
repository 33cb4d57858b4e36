"""Intervals for the gap between each level's mean and the rest's."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from pipelines.finding import ALPHA
from pipelines.stats.cells import Cells
from pipelines.stats.resampling import bootstrapped_sums, in_batches

BOOTSTRAP_RESAMPLES = 1999


def gap_intervals(cells: Cells, power: float, seed: int) -> pd.DataFrame:
    """A row for each level: inside, rest, effect, low and high, for the mean raised to `power` (a half for an RMSE).

    With more than two levels the intervals hold together (Bonferroni), since the widest gap is picked out of them.
    """
    tail = ALPHA / 2 / (1 if cells.n_levels == 2 else cells.n_levels)
    totals = np.column_stack([np.bincount(cells.level, cells.sums), np.bincount(cells.level, cells.counts)])
    means = np.column_stack(_means(totals))
    inside, rest = means.T**power
    bootstrap = cache(lambda: np.subtract(*np.power(_means(_bootstrap(cells, seed)), power)))
    bounds: list[Any] = []
    for level, centres in enumerate(means):
        slopes = power * np.maximum(centres, 1e-300) ** (power - 1)
        pull = cells.pull(level, tuple(centres), tuple(slopes))
        member = np.isin(np.arange(cells.n_units), cells.unit[cells.level == level])
        sides = [pull[member], pull[~member]] if cells.nested else [pull]
        units = min(int(member.sum()), *map(len, sides))
        t = -stdtrit(max(units - 1, 1), tail)
        if units < 2:
            bounds.append((-np.inf, np.inf))
        elif all(map(_is_near_normal, sides)):
            bounds.append(inside[level] - rest[level] + np.array([-t, t]) * np.linalg.norm(pull))
        else:
            wider_tail = ndtr(-t * np.sqrt(units / (units - 1)))  # Plain percentiles are too narrow for few units.
            bounds.append(np.nanquantile(bootstrap()[:, level], [wider_tail, 1 - wider_tail]))
    low, high = np.transpose(bounds)
    return pd.DataFrame({"inside": inside, "rest": rest, "effect": inside - rest, "low": low, "high": high})


def _means(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rest = totals.sum(axis=-2, keepdims=True) - totals
    with np.errstate(invalid="ignore"):  # A resample of clusters can miss a level.
        return totals[..., 0] / totals[..., 1], rest[..., 0] / rest[..., 1]


def _is_near_normal(pull: np.ndarray) -> bool:
    """Cochran's rule: a mean is near normal once there are 25 units for each unit of squared skew."""
    if len(pull) < 100:
        return False
    standard = (pull - pull.mean()) / (pull.std() or 1)
    return bool(len(pull) > 25 * np.mean(standard * standard * standard) ** 2)


def _bootstrap(cells: Cells, seed: int) -> np.ndarray:
    order = np.argsort(cells.level if cells.nested else cells.unit, kind="stable")
    starts = np.flatnonzero(np.diff(cells.unit[order], prepend=-1, append=-1))
    blocks = np.append(0, np.cumsum(np.bincount(cells.level))) if cells.nested else np.array([0, cells.n_units])
    pairs, level = np.column_stack([cells.sums, cells.counts])[order], cells.level[order]

    def draw(batch: int, state: np.uint64) -> np.ndarray:
        return bootstrapped_sums(pairs, level, starts, blocks, batch, state)

    return in_batches(draw, BOOTSTRAP_RESAMPLES, seed)

"""The p-value of the largest studentized gap between one level's mean and the rest's.

Units that lie in one level each are shuffled among the levels. Units that span levels, such as pairs, have the sign of
their own gap flipped instead. Studentizing keeps the test's level when the spreads differ.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Literal

import numpy as np

from pipelines.stats.cells import Cells
from pipelines.stats.resampling import flipped_sums, in_batches, shuffled_moments

Alternative = Literal["two-sided", "greater", "less"]

_ROUNDING = 1e-9


def p_value(cells: Cells, stratum: np.ndarray, alternative: Alternative, resamples: int, seed: int) -> float:
    """`stratum` holds a code for each cell. With one side, "greater" means that the last level's mean is the larger."""
    observed, resampled, exact = (
        _shuffle(cells, stratum, resamples, seed) if cells.nested else _flip(cells, resamples, seed)
    )

    def extremity(gaps: np.ndarray) -> np.ndarray:
        if alternative == "two-sided":
            return np.abs(gaps).max(axis=-1)
        return gaps[..., -1] if alternative == "greater" else -gaps[..., -1]

    seen = float(extremity(observed))
    as_extreme = np.count_nonzero(extremity(resampled) >= seen - 1e-7 * max(abs(seen), 1))  # Ties count.
    return float(as_extreme / len(resampled) if exact else (as_extreme + 1) / (resamples + 1))


def _shuffle(cells: Cells, stratum: np.ndarray, resamples: int, seed: int) -> tuple[np.ndarray, np.ndarray, bool]:
    level_sizes = np.bincount(cells.level)
    dealing_order = np.argsort(level_sizes, kind="stable")  # The largest goes last, where it costs nothing.
    level = np.argsort(dealing_order)[cells.level]
    order = np.argsort(stratum, kind="stable")
    level, stratum, counts = level[order], stratum[order], cells.counts[order]
    sums = cells.sums[order] - cells.mean * counts
    sizes = np.zeros((stratum.max() + 1, cells.n_levels), np.int64)
    np.add.at(sizes, (stratum, level), 1)
    moments = np.column_stack([sums, sums**2, counts, counts**2, sums * counts])
    total = moments.sum(axis=0)

    def studentized(dealt: np.ndarray) -> np.ndarray:
        inside = np.concatenate([dealt, total - dealt.sum(axis=-2, keepdims=True)], axis=-2)
        return _studentized(inside[..., np.argsort(dealing_order), :], total, level_sizes)

    observed = np.array([moments[level == place].sum(axis=0) for place in range(cells.n_levels - 1)])
    if _log_deals(sizes) <= math.log(resamples + 1) + _ROUNDING:
        return studentized(observed), studentized(_every_deal(moments, sizes)), True

    def draw(batch: int, state: np.uint64) -> np.ndarray:
        weights = None if (counts == 1).all() else counts.copy()
        return studentized(shuffled_moments(sums.copy(), weights, sizes, batch, state))

    return studentized(observed), in_batches(draw, resamples, seed), False


def _studentized(inside: np.ndarray, total: np.ndarray, level_sizes: np.ndarray) -> np.ndarray:
    def mean_and_variance(moments: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        s, ss, n, nn, sn = np.moveaxis(moments, -1, 0)
        mean = s / n
        return mean, (ss - 2 * mean * sn + mean**2 * nn) / n**2 * units / np.maximum(units - 1, 1)

    mean, variance = mean_and_variance(inside, level_sizes)
    rest_mean, rest_variance = mean_and_variance(total - inside, level_sizes.sum() - level_sizes)
    least_variance = _ROUNDING * total[1] / total[2] ** 2 or 1  # Groups without spread must tie, not divide noise.
    return (mean - rest_mean) / np.sqrt(np.maximum(variance + rest_variance, least_variance))


def _log_deals(sizes: np.ndarray) -> float:
    return sum(map(math.lgamma, sizes.sum(axis=1) + 1)) - sum(map(math.lgamma, sizes.ravel() + 1))


def _every_deal(moments: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    def deals(units: Sequence[int], hands: Sequence[int]) -> Iterator[list[np.ndarray]]:
        for hand in combinations(units, hands[0]):
            later = deals(sorted(set(units) - set(hand)), hands[1:]) if len(hands) > 1 else [[]]
            yield from ([moments[list(hand)].sum(axis=0), *rest] for rest in later)

    ends = np.cumsum(sizes.sum(axis=1))
    strata = [list(deals(range(end - hands.sum(), end), hands[:-1])) for end, hands in zip(ends, sizes, strict=True)]
    return np.array([np.sum(deal, axis=0) for deal in product(*strata)])


def _flip(cells: Cells, resamples: int, seed: int) -> tuple[np.ndarray, np.ndarray, bool]:
    levels = [1] if cells.n_levels == 2 else range(cells.n_levels)
    pulls = [cells.pull(level, (cells.mean, cells.mean)) for level in levels]
    rounding = _ROUNDING * np.abs(cells.sums).max() / cells.counts.sum()
    pulls = [np.where(np.abs(pull) > rounding, pull, 0) for pull in pulls]
    pulls = [pull / (np.linalg.norm(pull) or 1) for pull in pulls]
    observed = np.sum(pulls, axis=1)
    if cells.n_units <= math.log2(resamples + 1):
        return observed, np.array(list(product((1, -1), repeat=cells.n_units))) @ np.transpose(pulls), True

    def draw(batch: int, state: np.uint64) -> np.ndarray:
        return np.column_stack([flipped_sums(pull, batch, state) for pull in pulls])

    return observed, in_batches(draw, resamples, seed), False

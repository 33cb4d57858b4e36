"""The inner loops of resampling. Each returns sums alone, so memory does not grow with the rows."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:

    def compiled[Loop: Callable[..., Any]](loop: Loop) -> Loop: ...
else:
    import numba

    compiled = numba.njit(cache=True, nogil=True)

_BATCH = 1000
_STEP = np.uint64(0x9E3779B97F4A7C15)


def in_batches(draw: Callable[[int, np.uint64], np.ndarray], resamples: int, seed: int) -> np.ndarray:
    """Share the resamples among the cores. Each batch has its own seed, so their number does not change the result."""
    sizes = [min(_BATCH, resamples - done) for done in range(0, resamples, _BATCH)]
    seeds = np.random.SeedSequence(seed).generate_state(len(sizes), np.uint64)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return np.concatenate(list(pool.map(draw, sizes, seeds)))


@compiled
def _below(state: np.uint64, bound: int) -> np.uint64:
    """A number under `bound`, by SplitMix64, which inlines where NumPy's generators do not."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((state >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32)


@compiled
def shuffled_moments(
    sums: np.ndarray, counts: np.ndarray | None, sizes: np.ndarray, resamples: int, state: np.uint64
) -> np.ndarray:
    """Deal the units of each stratum (a row of `sizes`) to the levels, and total s, s², n, n² and sn for each level.

    The last level is never dealt: it is what remains. `counts` is None where every unit is one row. Reorders its input.
    """
    moments = np.zeros((resamples, sizes.shape[1] - 1, 5))
    for resample in range(resamples):
        end = 0
        for stratum in range(sizes.shape[0]):
            start, end = end, end + sizes[stratum].sum()
            for level in range(sizes.shape[1] - 1):
                size = sizes[stratum, level]
                s = ss = n = nn = sn = 0.0
                for place in range(start, start + size):
                    state += _STEP
                    here = np.uint64(place)
                    there = here + _below(state, end - place)
                    value = sums[there]
                    sums[there], sums[here] = sums[here], value
                    count = 1.0
                    if counts is not None:
                        count = counts[there]
                        counts[there], counts[here] = counts[here], count
                    s, ss, n, nn, sn = s + value, ss + value * value, n + count, nn + count * count, sn + value * count
                start += size
                for moment, total in enumerate((s, ss, n, nn, sn)):
                    moments[resample, level, moment] += total
    return moments


@compiled
def flipped_sums(values: np.ndarray, resamples: int, state: np.uint64) -> np.ndarray:
    """The sum of the values under random signs. Eight at a time: their 256 signed sums are tabled, then drawn from."""
    totals, table = np.zeros(resamples), np.zeros(256)
    for start in range(0, len(values), 8):
        table[0], filled = 0.0, 1
        for value in values[start : start + 8]:
            for signs in range(filled):
                table[filled + signs] = table[signs] - value
                table[signs] += value
            filled *= 2
        for resample in range(resamples):
            state += _STEP
            totals[resample] += table[_below(state, filled)]
    return totals


@compiled
def bootstrapped_sums(
    cells: np.ndarray, level: np.ndarray, starts: np.ndarray, blocks: np.ndarray, resamples: int, state: np.uint64
) -> np.ndarray:
    """Draw units with replacement inside each block, and total their cells' (sum, count) for each level.

    Cells are sorted by unit, and unit u has those from `starts[u]`. Units are sorted by block, between `blocks`.
    """
    totals = np.zeros((resamples, level.max() + 1, 2))
    for resample in range(resamples):
        for block in range(len(blocks) - 1):
            size = blocks[block + 1] - blocks[block]
            for _ in range(size):
                state += _STEP
                unit = blocks[block] + np.int64(_below(state, size))
                for cell in range(starts[unit], starts[unit + 1]):
                    totals[resample, level[cell], 0] += cells[cell, 0]
                    totals[resample, level[cell], 1] += cells[cell, 1]
    return totals

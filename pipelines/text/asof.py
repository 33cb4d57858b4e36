"""Term counts of everything written about something before a date, without ever rebuilding a document."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

_DAYS_PER_OWNER = 2**32
_BATCH_CELLS = 2_000_000


def stamp(owners: np.ndarray, days: np.ndarray | int) -> np.ndarray:
    """One number that sorts by owner, then by day. Owners are whole numbers, and days count from any origin."""
    return owners.astype(np.int64) * _DAYS_PER_OWNER + days


def first_stamp(owners: np.ndarray) -> np.ndarray:
    """A stamp that sorts before all of an owner's days, and after those of the owner before."""
    return stamp(owners, -_DAYS_PER_OWNER // 2)


@dataclass(frozen=True)
class DatedCounts:
    """A row of counts for each text, sorted by owner and day. `vars(counts)` can be saved with a model.

    >>> texts = sparse.csr_array([[1, 0], [2, 1], [0, 5]])
    >>> dated = DatedCounts.of(texts, owners=np.array([7, 7, 8]), days=np.array([10, 20, 10]))
    >>> dated.before(owners=np.array([7, 7, 9]), days=np.array([20, 21, 21])).toarray().tolist()
    [[1.0, 0.0], [3.0, 1.0], [0.0, 0.0]]
    """

    matrix: sparse.csr_array
    stamps: np.ndarray

    @classmethod
    def of(cls, matrix: sparse.csr_array, owners: np.ndarray, days: np.ndarray) -> Self:
        stamps = stamp(owners, days)
        order = np.argsort(stamps, kind="stable")
        return cls(matrix[order].astype(np.int32), stamps[order])

    def before(self, owners: np.ndarray, days: np.ndarray, window_days: int | None = None) -> sparse.csr_array:
        """For each owner, the summed counts of its texts from before that day: all, or those of the last few days."""
        starts = np.searchsorted(self.stamps, stamp(owners, days - window_days) if window_days else first_stamp(owners))
        stops = np.searchsorted(self.stamps, stamp(owners, days))
        order = np.argsort(stops, kind="stable")
        batches = np.array_split(order, 1 + len(order) * self.matrix.shape[1] // _BATCH_CELLS)
        sums = sparse.vstack([self._sum_rows(starts[batch], stops[batch]) for batch in batches], format="csr")
        return sums[np.argsort(order)]

    def _sum_rows(self, starts: np.ndarray, stops: np.ndarray) -> sparse.csr_array:
        # Each text is added once, to the stretch between two edges. Any span is then a difference of running totals.
        edges, at = np.unique(np.append(starts, stops), return_inverse=True)
        texts = np.arange(edges[0], edges[-1]) if len(edges) else edges
        bounds = np.append(0, edges - edges[:1])
        stretches = sparse.csr_array((np.ones(len(texts), np.int32), texts, bounds), (len(edges), len(self.stamps)))
        running = (stretches @ self.matrix).toarray().cumsum(axis=0, dtype=np.int32)
        return sparse.csr_array(running[at[len(starts) :]] - running[at[: len(starts)]], dtype=np.float32)

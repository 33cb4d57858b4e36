"""What people bought or scored, in the one form that every scorer reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Indices = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]


def spans(starts: Indices, stops: Indices) -> Indices:
    """The ranges from each start to its stop, end to end."""
    lengths = stops - starts
    return np.repeat(stops - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def rows_of(matrix: sparse.csr_array) -> Indices:
    """The row of each stored value."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def with_values(matrix: sparse.csr_array, values: ArrayLike) -> sparse.csr_array:
    """The same cells, holding other values."""
    return sparse.csr_array((np.asarray(values, np.float32), matrix.indices, matrix.indptr), shape=matrix.shape)


def largest_in_rows(matrix: sparse.csr_array, n: int) -> sparse.csr_array:
    """The matrix with only the n largest values of each row."""
    rows = rows_of(matrix)
    order = np.lexsort((-matrix.data, rows))
    kept = order[np.arange(matrix.nnz) - matrix.indptr[rows] < n]
    return sparse.csr_array((matrix.data[kept], (rows[kept], matrix.indices[kept])), shape=matrix.shape)


def values_at(matrix: sparse.csr_array, rows: Indices, columns: Indices) -> Floats:
    """The value in each (row, column) cell. SciPy alone answers an empty request with a sparse array."""
    return matrix[rows, columns] if len(rows) else np.zeros(0, matrix.dtype)


@dataclass(frozen=True)
class Histories:
    """People's visits, oldest first. A visit is a basket, or all the scores that someone gave.

    People and items are numbered from 0; the study keeps their ids. A stored 0 is a real score.
    """

    visits: sparse.csr_array  # visits by items: 1 for a purchase, or the score
    starts: Indices  # person p made visits starts[p] up to starts[p + 1]
    days: Floats  # when each visit was, on any clock that is the same within a person; NaN if unknown

    @classmethod
    def of_scores(cls, people: ArrayLike, items: ArrayLike, scores: ArrayLike, shape: tuple[int, int]) -> Self:
        """One undated visit for each person, holding their scores. No (person, item) pair may repeat."""
        cells = (np.asarray(people, np.int32), np.asarray(items, np.int32))
        visits = sparse.csr_array((np.asarray(scores, np.float32), cells), shape=shape)
        return cls(visits, np.arange(shape[0] + 1), np.full(shape[0], np.nan, np.float32))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def n_items(self) -> int:
        return self.visits.shape[1]

    @property
    def n_visits(self) -> Indices:
        return np.diff(self.starts)

    @property
    def visitors(self) -> Indices:
        """Who made each visit."""
        return np.repeat(np.arange(len(self)), self.n_visits)

    @property
    def visits_ago(self) -> Indices:
        """For each visit, how many its person has made since."""
        return np.repeat(self.starts[1:], self.n_visits) - np.arange(self.starts[-1]) - 1

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """People by items: the number of purchases, or the score."""
        merged = (self.visits.data, self.visits.indices, self.visits.indptr[self.starts])
        totals = sparse.csr_array(merged, shape=(len(self), self.n_items), copy=True)
        totals.sum_duplicates()
        return totals

    def weighted(self, weights: ArrayLike) -> sparse.csr_array:
        """People by items: the sum of each person's visits, with one weight for each visit."""
        index = self.visits.indices.dtype
        parts = (np.asarray(weights, np.float32), np.arange(self.starts[-1], dtype=index), self.starts.astype(index))
        return sparse.csr_array(parts, shape=(len(self), self.starts[-1])) @ self.visits

    def seen(self) -> Mask:
        """People by items, dense: whether the item is in the history."""
        seen = np.zeros((len(self), self.n_items), bool)
        seen[rows_of(self.matrix), self.matrix.indices] = True
        return seen

    def take(self, people: Indices) -> Self:
        """The histories of these people, in this order."""
        return self._between(self.starts[people], self.starts[people + 1])

    def before_last(self, n: int = 1) -> Self:
        """Everyone's history without their last `n` visits."""
        return self._between(self.starts[:-1], np.maximum(self.starts[1:] - n, self.starts[:-1]))

    def last(self) -> Self:
        """Everyone's last visit alone."""
        return self._between(np.maximum(self.starts[1:] - 1, self.starts[:-1]), self.starts[1:])

    def _between(self, starts: Indices, stops: Indices) -> Self:
        kept = spans(starts, stops)
        return type(self)(self.visits[kept], np.concatenate([[0], np.cumsum(stops - starts)]), self.days[kept])

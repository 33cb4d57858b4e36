"""Item-to-item Pearson correlation over the reviewers that two items share."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from pipelines.recommend.histories import Floats, Histories, Indices, rows_of, values_at, with_values
from pipelines.recommend.predictors import EXPECTED, Biases, OverBiases
from pipelines.recommend.ranking import Lists, top_k
from pipelines.recommend.scorer import Texts

LEAST_SHARED = 3
SHRINKAGE = 100
MOST_ITEMS = 3000  # Beyond the most reviewed, overlaps are so small that shrinking leaves next to nothing.
_NEIGHBOURS = 100
_ITEMS_AT_ONCE, _PEOPLE_AT_ONCE = 128, 4000
_DAMPING = 0.3  # A few weak neighbours move a prediction only a little.


class Pearson(NamedTuple):
    raw: Floats  # 0 where too few reviewers are shared, or they gave one of the items the same score throughout
    shared: Floats

    @property
    def shrunk(self) -> Floats:
        return self.raw * self.shared / (self.shared + SHRINKAGE)


@dataclass(frozen=True)
class CoScores:
    """Items by people, ready to be correlated."""

    centred: sparse.csr_array

    @classmethod
    def of(cls, histories: Histories) -> Self:
        links = histories.take(np.flatnonzero(np.diff(histories.matrix.indptr) > 1))
        scores = links.matrix.T.tocsr()
        # Correlation ignores a shift, and centred sums keep their precision in 32 bits.
        means = scores.sum(axis=1) / np.maximum(np.diff(scores.indptr), 1)
        return cls(with_values(scores, scores.data - means[rows_of(scores)]))

    def pearson(self, items: Indices) -> Pearson:
        """These items (rows) against all items (columns). An item is not its own neighbour."""
        scored, y, squares = self._powers
        ones, x = (np.ascontiguousarray(matrix[items].toarray().T) for matrix in (scored, y))
        shared, sum_x, sum_y, sum_xx, sum_yy = scored @ ones, scored @ x, y @ ones, scored @ x**2, squares @ ones
        spread_x, spread_y = shared * sum_xx - sum_x**2, shared * sum_yy - sum_y**2
        defined = (shared >= LEAST_SHARED) & (spread_x > 1e-4 * shared * sum_xx) & (spread_y > 1e-4 * shared * sum_yy)
        defined[items, np.arange(len(items))] = False
        spread = np.sqrt(np.where(defined, spread_x * spread_y, np.inf))
        return Pearson(((shared * (y @ x) - sum_x * sum_y) / spread).clip(-1, 1).T, shared.T)

    @cached_property
    def _powers(self) -> tuple[sparse.csr_array, ...]:
        return tuple(with_values(self.centred, self.centred.data**power) for power in (0, 1, 2))


@dataclass(frozen=True)
class Correlation(OverBiases):
    """The biases, moved by how the person scored the items that correlate best with this one."""

    weights: sparse.csr_array  # known items by predicted items: shrunk correlations

    @classmethod
    def fit(cls, histories: Histories) -> Self:
        biases = Biases.fit(histories)
        counts = np.bincount(histories.matrix.indices, minlength=histories.n_items)
        kept = np.argsort(-counts, kind="stable")[:MOST_ITEMS]
        among = CoScores(CoScores.of(histories).centred[kept])
        blocks = (
            among.pearson(np.arange(at, min(at + _ITEMS_AT_ONCE, len(kept)))).shrunk
            for at in range(0, len(kept), _ITEMS_AT_ONCE)
        )
        items, _, neighbours, values = Lists.join([top_k(block, _NEIGHBOURS, block > 0) for block in blocks]).entries()
        cells = (kept[neighbours].astype(np.int32), kept[items].astype(np.int32))
        weights = sparse.csr_array((values, cells), shape=(histories.n_items,) * 2, dtype=np.float32)
        return cls(biases.usual, biases.shrinkage, weights)

    def score(self, histories: Histories) -> Floats:
        return self.biases.score(histories) + self._shifts(histories).toarray()

    def predict(self, histories: Histories, people: Indices, items: Indices) -> Floats:
        predicted = self.biases.predict(histories, people, items)
        asked, places = np.unique(people, return_inverse=True)
        for start in range(0, len(asked), _PEOPLE_AT_ONCE):
            (rows,) = np.nonzero((start <= places) & (places < start + _PEOPLE_AT_ONCE))
            shifts = self._shifts(histories.take(asked[start : start + _PEOPLE_AT_ONCE]))
            predicted[rows] += values_at(shifts, places[rows] - start, items[rows])
        return predicted

    def explain(self, histories: Histories, people: Indices, items: Indices, names: Texts) -> Texts:
        if not len(items):
            return names[:0]
        pulls = self.biases.residuals(histories)[people].multiply(self.weights[:, items].T).tocsr()
        reasons = "Its scores rise and fall with those of " + names[pulls.argmax(axis=1)]
        return np.where(pulls.max(axis=1).toarray() > 0, reasons, EXPECTED)

    def _shifts(self, histories: Histories) -> sparse.csr_array:
        residuals = self.biases.residuals(histories)
        support = with_values(residuals, np.ones(residuals.nnz)) @ self.weights
        shifts = (residuals @ self.weights).multiply(with_values(support, 1 / (support.data + _DAMPING))).tocsr()
        shifts.sort_indices()
        return shifts

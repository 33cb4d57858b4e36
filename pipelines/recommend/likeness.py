"""Scores items by their likeness to those that a person liked, in any space of item vectors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pipelines.recommend.histories import Floats, Histories, Indices, rows_of, spans, with_values
from pipelines.recommend.predictors import above
from pipelines.recommend.scorer import Scorer, Texts

type Vectors = Floats | sparse.csr_array

_FEW_FANS = 10  # An item with about this many fans counts half, so one shared fan is no strong likeness.


@dataclass(frozen=True)
class Likeness(Scorer):
    vectors: Vectors  # a row for each item, of at most unit length; zeros where nothing is known
    neutral: float  # a score above this draws like items in, and one below pushes them away
    spread: float
    phrase: str  # leads up to an item's name in a reason

    @classmethod
    def fit(cls, histories: Histories, vectors: Vectors, phrase: str) -> Self:
        scores = histories.matrix.data
        spread = float(scores.std(dtype=float)) or 1.0
        # Choosing to review a title shows some interest, so an average score still counts a little in its favour.
        return cls(vectors, float(scores.mean(dtype=float)) - spread / 2, spread, phrase)

    @classmethod
    def of_fans(cls, histories: Histories) -> Self:
        """Items are alike when the same people liked them. Someone who likes a great many says less about each."""
        liked = above(histories, float(histories.matrix.data.mean()))
        likes = liked.take(np.flatnonzero(np.diff(liked.matrix.indptr) > 1)).matrix
        weights = np.diff(likes.indptr)[rows_of(likes)] ** -0.5
        typical = np.mean(weights**2) if len(weights) else 1
        lengths = np.sqrt(np.bincount(likes.indices, weights**2, histories.n_items) + _FEW_FANS * typical)
        return cls.fit(histories, with_values(likes, weights / lengths[likes.indices]).T.tocsr(), "Liked by fans of")

    def score(self, histories: Histories) -> Floats:
        if not histories.matrix.nnz:
            return np.zeros((len(histories), histories.n_items), np.float32)
        return self._towards(self._pulls(histories) @ self.vectors)

    def like(self, item: int) -> Floats:
        """Every item's likeness to this one."""
        return self._towards(self.vectors[[item]])[0]

    def explain(self, histories: Histories, people: Indices, items: Indices, names: Texts) -> Texts:
        pulls = self._pulls(histories)
        starts, stops = pulls.indptr[people], pulls.indptr[people + 1]
        pair, cells = np.repeat(np.arange(len(people)), stops - starts), spans(starts, stops)
        known = pulls.indices[cells]
        strength = (self.vectors[known] * self.vectors[items[pair]]).sum(axis=1) * pulls.data[cells].clip(0)
        order = np.argsort(strength, kind="stable")
        order = order[(strength[order] > 0) & (known[order] != items[pair[order]])]
        reasons = np.full(len(items), "Unlike the titles that you scored low", object)
        reasons[starts == stops] = "No scores of yours to go on"
        reasons[pair[order]] = f"{self.phrase} " + names[known[order]]  # The strongest is written last.
        return reasons

    def _pulls(self, histories: Histories) -> sparse.csr_array:
        scores = histories.matrix
        pulls = ((scores.data - self.neutral) / self.spread).clip(-1, 1)
        return with_values(scores, pulls / np.sqrt(np.diff(scores.indptr))[rows_of(scores)])

    def _towards(self, tastes: Vectors) -> Floats:
        dense = tastes.toarray() if isinstance(tastes, sparse.sparray) else tastes
        return np.ascontiguousarray((self.vectors @ dense.T).T, np.float32)

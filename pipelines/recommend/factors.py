"""Matrix factorizations of purchase counts: the classic one on made-up ratings, and implicit ALS."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from pipelines.recommend.baselines import POPULAR, Popularity, bought_before
from pipelines.recommend.histories import Floats, Histories, Indices, rows_of, with_values
from pipelines.recommend.scorer import Scorer, Texts, closest_known

SWEEPS = 6
TIE_BREAK = 1e-3  # Popularity orders what the factors cannot, such as everything for an empty history.


@dataclass(frozen=True)
class _Factors(Scorer):
    vectors: Floats  # items by factors
    penalty: float

    def explain(self, histories: Histories, people: Indices, items: Indices, names: Texts) -> Texts:
        closest = closest_known(histories, people, items, self.vectors)
        alike = np.where(closest < 0, POPULAR, "Bought by people who buy " + names[closest])
        return bought_before(histories, people, items, alike)


@dataclass(frozen=True)
class ImplicitALS(_Factors):
    """Every product is a yes or a no, and more purchases make the yes surer (Hu, Koren and Volinsky)."""

    confidence: float
    popularity: Floats

    @classmethod
    def fit(
        cls,
        histories: Histories,
        *,
        factors: int = 32,
        penalty: float = 30.0,
        confidence: float = 10.0,
        sweeps: int = SWEEPS,
        seed: int = 0,
    ) -> Self:
        counts = histories.matrix
        sold = np.unique(counts.indices)
        vectors = np.zeros((histories.n_items, factors), np.float32)
        model = _als(factors, penalty, iterations=sweeps, random_state=seed)
        with threadpool_limits(1, "blas"):  # implicit has threads of its own
            model.fit(_confidences(counts[:, sold], confidence), show_progress=False)
        vectors[sold] = model.item_factors
        return cls(vectors, penalty, confidence, Popularity.fit(histories).shares)

    def score(self, histories: Histories) -> Floats:
        return np.column_stack([self.tastes(histories), np.ones(len(histories), np.float32)]) @ self._with_tie_break

    def tastes(self, histories: Histories) -> Floats:
        """People by factors."""
        return self._model.recalculate_user(np.arange(len(histories)), _confidences(histories.matrix, self.confidence))

    @cached_property
    def _with_tie_break(self) -> Floats:
        """As one more factor, popularity needs no second pass over the scores."""
        return np.ascontiguousarray(np.vstack([self.vectors.T, TIE_BREAK * self.popularity]))

    @cached_property
    def _model(self) -> Any:
        model = _als(self.vectors.shape[1], self.penalty, num_threads=1)
        model.item_factors = self.vectors
        return model


def _als(factors: int, penalty: float, **options: int) -> Any:
    from implicit.cpu.als import AlternatingLeastSquares

    with threadpool_limits(1, "blas"):  # Or it warns.
        return AlternatingLeastSquares(factors=factors, regularization=penalty, **options)


def _confidences(counts: sparse.csr_array, confidence: float) -> sparse.csr_matrix:
    return sparse.csr_matrix(with_values(counts, 1 + confidence * np.log1p(counts.data)))


def as_ratings(counts: sparse.csr_array) -> sparse.csr_array:
    """Each customer's purchase counts, rescaled so that one purchase is 1 and their most bought product is 5."""
    most = counts.max(axis=1).toarray()[rows_of(counts)]
    return with_values(counts, 1 + 4 * np.maximum(counts.data - 1, 0) / np.maximum(most - 1, 1))


@dataclass(frozen=True)
class RatingFactors(_Factors):
    """The classic method: treat rescaled counts as ratings, and fit biases and factors to the rated cells alone."""

    biases: Floats  # of items, with the overall mean

    @classmethod
    def fit(cls, histories: Histories, *, factors: int = 8, penalty: float = 10.0, seed: int = 0) -> Self:
        return cls.of_ratings(as_ratings(histories.matrix), factors=factors, penalty=penalty, seed=seed)

    @classmethod
    def of_ratings(cls, ratings: sparse.csr_array, *, factors: int, penalty: float, seed: int) -> Self:
        by_item = ratings.T.tocsr()
        mean = ratings.data.mean()
        vectors = np.random.default_rng(seed).normal(0, 0.1, (ratings.shape[1], factors)).astype(np.float32)
        biases = np.zeros(ratings.shape[1], np.float32)
        for _ in range(SWEEPS):
            tastes, leanings = _ridge(ratings, vectors, mean + biases, penalty)
            vectors, biases = _ridge(by_item, tastes, mean + leanings, penalty)
        return cls(vectors, penalty, mean + biases)

    def score(self, histories: Histories) -> Floats:
        tastes, leanings = _ridge(as_ratings(histories.matrix), self.vectors, self.biases, self.penalty)
        return tastes @ self.vectors.T + self.biases + leanings[:, None]

    def predict(self, ratings: sparse.csr_array, people: Indices, items: Indices) -> Floats:
        """The rating of each items[i] by people[i], given their other ratings."""
        tastes, leanings = _ridge(ratings, self.vectors, self.biases, self.penalty)
        return np.clip((tastes[people] * self.vectors[items]).sum(axis=1) + self.biases[items] + leanings[people], 1, 5)


def _ridge(ratings: sparse.csr_array, vectors: Floats, offsets: Floats, penalty: float) -> tuple[Floats, Floats]:
    """For each row, the factors and the bias that best explain its ratings, given those of the columns."""
    rows, columns = np.flatnonzero(np.diff(ratings.indptr)), np.flatnonzero(ratings.count_nonzero(axis=0))
    rated = ratings[rows][:, columns]
    design = np.column_stack([vectors[columns], np.ones(len(columns), np.float32)])
    size = design.shape[1]
    outer = (design[:, :, None] * design[:, None, :]).reshape(len(design), size * size)
    gram = (rated.sign() @ outer).reshape(len(rows), size, size) + penalty * np.eye(size, dtype=np.float32)
    moments = with_values(rated, rated.data - offsets[columns][rated.indices]) @ design
    solved = np.zeros((ratings.shape[0], size), np.float32)
    solved[rows] = np.linalg.solve(gram, moments[:, :, None])[:, :, 0]
    return solved[:, :-1], solved[:, -1]

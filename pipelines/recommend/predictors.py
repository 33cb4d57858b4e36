"""Scorers that predict the score a person would give: the mean, biases, and the classic truncated SVD."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pipelines.recommend.histories import Floats, Histories, Indices, rows_of, with_values
from pipelines.recommend.scorer import Scorer, Texts, closest_known

EXPECTED = "Expected to score well"
_BIAS_SWEEPS = 8


@dataclass(frozen=True)
class Predictor(Scorer):
    """A scorer whose scores are on the scale of the histories."""

    @abstractmethod
    def predict(self, histories: Histories, people: Indices, items: Indices) -> Floats:
        """The score that people[i] would give items[i]."""

    def details(self, histories: Histories, people: Indices, items: Indices) -> dict[str, Floats]:
        """The prediction, and whatever else a second model could use to correct it."""
        return {"predicted": self.predict(histories, people, items)}

    def explain(self, histories: Histories, people: Indices, items: Indices, names: Texts) -> Texts:
        return np.full(len(items), EXPECTED, object)


@dataclass(frozen=True)
class Mean(Predictor):
    mean: float

    @classmethod
    def fit(cls, histories: Histories) -> Self:
        return cls(float(histories.matrix.data.mean(dtype=float)))

    def score(self, histories: Histories) -> Floats:
        return np.full((len(histories), histories.n_items), self.mean, np.float32)

    def predict(self, histories: Histories, people: Indices, items: Indices) -> Floats:
        return np.full(len(items), self.mean, np.float32)

    def explain(self, histories: Histories, people: Indices, items: Indices, names: Texts) -> Texts:
        return np.full(len(items), "Expected to be average", object)


@dataclass(frozen=True)
class Biases(Predictor):
    """An item's usual score, plus how far above or below the usual scores this person tends to be."""

    usual: Floats
    shrinkage: float  # each bias starts from this many imagined average scores

    @classmethod
    def fit(cls, histories: Histories, shrinkage: float = 3) -> Self:
        scores = histories.matrix
        mean, people = scores.data.mean(dtype=float), rows_of(scores)
        counts = np.bincount(scores.indices, minlength=histories.n_items)
        model = cls(np.full(histories.n_items, mean, np.float32), shrinkage)
        for _ in range(_BIAS_SWEEPS):
            excess = scores.data - mean - model.leanings(histories)[people]
            biases = np.bincount(scores.indices, excess, histories.n_items) / np.maximum(counts + shrinkage, 1e-9)
            model = cls((mean + biases).astype(np.float32), shrinkage)
        return model

    def leanings(self, histories: Histories) -> Floats:
        scores = histories.matrix
        excess = with_values(scores, scores.data - self.usual[scores.indices]).sum(axis=1)
        return (excess / np.maximum(np.diff(scores.indptr) + self.shrinkage, 1e-9)).astype(np.float32)

    def residuals(self, histories: Histories) -> sparse.csr_array:
        scores = histories.matrix
        return with_values(scores, scores.data - self.predict(histories, rows_of(scores), scores.indices))

    def score(self, histories: Histories) -> Floats:
        return self.leanings(histories)[:, None] + self.usual

    def predict(self, histories: Histories, people: Indices, items: Indices) -> Floats:
        return self.leanings(histories)[people] + self.usual[items]


@dataclass(frozen=True)
class OverBiases(Predictor):
    """A model of what the biases leave unexplained."""

    usual: Floats
    shrinkage: float

    @property
    def biases(self) -> Biases:
        return Biases(self.usual, self.shrinkage)


@dataclass(frozen=True)
class TruncatedSvd(OverBiases):
    """The leading singular vectors of the residuals, with every missing score taken as unsurprising."""

    vectors: Floats  # items by components
    explained: Floats  # each component's share of the squared residuals, for a scree plot

    @classmethod
    def fit(cls, histories: Histories, rank: int, seed: int = 0) -> Self:
        biases = Biases.fit(histories)
        residuals = biases.residuals(histories)
        values, vectors = leading_vectors(residuals, rank, seed, passes=4)
        explained = values**2 / max(float(residuals.power(2).sum()), 1e-12)
        return cls(biases.usual, biases.shrinkage, vectors, explained)

    def first(self, rank: int) -> Self:
        return type(self)(self.usual, self.shrinkage, self.vectors[:, :rank], self.explained[:rank])

    def score(self, histories: Histories) -> Floats:
        return self.biases.score(histories) + self._tastes(histories) @ self.vectors.T

    def predict(self, histories: Histories, people: Indices, items: Indices) -> Floats:
        liking = np.einsum("ij,ij->i", self._tastes(histories)[people], self.vectors[items])
        return self.biases.predict(histories, people, items) + liking

    def explain(self, histories: Histories, people: Indices, items: Indices, names: Texts) -> Texts:
        return scored_alike(above(histories, self.usual), people, items, names, self.vectors)

    def _tastes(self, histories: Histories) -> Floats:
        return self.biases.residuals(histories) @ self.vectors


def leading_vectors(matrix: sparse.csr_array, rank: int, seed: int, passes: int = 2) -> tuple[Floats, Floats]:
    """The largest singular values, at most `rank` of them, and their right vectors as columns."""
    from sklearn.utils.extmath import randomized_svd

    _, values, vectors = randomized_svd(matrix, min(rank, *matrix.shape), n_iter=passes, random_state=seed)
    return values, np.ascontiguousarray(vectors.T * (values > 1e-5 * values[0]), np.float32)


def above(histories: Histories, bar: Floats | float) -> Histories:
    """Only the scores that reach the bar, which is one for all items or one for each."""
    scores = histories.matrix
    kept = scores.data >= np.broadcast_to(bar, histories.n_items)[scores.indices]
    return Histories.of_scores(rows_of(scores)[kept], scores.indices[kept], scores.data[kept], scores.shape)


def scored_alike(liked: Histories, people: Indices, items: Indices, names: Texts, vectors: Floats) -> Texts:
    """Name the liked item that is nearest in taste."""
    closest = closest_known(liked, people, items, vectors)
    return np.where(closest < 0, EXPECTED, "Scored highly by people who liked " + names[closest])

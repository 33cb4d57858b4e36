"""Bayesian matrix factorization on observed scores: the fitted model, and the update that fitting repeats.

A standardized score is the person's bias, plus the item's, plus the product of their factors, plus noise. Each person
and item is a vector (bias first, then factors) with a Gaussian posterior. Its prior mean is a regression on what is
known apart from the scores: who reviewed what (implicit feedback) and, for items, side information.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pipelines.recommend.histories import Floats, Histories, Indices, rows_of, with_values
from pipelines.recommend.predictors import Predictor, above, scored_alike
from pipelines.recommend.scorer import Texts

_NOISE_ROUNDS = 3
_INVERTED_AT_ONCE = 512  # They stay in the processor's cache.


class Evidence(NamedTuple):
    """For each person (or item), the normal equations of their scores, averaged over the other side's uncertainty."""

    gram: Floats
    target: Floats
    squares: Floats
    counts: Indices

    @classmethod
    def gather(cls, scores: sparse.csr_array, moments: Floats) -> "Evidence":
        """`moments` comes from `Posterior.moments`, with a row for each column of `scores`."""
        size = int(np.sqrt(2 * moments.shape[1]))
        place = np.zeros((size, size), int)
        place[np.triu_indices(size)] = np.arange(moments.shape[1])
        place = np.maximum(place, place.T)
        sums = with_values(scores, np.ones(scores.nnz)) @ moments
        products = scores @ moments[:, :size]
        # Moments are of (1, bias, factors). Ours multiply the 1 and the factors; their bias comes off the score.
        ours = np.delete(np.arange(size), 1)
        squares = with_values(scores, scores.data**2) @ moments[:, 0] - 2 * products[:, 1] + sums[:, place[1, 1]]
        target = products[:, ours] - sums[:, place[1, ours]]
        return cls(np.take(sums, place[np.ix_(ours, ours)], axis=1), target, squares, np.diff(scores.indptr))

    def solve(self, prior_means: Floats, prior_precision: Floats, precisions: Floats) -> "Posterior":
        """The posterior of each row, given the precision of its noise."""
        covariances = _inverses(self.gram * precisions[:, None, None] + prior_precision)
        means = np.matvec(covariances, self.target * precisions[:, None] + prior_means @ prior_precision)
        misfit = np.vecdot(means, np.matvec(self.gram, means) - 2 * self.target)
        errors = self.squares + misfit + np.einsum("nab,nab->n", self.gram, covariances)
        return Posterior(means, covariances, np.maximum(errors, 0))

    def steadiness(self, posterior: "Posterior", precision: float, strength: float) -> Floats:
        """Each row's noise precision relative to the common one, under a prior worth `strength` scores."""
        return ((strength + self.counts) / (strength + precision * posterior.errors)).astype(np.float32)


def _inverses(matrices: Floats) -> Floats:
    """Of small positive definite matrices. Gauss-Jordan on many at once is 3 to 5 times as fast as LAPACK on each."""
    inverses = np.empty_like(matrices)
    for start in range(0, len(matrices), _INVERTED_AT_ONCE):
        block = matrices[start : start + _INVERTED_AT_ONCE].transpose(1, 2, 0).copy()
        for pivot in range(len(block)):
            column = block[:, pivot].copy()
            block[:, pivot], block[pivot, pivot] = 0, 1
            row = block[pivot] / column[pivot]
            block -= column[:, None] * row
            block[pivot] = row
        inverses[start : start + _INVERTED_AT_ONCE] = block.transpose(2, 0, 1)
    return inverses


class Posterior(NamedTuple):
    means: Floats
    covariances: Floats
    errors: Floats  # the expected sum of squared errors

    def moments(self, steadiness: Floats) -> Floats:
        """The upper triangle of the second moments of (1, bias, factors), weighted by how steady each row is."""
        left, right = np.triu_indices(self.means.shape[1])
        seconds = self.covariances[:, left, right] + self.means[:, left] * self.means[:, right]
        return np.ascontiguousarray(
            np.column_stack([np.ones_like(steadiness), self.means, seconds]) * steadiness[:, None]
        )


def implicit_features(scores: sparse.csr_array, projection: Floats) -> Floats:
    """What each row reviewed, whatever the scores: a constant, how much, and a projection of which."""
    counts = np.diff(scores.indptr)
    # A short history is faded out. One review would only name its own item, and absorb that item's bias.
    weights = (counts - 1) / (counts + 4) / np.sqrt(np.maximum(counts, 1))
    chosen = with_values(scores, weights[rows_of(scores)])
    activity = np.log(np.maximum(counts, 1)) / 2
    return np.column_stack([np.full(len(counts), 10), activity, chosen @ projection]).astype(np.float32)


@dataclass(frozen=True)
class BayesianFactorization(Predictor):
    """Holds the items' side only. A person's posterior follows from their history in closed form."""

    mean: float
    spread: float
    vectors: Floats  # items by (bias, factors)
    moments: Floats
    bias_priors: Floats
    bias_variances: Floats
    projection: Floats  # items by implicit features
    coefficients: Floats  # from a person's implicit features to their prior mean
    prior_precision: Floats
    noise_precision: float
    noise_strength: float

    def score(self, histories: Histories) -> Floats:
        means = self._fold_in(histories)[0].means
        return self.mean + self.spread * (means[:, :1] + self.vectors[:, 0] + means[:, 1:] @ self._factors.T)

    def predict(self, histories: Histories, people: Indices, items: Indices) -> Floats:
        return self.details(histories, people, items)["predicted"]

    def details(self, histories: Histories, people: Indices, items: Indices) -> dict[str, Floats]:
        asked, people = np.unique(people, return_inverse=True)
        posterior, priors = self._fold_in(histories.take(asked))
        person, item = posterior.means[people], self.vectors[items]
        liking = np.vecdot(person[:, 1:], item[:, 1:])
        return {
            "predicted": self.mean + self.spread * (person[:, 0] + item[:, 0] + liking),
            "liking": liking,
            "person_bias": person[:, 0],
            "person_prior": priors[people, 0],
            "person_variance": posterior.covariances[people, 0, 0],
            "item_bias": item[:, 0],
            "item_prior": self.bias_priors[items],
            "item_variance": self.bias_variances[items],
        }

    def explain(self, histories: Histories, people: Indices, items: Indices, names: Texts) -> Texts:
        return scored_alike(above(histories, self.mean), people, items, names, self._factors)

    def _fold_in(self, histories: Histories) -> tuple[Posterior, Floats]:
        scores = with_values(histories.matrix, (histories.matrix.data - self.mean) / self.spread)
        evidence = Evidence.gather(scores, self.moments)
        priors = implicit_features(scores, self.projection) @ self.coefficients
        steadiness: Floats = np.ones(len(histories), np.float32)
        for _ in range(_NOISE_ROUNDS):
            posterior = evidence.solve(priors, self.prior_precision, self.noise_precision * steadiness)
            steadiness = evidence.steadiness(posterior, self.noise_precision, self.noise_strength)
        return posterior, priors

    @cached_property
    def _factors(self) -> Floats:
        return np.ascontiguousarray(self.vectors[:, 1:])

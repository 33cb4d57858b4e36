"""Fits the Bayesian factorization by variational inference. It learns its own regularization and noise levels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pipelines.recommend.bayesian import BayesianFactorization, Evidence, Posterior, implicit_features
from pipelines.recommend.histories import Floats, Histories, with_values
from pipelines.recommend.predictors import leading_vectors

# How many scores it takes to move a person's, and an item's, noise halfway from the common level to their own.
NOISE_STRENGTHS = {"own": (10.0, 30.0), "shared": (1e9, 1e9)}
_IMPLICIT_FEATURES = 40
_RIDGE = 5.0
_FIRST_VARIANCE, _FIRST_VARIANCE_WORTH = 0.1, 10


@dataclass
class _Side:
    """The people or the items, while they are being fitted."""

    scores: sparse.csr_array
    projection: Floats
    features: Floats
    strength: float
    coefficients: Floats
    prior_precision: Floats
    posterior: Posterior
    steadiness: Floats

    @classmethod
    def start(cls, scores: sparse.csr_array, extra: Floats | None, rank: int, strength: float, seed: int) -> Self:
        rows, size = scores.shape[0], rank + 1
        projection = _projection(scores, seed)
        features = implicit_features(scores, projection)
        # Starting the factors from who reviewed what saves most of the sweeps that a random start needs.
        means = np.random.default_rng(seed).normal(0, 0.01, (rows, size)).astype(np.float32)
        patterns = features[:, 3 : 3 + rank]
        means[:, 1 : 1 + patterns.shape[1]] += 0.2 * patterns / np.maximum(np.sqrt((patterns**2).mean(axis=0)), 1e-6)
        if extra is not None:
            features = np.hstack([features, extra], dtype=np.float32)
        return cls(
            scores,
            projection,
            features,
            strength,
            coefficients=np.zeros((features.shape[1], size), np.float32),
            prior_precision=np.eye(size, dtype=np.float32) / _FIRST_VARIANCE,
            posterior=Posterior(means, np.zeros((rows, size, size), np.float32), np.zeros(rows)),
            steadiness=np.ones(rows, np.float32),
        )

    @property
    def moments(self) -> Floats:
        return self.posterior.moments(self.steadiness)

    def update(self, other: "_Side", precision: float) -> float:
        """Refit this side's posteriors, noise and prior, holding the other's still. Returns the noise precision."""
        evidence = Evidence.gather(self.scores, other.moments)
        priors = self.features @ self.coefficients
        self.posterior = evidence.solve(priors, self.prior_precision, precision * self.steadiness)
        precision = (self.scores.nnz + 1) / (float(self.steadiness @ self.posterior.errors) + 1)
        self.steadiness = evidence.steadiness(self.posterior, precision, self.strength)
        self._update_prior(np.flatnonzero(evidence.counts))
        return precision

    def _update_prior(self, scored: np.ndarray) -> None:
        features, means = self.features[scored].astype(float), self.posterior.means[scored]
        coefficients = np.linalg.solve(features.T @ features + _RIDGE * np.eye(features.shape[1]), features.T @ means)
        misses = means - features @ coefficients
        scatter = misses.T @ misses + self.posterior.covariances[scored].sum(axis=0, dtype=float)
        scatter += _RIDGE * coefficients.T @ coefficients
        scatter += _FIRST_VARIANCE * _FIRST_VARIANCE_WORTH * np.eye(len(scatter))
        self.coefficients = coefficients.astype(np.float32)
        self.prior_precision = np.linalg.inv(scatter / (len(scored) + _FIRST_VARIANCE_WORTH)).astype(np.float32)


def fit_factorization(
    histories: Histories,
    side: Floats | None = None,
    *,
    rank: int = 12,
    noise: str = "own",
    sweeps: int = 16,
    seed: int = 0,
) -> BayesianFactorization:
    """`side` is items by features. With `noise="own"`, erratic people and divisive items count for less."""
    given = histories.matrix
    mean, spread = float(given.data.mean(dtype=float)), float(given.data.std(dtype=float)) or 1.0
    scores = with_values(given, (given.data - mean) / spread)
    person_strength, item_strength = NOISE_STRENGTHS[noise]
    people = _Side.start(scores, None, rank, person_strength, seed)
    items = _Side.start(scores.T.tocsr(), side, rank, item_strength, seed)
    precision = 1.5
    for _ in range(sweeps):
        precision = items.update(people, people.update(items, precision))
    return BayesianFactorization(
        mean=mean,
        spread=spread,
        vectors=items.posterior.means,
        moments=items.moments,
        bias_priors=items.features @ items.coefficients[:, 0],
        bias_variances=items.posterior.covariances[:, 0, 0].copy(),
        projection=people.projection,
        coefficients=people.coefficients,
        prior_precision=people.prior_precision,
        noise_precision=precision,
        noise_strength=person_strength,
    )


def _projection(scores: sparse.csr_array, seed: int) -> Floats:
    """Columns by patterns of being reviewed together, scaled so that a typical row projects to unit length."""
    counts = np.diff(scores.indptr)
    damping = np.maximum(np.bincount(scores.indices, minlength=scores.shape[1]), 1) ** -0.25
    chosen = with_values(scores, np.repeat(counts, counts) ** -0.5 * damping[scores.indices])
    values, vectors = leading_vectors(chosen, _IMPLICIT_FEATURES, seed)
    return (vectors * damping[:, None] * np.sqrt(np.count_nonzero(counts) / (values**2).sum())).astype(np.float32)

"""The weights of signals that best explain which titles visitors went on to like."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import logsumexp

from pipelines.recommend.histories import Floats, Indices
from pipelines.recommend.scorer import Scorer, batches
from pipelines.studies.media.visitors import Visitors

Weights = Mapping[str, float]

_FAITH_IN_FIRST_WEIGHTS = 2.0
_SAMPLED_TITLES = 1000


@dataclass(frozen=True)
class Choices:
    """What visitors liked against what was on offer, for a conditional logit. Signals are in first weights' units."""

    first: Weights
    liked: Floats  # visitors by signals: the mean over the titles that they liked
    offered: Floats  # visitors by sampled titles by signals
    offsets: Floats  # visitors by sampled titles: undoes the sampling, and rules out what was scored before

    @classmethod
    def of(cls, signals: Mapping[str, Scorer], visitors: Visitors, first: Weights, seed: int) -> "Choices":
        # Well-known titles take most of the probability, so they are sampled most surely.
        counts = np.bincount(visitors.past.matrix.indices, minlength=visitors.past.n_items)
        chances = np.minimum(1, _SAMPLED_TITLES * (counts + counts.mean()) / (2 * counts.sum()))
        chances = np.maximum(chances, min(1, _SAMPLED_TITLES / len(counts)))
        sample = np.flatnonzero(np.random.default_rng(seed).random(len(counts)) < chances)
        liked, offered, offsets = [], [], []
        for batch, values in scored(signals, visitors):
            shares = batch.wanted / batch.wanted.sum(axis=1)[:, None]
            liked.append(np.column_stack([first[name] * (shares * values[name]).sum(axis=1) for name in first]))
            offered.append(np.dstack([first[name] * values[name][:, sample] for name in first]))
            offsets.append(np.where(batch.past.seen()[:, sample], -100, -np.log(chances[sample])).astype(np.float32))
        return cls(first, np.concatenate(liked), np.concatenate(offered), np.concatenate(offsets))

    def take(self, people: Indices) -> "Choices":
        return Choices(self.first, self.liked[people], self.offered[people], self.offsets[people])

    def learn(self, names: Sequence[str]) -> Weights:
        """The likeliest weights for these signals. None is negative, so that every reason given is a real one."""
        columns = [list(self.first).index(name) for name in names]
        offered = self.offered.reshape(-1, len(self.first))[:, columns]
        liked = self.liked[:, columns].sum(axis=0, dtype=float)

        def loss(factors: np.ndarray) -> tuple[float, np.ndarray]:
            utilities = (offered @ factors.astype(np.float32)).reshape(self.offsets.shape) + self.offsets
            totals = logsumexp(utilities, axis=1, keepdims=True)
            expected = np.exp(utilities - totals).ravel() @ offered
            doubt = _FAITH_IN_FIRST_WEIGHTS * (factors - 1)
            return totals.sum(dtype=float) - liked @ factors + doubt @ (factors - 1) / 2, expected - liked + doubt

        bounds = [(0, None)] * len(names)
        best = minimize(loss, np.ones(len(names)), jac=True, bounds=bounds, options={"ftol": 1e-6, "maxfun": 60}).x
        return {name: float(factor * self.first[name]) for name, factor in zip(names, best, strict=True)}

    def influence(self, weights: Weights) -> pd.Series:
        """How far each weighted signal moves titles apart, as a share of all."""
        spreads = self.offered.std(axis=1).mean(axis=0)
        moved = pd.Series(spreads, list(self.first)) * pd.Series(weights) / pd.Series(self.first)
        return (moved / (moved.sum() or 1)).sort_values(ascending=False)


def scored(signals: Mapping[str, Scorer], visitors: Visitors) -> Iterator[tuple[Visitors, dict[str, Floats]]]:
    for people, known in batches(visitors.known):
        yield visitors.take(people), {name: signal.score(known) for name, signal in signals.items()}

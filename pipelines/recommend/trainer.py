"""Trains the ranker by stepping back through everyone's orders, and predicting each from those before it."""

from functools import cache
from typing import NamedTuple

import lightgbm
import numpy as np

from pipelines.recommend.candidates import Evidence
from pipelines.recommend.histories import Floats, Histories, Indices, values_at
from pipelines.recommend.ranker import Ranker
from pipelines.recommend.scorer import map_batches

MAX_STEPS = 20
MISSES_KEPT = 0.3  # Most candidates are not bought. A reweighted sample of those teaches as much.
TREES = {
    "objective": "binary",
    "learning_rate": 0.07,
    "num_leaves": 24,
    "min_data_in_leaf": 200,
    "feature_fraction": 0.5,
    "lambda_l2": 50,
    "max_bin": 63,
    "extra_trees": True,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


class Examples(NamedTuple):
    features: Floats
    bought: Floats
    weights: Floats


class Trainer:
    """Fits rankers that learn from about `orders` recent orders.

    The fits for validation, for the holdout and for serving overlap in all but a step or two, so steps are kept.
    """

    def __init__(self, histories: Histories, aisles: Indices, *, orders: int = 12_000, seed: int = 0) -> None:
        self.histories, self.aisles, self.orders, self.seed = histories, aisles, orders, seed
        self._evidence = cache(self._fit_evidence)
        self._examples = cache(self._make_examples)

    def fit(self, hidden: int = 0, rounds: int = 250) -> Ranker:
        """A ranker that has seen nothing of each customer's last `hidden` orders. Someone needs two earlier ones."""
        steps = np.arange(hidden, hidden + MAX_STEPS)
        orders = np.array([len(self._customers(int(step))) for step in steps])
        needed = steps[(orders > 0) & (np.cumsum(orders) - orders < 0.9 * self.orders)]
        features, bought, weights = _join([self._examples(int(step)) for step in needed])
        examples = lightgbm.Dataset(features, bought, weight=weights / weights.mean())
        trees = lightgbm.train(TREES | {"seed": self.seed}, examples, rounds)
        return Ranker(self._evidence(hidden), trees.model_to_string())

    def _customers(self, hidden: int) -> Indices:
        able = np.flatnonzero(self.histories.n_visits > hidden + 1)
        return np.random.default_rng([self.seed, hidden]).permutation(able)[: self.orders]

    def _fit_evidence(self, hidden: int) -> Evidence:
        return Evidence.fit(self.histories.before_last(hidden), self.aisles, self.seed)

    def _make_examples(self, hidden: int) -> Examples:
        evidence = self._evidence(hidden + 1)  # Nothing about an order may help to predict it.

        def examples(people: Indices, batch: Histories) -> Examples:
            past, basket = batch.before_last(), batch.last().matrix
            candidates = evidence.candidates(past, evidence.neighbours.score(past))
            bought = values_at(basket, candidates.people, candidates.items) > 0
            kept = bought | (np.random.default_rng([self.seed, hidden, people[0]]).random(len(bought)) < MISSES_KEPT)
            # Recall counts every basket once, so small baskets weigh more. The root keeps the weights from being noisy.
            weights = np.where(bought, 1, 1 / MISSES_KEPT) / np.sqrt(np.diff(basket.indptr))[candidates.people]
            return Examples(candidates.table()[kept], bought[kept].astype(np.float32), weights[kept])

        return _join(map_batches(examples, self.histories.take(self._customers(hidden)).before_last(hidden)))


def _join(parts: list[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))

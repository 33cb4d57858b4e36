"""Fitted models as plain arrays. Each maps features to one column for a number, or to a column for each class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np


class Predictor(Protocol):
    def predict(self, features: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Mean:
    mean: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        return np.tile(self.mean, (len(features), 1))


@dataclass(frozen=True)
class Scaled:
    """For models that absurd or blank values would upset: both are tamed, and each column is standardized."""

    columns: np.ndarray
    fences: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    def scale(self, features: np.ndarray) -> np.ndarray:
        return np.nan_to_num((np.clip(features[:, self.columns], *self.fences) - self.centre) / self.spread)


@dataclass(frozen=True)
class Linear(Scaled):
    weights: np.ndarray
    intercept: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        scores = self.scale(features) @ self.weights + self.intercept
        if scores.shape[1] == 1:
            return scores
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Neighbours(Scaled):
    points: np.ndarray
    targets: np.ndarray
    n_neighbors: int

    @cached_property
    def _index(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points, leafsize=32, balanced_tree=False)

    def nearest_targets(self, features: np.ndarray) -> np.ndarray:
        """By row, neighbour (nearest first) and output."""
        ranks = np.arange(min(self.n_neighbors, len(self.points))) + 1
        return self.targets[self._index.query(self.scale(features), ranks, workers=-1)[1]]

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.nearest_targets(features).mean(axis=1)


@dataclass(frozen=True)
class Tree:
    """A leaf is its own child."""

    children: np.ndarray
    column: np.ndarray
    threshold: np.ndarray
    blank_goes_left: np.ndarray
    value: np.ndarray

    def leaves(self, features: np.ndarray) -> np.ndarray:
        rows, node = np.arange(len(features)), np.zeros(len(features), int)
        while True:
            seen = features[rows, self.column[node]]
            goes_left = np.where(np.isnan(seen), self.blank_goes_left[node], seen <= self.threshold[node])
            below = self.children[node, (~goes_left).astype(int)]
            if (below == node).all():
                return node
            node = below

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.value[self.leaves(features)]


@dataclass(frozen=True)
class Boosted:
    text: str

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.text)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self._booster.predict(features).reshape(len(features), -1)


PREDICTORS: dict[str, Any] = {form.__name__: form for form in (Mean, Linear, Neighbours, Tree, Boosted)}

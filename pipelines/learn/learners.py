"""The supervised families. Each fits once on a fold, and reads its whole grid off that fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import lightgbm
import numpy as np
from pydantic import Field
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

from pipelines.learn.choice import Params
from pipelines.learn.family import Family, Grid
from pipelines.learn.predictors import Boosted, Linear, Mean, Neighbours, Predictor, Scaled, Tree

_NEIGHBOUR_COLUMNS = 8  # In more dimensions all rows are about as far apart, and the search for them is slow.
_AT_LEAST_TWO = Annotated[int, Field(ge=2)]


@dataclass(frozen=True)
class Training:
    features: np.ndarray
    target: np.ndarray
    """One column for a number, or a column of ones and zeros for each class."""
    names: list[str]
    seed: int


@dataclass(frozen=True)
class Learner(Family):
    columns: tuple[str, ...] | None = None
    """The features that it may use, if not all."""

    def fit(self, training: Training, params: Params) -> Predictor:
        raise NotImplementedError

    def predict_grid(self, training: Training, test: np.ndarray, points: Sequence[Params]) -> Iterator[np.ndarray]:
        return (self.fit(training, point).predict(test) for point in points)

    def places(self, training: Training) -> np.ndarray:
        return np.flatnonzero([self.columns is None or name in self.columns for name in training.names])


class MeanLearner(Learner):
    def fit(self, training: Training, params: Params) -> Predictor:
        return Mean(training.target.mean(axis=0))


class LinearLearner(Learner):
    def fit(self, training: Training, params: Params) -> Predictor:
        scaled = _fit_scale(training.features, self.places(training))
        points, outputs = scaled.scale(training.features), training.target.shape[1]
        if outputs == 1:
            model = Ridge().fit(points, training.target)
            return Linear(**vars(scaled), weights=model.coef_.reshape(-1, 1), intercept=np.ravel(model.intercept_))
        # One row of each class at the centre keeps a class that this fold lacks in the model.
        labels = np.append(training.target.argmax(axis=1), np.arange(outputs))
        model = LogisticRegression(max_iter=300).fit(np.vstack([points, np.zeros((outputs, points.shape[1]))]), labels)
        weights, intercept = np.zeros((points.shape[1], outputs)), np.zeros(outputs)
        weights[:, -len(model.coef_) :], intercept[-len(model.coef_) :] = model.coef_.T, model.intercept_
        return Linear(**vars(scaled), weights=weights, intercept=intercept)


class NeighboursLearner(Learner):
    def fit(self, training: Training, params: Params) -> Neighbours:
        scaled = _fit_scale(training.features, self.places(training))
        if len(scaled.columns) > _NEIGHBOUR_COLUMNS:
            ties = np.abs(scaled.scale(training.features).T @ (training.target - training.target.mean(axis=0))).max(
                axis=1
            )
            scaled = _fit_scale(training.features, scaled.columns[np.argsort(-ties)[:_NEIGHBOUR_COLUMNS]])
        points = scaled.scale(training.features)
        return Neighbours(**vars(scaled), points=points, targets=training.target, n_neighbors=params["n_neighbors"])

    def predict_grid(self, training: Training, test: np.ndarray, points: Sequence[Params]) -> Iterator[np.ndarray]:
        nearest = self.fit(training, max(points, key=lambda point: point["n_neighbors"])).nearest_targets(test)
        return (nearest[:, : point["n_neighbors"]].mean(axis=1) for point in points)


class TreeLearner(Learner):
    def fit(self, training: Training, params: Params) -> Predictor:
        return self._grow(training, params)[0]

    def predict_grid(self, training: Training, test: np.ndarray, points: Sequence[Params]) -> Iterator[np.ndarray]:
        # A tree grown to stricter limits is the top of the tree grown to the loosest.
        depths, sizes = ([point[name] for point in points] for name in ("max_depth", "min_samples_split"))
        tree, grown = self._grow(training, {"max_depth": max(depths), "min_samples_split": min(sizes)})
        leaves, depth = tree.leaves(test), grown.compute_node_depths() - 1
        inner = [np.flatnonzero((depth == level) & (grown.children_left >= 0)) for level in range(depth.max())]
        for max_depth, min_samples_split in zip(depths, sizes, strict=True):
            stops = (depth >= max_depth) | (grown.n_node_samples < min_samples_split)
            stop = np.arange(len(depth))
            for parents in inner:
                cut = parents[stops[parents]]
                stop[tree.children[cut]] = stop[cut, None]
            yield tree.value[stop[leaves]]

    def _grow(self, training: Training, params: Params) -> tuple[Tree, Any]:
        places = self.places(training)
        model = DecisionTreeRegressor(**params, random_state=training.seed)
        grown = model.fit(training.features[:, places], training.target).tree_
        children = np.column_stack([grown.children_left, grown.children_right])
        children = np.where(children < 0, np.arange(len(children))[:, None], children)
        column, blank_goes_left = places[grown.feature.clip(0)], grown.missing_go_to_left.astype(bool)
        return Tree(children, column, grown.threshold.copy(), blank_goes_left, grown.value[:, :, 0].copy()), grown


class BoostingLearner(Learner):
    def fit(self, training: Training, params: Params) -> Predictor:
        return Boosted(self._train(training, self._dataset(training), params).model_to_string())

    def predict_grid(self, training: Training, test: np.ndarray, points: Sequence[Params]) -> Iterator[np.ndarray]:
        # A model with fewer rounds is the start of one with more.
        dataset, boosters = self._dataset(training), {}
        rounds = max(point["rounds"] for point in points)
        for point in points:
            longest = {**point, "rounds": rounds}
            if (key := repr(sorted(longest.items()))) not in boosters:
                boosters[key] = self._train(training, dataset, longest)
            yield np.reshape(np.asarray(boosters[key].predict(test, num_iteration=point["rounds"])), (len(test), -1))

    def _dataset(self, training: Training) -> lightgbm.Dataset:
        label = training.target[:, 0] if training.target.shape[1] == 1 else training.target.argmax(axis=1)
        binning = {"max_bin": 127, "feature_pre_filter": False, "verbosity": -1, "seed": training.seed}
        return lightgbm.Dataset(training.features, label, params=binning, free_raw_data=False)

    def _train(self, training: Training, dataset: lightgbm.Dataset, params: Params) -> lightgbm.Booster:
        outputs = training.target.shape[1]
        settings = {
            "objective": "multiclass" if outputs > 1 else "regression",
            "num_class": outputs,
            "learning_rate": params["learning_rate"],
            "num_leaves": params["num_leaves"],
            "extra_trees": params["extra_trees"],  # Random thresholds: smoother, and better where the signal is faint.
            "min_data_in_leaf": max(5, int(len(training.target) ** 0.5 / 3)),
            "feature_fraction": 0.5 if len(training.names) > 10 else 1,
            "lambda_l2": 10,
            "seed": training.seed,
            "verbosity": -1,
            "deterministic": True,
            "force_col_wise": True,
        }
        return lightgbm.train(dataset.get_params() | settings, dataset, params["rounds"])


def _fit_scale(features: np.ndarray, columns: np.ndarray) -> Scaled:
    low, high = np.nanquantile(features[:, columns], [0.01, 0.99], axis=0)
    reach = np.where(high > low, high - low, np.inf)
    fences = np.array([low - reach, high + reach])
    tamed = np.clip(features[:, columns], *fences).astype(float)
    spread = np.nanstd(tamed, axis=0)
    return Scaled(columns, fences, np.nanmean(tamed, axis=0), np.where(spread > 0, spread, 1))


def usual_learners(classic_columns: tuple[str, ...] | None = None) -> list[Learner]:
    trees = {"max_depth": [2, 3, 4, 5, 7, 10, 13, 18], "min_samples_split": [2, 10, 50, 200]}
    boosting: Grid = {
        "num_leaves": [12],
        "learning_rate": [0.08],
        "extra_trees": [True, False],
        "rounds": [25, 50, 100, 200],
    }
    classic: dict[str, Any] = {"tags": ("classic",), "columns": classic_columns}
    return [
        MeanLearner("mean", "the mean", tags=("baseline",)),
        LinearLearner("linear", "a linear model", **classic),
        NeighboursLearner("knn", "nearest neighbours", {"n_neighbors": [5, 10, 25, 50, 100]}, **classic),
        TreeLearner("tree", "a decision tree", trees, limits={"min_samples_split": _AT_LEAST_TWO}, **classic),
        BoostingLearner("boosting", "boosted trees", boosting, limits={"num_leaves": _AT_LEAST_TWO}),
    ]

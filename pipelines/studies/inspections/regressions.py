"""Fitting one `Regression`: a line, and boosted or bagged trees on what the line misses."""

from dataclasses import replace
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.linear_model import PoissonRegressor, Ridge

from pipelines.studies.inspections.model import Regression

BOOSTED = {"learning_rate": 0.04, "num_leaves": 20, "feature_fraction": 0.3, "lambda_l2": 50}
BAGGED = {"boosting": "rf", "num_leaves": 63, "feature_fraction": 0.4}
_TREES = {
    "bagging_fraction": 0.5,
    "bagging_freq": 1,
    "min_data_in_leaf": 60,
    "max_bin": 31,
    "bin_construct_sample_cnt": 10_000,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
_PENALTY = 1000
_MOST_DEVIATIONS = 5


def constant(value: float) -> Regression:
    none = np.zeros(0)
    return Regression([], low=none, usual=none, high=none, slopes=none, intercept=float(value))


def column(name: str) -> Regression:
    """The regression that repeats one column."""
    unbounded = np.array([np.inf])
    return Regression([name], low=-unbounded, usual=np.zeros(1), high=unbounded, slopes=np.ones(1), intercept=0.0)


def ridges(features: pd.DataFrame, targets: pd.DataFrame, weights: np.ndarray) -> dict[str, Regression]:
    """A penalized line for each target."""
    blank, scaled, spread = _standardize(features)
    fitted = Ridge(_PENALTY, solver="cholesky", copy_X=False).fit(scaled, targets, sample_weight=weights)
    slopes = fitted.coef_.reshape(targets.shape[1], -1) / spread
    lines = zip(targets, slopes, np.ravel(fitted.intercept_), strict=True)
    return {name: replace(blank, slopes=slope, intercept=float(intercept)) for name, slope, intercept in lines}


def poissons(features: pd.DataFrame, targets: pd.DataFrame) -> dict[str, Regression]:
    blank, scaled, spread = _standardize(features)

    def fit(counts: pd.Series) -> Regression:
        if not counts.any():
            return constant(0)
        fitted = PoissonRegressor(alpha=1e-2, solver="newton-cholesky", tol=1e-3).fit(scaled.astype(float), counts)
        return replace(blank, slopes=fitted.coef_ / spread, intercept=float(fitted.intercept_), link="log")

    return {name: fit(counts) for name, counts in targets.items()}


def with_trees(
    line: Regression, features: pd.DataFrame, target: pd.Series, weights: np.ndarray, trees: int, **options: Any
) -> Regression:
    if not trees:
        return line
    missed = lightgbm.Dataset(features[line.columns].to_numpy(), target - line.score(features), weight=weights)
    return replace(line, trees=lightgbm.train(_TREES | options, missed, trees).model_to_string())


def as_count(logged: Regression, features: pd.DataFrame, counts: pd.Series) -> Regression:
    """Turn a regression of log(1 + count) into one of the count, with the right average."""
    unscaled = replace(logged, link="log1p")
    return replace(unscaled, factor=float(counts.mean() / unscaled.predict(features).mean()))


def _standardize(features: pd.DataFrame) -> tuple[Regression, np.ndarray, np.ndarray]:
    usual, spread = features.mean().fillna(0).to_numpy(), features.std().fillna(0).to_numpy()
    reach = _MOST_DEVIATIONS * spread
    blank = Regression(list(features), usual - reach, usual, usual + reach, np.zeros_like(usual), 0.0)
    spread = np.where(spread > 0, spread, 1)
    return blank, blank.offsets(features.to_numpy()) / spread, spread

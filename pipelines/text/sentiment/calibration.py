"""Fits the two maps that make readings mean something. Both need readings of texts that were not trained on."""

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression, minimize
from scipy.special import expit

from pipelines.text.sentiment.model import Blend, ScoreCurve
from pipelines.text.sentiment.scale import is_polar, is_positive

_MOST_KNOTS = 30
_TEXTS_PER_KNOT = 30


def fit_blend(readings: pd.DataFrame, share: np.ndarray) -> Blend:
    """A logistic regression of positive against negative on the readings. With no columns it gives the base rate.

    No weight may be below zero: a reader that seems to be reliably wrong only shows the luck of the split.
    """
    polar = is_polar(share)
    values, positive = readings.to_numpy(float)[polar], is_positive(share[polar])
    centre, spread = values.sum(axis=0) / max(len(values), 1), readings.std(ddof=0).to_numpy(float).clip(1e-9)
    design = np.column_stack([(values - centre) / spread, np.ones(len(values))])

    def penalised_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = design @ weights
        loss = log_loss(log_odds, positive).sum() + weights @ weights / 2
        return loss, design.T @ (expit(log_odds) - positive) + weights

    bounds = [(0, np.inf)] * readings.shape[1] + [(-np.inf, np.inf)]
    best = minimize(penalised_loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    weights = best[:-1] / spread
    return Blend(dict(zip(readings.columns, weights.tolist(), strict=True)), float(best[-1] - weights @ centre))


def fit_score_curve(log_odds: np.ndarray, share: np.ndarray) -> ScoreCurve:
    """The mean share at each level of the log-odds, made to rise."""
    knots = np.clip(len(share) // _TEXTS_PER_KNOT, 1, _MOST_KNOTS)
    texts = pd.DataFrame({"log_odds": log_odds, "share": share})
    bins = texts.groupby(np.ceil(texts.log_odds.rank(pct=True) * knots))
    means = bins.mean()
    return ScoreCurve(means.log_odds.to_numpy(), isotonic_regression(means.share, weights=bins.size()).x)


def log_loss(log_odds: np.ndarray, positive: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, np.where(positive, -log_odds, log_odds))

"""Prediction intervals from the errors on rows that the model never saw (split conformal)."""

import math
from dataclasses import dataclass

import numpy as np

COVERAGE = 0.9

_ROWS_PER_BAND = 1000
_MOST_BANDS = 6
_ROWS_TO_LEAN = 200


@dataclass(frozen=True)
class Intervals:
    """Errors often grow with the prediction, so each band of predictions has its own reach."""

    edges: np.ndarray
    reach: np.ndarray
    """By band, what to add to a prediction for the interval's two ends."""
    bounds: np.ndarray

    @classmethod
    def fit(cls, predicted: np.ndarray, actual: np.ndarray, bounds: tuple[float, float]) -> "Intervals":
        bands = int(np.clip(len(actual) // _ROWS_PER_BAND, 1, _MOST_BANDS))
        edges = np.unique(np.quantile(predicted, np.arange(1, bands) / bands, method="lower"))
        edges = edges[edges < predicted.max()]
        band = np.searchsorted(edges, predicted)
        reach = [_shortest(predicted[band == one], actual[band == one], bounds) for one in range(len(edges) + 1)]
        return cls(edges, np.array(reach), np.array(bounds))

    def around(self, predicted: np.ndarray) -> np.ndarray:
        return np.clip(predicted[:, None] + self.reach[np.searchsorted(self.edges, predicted)], *self.bounds)


def _shortest(predicted: np.ndarray, actual: np.ndarray, bounds: tuple[float, float]) -> np.ndarray:
    """Ratings pile up at the top of their scale, so the misses are shared between the tails to suit the errors."""
    errors = np.sort(actual - predicted)
    misses = max(len(errors) - 1 - math.ceil(COVERAGE * (len(errors) + 1)), 0)
    below = np.linspace(0, misses, 11).astype(int) if len(errors) >= _ROWS_TO_LEAN else np.array([misses // 2])
    options = np.column_stack([np.minimum(errors[below], 0), np.maximum(errors[below - misses - 1], 0)])
    widths = np.diff(np.clip(predicted[:, None, None] + options, *bounds)).mean(axis=0)
    return options[widths.argmin()]


def least_plausible(probabilities: np.ndarray, target: np.ndarray) -> float:
    """The probability that a class needs to be listed, so that the list holds the true one often enough."""
    of_truth = np.sort((probabilities * target).sum(axis=1))
    return float(of_truth[max(math.floor((1 - COVERAGE) * (len(of_truth) + 1)) - 1, 0)])

"""DrivenData's metric: weight the counts, add them up, and only then take the root mean squared error of the logs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def log_errors(actual: Any, predicted: Any) -> np.ndarray:
    """A negative prediction has no log, and counts as zero."""
    return np.log1p(np.maximum(np.asarray(predicted, float), 0)) - np.log1p(np.asarray(actual, float))


def weighted_errors(actual: pd.DataFrame, predicted: pd.DataFrame, weights: Mapping[str, float]) -> np.ndarray:
    names, by = list(weights), np.array(list(weights.values()))
    return log_errors(actual[names].to_numpy() @ by, predicted[names].to_numpy().clip(0) @ by)


def rmsle(errors: Any) -> float:
    """
    >>> round(rmsle(log_errors([0, 3, 1], [-1.5, 3, 0])), 4)
    0.4002
    """
    return float(np.sqrt(np.mean(np.square(errors))))


def clipped(predicted: pd.DataFrame) -> int:
    """How many predictions had a negative count."""
    return int((predicted < 0).any(axis=1).sum())

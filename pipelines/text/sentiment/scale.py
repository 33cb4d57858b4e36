"""What counts as negative and positive. A share is a score's place on its scale, from 0 to 1."""

from typing import Any

import numpy as np

NEGATIVE_AT_MOST = 0.55
POSITIVE_AT_LEAST = 0.85
SURE = 0.8
LEAST_GAP = 0.3
_FULL_LEANING = 0.25


def share_of(scores: Any, scale: tuple[float, float]) -> np.ndarray:
    """Rounded, so that a score exactly on a threshold is not pushed over it by floating point."""
    low, high = scale
    return ((np.asarray(scores, float) - low) / (high - low)).round(9)


def is_positive(share: Any) -> np.ndarray:
    return np.asarray(share) >= POSITIVE_AT_LEAST


def is_polar(share: Any) -> np.ndarray:
    return is_positive(share) | (np.asarray(share) <= NEGATIVE_AT_MOST)


def leaning(share: Any) -> np.ndarray:
    """What models regress on: from -1 to 1, steep between the two classes and flat far from them.

    Middle scores teach something this way, and the difference between bad and awful does not drown the rest.
    """
    middle = (NEGATIVE_AT_MOST + POSITIVE_AT_LEAST) / 2
    return np.clip((np.asarray(share) - middle) / _FULL_LEANING, -1, 1).astype(np.float32)


def disagrees(positive: Any, text_share: Any, share: Any) -> np.ndarray:
    """Whether the text clearly takes a side that the score does not, and the two are far apart.

    >>> disagrees(positive=[0.95, 0.95, 0.6, 0.05], text_share=[0.9, 0.9, 0.7, 0.4], share=[0.2, 0.8, 0.2, 0]).tolist()
    [True, False, False, False]
    """
    positive, share = np.asarray(positive), np.asarray(share)
    gap = np.asarray(text_share) - share
    warmer = (positive >= SURE) & (gap >= LEAST_GAP) & (share < POSITIVE_AT_LEAST)
    colder = (positive <= 1 - SURE) & (gap <= -LEAST_GAP) & (share > NEGATIVE_AT_MOST)
    return warmer | colder

"""Ways to hold rows out. Rows of one cluster, or of one moment, always stay together."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

HOLDOUT_SHARE = 0.25

Split = tuple[np.ndarray, np.ndarray]
"""The rows to train on, and the rows to test."""


@dataclass(frozen=True)
class Splits:
    holdout: Split
    folds: list[Split]
    """Inside the holdout's training rows."""
    description: str


def at_random(unit: np.ndarray, folds: int, seed: int) -> Splits:
    """`unit` gives each row's cluster, as a code from 0."""
    place = np.random.default_rng(seed).permutation(unit.max() + 1)[unit]
    held = place >= (1 - HOLDOUT_SHARE) * (unit.max() + 1)
    inner = [
        (np.flatnonzero(~held & (place % folds != fold)), np.flatnonzero(~held & (place % folds == fold)))
        for fold in range(folds)
    ]
    whole = " of whole clusters" if unit.max() + 1 < len(unit) else ""
    return Splits((np.flatnonzero(~held), np.flatnonzero(held)), inner, f"{folds} random folds{whole}")


def by_time(time: np.ndarray, folds: int) -> Splits:
    """The holdout is the latest rows, and each fold is tested on the stretch that follows its training rows."""
    shares = np.linspace((1 - HOLDOUT_SHARE) / 3, 1 - HOLDOUT_SHARE, folds + 1)
    cuts = np.unique(np.quantile(time, shares, method="higher"))
    cuts = cuts[cuts > time.min()]
    inner = [
        (np.flatnonzero(time < start), np.flatnonzero((start <= time) & (time < end))) for start, end in pairwise(cuts)
    ]
    held = time >= cuts.max(initial=time.min())
    return Splits((np.flatnonzero(~held), np.flatnonzero(held)), inner, f"{len(inner)} folds in order of time")

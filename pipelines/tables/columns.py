"""Frames rebuilt a column at a time, each old column freed as it goes, so a large table is never in memory twice."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def without(rows: pd.DataFrame, labels: pd.Index | np.ndarray) -> pd.DataFrame:
    """The other rows. `rows` is used up."""
    if not len(labels):
        return rows
    kept = ~rows.index.isin(labels)
    return pd.DataFrame({name: rows.pop(name).array[kept] for name in list(rows)}, rows.index[kept], copy=False)


def stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The rows of each in turn. The frames are used up."""
    if len(frames) == 1:
        return frames[0]
    return pd.DataFrame({name: pd.concat([one.pop(name) for one in frames]) for name in list(frames[0])}, copy=False)

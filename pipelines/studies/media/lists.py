"""Lists with variety: one edition of each work, and only so many titles from each franchise."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pipelines.recommend.histories import Floats, Histories, Indices, Mask, rows_of
from pipelines.recommend.ranking import Lists, top_k


@dataclass(frozen=True)
class Variety:
    editions: Indices
    franchises: Indices

    @classmethod
    def of(cls, catalogue: pd.DataFrame) -> Self:
        return cls(pd.factorize(catalogue.edition)[0], pd.factorize(catalogue.franchise)[0])

    def new_to(self, histories: Histories) -> Mask:
        """People by titles: whether the person has scored no edition of it. The blank last title is never offered."""
        new = ~touched(histories, self.editions)
        new[:, -1] = False
        return new

    def top(self, scores: Floats, k: int, allowed: Mask, per_franchise: int) -> Lists:
        """Each row's k best titles under the caps, looking further down until every list is full or nothing is left."""
        depth = 4 * k
        while True:
            pool = top_k(scores, depth, allowed)
            kept = pool.filled & _among_first(self.editions[pool.items], 1)
            kept &= _among_first(np.where(kept, self.franchises[pool.items], -1), per_franchise)
            if depth >= scores.shape[1] or ((kept.sum(axis=1) >= k) | ~pool.filled[:, -1]).all():
                break
            depth *= 4
        places = np.argsort(~kept, axis=1, kind="stable")[:, :k]
        parts = (np.where(kept, pool.items, -1), np.where(kept, pool.scores, -np.inf))
        return Lists(*(np.take_along_axis(part, places, axis=1) for part in parts))


def touched(histories: Histories, groups: Indices) -> Mask:
    """People by titles: whether the person scored any title in its group."""
    scored = np.zeros((len(histories), groups.max() + 1), bool)
    scored[rows_of(histories.matrix), groups[histories.matrix.indices]] = True
    return scored[:, groups]


def _among_first(groups: Indices, n: int) -> Mask:
    """Whether each place is one of the first n of its group in its row."""
    order = np.argsort(groups, axis=1, kind="stable")
    ordered = np.take_along_axis(groups, order, axis=1)
    early = np.ones(groups.shape, bool)
    np.put_along_axis(early, order[:, n:], ordered[:, n:] != ordered[:, :-n], axis=1)
    return early

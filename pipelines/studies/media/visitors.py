"""Reviewers who stand in for visitors: from a few of their scores, lists should find what else they liked."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pipelines.recommend.histories import Histories, Indices, Mask
from pipelines.studies.media.scores import HOLDOUT, Scores

LEAST_VISITORS, MOST_VISITORS = 30, 1500
MOST_KNOWN = 10
_ENOUGH_USERS = 500


@dataclass(frozen=True)
class Visitors:
    known: Histories
    """What the scorers are told."""
    past: Histories
    """All that the person had scored, which is not offered again."""
    wanted: sparse.csr_array

    def __len__(self) -> int:
        return len(self.known)

    def take(self, people: Indices) -> Self:
        return type(self)(self.known.take(people), self.past.take(people), self.wanted[people])


def draw_visitors(
    scores: Scores, part: int, seed: int, among: Mask | None = None, series: np.ndarray | None = None
) -> Visitors:
    """People who gave an above-average score in `part`, with some of their scores from the other training parts.

    `among` limits the titles. With `series`, a code for each title, sequels of the known titles are not wanted.
    """
    rng = np.random.default_rng(seed)
    past, later = scores.without(part, HOLDOUT).rows, scores.only(part).rows
    liked = later[later.score >= past.score.mean()]
    if liked.person[~liked.is_critic].nunique() >= _ENOUGH_USERS:
        liked = liked[~liked.is_critic]  # Visitors choose as users do. Critics review whatever came out that week.
    if among is not None:
        past, liked = past[among[past.item]], liked[among[liked.item]]
    known = past.sample(frac=1, random_state=rng).groupby("person").head(MOST_KNOWN)
    if series is not None:
        theirs, followed = (rows.person * scores.n_items + series[rows.item] for rows in (liked, known))
        liked = liked[~theirs.isin(followed)]
    people = rng.permutation(np.intersect1d(known.person, liked.person))[:MOST_VISITORS]
    shape = (len(scores.reviewers), scores.n_items)
    return Visitors(
        Histories.of_scores(known.person, known.item, known.score, shape),
        Histories.of_scores(past.person, past.item, past.score, shape),
        Histories.of_scores(liked.person, liked.item, np.ones(len(liked)), shape).matrix,
    ).take(people)

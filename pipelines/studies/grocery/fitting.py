"""Fits any candidate on customers' histories, and searches among candidates by Recall@10."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import neg

import numpy as np

from pipelines.learn.choice import Candidate, Params, Search, Tag
from pipelines.learn.search import Family, Grid, Metric, search
from pipelines.recommend.baselines import BuyAgain, Popularity
from pipelines.recommend.factors import ImplicitALS, RatingFactors
from pipelines.recommend.histories import Floats, Histories
from pipelines.recommend.neighbours import Neighbours
from pipelines.recommend.scorer import Scorer

K = 10
RECALL = Metric(f"recall_at_{K}", neg)

Grids = Mapping[str, Grid]


def fit_scorer(candidate: Candidate, histories: Histories, seed: int) -> Scorer:
    """Any candidate but the ranker, which has a trainer of its own."""
    fits: dict[str, Callable[..., Scorer]] = {
        "popularity": Popularity.fit,
        "buy_again": BuyAgain.fit,
        "rating_factors": partial(RatingFactors.fit, seed=seed),
        "implicit_als": partial(ImplicitALS.fit, seed=seed),
        "neighbours": partial(Neighbours.fit, seed=seed),
    }
    return fits[candidate.family](histories, **candidate.params)


def search_by_recall(
    grids: Grids,
    recall_of: Callable[[Candidate], Floats],
    *,
    baseline: str,
    split: str,
    overrides: Grids | None = None,
    incumbent: Candidate | None = None,
) -> Search:
    """One validation split, on which `recall_of` fits a candidate and gives each customer's recall."""
    tags: dict[str, tuple[Tag, ...]] = {"rating_factors": ("classic",), baseline: ("baseline",)}

    def family(name: str) -> Family[None]:
        def losses(_: None, points: Sequence[Params]) -> Iterator[np.ndarray]:
            return (-recall_of(Candidate(name, point)) for point in points)

        return Family(name, losses, grids[name], tags.get(name, ()))

    families = [family(name) for name in grids]
    return search(families, [None], lambda fold: fold, RECALL, split=split, grid=overrides, incumbent=incumbent)

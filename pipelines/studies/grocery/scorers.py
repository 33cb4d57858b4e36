"""The scorers that a grocery release can hold."""

from collections.abc import Mapping
from typing import Any

from pipelines.recommend.baselines import BuyAgain, Popularity
from pipelines.recommend.factors import ImplicitALS, RatingFactors
from pipelines.recommend.neighbours import Neighbours
from pipelines.recommend.ranker import Ranker
from pipelines.recommend.scorer import Scorer

SCORERS: dict[str, type[Scorer]] = {
    "popularity": Popularity,
    "buy_again": BuyAgain,
    "rating_factors": RatingFactors,
    "implicit_als": ImplicitALS,
    "neighbours": Neighbours,
    "ranker": Ranker,
}
TITLES = {
    "popularity": "popularity",
    "buy_again": "buy it again",
    "rating_factors": "factorized counts (classic)",
    "implicit_als": "implicit ALS",
    "neighbours": "time-decayed neighbours",
    "ranker": "boosted ranker",
}


def saved(scorer: Scorer) -> dict[str, Any]:
    return {"family": next(name for name, kind in SCORERS.items() if type(scorer) is kind), "state": scorer.state()}


def restored(model: Mapping[str, Any]) -> Scorer:
    return SCORERS[model["family"]].restore(model["state"])

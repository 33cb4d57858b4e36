"""The scorers that compete to predict a basket."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from pipelines.learn.choice import Params
from pipelines.learn.family import Family
from pipelines.recommend.baselines import BuyAgain, Popularity
from pipelines.recommend.factors import ImplicitALS, RatingFactors
from pipelines.recommend.histories import Histories
from pipelines.recommend.neighbours import Neighbours
from pipelines.recommend.ranker import Ranker
from pipelines.recommend.scorer import Scorer


@dataclass(frozen=True, kw_only=True)
class Scoring(Family):
    scorer: Any
    """Its class, whose `fit` takes histories and the parameters. The ranker has a trainer instead."""
    takes_seed: bool = False

    def fit(self, histories: Histories, params: Params, seed: int) -> Scorer:
        return self.scorer.fit(histories, **params, **({"seed": seed} if self.takes_seed else {}))


POPULARITY = Scoring("popularity", "popularity", scorer=Popularity)
BUY_AGAIN = Scoring("buy_again", "buy it again", tags=("baseline",), scorer=BuyAgain)
RATING_FACTORS = Scoring(
    "rating_factors",
    "factorized counts",
    {"factors": [4, 12], "penalty": [3.0, 15.0]},
    ("classic",),
    scorer=RatingFactors,
    takes_seed=True,
)
IMPLICIT_ALS = Scoring(
    "implicit_als",
    "implicit ALS",
    {"factors": [64], "penalty": [10.0], "confidence": [3.0, 40.0]},
    scorer=ImplicitALS,
    takes_seed=True,
)
NEIGHBOURS = Scoring(
    "neighbours",
    "time-decayed neighbours",
    {"decay": [0.8, 0.9, 0.97], "own_weight": [0.7], "neighbours": [60]},
    limits={"decay": Annotated[float, Field(gt=0, le=1)], "own_weight": Annotated[float, Field(ge=0, le=1)]},
    scorer=Neighbours,
    takes_seed=True,
)
RANKER = Scoring("ranker", "boosted ranker", {"rounds": [250]}, scorer=Ranker)

FAMILIES = [POPULARITY, BUY_AGAIN, RATING_FACTORS, IMPLICIT_ALS, NEIGHBOURS, RANKER]
FOR_NEWCOMERS = [
    replace(POPULARITY, tags=("baseline",)),
    replace(IMPLICIT_ALS, grid={"factors": [16], "penalty": [100.0]}),
    replace(NEIGHBOURS, grid={"decay": [0.97], "own_weight": [0.0], "neighbours": [50, 300]}),
]
BY_NAME = {family.name: family for family in FAMILIES}
SCORERS = [family.scorer for family in FAMILIES]

"""Chooses the next-basket scorer on last-but-one orders, scores it once on last orders, then refits it on all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipelines.learn.choice import Candidate, Search
from pipelines.learn.family import Grids
from pipelines.recommend.baselines import BuyAgain
from pipelines.recommend.histories import Floats, Indices
from pipelines.recommend.metrics import recall
from pipelines.recommend.ranking import long_tail, recommend
from pipelines.recommend.scorer import Scorer
from pipelines.recommend.trainer import Trainer
from pipelines.store.checkpoints import checkpoint
from pipelines.studies.grocery.classic import search_rating_factors
from pipelines.studies.grocery.families import BY_NAME, FAMILIES, RANKER, RATING_FACTORS
from pipelines.studies.grocery.holdout import Outcome, score_last_orders, tail_cost
from pipelines.studies.grocery.recall import K, search_by_recall
from pipelines.studies.grocery.shop import Shop

MIN_CUSTOMERS = 30
MAX_VALIDATED = 3000  # customers; enough to tell candidates apart, and every grid point must rank for each


@dataclass(frozen=True)
class Contest:
    search: Search
    rating_search: Search
    sampled: int
    """How many customers took part."""
    tested: Indices
    """The customers whose last order was held out."""
    outcomes: dict[str, Outcome]
    """By family, for its best settings."""
    tail_cost: pd.DataFrame


@dataclass(frozen=True)
class Recommender:
    scorer: Scorer
    """Fitted on every order."""
    contest: Contest | None
    """None when too few customers have come back to test anything."""


def choose_recommender(
    shop: Shop, sample_customers: int, training_orders: int, overrides: Grids, incumbent: Candidate | None, seed: int
) -> Recommender | None:
    """None without customers."""
    everyone = shop.histories
    if not len(everyone):
        return None
    rng = np.random.default_rng(seed)
    sample = np.sort(rng.permutation(len(everyone))[:sample_customers])
    histories = everyone.take(sample)
    validated = rng.permutation(np.flatnonzero(histories.n_visits >= 3))[:MAX_VALIDATED]
    if len(validated) < MIN_CUSTOMERS:
        return Recommender(BuyAgain.fit(everyone), None)
    trainer = Trainer(histories, shop.shelves[0], orders=training_orders, seed=seed)

    search, rating_search = _search(trainer, validated, overrides, incumbent)
    tested = np.flatnonzero(histories.n_visits >= 2)
    outcomes, cost = checkpoint("holdout", lambda: _hold_out(trainer, tested, search))
    contest = Contest(search, rating_search, len(sample), sample[tested], outcomes, cost)

    final = (
        trainer
        if len(sample) == len(everyone)
        else Trainer(everyone, trainer.aisles, orders=training_orders, seed=seed)
    )
    return Recommender(_fit(search.chosen, final, hidden=0), contest)


def _hold_out(trainer: Trainer, tested: Indices, search: Search) -> tuple[dict[str, Outcome], pd.DataFrame]:
    scorers = {family: _fit(candidate, trainer, hidden=1) for family, candidate in search.finalists.items()}
    counts, test = trainer.histories.before_last().matrix.sum(axis=0), trainer.histories.take(tested)
    outcomes = {family: score_last_orders(scorer, test, counts) for family, scorer in scorers.items()}
    return outcomes, tail_cost(scorers[search.chosen.family], test, long_tail(counts))


def _search(
    trainer: Trainer, validated: Indices, overrides: Grids, incumbent: Candidate | None
) -> tuple[Search, Search]:
    histories = trainer.histories
    validation = histories.take(validated).before_last()
    past, wanted = validation.before_last(), validation.last().matrix

    def recall_of(candidate: Candidate) -> Floats:
        return recall(recommend(_fit(candidate, trainer, hidden=2), past, K), wanted, K)

    rating_search = search_rating_factors(histories.before_last(2), overrides, trainer.seed)
    best = rating_search.best(RATING_FACTORS.name).candidate.params
    overrides = {**overrides, RATING_FACTORS.name: {name: [value] for name, value in best.items()}}
    # The ranker needs two orders to learn from, besides the two hidden.
    can_rank = np.count_nonzero(histories.n_visits >= 4) >= MIN_CUSTOMERS
    families = [family for family in FAMILIES if can_rank or family is not RANKER]
    split = f"the last order but one of {len(validated):,} customers, predicted from their earlier ones"
    search = search_by_recall(families, recall_of, split=split, overrides=overrides, incumbent=incumbent)
    return search, rating_search


def _fit(candidate: Candidate, trainer: Trainer, hidden: int) -> Scorer:
    if candidate.family == RANKER.name:
        return trainer.fit(hidden, **candidate.params)
    return BY_NAME[candidate.family].fit(trainer.histories.before_last(hidden), candidate.params, trainer.seed)

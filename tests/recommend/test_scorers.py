"""One suite for every scorer. A new scorer joins it with one line in SCORERS."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from scipy import sparse

from pipelines.recommend.baselines import BuyAgain, Popularity
from pipelines.recommend.correlation import Correlation
from pipelines.recommend.factors import ImplicitALS, RatingFactors
from pipelines.recommend.histories import Histories
from pipelines.recommend.hybrid import Fame, Hybrid
from pipelines.recommend.likeness import Likeness
from pipelines.recommend.neighbours import Neighbours
from pipelines.recommend.predictors import Biases, Mean, TruncatedSvd
from pipelines.recommend.ranking import recommend
from pipelines.recommend.trainer import Trainer
from pipelines.recommend.variational import fit_factorization

PEOPLE, ITEMS = 240, 40
NAMES = np.array([f"item {item}" for item in range(ITEMS)], object)
TASTES = np.arange(ITEMS) % 2  # Even people like even items, and odd people odd ones.


def baskets(seed):
    """Six weekly baskets each, drawn from eight favourites of the person's taste."""
    rng = np.random.default_rng(seed)
    visits = np.zeros((PEOPLE, 6, ITEMS), np.float32)
    for person in range(PEOPLE):
        favourites = rng.choice(np.flatnonzero(person % 2 == TASTES), 8, replace=False)
        for visit in visits[person]:
            visit[rng.choice(favourites, 3, replace=False)] = 1
    days = np.tile(np.arange(6, dtype=np.float32) * 7, PEOPLE)
    return Histories(sparse.csr_array(visits.reshape(-1, ITEMS)), np.arange(PEOPLE + 1) * 6, days)


def scores(seed):
    """Sixteen scores each, from 0 to 10: about 8 for items of the person's taste, and about 2 for the others."""
    rng = np.random.default_rng(seed)
    people = np.repeat(np.arange(PEOPLE), 16)
    items = rng.random((PEOPLE, ITEMS)).argsort(axis=1)[:, :16].ravel()
    given = np.where(TASTES[items] == people % 2, 8, 2) + rng.integers(-2, 3, len(items))
    return Histories.of_scores(people, items, given, (PEOPLE, ITEMS))


def fame(histories):
    return Fame.fit(histories, np.zeros(ITEMS, int))


def by_content(histories):
    return Likeness.fit(histories, np.eye(2, dtype=np.float32)[TASTES], "Like")


def hybrid(histories):
    signals = {
        "popular": fame(histories),
        "content": by_content(histories),
        "ours": fit_factorization(histories),
    }
    return Hybrid(signals, {"popular": 1, "content": 1, "ours": 0.5})


class Case(NamedTuple):
    fit: Callable
    data: Callable
    learns_taste: bool = True


SCORERS = {
    "fame": Case(fame, scores, learns_taste=False),
    "mean": Case(Mean.fit, scores, learns_taste=False),
    "biases": Case(Biases.fit, scores, learns_taste=False),
    "truncated SVD": Case(lambda histories: TruncatedSvd.fit(histories, 2), scores),
    "correlation": Case(Correlation.fit, scores),
    "Bayesian factorization": Case(fit_factorization, scores),
    "likeness of content": Case(by_content, scores),
    "likeness of fans": Case(Likeness.of_fans, scores),
    "hybrid": Case(hybrid, scores),
    "popularity of baskets": Case(Popularity.fit, baskets, learns_taste=False),
    "popularity of scores": Case(Popularity.fit, scores, learns_taste=False),
    "buy it again": Case(BuyAgain.fit, baskets, learns_taste=False),
    "rating factors": Case(RatingFactors.fit, baskets, learns_taste=False),  # It never sees what was not bought.
    "implicit ALS": Case(lambda histories: ImplicitALS.fit(histories, factors=2), baskets),
    "neighbours": Case(Neighbours.fit, baskets),
    "ranker": Case(lambda histories: Trainer(histories, np.arange(ITEMS) // 5).fit(rounds=60), baskets),
}


@pytest.fixture(scope="module", params=SCORERS.values(), ids=SCORERS)
def case(request):
    return request.param


@pytest.fixture(scope="module")
def scorer(case):
    return case.fit(case.data(seed=0))


@pytest.fixture(scope="module")
def strangers(case):
    return case.data(seed=1).take(np.arange(40))


def test_scores_every_item_for_people_it_never_saw(scorer, strangers):
    answer = scorer.score(strangers)
    assert answer.shape == (len(strangers), ITEMS)
    assert np.isfinite(answer).all()


def test_finds_a_planted_taste_only_if_it_is_personal(case, scorer, strangers):
    people, _, items, _ = recommend(scorer, strangers, 3, only_new=True).entries()
    assert (np.mean(TASTES[items] == people % 2) > 0.85) == case.learns_taste


def test_a_score_does_not_depend_on_who_else_is_in_the_batch(scorer, strangers):
    alone = scorer.score(strangers.take(np.array([7])))
    np.testing.assert_allclose(alone[0], scorer.score(strangers)[7], rtol=1e-3, atol=1e-4)


def test_an_empty_history_gets_a_list_with_reasons(scorer):
    empty = Histories.of_scores([], [], [], (1, ITEMS))
    people, _, items, values = recommend(scorer, empty, 5).entries()
    assert len(items) == 5
    assert np.isfinite(values).all()
    assert all(scorer.explain(empty, people, items, NAMES))


def test_gives_a_reason_for_each_item(scorer, strangers):
    people, _, items, _ = recommend(scorer, strangers, 12).entries()
    reasons = scorer.explain(strangers, people, items, NAMES)
    assert len(reasons) == len(items)
    assert all(isinstance(reason, str) and reason for reason in reasons)
    assert len(scorer.explain(strangers, people[:0], items[:0], NAMES)) == 0


def test_callers_may_change_the_scores(scorer, strangers):
    before = scorer.score(strangers).copy()
    scorer.score(strangers)[:] = 0
    np.testing.assert_array_equal(scorer.score(strangers), before)


def test_scores_alike_after_a_round_trip(scorer, strangers):
    restored = type(scorer).restore(scorer.state())
    np.testing.assert_array_equal(restored.score(strangers), scorer.score(strangers))

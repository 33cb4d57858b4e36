import numpy as np
import pytest
from scipy import sparse

from pipelines.recommend import scorer
from pipelines.recommend.factors import as_ratings
from pipelines.recommend.features import habits
from pipelines.recommend.histories import Histories
from pipelines.recommend.neighbours import Neighbours, frequencies
from pipelines.recommend.ranking import recommend
from pipelines.recommend.trainer import Trainer

ONE = Histories(
    sparse.csr_array(np.array([[1, 1, 0], [0, 1, 0], [1, 1, 0], [0, 1, 1]], np.float32)),
    np.array([0, 4]),
    np.array([0.0, 7, 20, 23]),
)


def random_histories(baskets):
    people, orders, items = baskets.shape
    visits = sparse.csr_array(baskets.reshape(-1, items).astype(np.float32))
    return Histories(visits, np.arange(people + 1) * orders, np.full(people * orders, np.nan))


def test_habits_match_a_worked_example():
    found = habits(ONE).at(np.array([0]), np.array([0]))
    wanted = {"times": 2, "share": 0.5, "orders_since_last": 1, "days_since_last": 3, "cycle_days": 20}
    assert {name: found[name][0] for name in wanted} == wanted


def test_recent_orders_weigh_more():
    assert frequencies(ONE, 0.5).toarray()[0] == pytest.approx([5 / 15, 1, 8 / 15])


def test_counts_are_rescaled_from_one_to_five():
    assert as_ratings(ONE.matrix).toarray()[0] == pytest.approx([1 + 4 / 3, 5, 1])


def test_hidden_orders_leave_no_trace_in_a_ranker():
    baskets = np.random.default_rng(0).random((80, 4, 30)) < np.linspace(0.05, 0.6, 30)
    changed = baskets.copy()
    changed[:, -1] = ~baskets[:, -1]
    past = random_histories(baskets).before_last()
    one, other = (Trainer(random_histories(each), np.zeros(30, int)).fit(1, rounds=10) for each in (baskets, changed))
    np.testing.assert_array_equal(one.score(past), other.score(past))


def test_lists_do_not_depend_on_the_size_of_a_batch(monkeypatch):
    histories = random_histories(np.random.default_rng(0).random((50, 3, 30)) < 0.2)
    neighbours = Neighbours.fit(histories)
    whole = recommend(neighbours, histories, 5)
    monkeypatch.setattr(scorer, "CELLS_PER_BATCH", 200)
    np.testing.assert_array_equal(recommend(neighbours, histories, 5).items, whole.items)


def test_an_order_leaves_no_trace_in_the_features_that_predict_it(monkeypatch):
    monkeypatch.setattr("pipelines.recommend.trainer.MISSES_KEPT", 1)
    baskets = np.random.default_rng(0).random((80, 4, 30)) < np.linspace(0.05, 0.6, 30)
    changed = baskets.copy()
    changed[:, -1] = ~baskets[:, -1]
    one, other = (Trainer(random_histories(each), np.zeros(30, int))._examples(0) for each in (baskets, changed))
    np.testing.assert_array_equal(one.features, other.features)
    assert (one.bought != other.bought).all()

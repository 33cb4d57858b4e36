import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from pipelines.recommend import metrics
from pipelines.recommend.histories import Histories
from pipelines.recommend.ranking import NOTHING, Lists, long_tail, shortfall, top_k, top_k_with_tail


def test_filters_never_pad_or_shorten_a_list_in_silence():
    scores = np.array([[6.0, 5, 4, 3, 2, 1]])
    allowed = np.arange(6) >= 2
    three, ten = top_k(scores, 3, allowed), top_k(scores, 10, allowed)
    assert list(three.entries()[2]) == [2, 3, 4]
    assert shortfall(three, 3) == ""
    assert list(ten.entries()[2]) == [2, 3, 4, 5]
    assert "Only 4 of the 10" in shortfall(ten, 10)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(seed=st.integers(0, 999), k=st.integers(1, 15), tenths=st.integers(0, 10))
def test_a_list_is_the_best_one_that_meets_its_tail_share(seed, k, tenths):
    rng = np.random.default_rng(seed)
    scores, in_tail, allowed = rng.normal(size=(1, 12)), rng.random(12) < 0.5, rng.random(12) < 0.8
    ranked = [item for item in np.argsort(-scores[0]) if allowed[item]]
    reserved = [item for item in ranked if in_tail[item]][: -(-tenths * k // 10)]
    chosen = reserved + [item for item in ranked if item not in reserved][: k - len(reserved)]
    _, _, items, values = top_k_with_tail(scores, k, in_tail, tenths / 10, allowed).entries()
    assert list(items) == [item for item in ranked if item in chosen]
    assert list(values) == list(scores[0, items])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(n_items=st.integers(1, 700), k=st.integers(1, 30))
def test_the_top_k_agrees_with_a_full_sort(n_items, k):
    scores = np.random.default_rng(n_items).normal(size=(20, n_items))
    np.testing.assert_array_equal(top_k(scores, k).items, np.argsort(-scores, axis=1)[:, :k])


def test_the_head_is_the_fewest_items_that_make_four_fifths_of_purchases():
    assert list(long_tail(np.array([10.0, 50, 0, 30, 10]))) == [True, False, True, False, True]


def test_an_empty_list_counts_against_every_metric():
    lists = Lists(np.array([[0], [NOTHING]]), np.array([[1.0], [-np.inf]]))
    wanted = sparse.csr_array(np.eye(2))
    assert metrics.recall(lists, wanted, 10).mean() == 0.5
    assert metrics.ndcg(lists, wanted, 10).mean() == 0.5
    assert metrics.user_coverage(lists) == 0.5


def test_metrics_match_a_worked_example():
    lists = top_k(np.array([[4.0, 3, 2, 1]]), 3)
    wanted = sparse.csr_array([[0, 1, 0, 1]])
    assert metrics.recall(lists, wanted, 3) == [0.5]
    assert metrics.ndcg(lists, wanted, 3) == pytest.approx([0.38685], abs=1e-5)
    assert metrics.catalogue_coverage(lists, 4) == 0.75
    assert metrics.popularity_bias(lists, wanted, np.array([9.0, 3, 6, 1])) == 3


def test_a_score_of_zero_stays_in_a_history():
    histories = Histories.of_scores([0, 1, 1], [2, 0, 1], [0, 7, 0], (3, 3)).take(np.array([1, 2, 0]))
    assert histories.seen().tolist() == [[True, True, False], [False] * 3, [False, False, True]]


def test_histories_split_at_each_persons_last_visit():
    histories = Histories(sparse.csr_array(np.eye(4, dtype=np.float32)), np.array([0, 3, 3, 4]), np.arange(4.0))
    assert histories.before_last().matrix.toarray().tolist() == [[1, 1, 0, 0], [0] * 4, [0] * 4]
    assert histories.last().matrix.toarray().tolist() == [[0, 0, 1, 0], [0] * 4, [0, 0, 0, 1]]
    assert list(histories.visits_ago) == [2, 1, 0, 0]

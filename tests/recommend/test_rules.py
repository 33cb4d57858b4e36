from itertools import permutations

import numpy as np
import pytest
from scipy import sparse, stats

from pipelines.recommend.rules import lift_in, pair_rules


def random_baskets(seed, planted=False):
    baskets = np.random.default_rng(seed).random((600, 30)) < 0.15
    if planted:
        baskets[:300, 1] |= baskets[:300, 0]
    return baskets


def as_matrix(baskets):
    return sparse.csr_array(baskets.astype(np.float32))


def test_rules_agree_with_counting_by_hand():
    baskets = random_baskets(0)
    rules = pair_rules(as_matrix(baskets), min_support=0.03).set_index(["antecedent", "consequent"])
    counts = {(a, b): (baskets[:, a] & baskets[:, b]).sum() for a, b in permutations(range(30), 2)}
    assert rules["count"].to_dict() == {pair: count for pair, count in counts.items() if count >= 18}
    (a, b), rule = next(rules.iterrows())
    assert rule.confidence == pytest.approx(baskets[baskets[:, a], b].mean())
    assert rule.lift == pytest.approx(rule.confidence / baskets[:, b].mean())
    table = stats.contingency.crosstab(baskets[:, a], baskets[:, b]).count
    assert rule.p_value == pytest.approx(stats.fisher_exact(table, alternative="greater").pvalue)


def test_only_a_planted_pair_is_significant():
    rules = pair_rules(as_matrix(random_baskets(1, planted=True)), min_support=0.03)
    assert set(rules.antecedent[rules.significant]) == {0, 1}


def test_a_high_support_does_not_make_chance_pairs_significant():
    rules = pair_rules(as_matrix(random_baskets(2)), min_support=0.035)
    assert (rules.p_value < 0.05).any()
    assert not rules.significant.any()


def test_the_least_count_can_leave_no_rules():
    assert pair_rules(as_matrix(random_baskets(3)), min_support=0, min_count=500).empty


def test_lift_in_other_baskets_is_blank_for_an_absent_item():
    later = as_matrix(np.array([[1, 1, 0], [1, 1, 0], [0, 0, 0], [0, 0, 0]]))
    np.testing.assert_array_equal(lift_in(later, np.array([0, 0]), np.array([1, 2])), [2, np.nan])

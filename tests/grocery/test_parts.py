import numpy as np
import pytest

from palate.demo.grocery import make_shop
from pipelines.recommend.baselines import BuyAgain
from pipelines.studies.grocery.accuracy import audit_recommender, judge_recommender
from pipelines.studies.grocery.associations import find_rules
from pipelines.studies.grocery.contest import choose_recommender
from pipelines.studies.grocery.delivery import deliver_lists
from pipelines.studies.grocery.explore import describe_shop
from pipelines.studies.grocery.finder import build_search
from pipelines.studies.grocery.newcomers import welcome_newcomers
from pipelines.studies.grocery.segments import describe_segments, find_segments

QUICK = {"ranker": {"rounds": [30]}, "implicit_als": {"factors": [4]}}


@pytest.fixture(scope="module")
def dice(shop_of):
    return shop_of(**make_shop(150, habits=False))


def test_without_habits_nothing_personal_beats_popularity(dice):
    recommender = choose_recommender(dice, 120, 300, QUICK, None, seed=0)
    recalls = {family: outcome.overall.recall_at_10 for family, outcome in recommender.contest.outcomes.items()}
    assert max(recalls.values()) < recalls["popularity"] + 0.01
    part = judge_recommender(dice, recommender, 999, seed=0)
    assert part.findings["discovery"].verdict != "yes"
    assert any("120 of the 150 customers" in limit for limit in part.limits)
    assert welcome_newcomers(dice, 1000, 999, seed=0).findings["new_customers"].verdict != "yes"


def test_without_habits_no_rule_is_significant(dice):
    rules = find_rules(dice, None, 0.001, 10).tables["rules"]
    assert len(rules) > 100
    assert not rules.significant.any()


@pytest.mark.parametrize("customer", [{}, {"customer_id": "x"}])
def test_one_line_is_a_result(shop_of, customer):
    shop = shop_of({"order_id": [1], "product_id": "tea"} | customer)
    segments, recommender = find_segments(shop), choose_recommender(shop, 100, 100, {}, None, 0)
    assert isinstance(recommender.scorer, BuyAgain) if customer else recommender is None
    explained = [
        describe_segments(shop, segments),
        judge_recommender(shop, recommender, 99, 0),
        welcome_newcomers(shop, 100, 99, 0),
        find_rules(shop, segments, 0.001, 10),
        build_search(shop.catalogue),
    ]
    assert all(part.limits and not part.findings for part in explained)
    assert not audit_recommender(shop, recommender, segments, 0.05, 99, 0).findings
    assert len(deliver_lists(shop, recommender, 10, 0).tables.get("buy_again", [])) == len(customer)
    assert np.isclose(describe_shop(shop).metrics["head_share"], 1)

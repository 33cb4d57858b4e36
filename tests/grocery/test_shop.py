import numpy as np
import pandas as pd
import pytest

from palate.demo.grocery import make_shop
from pipelines.settings import PalateError
from pipelines.studies.grocery.associations import find_rules, later_orders
from pipelines.studies.grocery.finder import index_products
from pipelines.studies.grocery.segments import find_segments


def sequence(shop):
    return "".join(shop.catalogue.product_id[shop.histories.visits.indices])


@pytest.mark.parametrize(
    ("clock", "wanted"),
    [
        ({"order_number": [3, 1, 2]}, "bca"),
        ({"ordered_at": ["2024-03-01", "2024-02-01", "2024-01-01"]}, "cba"),
        ({"ordered_at": ["2024-01-01", "2024-02-01", "2024-01-01"], "order_number": [2, 3, 1]}, "cab"),
        ({}, "bac"),
    ],
)
def test_orders_follow_dates_then_numbers_then_ids(shop_of, clock, wanted):
    shop = shop_of({"order_id": [10, 9, 11], "product_id": list("abc"), "customer_id": "x"} | clock)
    assert sequence(shop) == wanted
    assert bool(shop.notes) == (not clock)


def test_gaps_add_up_to_days(shop_of):
    lines = {"order_id": [1, 2, 3], "product_id": "a", "customer_id": "x", "days_since_prior_order": [None, 7, 3]}
    assert list(shop_of(lines).histories.days) == [0, 7, 10]


def test_returns_are_no_purchases(shop_of):
    shop = shop_of({"order_id": [1, 1, 2], "product_id": list("abb"), "quantity": [2, 0, -1]})
    assert shop.baskets.nnz == 1
    assert "2 lines" in shop.notes[0]
    with pytest.raises(PalateError, match="quantity"):
        shop_of({"order_id": [1], "product_id": "a", "quantity": 0})


def test_anonymous_orders_count_for_popularity_but_are_nobodys_history(shop_of):
    shop = shop_of({"order_id": [1, 2], "product_id": list("ab"), "customer_id": [None, "x"]})
    assert sequence(shop) == "b"
    assert list(shop.catalogue.purchases) == [1, 1]


def test_the_catalogue_has_unsold_and_unlisted_products(shop_of):
    shop = shop_of({"order_id": [1], "product_id": "007"}, {"product_id": ["7"], "name": "Tea", "in_stock": "no"})
    assert shop.catalogue[["name", "in_stock", "purchases"]].values.tolist() == [["007", True, 1], ["Tea", False, 0]]


def test_the_order_of_the_rows_makes_no_difference(shop_of):
    tables = make_shop(20)
    one, other = shop_of(**tables), shop_of(**{name: rows[::-1] for name, rows in tables.items()})
    assert (one.baskets != other.baskets).nnz == 0
    pd.testing.assert_frame_equal(one.orders, other.orders)


def test_segments_keep_their_ids_from_one_refresh_to_the_next(shop_of):
    products = {"product_id": ["baby", "wine"], "name": ["Wipes", "Rioja"], "aisle": ["baby", "wine"]}

    def week(wine_shoppers):
        kinds = ["baby"] * 5 + ["wine"] * wine_shoppers
        return pd.DataFrame({"order_id": range(len(kinds)), "customer_id": range(len(kinds)), "product_id": kinds})

    first = find_segments(shop_of(week(5), products))
    for ids in ([1, 2], [2, 1]):  # Whichever way the tie fell, size alone would now renumber one of these.
        centres = first.clustering.centres.set_axis(ids)
        second = find_segments(shop_of(week(6)[::-1], products), previous=centres).profile.set_index("name")
        assert second.segment.to_dict() == {name: str(centres[name].idxmax()) for name in ("baby", "wine")}
        assert second.customers.to_dict() == {"baby": 5, "wine": 6}


def test_milk_finds_milk_before_what_only_shares_the_word(shop_of):
    products = {
        "product_id": [1, 2, 3],
        "name": ["Milk Chocolate Bar", "Milk Thistle Capsules", "Whole Milk"],
        "aisle": ["candy", "vitamins", "milk"],
        "department": ["snacks", "health", "dairy"],
    }
    catalogue = shop_of({"order_id": range(50), "product_id": 1}, products).catalogue
    assert catalogue.name[index_products(catalogue).search("milk", 3).rows[0]] == "Whole Milk"


def test_a_rule_that_stops_is_marked(shop_of):
    early, late = ["ab", "cd", "e"] * 14, ["ae", "be", "cd"] * 6
    lines = pd.DataFrame({"product_id": map(list, early + late), "ordered_at": pd.date_range("2024", periods=60)})
    shop = shop_of(lines.explode("product_id").reset_index(names="order_id"))
    assert list(later_orders(shop.orders)) == [False] * 42 + [True] * 18
    rules = find_rules(shop, None, 0.001, 10).tables["rules"].set_index("antecedent")
    assert rules.holds_later.to_dict() == {"a": False, "b": False, "c": True, "d": True}


def test_rules_count_the_people_behind_them(shop_of):
    lines = pd.DataFrame({"product_id": map(list, ["ab", "cd"] * 12), "customer_id": np.arange(24)})
    lines.loc[::2, "customer_id"] = 0
    shop = shop_of(lines.explode("product_id").reset_index(names="order_id"))
    rules = find_rules(shop, None, 0.001, 10).tables["rules"].set_index("antecedent")
    assert rules.buyers.to_dict() == {"a": 1, "b": 1, "c": 12, "d": 12}

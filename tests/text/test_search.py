import numpy as np
import pytest

from pipelines.text.search import SearchIndex, cosine_search

NAMES, AISLES = zip(
    ("Milk Chocolate Bar", "candy"),
    ("Milk Thistle Capsules", "vitamins"),
    ("Whole Milk", "milk"),
    ("Banana", "fresh fruits"),
    ("Jalapeño Peppers", "fresh vegetables"),
    ("Dark Chocolate Bar", "candy"),
    ("Vanilla Almondmilk", None),
    ("Baker's Yeast", "baking"),
    strict=True,
)
INDEX = SearchIndex.build([(NAMES, 1.0), (AISLES, 1.0)])


def found(matches):
    return [NAMES[row] for row in matches.rows]


def test_a_shared_word_does_not_put_another_kind_of_product_first():
    assert found(INDEX.search("milk", 3))[0] == "Whole Milk"


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("BANANAS", "Banana"),
        ("bannanas", "Banana"),
        ("bnaana", "Banana"),
        ("jalapeno", "Jalapeño Peppers"),
        ("dark choc", "Dark Chocolate Bar"),
        ("almond milk", "Vanilla Almondmilk"),
        ("bakers", "Baker's Yeast"),
    ],
)
def test_forgives_how_people_type(typed, name):
    assert found(INDEX.search(typed, 1)) == [name]


@pytest.mark.parametrize("typed", ["zzqv plimf", "", " <>! ", "zzqv plimf milk"])
def test_no_match_is_an_answer(typed):
    assert found(INDEX.search(typed, 5)) == []


def test_popularity_orders_equal_matches_but_adds_none():
    popular = SearchIndex.build([(NAMES, 1.0)], popularity=[1, 0, 0, 900, 0, 50, 0, 0])
    assert found(popular.search("chocolate", 5)) == ["Dark Chocolate Bar", "Milk Chocolate Bar"]


def test_the_order_of_the_words_matters():
    index = SearchIndex.build([(["Chocolate Milk", "Milk Chocolate"], 1.0)])
    assert [index.search(typed, 1).rows[0] for typed in ("chocolate milk", "milk chocolate")] == [0, 1]


def test_a_slip_that_the_catalogue_also_made_is_still_corrected():
    index = SearchIndex.build([(["Mozarella Sticks", *["Fresh Mozzarella"] * 20], 1.0)])
    assert len(index.search("mozarella", 30).rows) == 21


def test_filters_apply_before_the_cut():
    assert found(INDEX.search("milk", 1, allowed=np.array(AISLES) == "vitamins")) == ["Milk Thistle Capsules"]


def test_similar_records_share_words_and_leave_out_the_record_itself():
    assert found(SearchIndex.restore(INDEX.state()).similar(5, 5)) == ["Milk Chocolate Bar"]


def test_the_classic_cosine_stems_but_does_not_correct():
    plural, slip = cosine_search([NAMES, AISLES], ["bananas", "bannanas"], 3)
    assert found(plural) == ["Banana"]
    assert plural.scores == pytest.approx([3**-0.5])
    assert found(slip) == []


def test_records_without_words_match_nothing():
    assert len(SearchIndex.build([([None, ""], 1.0)]).search("milk", 3).rows) == 0

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.recommend.histories import Histories
from pipelines.studies.media.franchises import editions, franchises
from pipelines.studies.media.lists import Variety


def keys(function, *titles):
    titles = pd.Series(titles)
    return (editions(titles, pd.Series("game", titles.index)) if function is editions else franchises(titles)).tolist()


@pytest.mark.parametrize(
    "edition",
    [
        "The Glass Harbour Remastered",
        "Glass Harbour: Game of the Year Edition",
        "GLASS HARBOUR™ - Fire and Ice Edition",
        "Glass Harbour, The (1998)",
        "Glass Harbour HD",
        "Glass Harbour: Director's Cut",
        "Glass Harbour: Season 2",
        "Gláss Harbour for Nintendo Switch",
    ],
)
def test_an_edition_collapses_into_its_work(edition):
    assert len(set(keys(editions, "The Glass Harbour", edition))) == 1


def test_sequels_expansions_and_adaptations_are_other_works_of_one_franchise():
    titles = ["Glass Harbour", "Glass Harbour II", "Glass Harbour 3: Ebb", "Glass Harbour: Tides", "Glass Harbour Kart"]
    assert len(set(keys(editions, *titles))) == len(titles)
    assert len(set(keys(franchises, *titles))) == 1
    assert editions(pd.Series(titles[:1] * 2), pd.Series(["game", "tv"])).is_unique


def test_a_common_first_word_makes_no_franchise():
    series, others = (
        ["Love", "Love 2", "Love 3"],
        ["Love Hurts", "Mad Love", "True Love", "1917", "2012", "???", "東京"],
    )
    assert len(set(keys(franchises, *series, *others))) == 1 + len(others)


def test_numbered_names_are_not_one_huge_franchise():
    assert len(set(keys(franchises, *(f"Title {number}" for number in range(50))))) == 50


@given(st.integers(0, 1000), st.integers(1, 12), st.integers(1, 3))
def test_a_list_is_the_best_that_keeps_to_the_caps(seed, k, cap):
    rng = np.random.default_rng(seed)
    works = rng.integers(0, 25, 90)
    variety, scores, allowed = Variety(works, works // 8), rng.random((3, 90)), rng.random((3, 90)) < 0.7
    for row, found in enumerate(variety.top(scores, k, allowed, cap).items):
        wanted = []
        for item in np.argsort(-scores[row]):
            is_new = works[item] not in works[wanted]
            if allowed[row, item] and is_new and np.sum(works[wanted] // 8 == works[item] // 8) < cap:
                wanted.append(item)
        assert list(found[found >= 0]) == wanted[:k]


def test_no_edition_of_a_scored_title_is_new():
    variety = Variety(np.array([0, 0, 1, 2]), np.array([0, 0, 0, 1]))
    assert variety.new_to(Histories.of_scores([0], [1], [0], (1, 4))).tolist() == [[False, False, True, False]]

from collections import Counter

import pandas as pd
import pytest

from pipelines.recipes.lines import parse_ingredient
from pipelines.recipes.merging import merge_names
from pipelines.recipes.pantry import INGREDIENTS, find_ingredient, name_key
from pipelines.settings import PalateError


def merged(*names, **overrides):
    rows = [(name, parse_ingredient(name).ingredient, len(names) - place) for place, name in enumerate(names)]
    found = merge_names(pd.DataFrame(rows, columns=["name", "ingredient", "lines"]), overrides)
    return list(zip(found.merged, found.how, strict=True))


def test_no_name_belongs_to_two_entries():
    keys = Counter(key for one in INGREDIENTS.values() for key in {name_key(name) for name in (one.name, *one.aliases)})
    assert [key for key, count in keys.items() if count > 1] == []


def test_every_entry_is_found_by_its_own_name_in_a_line():
    assert [name for name in INGREDIENTS if parse_ingredient(f"100 g {name}").ingredient != name] == []


def test_densities_are_those_of_the_usda_foods_cited(real_data):
    ours = pd.read_csv("pipelines/recipes/ingredients.csv", dtype={"usda_ndb": str}).dropna(subset="g_per_ml")
    usda = pd.read_csv(real_data / "usda/density.csv.gz", dtype={"ndb_no": str})
    both = ours.merge(usda, how="left", left_on="usda_ndb", right_on="ndb_no")
    assert ((both.g_per_ml_x - both.g_per_ml_y).abs() < 0.001).groupby(both.name).any().all()


@pytest.mark.parametrize(
    ("name", "ingredient"),
    [
        ("cold unsalted butter", "butter"),
        ("Confectioners’ Sugar", "powdered sugar"),
        ("light brown sugar", "brown sugar"),
        ("Granny Smith apples", "apple"),
        ("jalapeños", "chile pepper"),
        ("whole milk", "milk"),
        ("milk chocolate", "milk chocolate"),
        ("creamy peanut butter", "peanut butter"),
        ("sweet potatoes", "sweet potato"),
        ("butter or coconut oil", "butter"),
        ("milk or dark chocolate", "milk chocolate"),
    ],
)
def test_finds_a_name_in_the_table(name, ingredient):
    assert find_ingredient(name).name == ingredient


@pytest.mark.parametrize("name", ["apple butter", "teff flour", "cashew milk", "dried apples", "vanilla ice cream"])
def test_a_shared_word_is_not_enough(name):
    assert find_ingredient(name) is None


def test_slips_are_merged_and_near_words_are_not():
    assert merged("bakng soda", "baking powdr", "choclate chips", "batter", "custard") == [
        ("baking soda", "spelling"),
        ("baking powder", "spelling"),
        ("chocolate chips", "spelling"),
        ("batter", "unknown"),
        ("custard", "unknown"),
    ]


def test_unknown_names_take_their_commonest_spelling():
    assert {name for name, _ in merged("gumdrops", "fresh gumdrop", "gumdorps")} == {"gumdrops"}


def test_overrides_join_and_part():
    assert merged("vegan margarine", "sultanas", "raisins", margarine="Butter", sultanas="sultanas") == [
        ("butter", "override"),
        ("sultanas", "override"),
        ("raisins", "table"),
    ]


def test_soda_never_merges_with_powder():
    with pytest.raises(PalateError, match="cannot replace"):
        merged("bicarb", bicarb="baking powder")

import numpy as np
import pandas as pd
import pytest

from palate.demo import blend as demo
from pipelines.report.part import merge
from pipelines.settings import PalateError
from pipelines.stats.corrections import holm
from pipelines.store.models import to_parquet
from pipelines.studies.blend.blending import make_blends
from pipelines.studies.blend.cards import card_notes, measure_out
from pipelines.studies.blend.outliers import leftovers
from pipelines.studies.blend.ratings import rate_ingredients
from pipelines.studies.blend.reporting import account_for_lines, describe_styles, publish_cards
from pipelines.studies.blend.styles import find_styles
from pipelines.studies.blend.tables import RECIPES
from pipelines.studies.blend.vectors import recipe_grams
from pipelines.studies.blend.weighing import select_recipes, weigh_recipes
from pipelines.tables.reader import coerce


def table(rows):
    return coerce(RECIPES, pd.DataFrame(rows))


def of_lines(*recipes, **columns):
    return table({"name": [f"Dish {n}" for n in range(len(recipes))], "ingredients": recipes, **columns})


def weigh(recipes, merges=None, weights=None):
    return weigh_recipes(recipes, None, merges or {}, weights or {})


def blend(recipes, k=None):
    weighed = weigh(recipes)
    styles = find_styles(recipes, weighed, k, max_k=4, seed=0)
    return weighed, styles, make_blends(styles, weighed, None)


def card_of(recipes):
    return measure_out(blend(recipes, k=1)[2].items, 1).set_index("ingredient")


@pytest.fixture(scope="module")
def cookies():
    return select_recipes(
        table(pd.DataFrame(demo.recipes(np.random.default_rng(0))).rename(columns={"steps": "directions"})),
        "CHOCOLATE chip",
    )


@pytest.fixture(scope="module")
def blended(cookies):
    return blend(cookies)


def test_plurals_add_up_and_yolks_stay_apart():
    grams = recipe_grams(
        weigh(of_lines(["2 eggs", "1 large egg plus 1 egg yolk", "100 g milk", "50 g milk chocolate"]))
    )
    assert grams.iloc[0].to_dict() == {"egg": 150, "egg yolk": 17, "milk": 100, "milk chocolate": 50}


def test_lines_joined_by_commas_are_mended():
    lines = weigh(
        of_lines("1 lb skinless, boneless chicken, cut into 1-inch cubes, 1 cup butter, softened, 2 eggs")
    ).lines
    assert lines.set_index("ingredient").grams.round().to_dict() == {"chicken": 454, "butter": 227, "egg": 100}


def test_nothing_is_weighed_as_water_until_the_user_gives_a_weight():
    recipes = of_lines(["2 cups teff flour", "3 gumdrops", "1 cup margarine", "1 cup sultanas"])
    assert account_for_lines(weigh(recipes)).tables["unconverted"].ingredient.tolist() == ["gumdrops", "teff flour"]
    weighed = weigh(
        recipes, {"margarine": "butter", "sultanas": "sultanas"}, {"Teff flour": {"cup": 150}, "gumdrops": {"each": 4}}
    )
    assert recipe_grams(weighed).iloc[0].round().to_dict() == {
        "butter": 227,
        "gumdrops": 12,
        "sultanas": 145,
        "teff flour": 300,
    }


def test_an_unlisted_ingredient_takes_its_role_from_its_name_only_where_that_is_safe():
    roles = weigh(of_lines(["90 g teff flour", "90 g apple butter", "90 g cake mix with pudding"])).ingredients.role
    assert roles.to_dict() == {"apple butter": "apple butter", "cake mix with pudding": "mix", "teff flour": "flour"}


def test_the_rarest_ingredients_of_a_huge_collection_are_listed_as_left_out(monkeypatch):
    monkeypatch.setattr("pipelines.studies.blend.weighing.MOST_INGREDIENTS", 1)
    lines = weigh(of_lines(["1 egg", "5 g saffron"], ["2 eggs"])).lines
    assert lines.grams.isna().tolist() == lines.problem.str.contains("commonest").tolist() == [False, True, False]


def test_a_match_that_finds_nothing_says_so(cookies):
    with pytest.raises(PalateError, match="Shorten `match`"):
        select_recipes(cookies, "c++ (")


def test_finds_the_planted_styles_whatever_their_batch_size(blended):
    _, styles, blends = blended
    assert styles.recipes.cluster.dropna().tolist() == [1] * 22 + [2] * 14 + [3] * 10
    assert blends.styles["name"].tolist() == [
        "Classic chocolate chip cookies",
        "Chocolate chip cookies with oats and cinnamon",
        "Chocolate chip cookies with cocoa powder",
    ]


def test_each_oddity_has_its_reason(blended):
    assert blended[1].recipes.outlier_reason.dropna().tolist() == [
        "it has no fat or flour",
        "53% of it is a packaged mix",
        "2 of its 4 measured lines could not be weighed",
    ]


def test_a_recipe_far_from_the_rest_is_set_aside():
    loaves = [[f"{500 + 7 * n} g flour", f"{320 + n**2 % 31} g water", "10 g salt"] for n in range(12)]
    _, styles, _ = blend(of_lines(*loaves, ["500 g flour", "320 g water", "300 g salt"]), k=1)
    assert styles.recipes.outlier_reason.dropna().str.contains("27% salt").to_dict() == {12: True}


def test_a_cluster_of_leftovers_gets_no_card():
    points = pd.DataFrame({"x": [0.0] * 30 + [2, 2, 2], "y": [0.0] * 30 + [-3, 0, 3]})
    assert leftovers(points, pd.Series([1] * 30 + [2] * 3)).index.tolist() == [30, 31, 32]
    assert leftovers(points, pd.Series([1] * 33)).empty


def test_the_card_is_the_planted_recipe(blended):
    blends = blended[2]
    card = measure_out(blends.items.query("blend == 1"), 1).set_index("ingredient")
    assert card.grams[~card.optional].drop("instant coffee", errors="ignore").to_dict() == pytest.approx(
        demo.STYLES[""][1] | {"egg": 100}, rel=0.15
    )
    assert (card.text["egg"], card.optional["walnuts"]) == ("2 eggs", True)
    assert (blends.styles.oven_f[0], blends.styles.minutes[0]) == (350, pytest.approx(11, abs=1))


@pytest.mark.parametrize(("batch", "eggs"), [(0.1, 1), (0.8, 2), (1.5, 3), (10, 20)])
def test_any_batch_keeps_whole_eggs_and_its_ratios(blended, batch, eggs):
    items = blended[2].items.query("blend == 1")
    usual, scaled = (measure_out(items, size).set_index("ingredient").grams for size in (1, batch))
    assert scaled["egg"] == 50 * eggs
    assert scaled["butter"] / usual["butter"] == pytest.approx(eggs / 2, rel=0.1)


def test_a_ratio_outside_its_range_is_flagged(blended):
    blends = blended[2]
    card, ranges = measure_out(blends.items.query("blend == 1"), 1), blends.ranges.query("blend == 1")
    assert "Take care" not in " ".join(card_notes(blends.styles.iloc[0], card, ranges))
    card.loc[card.ingredient == "butter", "grams"] *= 3
    assert "Take care: its fat" in " ".join(card_notes(blends.styles.iloc[0], card, ranges))


def test_a_role_keeps_its_amount_when_the_recipes_disagree_on_the_ingredient():
    fats = ["butter", "butter", "margarine", "shortening", "lard"]
    card = card_of(of_lines(*([f"{300 + n} g flour", f"200 g {fat}"] for n, fat in enumerate(fats))))
    assert card.grams.to_dict() == pytest.approx({"all-purpose flour": 300, "butter": 200}, rel=0.07)


def test_better_rated_recipes_count_for_more():
    recipes = [[f"{300 + n} g flour", f"{sugar} g sugar"] for n, sugar in enumerate([50, 50, 300, 300])]
    plain, sweet = (card_of(of_lines(*recipes, rating=rating)).grams for rating in ([5, 5, 1, 1], [1, 1, 5, 5]))
    assert sweet["white sugar"] > 1.5 * plain["white sugar"]


def test_copies_count_once_but_are_all_published():
    recipes = [[f"{300 + n} g flour", "50 g sugar"] for n in range(3)] + [
        ["300 g flour", "50 g sugar", "90 g raisins"]
    ] * 9
    _, styles, blends = blend(of_lines(*recipes))
    assert styles.recipes.cluster.tolist() == [1] * 12
    assert "raisins" not in blends.items.ingredient.tolist()


def test_finds_the_ingredient_that_raises_ratings_and_no_other(blended):
    findings = holm(rate_ingredients(blended[1], 1999, 0).findings)
    assert [name for name, finding in findings.items() if finding.verdict == "yes"] == ["rating_instant_coffee"]
    assert findings["rating_instant_coffee"].effect == pytest.approx(0.5, abs=0.15)


def test_finds_nothing_in_shuffled_ratings(cookies):
    _, styles, _ = blend(cookies.assign(rating=np.random.default_rng(0).permutation(cookies.rating)), k=1)
    findings = holm(rate_ingredients(styles, 1999, 0).findings)
    assert len(findings) > 5 and all(finding.verdict != "yes" for finding in findings.values())


@pytest.mark.parametrize(
    ("recipes", "has_card"),
    [
        ([["1 egg", "1 cup milk"]], False),
        ([["flour", "sugar"], ["salt"], ["eggs"]], False),
        ([[","], ["("], ["2"]], False),
        ([["1 cup stardust"]] * 4, False),
        ([["1 egg", "1 cup milk"]] * 12, False),
        ([["1 egg (optional)"]] * 3, False),
        ([["1 egg"], ["1 cup milk"], ["90 g stardust", "x" * 2000 + " 1", "9 g ash", "9 g moss", "9 g fern"]], True),
        ([[f"{n} eggs", "1 cup milk"] for n in (1, 2, 3)], True),
    ],
)
def test_too_little_data_is_a_result(recipes, has_card):
    weighed, styles, blends = blend(of_lines(*recipes))
    whole = merge(
        [
            publish_cards(blends, 1),
            describe_styles(styles, 0),
            rate_ingredients(styles, 99, 0),
            account_for_lines(weighed),
        ]
    )
    assert len(whole.tables["recipes"]) == len(recipes)
    assert whole.tables["blends"].empty == ("No blend was made" in whole.summary) == (not has_card)
    assert all(map(to_parquet, whole.tables.values()))


def test_real_chocolate_chip_cookies_blend_into_a_known_recipe(real_data):
    rows = pd.read_json(real_data / "cookies/cookies.jsonl.gz", lines=True).rename(columns={"title": "name"})
    blends = blend(select_recipes(table(rows), "chocolate chip"))[2]
    grams = measure_out(blends.items.query("blend == 1 and ~optional"), 1).groupby("role").grams.sum()
    assert (grams / grams["flour"])[["fat", "sugar", "egg"]].tolist() == pytest.approx([0.75, 1.1, 0.33], rel=0.2)

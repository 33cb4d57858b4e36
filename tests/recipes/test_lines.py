import re
import sys

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.recipes.lines import MAX_LINE_LENGTH, parse_ingredient
from pipelines.settings import PalateError

WORDS = """1 2 12 0 1/2 1/0 ½ 1,250 0,5 .5 00 ² ٣ 2% - / ( ) [ ] , ; x + & " to or and plus minus a half dozen
cup g oz lb fl can cloves each of juice large chopped fresh butter eggs flour about &#189; &amp; İ"""
PIECES = WORDS.split()
recipe_like = st.tuples(st.lists(st.sampled_from(PIECES), max_size=14), st.sampled_from([" ", " ", ""])).map(
    lambda drawn: drawn[1].join(drawn[0])
)


@pytest.mark.parametrize(
    ("line", "quantity", "unit", "name"),
    [
        ("3¼ cups rye flour", 3.25, "cup", "rye flour"),
        ("1 and 3/4 cups oats", 1.75, "cup", "oats"),
        ("⅓ cup honey", 1 / 3, "cup", "honey"),
        ("11/2 cups flour", 1.5, "cup", "flour"),
        ("1 000 g flour", 1000, "g", "flour"),
        ("1-1/2 c. milk", 1.5, "cup", "milk"),
        ("1&#189; Tbsp. olive oil", 1.5, "tbsp", "olive oil"),
        ("1 1⁄2 T sugar", 1.5, "tbsp", "sugar"),
        ("2 t salt", 2, "tsp", "salt"),
        ("one and a half cups rice", 1.5, "cup", "rice"),
        ("half a cup of cream", 0.5, "cup", "cream"),
        ("2 dozen clams", 24, None, "clams"),
        ("a pinch of salt", 1, "pinch", "salt"),
        ("4 fl. oz. dry cider", 4, "fl oz", "dry cider"),
        ("0,25 kg dark chocolate", 0.25, "kg", "dark chocolate"),
        ("170g/6oz pecans", 170, "g", "pecans"),
        ("2 to 3 large ripe pears, cored", 2.5, None, "ripe pears"),
        ("3 garlic cloves, crushed", 3, "clove", "garlic"),
        ("4 cloves", 4, None, "cloves"),
        ("juice of 2 limes", 2, None, "limes"),
        ("1 cup 2% milk", 1, "cup", "2% milk"),
        ("300g 00 flour", 300, "g", "00 flour"),
        ("1 cup half and half", 1, "cup", "half and half"),
        ("2 boneless, skinless chicken thighs", 2, None, "boneless skinless chicken thighs"),
        ("1 tbsp basil, mint, or parsley, torn", 1, "tbsp", "basil mint or parsley"),
        ("1 cup (packed) brown sugar", 1, "cup", "brown sugar"),
        ("Butter, 100 g", 100, "g", "Butter"),
        ("salt to taste", None, None, "salt"),
    ],
)
def test_reads_amount_and_name(line, quantity, unit, name):
    parsed = parse_ingredient(line)
    assert (parsed.quantity, parsed.unit, parsed.name) == (pytest.approx(quantity), unit, name)


@pytest.mark.parametrize(
    ("line", "ingredient", "grams"),
    [
        ("0,25 kg dark chocolate", "dark chocolate", 250),
        ("170g/6oz pecans", "pecans", 170),
        ("2 cups unbleached flour", "all-purpose flour", 250),
        ("1 cup (140 g) flour", "all-purpose flour", 140),
        ("1 cup plus 2 tablespoons sugar", "white sugar", 225),
        ("1 cup minus 2 tbsp sugar", "white sugar", 175),
        ("1 cup sugar, plus 2 oz for rolling", "white sugar", 200),
        ("1 lb 4 oz potatoes", "potato", 567),
        ("1 (12 ounce) package semi-sweet chocolate chips", "chocolate chips", 340),
        ("2 14-ounce cans diced tomatoes", "canned tomatoes", 794),
        ("2 x 400g/14oz tins chickpeas", "chickpeas", 800),
        ("2 cans (15 oz) black beans", "black beans", 850),
        ("2 salmon fillets (6 oz each)", "salmon", 340),
        ("3 peaches (about 1 lb), sliced", "peach", 454),
        ("2 sticks (1 cup) unsalted butter", "butter", 226),
        ("- 2 eggs", "egg", 100),
        ("1 large egg", "egg", 50),
        ("1 egg yolk", "egg yolk", 17),
        ("yolks of 2 eggs", "egg yolk", 34),
        ("1 lemon, juiced", "lemon juice", 48),
        ("1 cup cooked rice", "cooked rice", 158),
        ("1 tsp bicarbonate of soda", "baking soda", 4.6),
        ("50 g moon dust", "moon dust", 50),
    ],
)
def test_weighs(line, ingredient, grams):
    parsed = parse_ingredient(line)
    assert (parsed.ingredient, parsed.grams, parsed.problem) == (ingredient, pytest.approx(grams, rel=0.005), None)


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("1 cup moon dust", "not in the ingredient table"),
        ("1 cup coconut flour", "no density"),
        ("1 handful walnuts", "no weight for one handful"),
        ("salt to taste", "no amount"),
        ("1 cup flour" + " " * MAX_LINE_LENGTH, "longer than 1000 characters"),
    ],
)
def test_says_why_it_cannot_weigh(line, problem):
    parsed = parse_ingredient(line)
    assert (parsed.grams, parsed.problem) == (None, problem)


def test_keeps_a_range_and_the_notes():
    parsed = parse_ingredient("¼–¾ tsp nutmeg, grated (optional)")
    assert (parsed.low, parsed.quantity, parsed.high, parsed.name) == (0.25, 0.5, 0.75, "nutmeg")
    assert parsed.optional and "grated" in parsed.note


@pytest.mark.parametrize(("locale", "grams"), [("en-US", 1250), ("de_DE", 1.25), ("de-CH", 1250), (None, None)])
def test_the_locale_settles_a_comma(locale, grams):
    parsed = parse_ingredient("1,250 g flour", locale)
    assert (parsed.grams, parsed.ambiguous) == (grams, grams is None)


@pytest.mark.parametrize(
    ("line", "locale", "quantity"),
    [("1.250 g flour", None, None), ("1.250 g flour", "de", 1250), ("1.125 cups flour", None, 1.125)],
)
def test_a_point_is_in_doubt_only_before_a_small_unit(line, locale, quantity):
    assert parse_ingredient(line, locale).quantity == quantity


@pytest.mark.parametrize(
    ("line", "locale", "grams"),
    [
        ("1 pint water", None, 473),
        ("1 pint water", "en-GB", 568),
        ("1 tbsp water", "en-AU", 20),
        ("1.250 g oats", "de", 1250),
    ],
)
def test_the_locale_settles_measures(line, locale, grams):
    assert parse_ingredient(line, locale).grams == pytest.approx(grams, rel=0.005)


def test_refuses_what_is_not_a_line_or_a_locale():
    with pytest.raises(PalateError, match="must be text"):
        parse_ingredient(None)
    with pytest.raises(PalateError, match="such as en-US"):
        parse_ingredient("1 egg", "english")


@settings(max_examples=400)
@given(recipe_like | st.text(), st.sampled_from([None, "de"]))
def test_any_text_gives_grams_or_a_reason(line, locale):
    parsed = parse_ingredient(line, locale)
    assert (parsed.grams is None) != (parsed.problem is None)
    assert parsed.grams is None or 0 < parsed.grams < float("inf")


def calls_to_parse(line):
    calls = []
    sys.setprofile(lambda *_: calls.append(1))
    try:
        parse_ingredient(line)
    finally:
        sys.setprofile(None)
    return len(calls)


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4))
def test_work_is_bounded_by_the_length_of_the_line(pieces):
    parse_ingredient("1 cup water")  # loads the units
    line = ((" ".join(pieces) + " ") * MAX_LINE_LENGTH)[:MAX_LINE_LENGTH]
    assert calls_to_parse(line) < 60 * len(line)


def test_accuracy_on_labelled_lines(real_data):
    labels = pd.read_csv(real_data / "ingredient-lines/lines.csv.gz", dtype=str).iloc[::2]
    labels = labels[labels.quantity.str.fullmatch(r"[1-9]\d*") & labels.unit.isin(["cup", "tbsp", "tsp"])].dropna(
        subset="name"
    )
    parsed = pd.DataFrame(map(parse_ingredient, labels.input), index=labels.index)
    assert ((parsed.quantity == labels.quantity.astype(float)) & (parsed.unit == labels.unit)).mean() > 0.995
    found, wanted = (
        names.str.lower().map(lambda name: set(re.findall("[a-z]+", name))) for names in (parsed.name, labels.name)
    )
    assert (found == wanted).mean() > 0.85

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.recipes.kitchen import portion
from pipelines.recipes.lines import parse_ingredient
from pipelines.recipes.oven import Baking, read_baking


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (("all-purpose flour", 280, "cup", 125), "2 1/4 cups all-purpose flour"),
        (("white sugar", 175, "cup", 200), "3/4 cup plus 2 tbsp white sugar"),
        (("salt", 3.1, "cup", 288), "1/2 tsp salt"),
        (("salt", 0.1, "cup", 288), "1 pinch salt"),
        (("egg yolk", 4, "each", 17), "1 egg yolk"),
        (("onion", 60, "each", 110), "1/2 onion"),
        (("tomato", 250, "each", 123), "2 tomatoes"),
        (("garlic", 8, "clove", 3), "3 cloves garlic"),
        (("ground beef", 700, "oz", 28.35), "1 1/2 lb ground beef"),
    ],
)
def test_rounds_to_what_can_be_measured(arguments, text):
    assert portion(*arguments).text == text


@settings(max_examples=100)
@given(st.floats(12, 5000))
def test_a_portion_is_near_the_weight_and_reads_back_as_itself(grams):
    rounded = portion("white sugar", grams, "cup", parse_ingredient("1 cup sugar").grams)
    assert rounded.grams == pytest.approx(grams, rel=0.17)
    assert parse_ingredient(rounded.text).grams == pytest.approx(rounded.grams)


@pytest.mark.parametrize(
    ("directions", "oven_f", "minutes"),
    [
        ("Preheat oven to 375 degrees F (190 degrees C). Bake for 8 to 10 minutes. Cool 30 minutes.", 375, 9),
        ("Heat the oven to 200C. Beat for 5 minutes, then bake until firm, about 1 hour 10 minutes.", 392, 70),
        ("Bake at 325° for 1½ hours.", 325, 90),
        ("Heat the oil to 350 F and fry for 3 minutes.", None, None),
        ("Bake until done.", None, None),
    ],
)
def test_reads_the_oven_and_the_time(directions, oven_f, minutes):
    assert read_baking(directions) == Baking(oven_f, minutes)

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.settings import PalateError
from scrapers.extract import extract_page
from scrapers.nutrition import nutrition_columns
from scrapers.recipe import parse_recipe
from scrapers.store import to_json

OATS = {"@type": "Recipe", "name": "Oat rounds", "recipeIngredient": ["90 g oats"]}


def parse(markup):
    return parse_recipe(f'<script type="application/ld+json">{json.dumps(markup)}</script>', "https://example.com/r")


@pytest.mark.parametrize(("time", "minutes"), [("a little while", None), ("PT2700S", 45), ("P2D", 2880)])
def test_an_unreadable_time_is_missing_and_counted(time, minutes):
    parsed = parse(OATS | {"totalTime": time})

    assert parsed.rows[0].values["minutes"] == minutes
    assert parsed.oddities == ({} if minutes else {"unreadable times": 1})


@pytest.mark.parametrize("markup", [{"@graph": [None, 7, OATS]}, [None, 7, OATS]])
def test_stray_entries_do_not_lose_the_recipe(markup):
    parsed = parse(markup)

    assert [row.values["ingredients"] for row in parsed.rows] == [["90 g oats"]]
    assert parsed.oddities == {"stray entries in JSON-LD": 2}


@pytest.mark.parametrize("html", ["", "<p>Hello</p>", '<script type="application/ld+json">{"@type": </script>'])
def test_a_page_without_a_recipe_gives_nothing(html):
    assert not parse_recipe(html, "https://example.com/r").rows


def test_ratings_are_out_of_five_and_anonymous_reviews_stay_apart():
    reviews = [
        {"author": {"name": "u1"}, "reviewRating": {"ratingValue": "8", "bestRating": "10"}},
        {"author": "Anonymous", "reviewRating": {"ratingValue": 0}, "datePublished": "2020-05-06T07:08Z"},
        {"author": "Anonymous", "reviewRating": {"ratingValue": "4,5"}},
        None,
    ]
    recipe, *rows = parse(OATS | {"review": reviews, "aggregateRating": {"ratingValue": 90, "bestRating": 100}}).rows

    assert recipe.values["rating"] == 4.5
    assert [(row.values["user_id"], row.values["rating"]) for row in rows] == [("u1", 4), (None, None), (None, 4.5)]
    assert rows[1].values["date"] == "2020-05-06" and len({row.key for row in rows}) == 3


@pytest.mark.parametrize(
    ("name", "text", "column", "value"),
    [
        ("sodiumContent", "240", "sodium_pdv", 10),
        ("sodiumContent", "0.24 g", "sodium_pdv", 10),
        ("sodiumContent", "1,200 milligrams sodium", "sodium_pdv", 50),
        ("fatContent", "13 grams fat", "total_fat_pdv", 20),
        ("fatContent", "12 %", "total_fat_pdv", 12),
        ("proteinContent", "a little", "protein_pdv", None),
        ("calories", "837 kJ / 200 kcal", "calories", 200),
        ("calories", "per 100 g: 250 kcal", "calories", 250),
        ("calories", "2 092 kJ", "calories", 500),
        ("sodiumContent", "24000 µg", "sodium_pdv", 1),
        ("proteinContent", "1 oz", "protein_pdv", 56.7),
        ("carbohydrateContent", "0.3 kg", "carbohydrates_pdv", 100),
    ],
)
def test_nutrition_is_converted_to_the_contract(name, text, column, value):
    assert nutrition_columns({name: text})[column] == value


@pytest.mark.parametrize(
    ("markup", "column", "value"),
    [
        ({"aggregateRating": {"ratingValue": "4,5"}}, "rating", 4.5),
        ({"aggregateRating": [{"ratingValue": 1, "bestRating": 10}]}, "rating", 1),
        ({"nutrition": {"sugarContent": 0}}, "sugar_pdv", 0),
        ({"nutrition": [{"sodiumContent": {"value": 0.24, "unitText": "g"}}]}, "sodium_pdv", 10),
        ({"identifier": {"@type": "PropertyValue", "value": "007"}}, "recipe_id", "007"),
        ({"author": ["a1", "a2"]}, "author_id", "a1"),
        ({"totalTime": ["PT1H"]}, "minutes", 60),
        ({"recipeInstructions": {"@type": "HowToStep", "text": "Mix."}}, "steps", ["Mix."]),
        (
            {"recipeIngredient": {"@type": "ItemList", "itemListElement": ["1 egg", {"item": "90 g oats"}]}},
            "ingredients",
            ["1 egg", "90 g oats"],
        ),
    ],
)
def test_the_less_usual_forms_of_a_value_are_read(markup, column, value):
    assert parse(OATS | markup).rows[0].values[column] == value


def test_references_to_other_nodes_are_followed():
    graph = [
        OATS | {"aggregateRating": {"@id": "#all"}, "review": {"@id": "#review"}},
        {"@id": "#all", "@type": "AggregateRating", "ratingValue": 4, "bestRating": 10},
        {"@id": "#review", "author": [{"@id": "#u"}], "reviewRating": {"ratingValue": 3}, "reviewBody": "It&#39;s ok"},
        {"@id": "#u", "@type": "Person", "name": "u1"},
    ]
    recipe, review = parse({"@graph": graph}).rows

    assert recipe.values["rating"] == 2
    assert review.values.items() >= {"user_id": "u1", "rating": 3, "text": "It's ok"}.items()


def test_headings_are_not_steps():
    steps = [{"@type": "HowToStep", "name": name, "text": text} for name, text in [("Mix", "Mix."), ("Oven", "Bake.")]]
    section = {"@type": "HowToSection", "name": "Dough", "itemListElement": steps}
    values = parse(OATS | {"recipeInstructions": [section]}).rows[0].values

    assert (values["steps"], values["n_steps"]) == (["Mix.", "Bake."], 2)
    assert values["directions"] == "Dough\nMix.\nOven\nBake."


def test_reviews_that_repeat_an_author_are_counted():
    reviews = [{"author": name} for name in ("u1", "u1", "Allrecipes Member", "Allrecipes Member")]

    assert parse(OATS | {"review": reviews}).oddities == {"reviews left out for repeating an author": 1}


FIELDS = (
    "name identifier author datePublished totalTime keywords recipeCategory recipeIngredient recipeInstructions "
    "nutrition calories description aggregateRating review reviewRating ratingValue bestRating text itemListElement @id"
)
KEYS = st.sampled_from(FIELDS.split())
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.dictionaries(KEYS, VALUES, max_size=4))
def test_odd_fields_never_cost_a_page_its_recipe(fields):
    rows = parse(fields | OATS).rows

    assert rows[0].values["name"] == "Oat rounds"
    for row in rows:
        json.dumps(json.loads(to_json(row.values)), allow_nan=False)


def test_extract_reads_a_saved_page_in_any_encoding_and_names_faults(tmp_path):
    markup = json.dumps(OATS | {"name": "Crème"}, ensure_ascii=False)
    (tmp_path / "a.html").write_text(f'<script type="application/ld+json">{markup}</script>', encoding="cp1252")
    (tmp_path / "b.html").write_text("<p>Hello</p>")

    assert extract_page(str(tmp_path / "a.html"))["name"] == "Crème"
    with pytest.raises(PalateError, match=r"no schema\.org recipe"):
        extract_page(str(tmp_path / "b.html"))
    with pytest.raises(PalateError, match="cannot be read"):
        extract_page(str(tmp_path / "c.html"))


def test_amounts_that_the_markup_leaves_out_are_taken_from_the_page():
    markup = json.dumps({"@type": "Recipe", "name": "Oat rounds", "recipeIngredient": ["oats", "honey", "salt"]})
    shown = "<li><b>90 g</b><i>oats</i></li><li><b>½ cup</b> <i><a>honey</a></i></li><li><i>salt</i></li>"
    page = f'<script type="application/ld+json">{markup}</script><h2>Tags</h2><a>oats</a><ul>{shown}</ul>'
    (recipe,) = parse_recipe(page, "https://example.org/oats").rows
    assert recipe.values["ingredients"] == ["90 g oats", "½ cup honey", "salt"]


def test_saved_pages_of_sixty_sites(real_data):
    pages = sorted((real_data / "recipe-pages").glob("*.html.gz"))
    wrong = []
    for page in pages:
        expected = json.loads(gzip.decompress(page.with_name(page.name.replace(".html.", ".json.")).read_bytes()))
        record = extract_page(str(page))
        lines = expected["ingredients"]
        if lines[: len(lines) // 2] * 2 == lines:  # A page that shows its list twice is expected with it twice.
            lines = [" ".join(line.split()) for line in lines[: len(lines) // 2]]
        if (record["name"], record["ingredients"]) != (expected["title"], lines):
            wrong.append(page.name)

    assert len(pages) == 60 and wrong == []

"""The ratings study's tables, and the food.com export."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from pipelines.studies.settings import StudySettings
from pipelines.tables.contract import Column, Contract
from pipelines.tables.layout import Layout, UsualFiles

if TYPE_CHECKING:
    import pandas as pd

SCALE = (1.0, 5.0)
NUTRIENTS = ("total_fat_pdv", "sugar_pdv", "sodium_pdv", "protein_pdv", "saturated_fat_pdv", "carbohydrates_pdv")

_RATING = Column(
    "rating",
    "number",
    "From 1 to 5. Blank or 0 is unrated.",
    target=True,
    low=SCALE[0],
    high=SCALE[1],
    blank_when=0,
    aliases=("stars", "score", "avg_rating", "average_rating"),
)
_DRAFT_COLUMNS = (
    Column("name", "text", "The recipe's title.", aliases=("title", "recipe_name")),
    Column("minutes", "number", "The whole time to make it.", low=0, aliases=("total_time", "time")),
    Column("submitted", "date", "When it was published.", aliases=("date_published", "published", "date")),
    Column("author_id", "id", "Who published it.", aliases=("author", "contributor_id")),
    Column("n_steps", "integer", "How many steps. Counted from steps if blank.", low=0),
    Column("n_ingredients", "integer", "How many ingredients. Counted from ingredients if blank.", low=0),
    Column("calories", "number", "Kilocalories in a serving.", low=0, aliases=("kcal",)),
    *(
        Column(name, "number", f"{name[:-4].replace('_', ' ').capitalize()}, as percent of daily value.", low=0)
        for name in NUTRIENTS
    ),
    Column("tags", "list", "The site's labels.", aliases=("keywords", "categories")),
    Column("ingredients", "list", "Ingredient names or lines."),
    Column("steps", "list", "The directions.", aliases=("directions", "instructions")),
    Column("description", "text", "The author's introduction.", aliases=("summary",)),
)

RECIPES = Contract(
    "recipes",
    "One row for each recipe.",
    (
        Column("recipe_id", "id", "Identifies the recipe.", required=True, aliases=("id", "url")),
        *_DRAFT_COLUMNS,
        replace(
            _RATING, description="The mean rating from 1 to 5, used where there is no reviews table. 0 is unrated."
        ),
    ),
    key=("recipe_id",),
    required=True,
    sample_by=("recipe_id",),
)
REVIEWS = Contract(
    "reviews",
    "One row for each review of a recipe.",
    (
        Column("recipe_id", "id", "The recipe reviewed.", required=True, refers_to="recipes", must_refer=True),
        replace(_RATING, must_exist=True),
        Column("user_id", "id", "The reviewer.", aliases=("reviewer", "user")),
        Column("date", "date", "When it was written."),
        Column("text", "text", "What the reviewer wrote.", aliases=("review", "comment")),
    ),
    key=("recipe_id", "user_id"),
    sample_by=("recipe_id",),
)
DRAFTS = Contract("drafts", "A recipe to predict the rating of.", _DRAFT_COLUMNS)


def contracts(settings: StudySettings) -> list[Contract]:
    return [RECIPES, REVIEWS]


def split_nutrition(recipes: "pd.DataFrame", _: Mapping[str, "pd.DataFrame"]) -> "pd.DataFrame":
    """food.com keeps calories and six nutrients in one list."""
    names = ["calories", *NUTRIENTS]
    parts = recipes["nutrition"].astype("str").str.strip("[] ").str.split(",", n=len(names) - 1, expand=True)
    return recipes.assign(**dict(zip(names, (part for _, part in parts.items()), strict=False)))


LAYOUTS: dict[str, Layout] = {
    "foodcom": {
        "recipes": UsualFiles(
            ("RAW_recipes",), {"recipe_id": "id", "author_id": "contributor_id"}, reshape=split_nutrition
        ),
        "reviews": UsualFiles(("RAW_interactions",), {"text": "review"}),
    }
}

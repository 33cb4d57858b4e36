"""The table of a blend study."""

from pipelines.studies.settings import StudySettings
from pipelines.tables.contract import Column, Contract
from pipelines.tables.layout import Layout

RECIPES = Contract(
    "recipes",
    "One row for each recipe.",
    (
        Column("name", "text", "Its title, which `match` looks in.", required=True, aliases=("title", "recipe")),
        Column(
            "ingredients",
            "list",
            "Its ingredient lines with their amounts, such as 1 1/2 cups chopped walnuts.",
            required=True,
            aliases=("ingredient_lines", "recipeIngredient"),
        ),
        Column("recipe_id", "id", "The recipe's id.", aliases=("id",)),
        Column("url", "text", "Where it was published.", aliases=("link",)),
        Column(
            "rating",
            "number",
            "Its mean rating, on any scale up to 100. Better recipes count for more.",
            low=0,
            high=100,
            blank_when=0,
            aliases=("avg_rating", "stars"),
        ),
        Column(
            "directions",
            "list",
            "Its method, which gives the oven's temperature and the time.",
            aliases=("steps", "instructions", "method"),
        ),
    ),
    key=("recipe_id",),
    required=True,
    sample_by=("name",),
)

LAYOUTS: dict[str, Layout] = {}


def contracts(settings: StudySettings) -> tuple[Contract, ...]:
    return (RECIPES,)

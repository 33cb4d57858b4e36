"""What is known of a recipe when it is published."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.learn.inputs import Inputs, days
from pipelines.studies.ratings.tables import NUTRIENTS
from pipelines.text.tokens import count_items, count_words

FLAGS = ("is_complex", "is_unhealthy")
COMPLEX_OVER = 10
ABSURD_MINUTES = 7 * 24 * 60
ABSURD_CALORIES = 10_000


def describe(recipes: pd.DataFrame) -> pd.DataFrame:
    """Add the counts that are blank, and the flags. A flag is blank where the columns cannot settle it."""
    recipes = recipes.fillna({f"n_{name}": recipes[name].list.len().astype(float) for name in ("steps", "ingredients")})
    return recipes.assign(
        is_complex=over(recipes.n_steps, COMPLEX_OVER) & over(recipes.n_ingredients, COMPLEX_OVER),
        is_unhealthy=over(recipes.total_fat_pdv, 100) | over(recipes.sugar_pdv, 100),
        absurd_minutes=recipes.minutes > ABSURD_MINUTES,
        absurd_calories=recipes.calories > ABSURD_CALORIES,
    )


def over(values: pd.Series, limit: float) -> pd.Series:
    return values.astype("Float64") > limit


def inputs(recipes: pd.DataFrame) -> Inputs:
    """`recipes` has been through `describe`."""
    minutes, calories = recipes.minutes.clip(upper=ABSURD_MINUTES), recipes.calories.clip(upper=ABSURD_CALORIES)
    plain = recipes[["n_steps", "n_ingredients", *NUTRIENTS, "is_complex", "is_unhealthy"]].astype(float)
    numbers = plain.assign(
        minutes=minutes,
        calories=calories,
        **{f"{name.removesuffix('_pdv')}_per_calorie": recipes[name] / (recipes.calories + 1) for name in NUTRIENTS},
        saturated_share_of_fat=recipes.saturated_fat_pdv / (recipes.total_fat_pdv + 1),
        sugar_share_of_carbohydrates=recipes.sugar_pdv / (recipes.carbohydrates_pdv + 1),
        minutes_per_step=minutes / (recipes.n_steps + 1),
        steps_per_ingredient=recipes.n_steps / (recipes.n_ingredients + 1),
        submitted=days(recipes.submitted),
        day_of_year=recipes.submitted.dt.day_of_year,
        description_length=recipes.description.str.len(),
    )
    texts = {"name": recipes["name"], "description": recipes.description}
    texts |= {name: _joined(recipes[name]) for name in ("ingredients", "steps")}
    terms = {name: count_words(text) for name, text in texts.items()} | {"tags": count_items(recipes.tags)}
    return Inputs(numbers.astype(np.float32), recipes[["author_id"]], terms, days(recipes.submitted).to_numpy())


def _joined(lists: pd.Series) -> pd.Series:
    return pc.binary_join(pa.array(lists), pa.scalar(" ", pa.large_string())).to_pandas()

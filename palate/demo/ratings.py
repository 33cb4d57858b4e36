"""Synthetic recipes and reviews.

Planted: ratings rise with brown butter and with the author's skill, and fall with time. Complex recipes have more
calories, and noisier ratings. Recipes with many steps go unrated more often. Protein plays no part.
"""

from pathlib import Path

import numpy as np
import pandas as pd

RECIPES = 3000
_FOODS = ["brown butter", "garlic", "lemon", "rice", "tofu", "carrot", "thyme", "cream", "lentils", "honey", "leek"]
_DISHES = ["soup", "bake", "salad", "stew", "tart", "pilaf"]

SETTINGS = """
[study.recipes]
kind = "ratings"
schedule = "0 6 * * 1"
tables.recipes = "synthetic/ratings/recipes.csv"
tables.reviews = { path = "synthetic/ratings/reviews.csv", columns = { rating = "Stars" } }
"""


def write(folder: Path, rng: np.random.Generator) -> str:
    steps, count = 1 + rng.poisson(rng.gamma(5, 1.9, RECIPES)), 3 + rng.poisson(7, RECIPES)
    is_complex = (steps > 10) & (count > 10)
    foods = [list(rng.choice(_FOODS, 3, replace=False)) for _ in range(RECIPES)]
    author = rng.integers(120, size=RECIPES)
    calories = rng.lognormal(5.7, 0.5, RECIPES) + 150 * is_complex
    recipes = pd.DataFrame(
        {
            "recipe_id": np.arange(RECIPES),
            "name": [f"{first.capitalize()} {rng.choice(_DISHES)}" for first, *_ in foods],
            "minutes": rng.lognormal(3.5, 0.7, RECIPES).round(),
            "submitted": np.datetime64("2022-01-01") + rng.integers(1400, size=RECIPES),
            "author_id": [f"author-{number}" for number in author],
            "n_steps": steps,
            "n_ingredients": count,
            "calories": calories.round(1),
            "total_fat_pdv": (calories * rng.uniform(0.02, 0.15, RECIPES)).round(),
            "sugar_pdv": rng.lognormal(3.6, 1, RECIPES).round(),
            "protein_pdv": rng.gamma(3, 10, RECIPES).round(),
            "ingredients": ["; ".join(three) for three in foods],
        }
    )
    quality = 3.9 + 0.5 * recipes.ingredients.str.contains("brown butter") + rng.normal(0, 0.25, 120)[author]
    quality += -0.25 * (np.log(recipes.minutes) - 3.5) + rng.normal(0, np.where(is_complex, 0.7, 0.2))
    reviewed = recipes.recipe_id.repeat((1 + rng.poisson(3, RECIPES)) * (rng.random(RECIPES) > steps / 120))
    stars = (quality[reviewed] + rng.normal(0, 0.5, len(reviewed))).round().clip(1, 5)
    recipes.to_csv(folder / "recipes.csv", index=False)
    pd.DataFrame({"recipe_id": reviewed.array, "Stars": stars.array}).to_csv(folder / "reviews.csv", index=False)
    return SETTINGS

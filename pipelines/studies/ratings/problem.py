"""Recipes and reviews, merged and posed as a problem to learn."""

import numpy as np
import pandas as pd

from pipelines.learn.supervised import Problem
from pipelines.settings import PalateError, unknown
from pipelines.studies.ratings.families import FAMILIES
from pipelines.studies.ratings.features import FLAGS, describe, inputs
from pipelines.studies.ratings.tables import DRAFTS, SCALE
from pipelines.text.tokens import count_items

MISSINGNESS_COLUMNS = ["n_steps", "n_ingredients", "minutes", "calories", "protein_pdv"]


def merge(recipes: pd.DataFrame, reviews: pd.DataFrame) -> pd.DataFrame:
    """Each recipe with its mean rating and their count. An unrated recipe stays unrated."""
    if reviews.empty:
        return describe(recipes.assign(n_ratings=np.where(recipes.rating.isna(), 0, np.nan)))
    ratings = reviews.groupby("recipe_id").rating.agg(rating="mean", n_ratings="count")
    return describe(recipes.drop(columns="rating").join(ratings, on="recipe_id").fillna({"n_ratings": 0}))


def pose(recipes: pd.DataFrame) -> Problem:
    return Problem(
        inputs(recipes),
        recipes.rating,
        FAMILIES,
        unit=np.arange(len(recipes)),
        identity=pd.util.hash_pandas_object(recipes.recipe_id, index=False).to_numpy(),
        labels=recipes[["recipe_id", "name"]].dropna(axis=1, how="all"),
        example=recipes[DRAFTS.names].select_dtypes("number").head(2).dropna(axis=1),
        noun="recipes",
        bounds=SCALE,
    )


def groupings(recipes: pd.DataFrame, named: tuple[str, ...]) -> pd.DataFrame:
    """The two flags, and each column or tag named."""
    tags = count_items(recipes.tags)
    groups = {}
    for name in (*FLAGS, *named):
        if name in FLAGS and not recipes[name].any():
            groups[name] = pd.Series(False, recipes.index)  # Or the blanks would be audited as if they were flagged.
        elif name in recipes:
            groups[name] = recipes[name]
        elif name in tags.terms:
            groups[name] = pd.Series(tags.of([name]).toarray()[:, 0] > 0, recipes.index)
        else:
            raise PalateError(f"groups: {unknown('column or tag', name, [*recipes.columns, *tags.terms])}")
    return pd.DataFrame(groups)

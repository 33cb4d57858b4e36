"""Groups the recipes into styles."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipelines.learn.clustering import Clustering, cluster
from pipelines.studies.blend.outliers import leftovers, unusual, unweighable
from pipelines.studies.blend.vectors import Space, fit_space, recipe_grams, shares
from pipelines.studies.blend.weighing import Weighed

MIN_RECIPES = 3  # Fewer than this is a recipe, not a blend.
MIN_STYLE = 5
MIN_STYLE_SHARE = 0.04


@dataclass(frozen=True)
class Styles:
    recipes: pd.DataFrame
    """The matching recipes, with cluster, is_outlier, outlier_reason, is_copy and weight."""
    grams: pd.DataFrame
    """Ingredients of the recipes that could be weighed, outliers too, each copy once."""
    space: Space | None
    clustering: Clustering | None
    """None when too few recipes are left to blend."""


def find_styles(recipes: pd.DataFrame, weighed: Weighed, k: int | None, max_k: int, seed: int) -> Styles:
    reasons = unweighable(weighed, recipes.index)
    every = recipe_grams(weighed).drop(reasons.index, errors="ignore")
    # A recipe that is posted ten times must not pass for a style, so copies follow their first posting.
    fingerprint = pd.util.hash_pandas_object(shares(every).round(4), index=False) if len(every) else pd.Series()
    original = every.index.to_series().groupby(fingerprint).transform("first")
    grams = every.loc[original.unique()]
    roles = weighed.ingredients.role

    odd = unusual(grams, weighed)
    kept = grams.drop(odd.index)
    weight = _rating_weights(recipes.rating)
    space = clustering = None
    labels = pd.Series(dtype="Int64")
    if len(kept) >= MIN_RECIPES:
        space = fit_space(kept, roles)
        min_size = max(MIN_RECIPES, min(MIN_STYLE, len(kept) // 4), round(MIN_STYLE_SHARE * len(kept)))
        points = space.place(kept)
        clustering = cluster(points, weight[kept.index], k=k, max_k=max_k, min_size=min_size, seed=seed)
        if k is None:
            odd = pd.concat([odd, leftovers(points, clustering.labels)])
        labels = _largest_first(original.map(clustering.labels.drop(odd.index, errors="ignore")).dropna())

    reason = pd.concat([reasons, original.map(odd).dropna()]).reindex(recipes.index).astype("str")
    described = recipes.assign(
        cluster=labels.reindex(recipes.index),
        is_outlier=reason.notna(),
        outlier_reason=reason,
        is_copy=(original != original.index).reindex(recipes.index, fill_value=False),
        weight=weight,
    )
    return Styles(described, grams, space, clustering)


def _rating_weights(rating: pd.Series) -> pd.Series:
    """In proportion to the rating, on any scale. An unrated recipe counts as an average one."""
    return (rating / rating.mean()).replace(np.inf, np.nan).fillna(1.0).clip(lower=0.1)


def _largest_first(labels: pd.Series) -> pd.Series:
    """Number the clusters again now that the copies are back in them."""
    by_size = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    return labels.map(dict(zip(by_size, range(1, len(by_size) + 1), strict=True))).astype("Int64")

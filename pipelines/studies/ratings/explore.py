"""What the recipes show before any model: ratings, calories and complexity."""

import numpy as np
import pandas as pd

from pipelines.finding import figure
from pipelines.report import charts
from pipelines.report.part import Block, Part, Section, Table
from pipelines.stats import missingness
from pipelines.stats.gaps import Gap, group_gap, negligible_gap
from pipelines.studies.ratings.features import ABSURD_CALORIES, COMPLEX_OVER, over
from pipelines.tables.contract import has

_STEP_BINS = (0, 10, 20, 30, 40, 50, 100)
_INGREDIENT_BINS = (0, 5, 10, 15, 20, 25, 30, 40)
_AXIS_QUANTILE = 0.99


def calorie_pivot(recipes: pd.DataFrame) -> pd.DataFrame:
    def binned(counts: pd.Series, edges: tuple[int, ...]) -> pd.Series:
        beyond = [int(counts.max())] if counts.max() > edges[-1] else []
        return pd.cut(counts, [*edges, *beyond])

    bins = {
        "steps": binned(recipes.n_steps, _STEP_BINS),
        "ingredients": binned(recipes.n_ingredients, _INGREDIENT_BINS),
    }
    cells = pd.DataFrame(bins | {"calories": recipes.calories}).dropna().groupby(list(bins), as_index=False)
    return cells.calories.agg(median_calories="median", n="size").astype(dict.fromkeys(bins, "str"))


def explore(recipes: pd.DataFrame) -> Part:
    pivot, rated = calorie_pivot(recipes), recipes.rating.dropna()
    blocks: list[Block] = [
        f"There are {len(recipes):,} recipes, of which {len(recipes) - len(rated):,} are unrated. "
        f"Flagged for taking over a week: {recipes.absurd_minutes.sum():,}. For having over {ABSURD_CALORIES:,} "
        f"calories: {recipes.absurd_calories.sum():,}. They are kept: only features and chart axes are clipped."
    ]
    if len(rated):
        caption = f"The mean is {rated.mean():.2f}, and {(rated >= 4).mean():.0%} are at 4 or above."
        blocks.append(
            charts.histogram(
                "Ratings", rated, x="mean rating", y="recipes", bins=np.linspace(0.875, 5.125, 18), caption=caption
            )
        )
    if has(recipes, "calories"):
        calories = recipes.calories.clip(upper=recipes.calories.quantile(_AXIS_QUANTILE))
        caption = f"The median is {figure(recipes.calories.median())}. The last bar holds the top 1%."
        blocks.append(charts.histogram("Calories", calories, x="calories", y="recipes", caption=caption))
        for name in ("steps", "ingredients"):
            if has(recipes, f"n_{name}"):
                blocks.append(
                    charts.scatter(f"Calories against {name}", recipes[f"n_{name}"], calories, x=name, y="calories")
                )
    if len(pivot):
        order = {
            "index": pivot.steps.unique(),
            "columns": sorted(pivot.ingredients.unique(), key=lambda bin: int(bin[1:].split(",")[0])),
        }
        medians, counts = (
            pivot.pivot(index="steps", columns="ingredients", values=name).reindex(**order)
            for name in ("median_calories", "n")
        )
        blocks.append(charts.heatmap("Median calories, by steps and ingredients", medians, x="ingredients", y="steps"))
        blocks.append(
            Table("Recipes in each of those cells", counts.reset_index(), "A median of few recipes says little.")
        )
    record = "An author's record counts their earlier recipes at today's ratings, some of which came later."
    limits = [record] if has(recipes, "author_id") else []
    return Part(
        sections=[Section("The recipes", blocks)], limits=limits, tables={"recipes": recipes, "calorie_pivot": pivot}
    )


def complexity(recipes: pd.DataFrame, resamples: int, seed: int) -> Part:
    def calorie_gap(is_complex: pd.Series) -> Gap | None:
        known = is_complex.notna() & recipes.calories.notna()
        if is_complex[known].value_counts().reindex([True, False], fill_value=0).min() < missingness.LEAST_ROWS:
            return None
        return group_gap(recipes.calories[known], is_complex[known], resamples=resamples, seed=seed)

    both = calorie_gap(recipes.is_complex)
    either = calorie_gap(over(recipes.n_steps, COMPLEX_OVER) | over(recipes.n_ingredients, COMPLEX_OVER))
    if both is None or either is None:
        return Part(limits=["Calories were not tested: that needs simple and complex recipes, with their calories."])
    finding = both.finding(
        f"Do complex recipes (over {COMPLEX_OVER} steps and over {COMPLEX_OVER} ingredients) differ in calories?",
        f"They average {figure(both.inside)} against {figure(both.rest)}, "
        f"a gap of {figure(both.effect)} ({both.interval}). "
        f"With “or” in place of “and”, the gap is {figure(either.effect)} "
        f"({either.interval}, p = {either.p_value:.2g}).",
        margin=negligible_gap(recipes.calories),
    )
    return Part({"complex_calories": finding}, metrics={"complex_calories_under_or": either.effect})

"""The ratings study's assets."""

from typing import TYPE_CHECKING

from assets_defs.kinds.prediction import *  # noqa: F403
from assets_defs.steps import part, step

if TYPE_CHECKING:
    from pandas import DataFrame

    from pipelines.learn.supervised import Problem
    from pipelines.report.part import Part
    from pipelines.studies.study import Study


@step
def merged(recipes: "DataFrame", reviews: "DataFrame") -> "DataFrame":
    """One row for each recipe, with its mean rating, their count, and flags."""
    from pipelines.studies.ratings.problem import merge

    return merge(recipes, reviews)


@step
def problem(merged: "DataFrame") -> "Problem":
    """The features, all known at publication: numbers, ratios, dates, the author and counts of words."""
    from pipelines.studies.ratings.problem import pose

    return pose(merged)


@step
def groupings(merged: "DataFrame", groups: tuple[str, ...]) -> "DataFrame":
    """The groups that each recipe is audited in."""
    from pipelines.studies.ratings import problem

    return problem.groupings(merged, groups)


@part
def explore(merged: "DataFrame") -> "Part":
    """Ratings and calories, and the pivot of median calories by steps and ingredients."""
    from pipelines.studies.ratings import explore

    return explore.explore(merged)


@part
def complexity(merged: "DataFrame", resamples: int, seed: int) -> "Part":
    """A permutation test of whether complex recipes differ in calories."""
    from pipelines.studies.ratings import explore

    return explore.complexity(merged, resamples, seed)


@part
def missingness(problem: "Problem", merged: "DataFrame", resamples: int, seed: int) -> "Part":
    """Permutation tests of which columns a missing rating depends on."""
    from pipelines.studies import prediction_parts
    from pipelines.studies.ratings.problem import MISSINGNESS_COLUMNS

    return prediction_parts.missing_target(problem, merged[MISSINGNESS_COLUMNS], resamples, seed)


@part
def hindsight(problem: "Problem", merged: "DataFrame", previous: "Study | None") -> "Part":
    """How the last release's model fared on rows that it never saw."""
    from pipelines.studies import prediction_parts

    return prediction_parts.hindsight(problem, merged, previous)

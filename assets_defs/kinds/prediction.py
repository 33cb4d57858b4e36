"""The steps that ratings and tabular share. Each of those adds `problem` and `groupings`."""

from typing import TYPE_CHECKING

from assets_defs.steps import part, step
from pipelines.learn.family import Grids

if TYPE_CHECKING:
    from pandas import DataFrame

    from pipelines.learn.choice import Search
    from pipelines.learn.supervised import Holdout, Problem
    from pipelines.report.part import Part
    from pipelines.studies.study import Study


@step
def search(problem: "Problem", grid: Grids, seed: int, previous: "Study | None") -> "Search | None":
    """Cross-validated grid search over the mean, the classic models and gradient boosting."""
    from pipelines.learn.supervised import find_model
    from pipelines.studies.study import incumbent

    return find_model(problem, grid, seed, incumbent(previous, str(problem.target.name)))


@step
def holdout(problem: "Problem", search: "Search | None", seed: int) -> "Holdout | None":
    """Predictions for the held-out quarter, which the search never saw."""
    from pipelines.learn.supervised import score_holdout

    return score_holdout(problem, search, seed) if search else None


@part
def skill(problem: "Problem", holdout: "Holdout | None", resamples: int, seed: int) -> "Part":
    """A paired permutation test of the model's errors against the baseline's."""
    from pipelines.studies import prediction_parts

    return prediction_parts.skill(problem, holdout, resamples, seed)


@part
def fairness(
    problem: "Problem",
    holdout: "Holdout | None",
    groupings: "DataFrame",
    fairness_margin: float,
    resamples: int,
    seed: int,
) -> "Part":
    """Permutation tests of whether the served model errs more for some groups."""
    from pipelines.studies import prediction_parts

    return prediction_parts.fairness(problem, holdout, groupings, fairness_margin, resamples, seed)


@part
def model(problem: "Problem", holdout: "Holdout | None", seed: int) -> "Part":
    """The chosen model refitted on every row, with predictions and 90% intervals where the target is blank."""
    from pipelines.studies import prediction_parts

    return prediction_parts.model(problem, holdout, seed)

"""The tabular study's assets."""

from typing import TYPE_CHECKING

from assets_defs.kinds.prediction import *  # noqa: F403
from assets_defs.steps import part, step

if TYPE_CHECKING:
    from pandas import DataFrame

    from pipelines.learn.supervised import Problem
    from pipelines.report.part import Part
    from pipelines.studies.study import Study
    from pipelines.studies.tabular.columns import Columns


@step
def columns(
    rows: "DataFrame", target: str, features: tuple[str, ...] | None, cluster: str | None, key: tuple[str, ...]
) -> "Columns":
    """Each column's role, leaving out ids and any column that leaks the target."""
    from pipelines.studies.tabular.columns import choose

    return choose(rows, target, features, [*key, *filter(None, [cluster])])


@step
def problem(
    rows: "DataFrame", columns: "Columns", target: str, time: str | None, cluster: str | None, key: tuple[str, ...]
) -> "Problem":
    """The features: numbers, parts of dates, categories and counts of words."""
    from pipelines.studies.tabular.problem import pose

    return pose(rows, columns, target, time, cluster, key)


@step
def groupings(rows: "DataFrame", groups: tuple[str, ...]) -> "DataFrame":
    """The groups that each row is audited in."""
    return rows[list(groups)]


@part
def hindsight(problem: "Problem", rows: "DataFrame", previous: "Study | None") -> "Part":
    """How the last release's model fared on rows that it never saw."""
    from pipelines.studies import prediction_parts

    return prediction_parts.hindsight(problem, rows, previous)


@part
def missingness(problem: "Problem", resamples: int, seed: int) -> "Part":
    """Permutation tests of which numbers a missing target depends on."""
    from pipelines.studies import prediction_parts

    return prediction_parts.missing_target(problem, problem.inputs.numbers, resamples, seed)


@part
def explore(rows: "DataFrame", columns: "Columns") -> "Part":
    """How each column is used, and why any is left out."""
    from pipelines.studies.tabular.columns import report

    return report(rows, columns)

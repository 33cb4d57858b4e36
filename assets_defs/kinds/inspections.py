"""The inspections study's assets."""

from typing import TYPE_CHECKING

from assets_defs.steps import part, step
from pipelines.learn.family import Grids

if TYPE_CHECKING:
    from pandas import DataFrame

    from pipelines.learn.choice import Search
    from pipelines.report.part import Part
    from pipelines.studies.inspections.backtest import Holdout
    from pipelines.studies.inspections.design import Design, Period
    from pipelines.studies.inspections.model import Forecaster
    from pipelines.studies.inspections.records import Records
    from pipelines.studies.study import Study


@step
def records(
    inspections: "DataFrame",
    businesses: "DataFrame",
    weights: tuple[float, float, float],
    scope: list[str],
    reinspection_days: int,
    keep_bulk_entries: bool,
) -> "Records":
    """The businesses in scope and their visits, each marked as routine, a re-inspection or a first visit."""
    from pipelines.studies.inspections.records import select_records

    return select_records(inspections, businesses, weights, scope, reinspection_days, keep_bulk_entries)


@step
def design(records: "Records", reviews: "DataFrame", horizon_days: int, seed: int) -> "Design":
    """Each visit's features as they stood some days before it, and each review's word counts."""
    from pipelines.studies.inspections.design import build_design
    from pipelines.studies.inspections.reviews import read_reviews

    return build_design(records, read_reviews(reviews, records), horizon_days, seed)


@step
def periods(records: "Records", horizon_days: int, backtests: int) -> "list[Period]":
    """The stretches of time to backtest on."""
    from pipelines.studies.inspections.design import plan_periods

    return plan_periods(records, horizon_days, backtests)


@step
def permissions(use_cuisine: bool, use_snapshots: bool) -> list[str]:
    """The optional inputs that the served model may read."""
    return ["cuisine"] * use_cuisine + ["snapshot"] * use_snapshots


@step
def search(
    design: "Design",
    periods: "list[Period]",
    permissions: list[str],
    grid: Grids,
    previous: "Study | None",
    seed: int,
) -> "Search | None":
    """Every candidate's error on all periods but the last, and the one to serve."""
    from pipelines.studies.inspections.backtest import choose
    from pipelines.studies.study import incumbent

    return choose(design, periods, permissions, seed, grid, incumbent(previous, "violations"))


@step
def holdout(
    design: "Design", periods: "list[Period]", search: "Search | None", permissions: list[str], seed: int
) -> "Holdout | None":
    """Forecasts of the last period, by models that never saw it."""
    from pipelines.studies.inspections.backtest import score_holdout

    return score_holdout(design, periods[-1], search, permissions, seed) if search else None


@step
def forecaster(design: "Design", search: "Search | None", permissions: list[str], seed: int) -> "Forecaster":
    """The chosen candidate, refitted on every visit."""
    from pipelines.studies.inspections.backtest import fit_final

    return fit_final(design, search, permissions, seed)


@step
def priorities(
    design: "Design", forecaster: "Forecaster", reinspection_days: int, overdue_days: int, seed: int
) -> "DataFrame":
    """Every open business, with its risk and the reasons for it."""
    from pipelines.studies.inspections.priorities import rank_businesses

    return rank_businesses(design.records, design.evidence, forecaster, reinspection_days, overdue_days, seed)


@part
def worklist(
    records: "Records", priorities: "DataFrame", capacity: int, overdue_share: float, random_share: float
) -> "Part":
    """Where to go next, as a list and a map."""
    from pipelines.studies.inspections.delivery import worklist_part
    from pipelines.studies.inspections.worklist import Shares

    return worklist_part(records, priorities, capacity, Shares(overdue_share, random_share))


@part
def accuracy(
    records: "Records",
    search: "Search | None",
    holdout: "Holdout | None",
    use_snapshots: bool,
    resamples: int,
    seed: int,
) -> "Part":
    """The error against the baseline and the classic models, and what reviews, cuisine and snapshots add."""
    from pipelines.studies.inspections.accuracy import accuracy_part

    return accuracy_part(records, search, holdout, use_snapshots, resamples, seed)


@part
def discovery(records: "Records", holdout: "Holdout | None", resamples: int, seed: int) -> "Part":
    """Violations found against visits made, and the days gained over the actual order."""
    from pipelines.studies.inspections.discovery import discovery_part

    return discovery_part(records, holdout, resamples, seed)


@part
def fairness(
    records: "Records",
    holdout: "Holdout | None",
    use_cuisine: bool,
    fairness_margin: float,
    resamples: int,
    seed: int,
) -> "Part":
    """Error and selection rate by cuisine, neighbourhood and price."""
    from pipelines.studies.inspections.fairness import fairness_part

    return fairness_part(records, holdout, use_cuisine, fairness_margin, resamples, seed)


@part
def screening(records: "Records") -> "Part":
    """Which attributes go with violations of each severity."""
    from pipelines.studies.inspections.screening import screening_part

    return screening_part(records)


@part
def submission(planned: "DataFrame", design: "Design", forecaster: "Forecaster") -> "Part":
    """Forecasts of the planned visits, in the competition's format."""
    from pipelines.studies.inspections.delivery import submission_part

    return submission_part(planned, design, forecaster)


@part
def model(design: "Design", forecaster: "Forecaster") -> "Part":
    """The served model, with the history that it reads."""
    from pipelines.studies.inspections.delivery import model_part

    return model_part(design, forecaster)


@part
def hindsight(records: "Records", previous: "Study | None") -> "Part":
    """How the last release fared against the visits made since."""
    from pipelines.studies.inspections.hindsight import hindsight_part

    return hindsight_part(records, previous)

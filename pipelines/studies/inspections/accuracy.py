"""How close the forecasts came, for each kind of visit and severity, and what text, cuisine and snapshots add."""

import numpy as np
import pandas as pd

from pipelines.finding import Finding, figure
from pipelines.learn.choice import Search
from pipelines.report.part import Block, Part, Section, Table
from pipelines.stats.gaps import error_removed
from pipelines.studies.inspections.backtest import Holdout
from pipelines.studies.inspections.design import LEAST_TEST_VISITS, LEAST_TRAINING_VISITS
from pipelines.studies.inspections.metric import clipped, log_errors, rmsle, weighted_errors
from pipelines.studies.inspections.records import NEW, REINSPECTION, ROUTINE, Records

_CONTRASTS = {
    "text": ("Do reviews improve the forecast?", "with reviews", "without them"),
    "recent_text": ("Are recent reviews a better guide than all of them?", "with recent reviews", "with all"),
    "snapshot": ("Would stars, review counts and check-ins seem to help?", "with these snapshots", "without them"),
    "cuisine": ("Would knowing the cuisine improve the forecast?", "with cuisine", "without it"),
}
_SNAPSHOTS = (
    "Stars, review counts, check-ins and reviewers' figures carry no date, so a backtest with them sees the future."
)
_MARGIN = 0.01


def accuracy_part(
    records: Records, found: Search | None, holdout: Holdout | None, use_snapshots: bool, resamples: int, seed: int
) -> Part:
    if found is None or holdout is None:
        limit = (
            "The forecasts are each restaurant's own average, and have not been tested. A backtest needs "
            f"{LEAST_TRAINING_VISITS} earlier visits and two later periods of {LEAST_TEST_VISITS} visits each."
        )
        return Part(limits=[limit], summary="There are too few inspections to test a model.")
    visits = holdout.visits

    def gain(question: str, ours: str, other: str, forecasts: tuple[pd.DataFrame, pd.DataFrame]) -> Finding:
        errors = [weighted_errors(visits, forecast, records.weights) for forecast in forecasts]
        gap = error_removed(*errors, cluster=visits["place"], resamples=resamples, seed=seed)
        low, share, high = (f"{value / (gap.inside or 1):.1%}" for value in (gap.low, gap.effect, gap.high))
        evidence = (
            f"On {gap.n:,} later visits the error is {gap.rest:.3f} {ours} and {gap.inside:.3f} {other}: "
            f"a gain of {share} (95% interval {low} to {high})."
        )
        return gap.finding(question, evidence, _MARGIN * gap.inside)

    pair = found.challenger.family, found.baseline.family
    ours, simple = (found.titles[family] for family in pair)
    forecasts = holdout.by_family[pair[0]], holdout.by_family[pair[1]]
    findings = {
        "skill": gain(
            f"Does a model forecast violations better than {simple}?", f"for {ours}", f"for {simple}", forecasts
        )
    }
    findings |= {name: gain(*_CONTRASTS[name], forecasts) for name, forecasts in holdout.contrasts.items()}

    scores = score_table(records, found, holdout)
    served = scores[scores["serves"]].iloc[0]
    metrics = {"weighted_rmsle": served["all"]}
    metrics["baseline_weighted_rmsle"] = scores.set_index("model").at[pair[1], "all"]
    metrics |= {f"{name}_rmsle": served[name] for name in records.weights}
    limits, summary = [], [f"No model beat {simple}, so the risks are just that."] * (found.chosen == found.baseline)
    if found.chosen != found.baseline and findings["skill"].effect <= 0:
        summary.append(f"The model won on earlier periods, but on the latest it did no better than {simple}.")
    if use_snapshots:
        summary.append(f"{_SNAPSHOTS} The models here use them (use_snapshots), so expect worse than these scores.")
    elif "snapshot" in findings:
        limits.append(f"{_SNAPSHOTS} The served model leaves them out.")
    if "text" not in findings:
        limits.append("No model read reviews, so the study cannot say whether they would help.")
    return Part(
        findings=findings,
        sections=[Section("How close the forecasts come", _blocks(records, found, holdout, scores))],
        tables={"scores": scores, "backtest": _forecast_table(records, holdout)},
        searches={"violations": found},
        metrics=metrics,
        summary=" ".join(summary),
        limits=limits,
    )


def score_table(records: Records, found: Search, holdout: Holdout) -> pd.DataFrame:
    """The RMSLE of each family's best candidate: in all, by kind of visit, and by severity."""
    visits = holdout.visits

    def row(family: str, forecast: pd.DataFrame) -> dict[str, object]:
        errors = pd.Series(weighted_errors(visits, forecast, records.weights))
        return {
            "model": family,
            "serves": family == found.chosen.family,
            "all": rmsle(errors),
            **errors.groupby(visits["kind"]).agg(rmsle),
            **{name: rmsle(log_errors(visits[name], forecast[name])) for name in records.weights},
            "clipped": clipped(forecast),
        }

    return pd.DataFrame([row(*item) for item in holdout.by_family.items()]).sort_values("all", ignore_index=True)


def _forecast_table(records: Records, holdout: Holdout) -> pd.DataFrame:
    actual = holdout.visits[["business_id", "date", "kind", *records.weights]]
    forecast_from = holdout.visits["cutoff"].to_numpy().astype("datetime64[D]").astype("datetime64[us]")
    return actual.assign(forecast_from=forecast_from).join(holdout.served.add_prefix("predicted_"))


def _blocks(records: Records, found: Search, holdout: Holdout, scores: pd.DataFrame) -> list[Block]:
    visits, weights = holdout.visits, records.weights
    errors = weighted_errors(visits, holdout.served, weights)
    counted = ", ".join(f"{figure(weight)} for a {name} one" for name, weight in weights.items())
    total = f"total of violations (counting {counted})" if len(weights) > 1 else "number of violations"
    blocks: list[Block] = [
        f"Each method forecast the {len(visits):,} visits from {visits['date'].min():%d %B %Y} to "
        f"{visits['date'].max():%d %B %Y}, up to {(visits['day'] - visits['cutoff']).max() + 1} days ahead, from what "
        f"was known at the time. The error compares the forecast {total} with what was found, as a ratio. Zero is "
        f"perfect, and lower is better. Half of the served forecasts were within a factor of about "
        f"{np.exp(np.median(np.abs(errors))):.1f} of the truth."
    ]
    names = scores["model"].map(found.titles).map(lambda name: name[0].upper() + name[1:])
    shown = scores.round(3).assign(Method=names.mask(scores["serves"], names + " (serves)"))
    sizes = visits["kind"].value_counts()
    kinds = {kind: f"{kind.capitalize()}s ({sizes[kind]:,})" for kind in (ROUTINE, REINSPECTION, NEW) if kind in sizes}
    headings = {"Method": "Method", "all": "All visits"} | kinds
    caption = "The error is the root mean squared error of log(1 + total), or RMSLE." + _repeats(records)
    if negative := int(scores["clipped"].sum()):
        caption += f" Least squares forecast a negative count for {negative:,} visits; those count as zero."
    blocks.append(Table("Error by kind of visit", shown[list(headings)].rename(columns=headings), caption))
    if len(weights) > 1:
        blocks.append(Table("Error by severity", shown[["Method", *weights]].rename(columns=str.capitalize)))
    return blocks


def _repeats(records: Records) -> str:
    counts = records.visits[list(records.weights)]
    same = (counts == counts.groupby(records.visits["place"]).shift()).all(axis=1)
    again = same[records.visits["kind"] == REINSPECTION]
    if again.empty:
        return ""
    return f" Of the re-inspections, {again.mean():.0%} repeat the counts of the visit before."

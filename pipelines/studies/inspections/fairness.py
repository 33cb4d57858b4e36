"""Whether error, and the chance of being picked, differ by cuisine, neighbourhood and price."""

from dataclasses import replace
from typing import Any

import pandas as pd

from pipelines.finding import Finding
from pipelines.report.part import Block, Part, Section, Table
from pipelines.stats.fairness import LEAST_UNITS, Audit, audit
from pipelines.studies.inspections.backtest import Holdout
from pipelines.studies.inspections.cuisine import main_cuisine
from pipelines.studies.inspections.discovery import reorder
from pipelines.studies.inspections.families import OWN_MEAN
from pipelines.studies.inspections.metric import weighted_errors
from pipelines.studies.inspections.places import price_bands
from pipelines.studies.inspections.records import Records
from pipelines.tables.contract import has

_PICKED_SHARE = 0.25


def fairness_part(
    records: Records, holdout: Holdout | None, use_cuisine: bool, margin: float, resamples: int, seed: int
) -> Part:
    if holdout is None:
        return Part()
    businesses, visits = records.businesses, holdout.visits
    groupings = {
        "cuisine": main_cuisine(businesses["categories"]),
        "neighbourhood": businesses["neighbourhood" if has(businesses, "neighbourhood") else "zip"],
        "price": price_bands(businesses),
    }
    errors, baseline = (
        weighted_errors(visits, forecast, records.weights) for forecast in (holdout.served, holdout.by_family[OWN_MEAN])
    )
    picked = reorder(visits, holdout.served["risk"], seed)["turn"].sort_index() <= _PICKED_SHARE
    shuffling: dict[str, Any] = {"cluster": visits["place"], "margin": margin, "resamples": resamples, "seed": seed}

    findings: dict[str, Finding] = {}
    tables, unjudged = {}, []
    for name, of_business in groupings.items():
        groups = of_business.iloc[visits["place"]].fillna("not given").reset_index(drop=True)
        error = audit(name, groups, errors, baseline, **shuffling)
        selection = audit(name, groups, picked, statistic="mean", **shuffling)
        if error.finding is None or selection.finding is None:
            unjudged.append(name)
            continue
        findings |= {f"fairness_{name}": error.finding, f"selection_{name}": _in_percent(selection, selection.finding)}
        tables[name] = pd.DataFrame(
            {
                "visits": error.levels["n"],
                "found_per_visit": visits["serious"].groupby(groups).mean(),
                "risk": holdout.served["risk"].groupby(groups).mean(),
                "selection_rate": selection.levels["value"],
                "error": error.levels["value"],
                "baseline_error": error.levels["baseline"],
            },
            index=error.levels.index,
        ).sort_values("selection_rate", ascending=False)

    limits = [
        f"Fairness was not judged by {', nor by '.join(unjudged)}: it needs two groups of {LEAST_UNITS} businesses."
    ]
    if not tables:
        return Part(limits=limits)
    blocks: list[Block] = [_introduction(use_cuisine), *(_shown(*item, records.serious) for item in tables.items())]
    return Part(
        findings=findings,
        sections=[Section("Who gets picked", blocks)],
        tables={"fairness": pd.concat(tables, names=["grouping", "group"]).reset_index()},
        limits=limits if unjudged else [],
    )


def _in_percent(selection: Audit, finding: Finding) -> Finding:
    group = (selection.levels["gap"] - finding.effect).abs().idxmin()
    rate = selection.levels.at[group, "value"]
    evidence = (
        f"The clearest gap is for {group!r}: {rate:.0%} of its visits rank among the riskiest, against "
        f"{rate - finding.effect:.0%} of the others (95% interval of the gap: {100 * finding.low:+.0f} to "
        f"{100 * finding.high:+.0f} points)."
    )
    return replace(finding, question=f"Does the chance of being picked differ by {selection.name}?", evidence=evidence)


def _introduction(use_cuisine: bool) -> str:
    policy = (
        "use_cuisine lets this model use it" if use_cuisine else "the model is told neither cuisines nor their words"
    )
    return (
        f"Cuisine is a proxy for the owner's ethnicity; {policy}. Groups can still be picked at different rates, "
        "because their past results differ, and those results carry any bias that inspections had. Below, a visit is "
        f"picked if it is among the riskiest {_PICKED_SHARE:.0%}. Look for a group whose forecast is well above what "
        "was found."
    )


def _shown(name: str, table: pd.DataFrame, serious: str) -> Table:
    rows = {
        name.capitalize(): table.index,
        "Visits": table["visits"].astype(int),
        "Picked, %": (100 * table["selection_rate"]).round(),
        "Forecast": table["risk"].round(2),
        "Found": table["found_per_visit"].round(2),
        "Error": table["error"].round(3),
    }
    caption = f"Forecast and found are {serious} per visit. Groups of under {LEAST_UNITS} businesses are left out."
    return Table(f"By {name}", pd.DataFrame(rows), caption)

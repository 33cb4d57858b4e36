"""Sections that every study's report shares."""

from collections.abc import Mapping, Sequence

import pandas as pd

from pipelines.learn.choice import Search
from pipelines.report import charts
from pipelines.report.part import Block, Part, Section, Table
from pipelines.stats.fairness import LEAST_UNITS, Audit
from pipelines.tables.account import Account


def fairness(audits: Sequence[Audit], introduction: str = "") -> Part:
    """The findings `fairness_NAME`, a chart and a table for each grouping, and what could not be judged."""
    blocks: list[Block] = [introduction] if introduction else []
    limits = []
    for audit in audits:
        aside = ", ".join(f"{level} ({rows:,})" for level, rows in list(audit.set_aside.items())[:12])
        aside += f" and {len(audit.set_aside) - 12:,} more" if len(audit.set_aside) > 12 else ""
        if audit.finding is None:
            limits.append(
                f"Fairness by {audit.name} was not judged: it needs two groups of {LEAST_UNITS} in the holdout."
            )
            continue
        rows = audit.levels.rename(columns={"value": audit.measure, "gap": "gap to the rest"})
        if "baseline" in rows:
            ratio = rows[audit.measure] / rows.baseline
            rows.insert(3, "% against baseline", (100 * (ratio - 1)).round(1).where(rows.baseline > 0))
        if len(rows) > 2:
            gaps = audit.levels.drop(columns="value").rename(columns={"gap": "value"})
            blocks.append(
                charts.intervals(f"Gap in {audit.measure}, by {audit.name}", gaps, x="against the rest", mark=0)
            )
        caption = f"Too small to judge, and set aside: {aside}." if aside else ""
        blocks.append(Table(f"By {audit.name}", rows.reset_index(names=audit.name), caption, most_rows=len(rows)))
    findings = {f"fairness_{audit.name}": audit.finding for audit in audits if audit.finding}
    return Part(findings, [Section("Fairness", blocks)] if findings else [], limits=limits)


def leaderboards(searches: Mapping[str, Search]) -> Section:
    blocks: list[Block] = []
    for name, search in searches.items():
        best = {trial.candidate.family: trial for trial in reversed(search.trials)}
        shown = [trial for trial in search.trials if trial in best.values() or trial.candidate == search.chosen]
        if len(best) == 1:
            shown = list(search.trials)
        has_folds = len(search.trials[0].fold_scores) > 1
        rows = [
            {
                "model": search.titles[trial.candidate.family],
                "settings": trial.candidate.settings or None,
                "role": ", ".join(["chosen"] * (trial.candidate == search.chosen) + list(trial.tags)),
                search.metric: trial.score,
                "lowest fold": min(trial.fold_scores) if has_folds else None,
                "highest fold": max(trial.fold_scores) if has_folds else None,
            }
            for trial in shown
        ]
        tried = f"Candidates tried: {len(search.trials)} ({search.split})."
        caption = f"Chosen: {search.titles[search.chosen.family]}. {search.reason} {tried}"
        blocks.append(Table(name.replace("_", " ").capitalize(), pd.DataFrame(rows).dropna(axis=1, how="all"), caption))
    return Section("Leaderboard", blocks)


def row_accounts(accounts: Sequence[Account], problems: pd.DataFrame) -> Section:
    counts = ["read", "kept", "repeats", "rejected"]
    rows = [
        {"table": one.table, "from": ", ".join(one.files)} | {name: getattr(one, name) for name in counts}
        for one in accounts
    ]
    caption = "Read = kept + repeats + rejected. A repeat restated, corrected or added to another row with its key."
    blocks: list[Block] = [Table("Rows", pd.DataFrame(rows), caption)]
    blocks += [note for account in accounts for note in account.notes]
    if len(problems):
        kinds = problems.groupby(["table", "column", "reason", "outcome"], as_index=False)
        summary = kinds.agg(count=("row", "size"), example=("value", "first"))
        blocks.append(Table("Bad values", summary, "rejections.csv gives the file, row and value of each."))
    return Section("Row accounts", blocks)

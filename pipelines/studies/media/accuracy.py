"""How well scores are predicted on the holdout, against the baseline and the classics, and for whom."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pipelines.finding import Finding, figure
from pipelines.report import charts, sections
from pipelines.report.part import Block, Part, Section, Table, merge
from pipelines.stats.fairness import LEAST_UNITS, Audit, audit
from pipelines.stats.gaps import error_removed
from pipelines.studies.media.boosting import MOST_TREE_ROWS
from pipelines.studies.media.collaborative import Collaborative
from pipelines.studies.media.families import BAYESIAN, BIASES, CORRECTIONS, MEAN, SVD, TREES
from pipelines.studies.media.scales import ROLES
from pipelines.studies.media.scores import HOLDOUT, LEAST_SCORES, Scores

NEGLIGIBLE_SHARE = 0.005
"""Of the other model's RMSE. Good and middling recommenders are often only a percent apart."""


def accuracy(scores: Scores, collaborative: Collaborative, margin: float, resamples: int, seed: int) -> Part:
    errors = collaborative.holdout
    if errors.empty:
        why = f"Testing a model needs {LEAST_SCORES} scores. With only {len(scores.rows)}, the mean is predicted."
        return Part(limits=[why], summary=why)

    rows, first = scores.only(HOLDOUT).rows, collaborative.searches["scores"]
    serves = TREES if TREES in errors else first.chosen.family
    tested = TREES if TREES in errors else first.challenger.family
    classic = next(trial.candidate.family for trial in first.trials if "classic" in trial.tags)
    names = {**first.titles, TREES: f"boosted trees over {first.titles[first.chosen.family]}"}

    def versus(question: str, ours: str, theirs: str) -> Finding:
        labels = (names[ours], names[theirs])
        return lower_error(question, errors[ours], errors[theirs], labels, rows, resamples, seed)

    findings = {"skill": versus("Are scores predicted better than by the mean?", tested, MEAN)}
    ours = TREES if TREES in errors else BAYESIAN
    findings["beats_biases"] = versus("Does modelling taste beat reviewer and title biases?", ours, BIASES)
    findings["beats_classic"] = versus("Are scores predicted better than by the best classic method?", ours, classic)

    known = scores.training.rows
    groups = {"reviewer activity": (known.person, rows.person), "title popularity": (known.item, rows.item)}
    audits = [
        audit(
            name,
            by_thirds(seen.value_counts().reindex(unit, fill_value=0).to_numpy()),
            errors[serves],
            errors[MEAN],
            cluster=unit,
            margin=margin,
            resamples=resamples,
            seed=seed,
        )
        for name, (seen, unit) in groups.items()
    ]
    fairness = audited(
        audits,
        "The served model's RMSE on the holdout, in thirds by the reviewer's activity and by the title's popularity "
        "(their scores in training). Where the baseline shows the same gap, that group is simply harder to predict.",
    )

    table = _rmse_table(errors, rows, scores)
    shown = table.rename(index=names).rename(columns="RMSE, {}s".format).reset_index(names="model")
    blocks: list[Block] = [
        f"A random tenth of the scores, {len(rows):,}, was held out and scored once. The served model, "
        f"{names[serves]}, was then refitted on all scores." + _two_scales(scores, table),
        Table("Error on the holdout", shown, "Each model has its best settings, and each role its own scale."),
        charts.bars(
            "Holdout RMSE",
            np.sqrt((errors**2).mean()).rename({**names, TREES: CORRECTIONS.title}),
            x=f"on the {scores.role}s' scale",
        ),
        charts.lines(
            "Scree plot of the truncated SVD",
            {"share": pd.Series(collaborative.scree, np.arange(len(collaborative.scree)) + 1)},
            x="component",
            y="share of what biases leave",
            percent=True,
            caption=f"Validation chose {first.best(SVD).candidate.params['rank']} components.",
        ),
    ]
    limits = [
        "Scores are split at random, and people choose what they review. The errors hold for reviews like these, not "
        "for a title picked at random or for next year's releases.",
    ]
    if serves == TREES and len(scores.rows) > MOST_TREE_ROWS:
        limits.append(f"The trees learn from {MOST_TREE_ROWS:,} scores drawn at random; their inputs use all scores.")
    role = table.columns[0]
    part = Part(
        findings,
        [Section("Predicting scores", blocks)],
        {"score_errors": table.add_prefix("rmse_").reset_index(names="model")},
        searches=collaborative.searches,
        metrics={f"rmse_{role}s": float(table[role][serves]) for role in table},
        limits=limits,
        summary=_summary(table[role], role, serves, names[serves]),
    )
    return merge([part, fairness])


def lower_error(
    question: str,
    ours: pd.Series | np.ndarray,
    theirs: pd.Series | np.ndarray,
    names: tuple[str, str],
    rows: pd.DataFrame,
    resamples: int,
    seed: int,
) -> Finding:
    """A paired test in which each reviewer's errors move together or, with only a few reviewers, each title's."""
    cluster = rows.person if rows.person.nunique() >= LEAST_UNITS else rows.item
    gap = error_removed(ours, theirs, cluster=cluster, resamples=resamples, seed=seed)
    evidence = (
        f"The holdout RMSE is {gap.rest:.4g} for {names[0]} against {gap.inside:.4g} for {names[1]}, a gain of "
        f"{figure(gap.effect)} ({gap.interval})."
    )
    return gap.finding(question, evidence, NEGLIGIBLE_SHARE * gap.inside)


def audited(audits: list[Audit], introduction: str = "") -> Part:
    part = sections.fairness(audits, introduction)
    return replace(part, findings={name.replace(" ", "_"): finding for name, finding in part.findings.items()})


def by_thirds(counts: np.ndarray) -> np.ndarray:
    """Labels for low, middle and high counts, which sort in that order. Ties can leave fewer than three."""
    tops = np.unique(np.quantile(counts, [1 / 3, 2 / 3, 1], method="lower"))
    bottoms = np.append(counts.min(), tops[:-1] + 1)
    spans = [f"{low:,}" if low == high else f"{low:,} to {high:,}" for low, high in zip(bottoms, tops, strict=True)]
    return np.array([f"{place}: {span} scores" for place, span in zip("ABC", spans, strict=False)])[
        np.searchsorted(tops, counts)
    ]


def _rmse_table(errors: pd.DataFrame, rows: pd.DataFrame, scores: Scores) -> pd.DataFrame:
    by_role = {role: errors[rows.is_critic == (role == "critic")] / scores.scales[role].slope for role in ROLES}
    return pd.DataFrame({role: np.sqrt((theirs**2).mean()) for role, theirs in by_role.items() if len(theirs)})


def _summary(rmse: pd.Series, role: str, serves: str, name: str) -> str:
    if serves == MEAN:
        return f"No model clearly beat the mean, so it predicts {role}s' scores, with an RMSE of {rmse[MEAN]:.4g}."
    return (
        f"{role.capitalize()}s' scores are predicted by {name}, with a holdout RMSE of {rmse[serves]:.4g} against "
        f"{rmse[MEAN]:.4g} for the mean."
    )


def _two_scales(scores: Scores, table: pd.DataFrame) -> str:
    if len(table.columns) < len(ROLES):
        return ""
    return (
        f" Where one figure covers both roles, critics' scores are matched to the mean and spread of {scores.role}s'."
    )

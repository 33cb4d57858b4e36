"""The parts of a release for a study that predicts a column: skill, fairness, the model and hindsight."""

from typing import Any

import numpy as np
import pandas as pd

from pipelines.finding import figure
from pipelines.learn.model import Model
from pipelines.learn.supervised import LEAST_UNITS, Holdout, Problem, final_model
from pipelines.report import charts, sections
from pipelines.report.part import Block, Part, Section, Table
from pipelines.settings import PalateError
from pipelines.stats import missingness
from pipelines.stats.fairness import audit
from pipelines.stats.gaps import error_removed
from pipelines.studies.study import Study

NEGLIGIBLE_SKILL = 0.01
_SMALL_SKILL = 0.05
_ROWS_FOR_DRIVERS = 1000
_FEATURES_SHOWN = 12


def skill(problem: Problem, holdout: Holdout | None, resamples: int, seed: int) -> Part:
    if holdout is None:
        need = f"It needs {LEAST_UNITS} separate {problem.noun} with a {problem.target.name}"
        need += ", over several dates" if problem.split_by_time else ""
        return Part(summary=f"There is too little data for a model. {need}.", limits=[f"No model was fitted. {need}."])
    search, rows = holdout.search, holdout.rows
    model_errors, baseline_errors = problem.errors(rows, holdout.challenger), problem.errors(rows, holdout.baseline)
    gap = error_removed(model_errors, baseline_errors, cluster=problem.unit[rows], resamples=resamples, seed=seed)
    gain = gap.effect / (gap.inside or 1)
    baseline, error = ("the classes' shares", "error (root Brier score)") if problem.classes else ("the mean", "RMSE")
    scores = (
        f"{gap.rest:.4g} against {gap.inside:.4g} for {baseline}, {abs(gain):.1%} {'lower' if gain >= 0 else 'higher'}"
    )
    challenger = search.titles[search.challenger.family]
    finding = gap.finding(
        f"Does a model predict the {problem.target.name} better than {baseline}?",
        f"On {len(rows):,} held-out {problem.noun}, the {error} of {challenger} is {scores} "
        f"(the gain is {figure(gap.effect)}, {gap.interval}).",
        margin=NEGLIGIBLE_SKILL * gap.inside,
    )
    if search.chosen == search.baseline:
        summary = f"No model clearly beat {baseline} in the search, so that baseline serves."
    else:
        summary = f"The served model is {search.titles[search.chosen.family]}, with an {error} of {scores}."
        if gain <= 0:
            summary += f" It won the search, but on the holdout it did no better than {baseline}."
        elif gain < _SMALL_SKILL:
            summary += f" That is little: even the best model adds almost nothing to {baseline}."

    best = pd.Series({family: search.best(family).score for family in search.finalists})
    gains = 1 - best / (search.best(search.baseline.family).score or 1)
    caption = "How much of the error each family's best candidate removes, cross-validated."
    blocks: list[Block] = [
        charts.bars(f"Gain over {baseline}", gains.rename(search.titles), percent=True, caption=caption)
    ]
    served_error = gap.inside if search.chosen == search.baseline else gap.rest
    metrics = {f"holdout_{search.metric}": served_error, f"baseline_{search.metric}": gap.inside}
    if problem.classes:
        truth = problem.outputs[rows].argmax(axis=1)
        for name, estimates in {"holdout": holdout.served, "baseline": holdout.baseline}.items():
            metrics[f"{name}_accuracy"] = float(np.mean(estimates.argmax(axis=1) == truth))
        blocks.append(
            f"The served model names the right class for {metrics['holdout_accuracy']:.1%} of held-out {problem.noun}. "
            f"Always naming the commonest class is right for {metrics['baseline_accuracy']:.1%}."
        )
    else:
        predicted, actual = pd.Series(holdout.challenger[:, 0]), pd.Series(problem.outputs[rows, 0])
        tenths = (
            pd.DataFrame({"predicted": predicted, "actual": actual})
            .groupby(np.ceil(predicted.rank(pct=True) * 10))
            .mean()
        )
        lines = {name: tenths[name] for name in tenths}
        blocks.append(
            charts.lines(
                "Predicted and actual, held out", lines, x="tenth, by prediction", y=f"mean {problem.target.name}"
            )
        )
    blocks.append(f"The 90% intervals held the truth for {holdout.coverage:.1%} of held-out {problem.noun}.")
    return Part(
        findings={"skill": finding},
        sections=[Section("How good is the model?", blocks)],
        searches={str(problem.target.name): search},
        metrics=metrics | {"interval_coverage": holdout.coverage},
        summary=summary,
    )


def fairness(
    problem: Problem, holdout: Holdout | None, groupings: pd.DataFrame, margin: float, resamples: int, seed: int
) -> Part:
    if holdout is None:
        return Part()
    rows = holdout.rows
    errors, baseline = problem.errors(rows, holdout.served), problem.errors(rows, holdout.baseline)
    options: dict[str, Any] = {"cluster": problem.unit[rows], "margin": margin, "resamples": resamples, "seed": seed}
    audits = [audit(name, groups.iloc[rows], errors, baseline, **options) for name, groups in groupings.items()]
    return sections.fairness(
        audits,
        f"The served model's error on held-out {problem.noun}, by group. Where the baseline shows the same gap, "
        "that group is simply harder to predict.",
    )


def missing_target(problem: Problem, numbers: pd.DataFrame, resamples: int, seed: int) -> Part:
    if problem.target.notna().all():
        return Part()
    cluster = pd.Series(problem.unit, numbers.index)
    findings = missingness.missingness(
        numbers.astype(float), problem.target, cluster=cluster, resamples=resamples, seed=seed
    )
    untested = f"Too few {problem.noun} lack the {problem.target.name}, or have it, to test what that depends on."
    return Part(findings, limits=[missingness.LIMIT if findings else untested])


def model(problem: Problem, holdout: Holdout | None, seed: int) -> Part:
    """The model refitted on every row, with its predictions for the rows that lack the target."""
    if holdout is None:
        return Part()
    fitted = final_model(problem, holdout, seed)
    unknown = np.flatnonzero(problem.target.isna())
    answers = fitted.predict(problem.inputs.take(unknown), drivers=True)
    predictions = (
        problem.labels.iloc[unknown].reset_index(drop=True).drop(columns=answers.columns, errors="ignore").join(answers)
    )
    blocks = _drivers(problem, fitted, seed)
    if len(unknown):
        title = f"Predictions for the {len(unknown):,} {problem.noun} without a {problem.target.name}"
        caption = "All are in predictions.csv. From low to high is a 90% interval."
        blocks.append(Table(title, predictions.sort_values("predicted", ascending=False), caption, most_rows=8))
    saved = {"model": fitted.state(), "example": problem.example, "seen": problem.identity[problem.known]}
    return Part(
        sections=[Section("What drives the predictions", blocks)],
        tables={"predictions": predictions},
        deliverables=["predictions"],
        models={"predictor": saved},
    )


def _drivers(problem: Problem, fitted: Model, seed: int) -> list[Block]:
    rows = np.random.default_rng(seed).permutation(len(problem.inputs))[:_ROWS_FOR_DRIVERS]
    effects = fitted.effects(fitted.encoder.transform(problem.inputs.take(rows))).abs().mean()
    if not effects.any():
        return ["Nothing does: the served model gives every row the same prediction."]
    caption = (
        "How far a prediction moves, on average, if the feature is set to its median. This is not cause and effect."
    )
    blocks: list[Block] = [
        charts.bars("Largest drivers", effects[effects > 0].nlargest(_FEATURES_SHOWN), caption=caption)
    ]
    encoder = fitted.encoder
    if encoder.vocabularies:
        terms = [f"{name}: {term}" for name, vocabulary in encoder.vocabularies.items() for term in vocabulary.terms]
        weights = pd.Series(encoder.term_weights[:, -1], terms).sort_values(ascending=False)
        ends = pd.concat([weights.head(_FEATURES_SHOWN // 2), weights.tail(_FEATURES_SHOWN // 2)])
        blocks.append(
            charts.bars(
                "Inside “wording”", ends, caption=f"The terms that lean most for and against {encoder.outputs[-1]}."
            )
        )
    return blocks


def hindsight(problem: Problem, rows: pd.DataFrame, previous: Study | None) -> Part:
    """Score the last release on the rows whose target it never saw. `rows` is what `predict` takes."""
    if previous is None or not previous.has_model("predictor") or str(problem.target.name) not in previous.searches:
        return Part()
    new = problem.known[~np.isin(problem.identity[problem.known], previous.model("predictor")["seen"])]
    if not len(new):
        return Part()
    try:
        answer = previous.predict(rows.iloc[new])  # type: ignore[attr-defined]
    except PalateError as error:
        return Part(hindsight=[f"The last release's model cannot score today's rows: {error}"])
    actual = problem.target.iloc[new]
    if problem.classes:
        fared = f"it named the right class for {(answer.predicted == actual).mean():.1%}"
    else:
        earlier_mean = problem.target.drop(problem.target.index[new]).mean()
        model_rmse, mean_rmse = (((actual - guess) ** 2).mean() ** 0.5 for guess in (answer.predicted, earlier_mean))
        fared = f"its RMSE was {model_rmse:.4g}" + (
            f", against {mean_rmse:.4g} for the mean," if pd.notna(mean_rmse) else ""
        )
        fared += f" and its 90% intervals held {actual.between(answer.low, answer.high).mean():.1%}"
    return Part(
        hindsight=[
            f"{len(new):,} {problem.noun} have a {problem.target.name} that the last release never saw: {fared}."
        ]
    )

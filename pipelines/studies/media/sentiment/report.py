"""What reading the reviews adds to the release and the report."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from pipelines.finding import Finding
from pipelines.report import charts
from pipelines.report.part import Block, Chart, Part, Section, Table
from pipelines.stats.gaps import paired_gap
from pipelines.studies.media.sentiment.candidates import MAJORITY, METHODS
from pipelines.studies.media.sentiment.contest import Contest
from pipelines.studies.media.sentiment.neural import BLEND, Neural
from pipelines.studies.media.sentiment.study import Learned, Reading, Tally
from pipelines.text.sentiment.calibration import log_loss
from pipelines.text.sentiment.model import probability
from pipelines.text.sentiment.readers import NgramReader
from pipelines.text.sentiment.scale import LEAST_GAP, NEGATIVE_AT_MOST, POSITIVE_AT_LEAST, SURE, is_polar, is_positive

NEGLIGIBLE_ACCURACY = 0.01
_SHOWN = 12
_TELLING = 8
_EXCERPT = 240


def report_sentiment(reading: Reading, neural: Neural | None, titles: pd.Series, resamples: int, seed: int) -> Part:
    """`titles` gives each item_id's title."""
    queue = reading.mismatches.copy()
    queue.insert(3, "title", queue.item_id.map(titles).fillna(queue.item_id).astype("str"))
    learned = reading.learned
    if learned is None:
        return Part(tables={"mismatches": queue}, limits=[f"Sentiment is not modelled: {reading.shortage}."])

    last = neural or learned
    search = last.contest.search
    holdout = (learned if search.chosen == search.baseline else last).contest.holdout
    searches = {"sentiment": learned.contest.search} | ({"sentiment_neural": search} if neural else {})
    names = {**learned.contest.search.titles, **search.titles}
    polar = holdout[is_polar(holdout.share)]
    log_odds = last.contest.log_odds.assign(**learned.contest.log_odds).loc[polar.index]
    scores = _scores(log_odds, is_positive(polar.share))
    right = (log_odds >= 0).eq(is_positive(polar.share), axis=0)

    def more_accurate(question: str, family: str, other: str) -> Finding:
        gap = paired_gap(
            right[family], right[other], cluster=polar.item_id, alternative="greater", resamples=resamples, seed=seed
        )
        evidence = (
            f"On {len(polar):,} held-out reviews of {polar.item_id.nunique():,} titles, accuracy is "
            f"{gap.inside:.1%} for {names[family]} and {gap.rest:.1%} for {names[other]}, a gap of "
            f"{100 * gap.effect:.1f} points (95% interval {100 * gap.low:.1f} to {100 * gap.high:.1f})."
        )
        return gap.finding(question, evidence, NEGLIGIBLE_ACCURACY)

    served = search.chosen.family
    ours = learned.contest.search.challenger.family if served == MAJORITY else served
    findings = {"sentiment_skill": more_accurate("Can a review's side be read from its text?", ours, MAJORITY)}
    if ours != (classic := _best(learned.contest, [name for name, one in METHODS.items() if "classic" in one.tags])):
        findings["sentiment_classic"] = more_accurate("Is sentiment read better than by Doc2Vec?", ours, classic)
    if neural:
        network = _best(neural.contest, [*neural.training.index, BLEND])
        linear = learned.contest.search.chosen.family
        findings["sentiment_neural"] = more_accurate("Does a neural network read sentiment better?", network, linear)

    errors = holdout[["predicted", "mean"]].sub(holdout.share, axis=0).abs().mean()
    blocks: list[Block] = [
        _method(reading.tally),
        f"The served model is {names[served]}. {findings['sentiment_skill'].evidence} Over all held-out reviews, its "
        f"predicted score is off by {errors.predicted:.1%} of the scale on average, and the mean score by "
        f"{errors['mean']:.1%}.",
        Table("Held-out titles", scores.rename(names).rename_axis("model").reset_index(), "Each family's best."),
        _calibration(log_odds[served], is_positive(polar.share)),
        *_telling_words(learned),
        *(_training(neural) if neural else []),
    ]
    role = "user" if (learned.sample.role == "user").any() else "critic"
    return Part(
        findings=findings,
        sections=[Section("Sentiment", blocks), *_queue(reading, queue)],
        tables={"mismatches": queue, "sentiment_scores": scores.rename_axis("family").reset_index()},
        deliverables=["mismatches"],
        models={"sentiment": {"model": last.model.state(), "role": role}},
        searches=searches,
        metrics={
            "sentiment_accuracy": float(scores.accuracy[served]),
            "sentiment_log_loss": float(scores["log loss"][served]),
        },
        limits=_limits(reading.tally, learned, neural),
    )


def _best(contest: Contest, families: list[str]) -> str:
    return next(trial.candidate.family for trial in contest.search.trials if trial.candidate.family in families)


def _scores(log_odds: pd.DataFrame, positive: np.ndarray) -> pd.DataFrame:
    has_both = 0 < positive.sum() < len(positive)
    scores = {
        family: {
            "accuracy": np.mean((odds >= 0) == positive),
            "AUC": roc_auc_score(positive, odds) if has_both else np.nan,
            "log loss": log_loss(odds, positive).mean(),
        }
        for family, odds in log_odds.items()
    }
    return pd.DataFrame(scores).T.sort_values("log loss")


def _method(tally: Tally) -> str:
    return (
        f"A review is negative at {NEGATIVE_AT_MOST:.0%} of its scale or less, and positive at {POSITIVE_AT_LEAST:.0%} "
        f"or more. Of {tally.with_text:,} reviews with text, {tally.with_text - tally.distinct:,} repeat another's and "
        "are left out. Scores quoted in the text are stripped. Models are chosen on five sixths of the titles, tested "
        "once on the rest, and then learn from all."
    )


def _calibration(log_odds: pd.Series, positive: np.ndarray) -> Chart:
    reviews = pd.DataFrame({"said": probability(log_odds.to_numpy()), "found": positive})
    bins = reviews.groupby(np.ceil(reviews.said.rank(pct=True) * np.clip(len(reviews) // 50, 2, 10))).mean()
    lines = {"held-out reviews": bins.set_index("said").found, "perfect": pd.Series([0.0, 1.0], [0.0, 1.0])}
    caption = f"Stated and observed shares differ by {(bins.said - bins.found).abs().mean():.1%} on average."
    return charts.lines("Calibration", lines, x="stated chance of positive", y="share positive", caption=caption)


def _telling_words(learned: Learned) -> list[Chart]:
    for reader in learned.model.readers.values():
        if isinstance(reader, NgramReader) and reader.view == "phrases" and len(reader.weights):
            weights = reader.weights.set_index("term").weight.sort_values(ascending=False)
            ends = pd.concat([weights[weights > 0].head(_TELLING), weights[weights < 0].tail(_TELLING)])
            return [charts.bars("The most telling words and phrases", ends, x="weight")]
    return []


def _training(neural: Neural) -> list[Block]:
    names = neural.contest.search.titles
    rows = (
        neural.training.rename(names).rename_axis("network").reset_index().rename(columns={"stopped_by": "stopped by"})
    )
    errors = {names[name]: curve for name, curve in neural.errors.items()}
    return [
        charts.lines("The networks' validation error", errors, x="epoch", y="mean squared error"),
        Table("Training", rows, f"Device: {neural.device}."),
    ]


def _queue(reading: Reading, queue: pd.DataFrame) -> list[Section]:
    if reading.text_scores.empty:
        return []
    cut = f" The first {len(queue):,} are" if len(queue) < reading.n_mismatches else " They are"
    blocks: list[Block] = [
        f"Text and score disagree in {reading.n_mismatches:,} of {len(reading.text_scores):,} reviews: a model that "
        f"never saw the title is at least {SURE:.0%} sure of a side that the score is not on, and the score that it "
        f"reads is {LEAST_GAP:.0%} of the scale or more away.{cut} in mismatches.csv, the clearest first."
    ]
    if len(queue):
        excerpts = queue.text.str[:_EXCERPT] + np.where(queue.text.str.len() > _EXCERPT, "…", "")
        shown = queue[["title", "role", "score", "text_score"]].assign(text=excerpts).head(_SHOWN)
        blocks.append(Table("The clearest", shown.rename(columns={"text_score": "reads as"})))
    return [Section("Text against score", blocks)]


def _limits(tally: Tally, learned: Learned, neural: Neural | None) -> list[str]:
    if not learned.contest.is_confirmed:
        limits = ["No review is queued as a mismatch, because no model read the texts better than the majority class."]
    else:
        limits = ["A mismatch is a prompt to look. Sarcasm, mixed reviews and other languages are often misread."]
    if tally.sampled < tally.distinct:
        limits.append(
            f"Sentiment is learned from a sample of {tally.sampled:,} of {tally.distinct:,} reviews (sentiment_words)."
        )
    if tally.judged < tally.distinct:
        limits.append(
            f"Sentiment models are chosen and tested on a sample of {tally.judged:,} reviews, and only those are "
            "encoded (encoder_words). The others are checked for mismatches by n-grams alone."
        )
    if neural:
        limits.append("The networks are trained once, so the mismatch queue comes from the best model without them.")
        names = neural.contest.search.titles
        if hurried := [names[name] for name in neural.training.query("stopped_by == 'the time budget'").index]:
            limits.append(f"The time budget (neural_minutes) shortened the training of {', '.join(hurried)}.")
    return limits

"""Learns to read reviews, and reads each one with models that never saw its title."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from pipelines.learn.choice import Candidate
from pipelines.learn.family import Grids
from pipelines.studies.media.sentiment import contest
from pipelines.studies.media.sentiment.candidates import METHODS, NGRAMS, WITH_ENCODER, Readers, uses
from pipelines.studies.media.sentiment.reviews import PARTS, Scales, batches, gather, on_scale, sample, shortage
from pipelines.text.encoder import Encoder, load_encoder
from pipelines.text.sentiment.calibration import fit_blend
from pipelines.text.sentiment.model import SentimentModel, probability, read_all, vocabulary_of, words_behind
from pipelines.text.sentiment.quoted_scores import strip_scores
from pipelines.text.sentiment.scale import disagrees
from pipelines.text.sentiment.texts import Texts

MOST_MISMATCHES = 5000
_NAMING = {"role": "str", "item_id": "str", "reviewer_id": "str"}
_TEXT_SCORES = _NAMING | {"score": float, "text_score": float, "positive": float}
_MISMATCHES = {"rank": int} | _TEXT_SCORES | {"positive_words": "str", "negative_words": "str", "text": "str"}


@dataclass(frozen=True)
class Tally:
    """Each count is of reviews, and is part of the one before."""

    with_text: int
    distinct: int
    sampled: int
    judged: int


@dataclass(frozen=True)
class Learned:
    contest: contest.Contest
    model: SentimentModel
    sample: pd.DataFrame
    """The reviews learned from, with the out-of-fold log_odds of those that were judged."""


@dataclass(frozen=True)
class Reading:
    tally: Tally
    shortage: str = ""
    """Why nothing could be learned, if so."""
    learned: Learned | None = None
    text_scores: pd.DataFrame = field(default_factory=lambda: _empty(_TEXT_SCORES))
    """For each usable review, the score that its text suggests. Empty unless a model beat the majority."""
    mismatches: pd.DataFrame = field(default_factory=lambda: _empty(_MISMATCHES))
    n_mismatches: int = 0


def read_reviews(
    tables: Mapping[str, pd.DataFrame],
    scales: Scales,
    *,
    encoder: str,
    sentiment_words: int,
    encoder_words: int,
    seed: int,
    grid: Grids | None = None,
    incumbent: Candidate | None = None,
    scratch: Path | None = None,
    project: Path = Path(),
) -> Reading:
    """`tables` and `scales` are keyed by role: user and critic."""
    reviews = gather(tables, scales, seed)
    taken = sample(reviews, sentiment_words, encoder_words)
    tally = Tally(int((reviews.words > 0).sum()), int(reviews.usable.sum()), len(taken), int(taken.judged.sum()))
    if reason := shortage(taken[taken.judged]):
        return Reading(tally, reason)

    loaded = load_encoder(encoder, project)
    readers = Readers(taken, partial(loaded.encode, scratch=scratch) if loaded else None, seed)
    learned = _learn(readers, loaded, list(scales), grid, incumbent)
    if not learned.contest.is_confirmed:
        return Reading(tally, learned=learned)

    ngrams = learned.contest.search.best(NGRAMS).candidate
    read = reviews.assign(log_odds=_log_odds(reviews, learned.sample.log_odds.dropna(), readers, ngrams))
    read["positive"] = probability(read.log_odds.to_numpy())
    read["text_share"] = contest.predicted_share(learned.model.curves, read.log_odds, read.role)
    read["text_score"] = on_scale(read.text_share.to_numpy(), read.role, scales)
    flagged = read[read.usable & disagrees(read.positive, read.text_share, read.share)]
    text_scores = read.loc[read.usable, list(_TEXT_SCORES)].reset_index(drop=True)
    return Reading(tally, "", learned, text_scores, _queue(flagged, readers, ngrams), len(flagged))


def _learn(
    readers: Readers,
    encoder: Encoder | None,
    roles: list[str],
    grid: Grids | None,
    incumbent: Candidate | None,
) -> Learned:
    judged = readers.judged
    families = [method for method in METHODS.values() if encoder or method.name != WITH_ENCODER]
    found = contest.choose(
        families, readers.out_of_fold, judged, split=f"{PARTS - 1} folds by title", grid=grid, incumbent=incumbent
    )
    everywhere = partial(readers.out_of_fold, holdout=True)
    chosen, readings = found.chosen, everywhere(found.chosen)
    log_odds = contest.unseen_log_odds(readings, judged)
    served = readers.of(chosen)
    if uses(chosen, "doc2vec"):
        served |= readers.of(found.best(NGRAMS).candidate)
    model = SentimentModel(
        served,
        fit_blend(readings, judged.share.to_numpy()),
        contest.fit_curves(log_odds, judged, roles),
        vocabulary_of(readers.texts),
        encoder if uses(chosen, "encoder") else None,
        readers.doc2vec if uses(chosen, "doc2vec") else None,
    )
    return Learned(contest.score_holdout(found, everywhere, judged), model, readers.sample.assign(log_odds=log_odds))


def _log_odds(reviews: pd.DataFrame, judged: pd.Series, readers: Readers, ngrams: Candidate) -> pd.Series:
    """The judged reviews keep their log-odds. The rest are read by n-grams alone, which can afford them all."""
    log_odds = judged.reindex(reviews.index)
    readings = readers.out_of_fold(ngrams)
    for part in range(PARTS):
        blend = contest.blend_for(part, readings, readers.judged)
        for batch in batches(reviews[reviews.usable & (reviews.part == part) & log_odds.isna()]):
            if len(batch):
                texts = Texts(strip_scores(batch.text))
                log_odds.loc[batch.index] = blend.log_odds(read_all(readers.of(ngrams, part), texts))
    return log_odds


def _queue(flagged: pd.DataFrame, readers: Readers, ngrams: Candidate) -> pd.DataFrame:
    """The surest first: by the gap between text and score, times the log-odds that the text is what it seems."""
    priority = (flagged.text_share - flagged.share) * flagged.log_odds
    queue = flagged.loc[priority.sort_values(ascending=False, kind="stable").index[:MOST_MISMATCHES]]
    if queue.empty:
        return _empty(_MISMATCHES)
    words = [
        words_behind(readers.of(ngrams, part).values(), Texts(strip_scores(texts))).set_axis(texts.index)
        for part, texts in queue.groupby("part").text
    ]
    queue = queue.join(pd.concat(words)).assign(rank=np.arange(1, len(queue) + 1))
    return queue[list(_MISMATCHES)].round({"text_score": 1, "positive": 3}).reset_index(drop=True)


def _empty(types: Mapping[str, object]) -> pd.DataFrame:
    return pd.DataFrame(columns=list(types)).astype(types)

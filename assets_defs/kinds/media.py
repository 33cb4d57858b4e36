"""The media study's assets."""

from pathlib import Path
from typing import TYPE_CHECKING

from assets_defs.steps import part, step

if TYPE_CHECKING:
    from pandas import DataFrame

    from pipelines.learn.family import Grids
    from pipelines.report.part import Part
    from pipelines.studies.media.collaborative import Collaborative
    from pipelines.studies.media.content import Space
    from pipelines.studies.media.mixing import Mix
    from pipelines.studies.media.scores import Scores
    from pipelines.studies.media.sentiment.neural import Neural
    from pipelines.studies.media.sentiment.study import Reading
    from pipelines.studies.media.settings import Range
    from pipelines.studies.study import Study


@step
def catalogue(items: "DataFrame", user_reviews: "DataFrame", critic_reviews: "DataFrame") -> "DataFrame":
    """Every title that is listed or reviewed, with its edition and franchise."""
    from pipelines.studies.media.catalogue import build_catalogue

    return build_catalogue(items, user_reviews, critic_reviews)


@step
def scores(
    catalogue: "DataFrame",
    user_reviews: "DataFrame",
    critic_reviews: "DataFrame",
    user_scale: "Range",
    critic_scale: "Range",
    seed: int,
) -> "Scores":
    """Users' and critics' scores on one scale, split at random into folds and a holdout."""
    from pipelines.studies.media.scores import gather_scores

    ranges = {"user": user_scale, "critic": critic_scale}
    return gather_scores(catalogue, {"user": user_reviews, "critic": critic_reviews}, ranges, seed)


@step
def collaborative(
    scores: "Scores", catalogue: "DataFrame", grid: "Grids", seed: int, previous: "Study | None"
) -> "Collaborative":
    """The search for the model that predicts scores, its holdout errors, and its refit on all scores."""
    from pipelines.studies.media.collaborative import learn_scores
    from pipelines.studies.study import incumbent

    return learn_scores(scores, catalogue, grid, seed, incumbent(previous, "scores"))


@step
def summary_vectors(
    catalogue: "DataFrame", scores: "Scores", encoder: str, seed: int, scratch: Path, project: Path
) -> "Space | None":
    """Summaries as vectors: by TF-IDF, Doc2Vec or the encoder, whichever gives the neighbours that people liked."""
    from pipelines.studies.media.content import Reader, summary_space

    return summary_space(catalogue, scores, Reader(encoder, seed, scratch, project))


@step
def critics_vectors(
    catalogue: "DataFrame",
    scores: "Scores",
    critic_reviews: "DataFrame",
    encoder: str,
    seed: int,
    scratch: Path,
    project: Path,
) -> "Space | None":
    """What critics wrote of each title, as vectors, chosen in the same way."""
    from pipelines.studies.media.content import Reader, critics_space

    return critics_space(catalogue, scores, critic_reviews, Reader(encoder, seed, scratch, project))


@step
def hybrid(
    scores: "Scores",
    catalogue: "DataFrame",
    collaborative: "Collaborative",
    summary_vectors: "Space | None",
    critics_vectors: "Space | None",
    per_franchise: int,
    seed: int,
) -> "Mix":
    """Content and collaborative signals, weighted on the validation fold, with their lists on the holdout."""
    from pipelines.studies.media.mixing import mix_signals

    spaces = {"summary": summary_vectors, "critics": critics_vectors}
    return mix_signals(scores, catalogue, collaborative, spaces, per_franchise, seed)


@step
def reading(
    user_reviews: "DataFrame",
    critic_reviews: "DataFrame",
    user_scale: "Range",
    critic_scale: "Range",
    encoder: str,
    sentiment_words: int,
    encoder_words: int,
    grid: "Grids",
    seed: int,
    previous: "Study | None",
    scratch: Path,
    project: Path,
) -> "Reading":
    """The search for the sentiment model, and each review as read by models that never saw its title."""
    from pipelines.studies.media.sentiment.study import read_reviews
    from pipelines.studies.study import incumbent

    return read_reviews(
        {"user": user_reviews, "critic": critic_reviews},
        {"user": user_scale, "critic": critic_scale},
        encoder=encoder,
        sentiment_words=sentiment_words,
        encoder_words=encoder_words,
        seed=seed,
        grid=grid,
        incumbent=incumbent(previous, "sentiment"),
        scratch=scratch,
        project=project,
    )


@step
def text_scores(reading: "Reading") -> "DataFrame":
    """The score that each review's text suggests."""
    return reading.text_scores


@step
def networks(
    reading: "Reading", neural: bool, neural_model: str, neural_minutes: float, seed: int, project: Path
) -> "Neural | None":
    """With `neural`, four networks trained within a time budget and set against the best model without them."""
    if not neural:
        return None
    from pipelines.studies.media.sentiment.neural import train_networks

    return train_networks(
        reading.learned, neural_model=neural_model, neural_minutes=neural_minutes, seed=seed, project=project
    )


@part
def accuracy(
    scores: "Scores", collaborative: "Collaborative", fairness_margin: float, resamples: int, seed: int
) -> "Part":
    """RMSE against the mean and the classic methods, with paired tests and a fairness audit."""
    from pipelines.studies.media.accuracy import accuracy

    return accuracy(scores, collaborative, fairness_margin, resamples, seed)


@part
def lists(hybrid: "Mix", fairness_margin: float, resamples: int, seed: int) -> "Part":
    """Ranking metrics against popularity and the classic methods, with paired tests and a fairness audit."""
    from pipelines.studies.media.relevance import list_quality

    return list_quality(hybrid, fairness_margin, resamples, seed)


@part
def content(summary_vectors: "Space | None", critics_vectors: "Space | None") -> "Part":
    """How the ways of reading text compare, and similar words."""
    from pipelines.studies.media.relevance import content_quality

    return content_quality({"summary": summary_vectors, "critics": critics_vectors})


@part
def sentiment(
    reading: "Reading", networks: "Neural | None", catalogue: "DataFrame", resamples: int, seed: int
) -> "Part":
    """Every sentiment model on held-out titles, with paired tests, and the queue of mismatches."""
    from pipelines.studies.media.sentiment.report import report_sentiment

    return report_sentiment(reading, networks, catalogue.set_index("item_id").title, resamples, seed)


@part
def text_adjustment(
    scores: "Scores",
    catalogue: "DataFrame",
    collaborative: "Collaborative",
    text_scores: "DataFrame",
    resamples: int,
    seed: int,
) -> "Part":
    """A paired test of whether moving each training score towards its text lowers the holdout error."""
    from pipelines.studies.media.adjustment import text_adjustment

    return text_adjustment(scores, catalogue, collaborative, text_scores, resamples, seed)


@part
def explore(catalogue: "DataFrame", scores: "Scores", resamples: int, seed: int) -> "Part":
    """The skew of scores, critics against users, number of reviews against quality, and sparsity."""
    from pipelines.studies.media.explore import explore

    return explore(catalogue, scores, resamples, seed)


@part
def models(
    catalogue: "DataFrame",
    scores: "Scores",
    collaborative: "Collaborative",
    hybrid: "Mix",
    summary_vectors: "Space | None",
    critics_vectors: "Space | None",
) -> "Part":
    """What serves: the forecaster, the hybrid, the search index and the word vectors."""
    from pipelines.studies.media.saving import served_models

    spaces = {"summary": summary_vectors, "critics": critics_vectors}
    return served_models(catalogue, scores, collaborative, hybrid, spaces)


@part
def hindsight(scores: "Scores", catalogue: "DataFrame", previous: "Study | None") -> "Part":
    """How the last release's predictions fared on the scores that have come in since."""
    from pipelines.studies.media.hindsight import hindsight

    return hindsight(scores, catalogue, previous)

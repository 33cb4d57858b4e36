"""The candidates that need no neural network, and their readings of reviews whose titles they never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipelines.learn.choice import Candidate
from pipelines.learn.family import Family
from pipelines.studies.media.sentiment.reviews import HOLDOUT, PARTS
from pipelines.text.doc2vec import Doc2Vec, train_doc2vec
from pipelines.text.sentiment import fitting
from pipelines.text.sentiment.readers import Reader
from pipelines.text.sentiment.texts import Embedder, Texts

MAJORITY, NGRAMS, WITH_ENCODER = "majority", "ngrams", "ngrams_and_encoder"
_DOC2VEC_WORD_BUDGET = 5_000_000


@dataclass(frozen=True)
class Recipe:
    """How to fit one reader. Without a penalty of its own, it takes the candidate's."""

    fit: fitting.Fit
    embedder: str | None = None
    penalty: float | None = None


@dataclass(frozen=True, kw_only=True)
class Method(Family):
    recipes: Sequence[Recipe] = ()


_NGRAM_RIDGES = [Recipe(fitting.phrase_ridge), Recipe(fitting.spelling_ridge)]
METHODS = {
    method.name: method
    for method in [
        Method(MAJORITY, "the majority class", tags=("baseline",)),
        Method(
            "doc2vec_logistic",
            "logistic regression on Doc2Vec",
            {"penalty": [0.1, 1.0]},
            ("classic",),
            recipes=[Recipe(fitting.doc2vec_logistic, "doc2vec")],
        ),
        Method(
            "doc2vec_svm",
            "an SVM on Doc2Vec",
            {"penalty": [1.0, 10.0]},
            ("classic",),
            recipes=[Recipe(fitting.doc2vec_svm, "doc2vec")],
        ),
        Method(
            "doc2vec_naive_bayes",
            "naive Bayes on Doc2Vec",
            tags=("classic",),
            recipes=[Recipe(fitting.doc2vec_naive_bayes, "doc2vec", 1e-3)],
        ),
        Method("nb_weighted_ngrams", "NB-weighted n-grams", {"penalty": [0.05]}, recipes=[Recipe(fitting.nb_logistic)]),
        Method(NGRAMS, "n-grams on all scores", {"penalty": [1.0, 2.5]}, recipes=_NGRAM_RIDGES),
        Method(
            WITH_ENCODER,
            "n-grams with the encoder",
            {"penalty": [1.0, 2.5]},
            recipes=[*_NGRAM_RIDGES, Recipe(fitting.encoder_ridge, "encoder", 3)],
        ),
    ]
}


class Readers:
    """Fits each reader once for each part, however many candidates share it.

    The n-gram readers learn from the whole sample. Vectors cost far more, so they exist for the judged reviews only.
    """

    def __init__(self, sample: pd.DataFrame, encode: Embedder | None, seed: int) -> None:
        self.sample, self.judged = sample, sample[sample.judged]
        self.doc2vec, vectors = _doc2vec(self.judged, seed)
        embedders: dict[str, Embedder] = {"doc2vec": lambda _: vectors} | ({"encoder": encode} if encode else {})
        self.judged_texts = Texts(self.judged.text, embedders)
        self.texts = self.judged_texts if sample.judged.all() else Texts(sample.text)
        self._fitted: dict[tuple[fitting.Fit, float, int | None], Reader] = {}
        self._readings: dict[tuple[int, int], np.ndarray] = {}

    def of(self, candidate: Candidate, unseen: int | None = None) -> dict[str, Reader]:
        """The candidate's readers, fitted without the `unseen` part and the holdout, or else on everything."""
        return {
            recipe.fit.__name__: self._fit(recipe, recipe.penalty or candidate.params["penalty"], unseen)
            for recipe in METHODS[candidate.family].recipes
        }

    def out_of_fold(self, candidate: Candidate, holdout: bool = False) -> pd.DataFrame:
        """A column for each reader and a row for each judged review. The holdout stays blank until it is asked for."""
        columns: dict[str, np.ndarray] = {}
        for part in range(PARTS):
            if holdout or part != HOLDOUT:
                rows = (self.judged.part == part).to_numpy()
                for name, reader in self.of(candidate, part).items():
                    if (id(reader), part) not in self._readings:
                        self._readings[id(reader), part] = reader.read(self.judged_texts)[rows]
                    columns.setdefault(name, np.full(len(rows), np.nan))[rows] = self._readings[id(reader), part]
        return pd.DataFrame(columns, self.judged.index)

    def _fit(self, recipe: Recipe, penalty: float, unseen: int | None) -> Reader:
        key = recipe.fit, penalty, unseen
        if key not in self._fitted:
            reviews, texts = (self.judged, self.judged_texts) if recipe.embedder else (self.sample, self.texts)
            rows = np.flatnonzero(~reviews.part.isin([] if unseen is None else [HOLDOUT, unseen]))
            self._fitted[key] = recipe.fit(texts, rows, reviews.share.to_numpy()[rows], penalty)
        return self._fitted[key]


def uses(candidate: Candidate, embedder: str) -> bool:
    return any(recipe.embedder == embedder for recipe in METHODS[candidate.family].recipes)


def _doc2vec(judged: pd.DataFrame, seed: int) -> tuple[Doc2Vec, np.ndarray]:
    """It sees no scores, so one model serves all five folds. It never sees the holdout's text."""
    held = (judged.part == HOLDOUT).to_numpy()
    model, trained = train_doc2vec(judged.text[~held], seed=seed, learn_words=False, word_budget=_DOC2VEC_WORD_BUDGET)
    vectors = np.empty((len(judged), trained.shape[1]), np.float32)
    vectors[~held], vectors[held] = trained, model.infer(judged.text[held])
    return model, vectors

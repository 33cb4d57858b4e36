"""The fitted sentiment model: readers, their blend, and a curve from the blend to a score."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from pipelines.text.doc2vec import Doc2Vec
from pipelines.text.encoder import Encoder
from pipelines.text.sentiment.quoted_scores import strip_scores
from pipelines.text.sentiment.readers import NgramReader, Reader, places, reader_from_state, reader_state
from pipelines.text.sentiment.texts import Embedder, Texts

WORDS_SHOWN = 5
_LEAST_SHARE_OF_STRONGEST = 0.2
_PUNCTUATION = r"[!-/:-@\[-`{-~‐-‧]"


@dataclass(frozen=True)
class Blend:
    """The log-odds that a text is positive rather than negative, as a weighted sum of named readings."""

    weights: dict[str, float]
    bias: float

    def log_odds(self, readings: pd.DataFrame) -> np.ndarray:
        return readings[list(self.weights)].to_numpy(float) @ np.array(list(self.weights.values())) + self.bias


@dataclass(frozen=True)
class ScoreCurve:
    log_odds: np.ndarray
    shares: np.ndarray

    def share(self, log_odds: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(log_odds), np.nan, np.interp(log_odds, self.log_odds, self.shares))


@dataclass(frozen=True)
class SentimentModel:
    readers: Mapping[str, Reader]
    """Those that the blend names, and n-gram readers to give the words behind an answer."""
    blend: Blend
    curves: Mapping[str, ScoreCurve]
    """One for each kind of reviewer."""
    vocabulary: pd.Series
    encoder: Encoder | None = None
    doc2vec: Doc2Vec | None = None

    def read(self, texts: Iterable[str | None], role: str) -> pd.DataFrame:
        """For each text: positive, share, and the words that pull each way. Blank where it knows none of the words."""
        embedders: dict[str, Embedder] = {}
        if self.encoder:
            embedders["encoder"] = self.encoder.encode
        if self.doc2vec:
            embedders["doc2vec"] = self.doc2vec.infer
        batch = Texts(strip_scores(texts), embedders)
        log_odds = self.blend.log_odds(read_all({name: self.readers[name] for name in self.blend.weights}, batch))
        log_odds[~has_known_word(batch, self.vocabulary)] = np.nan
        words = words_behind(self.readers.values(), batch)
        numbers = {"positive": probability(log_odds), "share": self.curves[role].share(log_odds)}
        return pd.DataFrame(numbers | {side: listed.mask(np.isnan(log_odds), "") for side, listed in words.items()})

    def state(self) -> dict[str, Any]:
        return {
            "readers": {name: reader_state(reader) for name, reader in self.readers.items()},
            "blend": vars(self.blend),
            "curves": {role: vars(curve) for role, curve in self.curves.items()},
            "vocabulary": self.vocabulary.to_frame("word"),
            "encoder": self.encoder and self.encoder.state(),
            "doc2vec": self.doc2vec and self.doc2vec.state(),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(
            {name: reader_from_state(reader) for name, reader in state["readers"].items()},
            Blend(**state["blend"]),
            {role: ScoreCurve(**curve) for role, curve in state["curves"].items()},
            state["vocabulary"].word,
            state["encoder"] and Encoder.from_state(state["encoder"]),
            state["doc2vec"] and Doc2Vec.from_state(state["doc2vec"]),
        )


def probability(log_odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(log_odds / 2)) / 2


def read_all(readers: Mapping[str, Reader], texts: Texts) -> pd.DataFrame:
    return pd.DataFrame({name: reader.read(texts) for name, reader in readers.items()}, texts.texts.index)


def vocabulary_of(texts: Texts) -> pd.Series:
    """Words and emoji. Punctuation helps a reading, but is not enough for one."""
    terms = pd.Series(texts.words.terms)
    return terms[~terms.str.fullmatch(_PUNCTUATION)].reset_index(drop=True)


def has_known_word(texts: Texts, vocabulary: pd.Series) -> np.ndarray:
    known = np.isin(np.arange(len(texts.words.terms)), places(vocabulary, texts.words.terms))
    return texts.words.matrix @ known > 0


def words_behind(readers: Iterable[Reader], texts: Texts) -> pd.DataFrame:
    """Each text's strongest words and phrases, as the n-gram readers weigh them: positive_words and negative_words."""
    terms = pa.chunked_array(pa.array(texts.phrases.terms)).combine_chunks().cast(pa.string())
    nothing = sparse.csr_array(texts.phrases.matrix.shape)
    pulls = sum((reader.pulls(texts) for reader in readers if isinstance(reader, NgramReader)), nothing).tocoo()
    strongest = np.zeros(len(texts))
    np.maximum.at(strongest, pulls.row, abs(pulls.data))
    is_wordy = ~np.asarray(pc.match_substring_regex(terms, f"(^| ){_PUNCTUATION}( |$)"), bool)
    worth_showing = is_wordy[pulls.col] & (abs(pulls.data) > strongest[pulls.row] * _LEAST_SHARE_OF_STRONGEST)
    order = np.lexsort((-abs(pulls.data), pulls.row))

    def listed(side: np.ndarray) -> pd.Series:
        shown = order[(worth_showing & side)[order]]
        starts = np.searchsorted(pulls.row[shown], np.arange(len(texts) + 1))
        lists = pa.ListArray.from_arrays(starts, terms.take(pulls.col[shown]))
        return pd.Series(pc.binary_join(pc.list_slice(lists, 0, WORDS_SHOWN), ", "), dtype="str")

    return pd.DataFrame({"positive_words": listed(pulls.data > 0), "negative_words": listed(pulls.data < 0)})

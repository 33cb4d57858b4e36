"""Doc2Vec (gensim's distributed bag of words), made repeatable and kept as plain arrays."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipelines.text import tokens

NO_KNOWN_WORDS = "no known words"
MAX_VOCABULARY = 40_000
_MIN_COUNT = 2
_EPOCHS = (2, 20)
_RATES = (0.05, 0.001)  # Twice gensim's starting rate: short texts get few updates.

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Doc2Vec:
    """A trained model. Every vector that it gives has unit length, or is all zeros for a text with no known words."""

    words: list[str]
    counts: NDArray[np.int64]
    word_vectors: Vectors
    output_weights: Vectors
    epochs: int

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(**state)

    def infer(self, texts: Iterable[str]) -> Vectors:
        """A vector for each new text, the same every time."""
        documents = [[word for word in _words(text) if word in self._row_of] for text in texts]
        vectors = np.zeros((len(documents), self.output_weights.shape[1]), np.float32)
        if not any(documents):
            return vectors
        from gensim.models.doc2vec_inner import train_document_dbow

        # gensim's infer_vector starts from a vector that depends on the process, and draws from a shared generator.
        model = _untrained(dict(zip(self.words, self.counts.tolist(), strict=True)), vectors.shape[1], seed=0)
        model.syn1neg = self.output_weights[[self._row_of[word] for word in model.wv.index_to_key]]
        fixed = {"learn_words": False, "learn_hidden": False, "doctags_lockf": np.ones(1, np.float32)}
        rates = np.linspace(*_RATES, self.epochs)
        for row, document in enumerate(documents):
            model.random.seed(0)
            for rate in rates:
                train_document_dbow(model, document, [0], rate, doctag_vectors=vectors[row : row + 1], **fixed)
        return unit_length(vectors)

    def similar_words(self, word: str, k: int = 10) -> pd.DataFrame:
        """The k nearest words, with their cosines as `score`. It is empty for a word that the model does not know."""
        known = [self._row_of[part] for part in _words(word) if part in self._row_of]
        if not known or not self.word_vectors.size:
            return pd.DataFrame({"word": pd.Series(dtype="str"), "score": pd.Series(dtype=float)})
        scores = self.word_vectors @ unit_length(self.word_vectors[known].mean(axis=0, keepdims=True))[0]
        order = np.argsort(-scores, kind="stable")
        nearest = order[~np.isin(order, known)][:k]
        return pd.DataFrame({"word": [self.words[row] for row in nearest], "score": scores[nearest].astype(float)})

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}


def train_doc2vec(
    texts: Iterable[str], *, seed: int, size: int = 100, learn_words: bool = True, word_budget: int = 10_000_000
) -> tuple[Doc2Vec, Vectors]:
    """The model, and a vector for each text.

    It makes as many passes as `word_budget` pays for, from 2 to 20. Without `learn_words` it is several times faster,
    but has no similar words.
    """
    from gensim.models.doc2vec import TaggedDocument

    interned: dict[str, str] = {}
    documents = [[interned.setdefault(word, word) for word in _words(text)] for text in texts]
    frequent = Counter(word for document in documents for word in document).most_common(MAX_VOCABULARY)
    counts = {word: count for word, count in frequent if count >= _MIN_COUNT}
    vectors = np.zeros((len(documents), size), np.float32)
    if len(counts) < 2:
        return Doc2Vec([], np.zeros(0, np.int64), vectors[:0], vectors[:0], 0), vectors

    rows = [row for row, document in enumerate(documents) if not counts.keys().isdisjoint(document)]
    epochs = int(np.clip(word_budget // sum(counts.values()), *_EPOCHS))
    model = _untrained(counts, size, seed, learn_words, n_documents=len(rows))
    tagged = [TaggedDocument(documents[row], [tag]) for tag, row in enumerate(rows)]
    model.train(tagged, total_examples=len(tagged), epochs=epochs)
    vectors[rows] = model.dv.vectors
    words = list(model.wv.index_to_key)
    word_vectors = unit_length(model.wv.vectors - model.wv.vectors.mean(axis=0)) if learn_words else vectors[:0]
    trained = Doc2Vec(words, np.array([counts[word] for word in words]), word_vectors, model.syn1neg, epochs)
    return trained, unit_length(vectors)


def _untrained(counts: dict[str, int], size: int, seed: int, learn_words: bool = False, n_documents: int = 1) -> Any:
    from gensim.models import Doc2Vec as Model

    # One worker, because threads race to update the weights and no two runs would agree.
    model = Model(
        dm=0,
        dbow_words=int(learn_words),
        vector_size=size,
        min_count=1,
        alpha=_RATES[0],
        min_alpha=_RATES[1],
        workers=1,
        seed=seed,
    )
    model.dv.index_to_key = list(range(n_documents))
    model.build_vocab_from_freq(counts)
    return model


def _words(text: str) -> list[str]:
    return tokens.words(text) if isinstance(text, str) else []


def unit_length(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)

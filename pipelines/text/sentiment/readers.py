"""Readers give each text one number, higher for warmer. Calibration turns those numbers into probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from pipelines.text.encoder import Network
from pipelines.text.sentiment.texts import Texts
from pipelines.text.tokens import Counts

View = Literal["phrases", "spelling"]


@dataclass(frozen=True)
class NgramReader:
    """A weight for each phrase, or for each run of letters."""

    view: View
    weights: pd.DataFrame
    """Columns term and weight."""

    def read(self, texts: Texts) -> np.ndarray:
        return self.pulls(texts).sum(axis=1)

    def pulls(self, texts: Texts) -> sparse.csr_array:
        """How far each of `texts.phrases` moves each text's reading. Spelling moves only the words, listed first."""
        units, parts = viewed(texts, self.view)
        found = places(self.weights.term, parts.terms)
        weights = np.zeros(len(parts.terms), np.float32)
        weights[found[found >= 0]] = self.weights.weight.to_numpy()[found >= 0]
        present = units.matrix
        pulls = (parts.matrix @ weights)[present.indices] * np.repeat(length_scale(present), np.diff(present.indptr))
        return sparse.csr_array((pulls, present.indices, present.indptr), texts.phrases.matrix.shape)


@dataclass(frozen=True)
class VectorReader:
    """A function of an embedder's vectors: linear, or with squares for Gaussian naive Bayes."""

    embedder: str
    weights: np.ndarray
    square_weights: np.ndarray
    bias: float

    def read(self, texts: Texts) -> np.ndarray:
        vectors = texts.vectors(self.embedder)
        return vectors @ self.weights + vectors**2 @ self.square_weights + self.bias


@dataclass(frozen=True)
class NetworkReader(Network):
    """A trained neural network. As ONNX it answers without PyTorch."""

    def read(self, texts: Texts) -> np.ndarray:
        return self.run(texts.texts.tolist()).ravel()


Reader = NgramReader | VectorReader | NetworkReader
_READERS: dict[str, Any] = {"ngram": NgramReader, "vector": VectorReader, "network": NetworkReader}


def reader_state(reader: Reader) -> dict[str, Any]:
    kind = next(name for name, kind in _READERS.items() if isinstance(reader, kind))
    return {"kind": kind, "fields": {field.name: getattr(reader, field.name) for field in fields(reader)}}


def reader_from_state(state: Mapping[str, Any]) -> Reader:
    return _READERS[state["kind"]](**state["fields"])


def viewed(texts: Texts, view: View) -> tuple[Counts, Counts]:
    """The units in each text, and the parts of each unit. Weights belong to parts, and a phrase is its own only part.

    Multiplying the two out would take twenty times the memory for spelling, so it is never done.
    """
    if view == "spelling":
        return texts.words, texts.spelling
    terms = texts.phrases.terms
    return texts.phrases, Counts(sparse.eye_array(len(terms), dtype=np.float32, format="csr"), terms)


def length_scale(presence: sparse.csr_array) -> np.ndarray:
    """What scales each row of ones to unit length."""
    return (np.diff(presence.indptr).clip(1) ** -0.5).astype(np.float32)


def places(terms: Any, among: Any) -> np.ndarray:
    """Where each term is in `among`, or -1. Only `among` is hashed, so one typed review is looked up at once."""
    wanted, offered = (pa.array(strings, pa.large_string()) for strings in (terms, among))
    return np.asarray(pc.index_in(wanted, offered).fill_null(-1))

"""Text to sparse counts of words, once, and TF-IDF over those counts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import regex
from scipy import sparse

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"  # Written without spaces, so each character counts as a word.
_LETTERS = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]][[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]*"
_WORD = regex.compile(rf"{_LETTERS}(?:'{_LETTERS})*|[{_UNSPACED}]", regex.VERSION1)
_BATCH_TEXTS = 50_000


def words(text: str) -> list[str]:
    """The lower-case words of a text.

    >>> words("Don’t over-bake 2 trays!")
    ["don't", 'over', 'bake', '2', 'trays']
    """
    return _WORD.findall(text.lower().replace("’", "'"))


@dataclass(frozen=True)
class Counts:
    """How often each term (column) occurs in each text (row)."""

    matrix: sparse.csr_array
    terms: pd.Index

    def take(self, rows: Any) -> "Counts":
        return Counts(self.matrix[rows], self.terms)

    def of(self, terms: Sequence[str] | pd.Index) -> sparse.csr_array:
        """The counts of just these terms, in this order."""
        found = self.terms.get_indexer(terms).astype(np.int32)
        known = np.flatnonzero(found >= 0).astype(np.int32)
        pick = sparse.csr_array((np.ones(len(known), np.float32), (found[known], known)), (len(self.terms), len(found)))
        return self.matrix @ pick

    def texts_per_term(self) -> np.ndarray:
        return np.bincount(self.matrix.indices, minlength=len(self.terms))

    def commonest(self, most: int | None = None, least_texts: int = 2, without: Iterable[str] = ()) -> list[str]:
        """The terms that occur in the most texts. Ties go by spelling, so the order of the rows does not matter."""
        texts = pd.Series(self.texts_per_term(), self.terms).drop(list(without), errors="ignore")
        return list(texts[texts >= least_texts].sort_index().sort_values(ascending=False, kind="stable").index[:most])


def count_items(lists: Any) -> Counts:
    """Count whole items, such as tags, in a column of lists."""
    return _count(_one_array(pd.Series(lists, dtype=pd.ArrowDtype(pa.large_list(pa.large_string())))))


def _count(rows: pa.Array) -> Counts:
    items = pc.dictionary_encode(pc.list_flatten(rows), null_encoding="encode")
    starts = np.append(0, np.cumsum(pc.list_value_length(rows).fill_null(0).to_numpy())).astype(np.int32)
    columns = items.indices.to_numpy().copy()
    matrix = sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), (len(rows), len(items.dictionary)))
    matrix.sum_duplicates()
    return Counts(matrix, pd.Index(items.dictionary.to_pandas(), dtype="str"))


def _one_array(column: pd.Series) -> pa.Array:
    return pa.table({"column": column})["column"].combine_chunks()


def count_words(texts: Iterable[str | None]) -> Counts:
    """Count the words of each text. A blank text has none."""
    column = pd.Series(texts, dtype="str")
    batches = [_count_batch(column.iloc[at : at + _BATCH_TEXTS]) for at in range(0, len(column) or 1, _BATCH_TEXTS)]
    terms = batches[0].terms.append([batch.terms for batch in batches[1:]]).unique()
    return Counts(sparse.vstack([batch.of(terms) for batch in batches], format="csr"), terms)


def _count_batch(texts: pd.Series) -> Counts:
    # Splitting on spaces is cheap, and leaves far fewer distinct pieces than there are words to look at closely.
    pieces = _count(pc.utf8_split_whitespace(_one_array(texts)))
    inside = count_items([words(piece) for piece in pieces.terms.tolist()])
    return Counts(pieces.matrix @ inside.matrix, inside.terms)


@dataclass(frozen=True)
class Tfidf:
    """A vocabulary with its weights. `vars(tfidf)` can be saved with a model, and `Tfidf(**saved)` brings it back."""

    terms: list[str]
    idf: np.ndarray

    @classmethod
    def fit(cls, counts: Counts, most: int | None = None, least_texts: int = 2, without: Iterable[str] = ()) -> Self:
        terms = counts.commonest(most, least_texts, without)
        texts = counts.texts_per_term()[counts.terms.get_indexer(terms)]
        return cls(terms, (np.log((1 + counts.matrix.shape[0]) / (1 + texts)) + 1).astype(np.float32))

    def transform(self, counts: Counts) -> sparse.csr_array:
        return self.weigh(counts.of(self.terms))

    def weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        """Damp and weight counts that are already in this vocabulary's order, and scale each row to unit length."""
        weights = sparse.csr_array(counts, dtype=np.float32, copy=True)
        weights.eliminate_zeros()
        weights.data = (1 + np.log(weights.data)) * self.idf[weights.indices]
        weights.data /= np.repeat(np.sqrt(weights.power(2).sum(axis=1)), np.diff(weights.indptr))
        return weights

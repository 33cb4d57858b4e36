"""A batch of texts and the features that readers draw on, each computed once and only when it is wanted."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from pipelines.text.tokens import Counts, count_items

Embedder = Callable[[list[str]], np.ndarray]

# Unlike elsewhere, punctuation and emoji count here, and scripts without spaces are read a character at a time.
_UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"
_TOKEN = re.compile(rf"[^\W_{_UNSPACED}]+(?:'[^\W_]+)*|[^\s_]")
_NEGATION = r"^(not|no|never|nor|neither|nothing|without|hardly|cannot|(do|does|did|is|was|ca)nt|.+n't)$"
_CLAUSE_END = r"^(but|\pP)$"
_NEGATION_REACH = 4
_RUN_LENGTHS = (3, 4, 5)
_LONGEST_WORD = 24


class Texts:
    def __init__(self, texts: Iterable[str], embedders: Mapping[str, Embedder] | None = None) -> None:
        self.texts = pd.Series(texts, dtype="str").reset_index(drop=True)
        self._embedders = embedders or {}
        self._vectors: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.texts)

    def vectors(self, embedder: str) -> np.ndarray:
        if embedder not in self._vectors:
            self._vectors[embedder] = self._embedders[embedder](self.texts.tolist())
        return self._vectors[embedder]

    @cached_property
    def words(self) -> Counts:
        rows, tokens = self._tokens
        return self._presence(rows, tokens)

    @cached_property
    def phrases(self) -> Counts:
        """Words, pairs of neighbours, and negated words.

        >>> Texts(["Not very good"]).phrases.terms.tolist()
        ['not', 'very', 'good', 'not very', 'very good', 'not … very', 'not … good']
        """
        rows, tokens = self._tokens
        paired = rows[:-1] == rows[1:]
        pairs = _joined(tokens[:-1].filter(paired), tokens[1:].filter(paired))
        negated = _negated(rows, tokens)
        kinds = [
            self.words,
            self._presence(rows[:-1][paired], pairs),
            self._presence(rows[negated], _joined(pa.scalar("not …", tokens.type), tokens.filter(negated))),
        ]
        terms = kinds[0].terms.append([kind.terms for kind in kinds[1:]])
        return Counts(sparse.hstack([kind.matrix for kind in kinds], format="csr"), terms)

    @cached_property
    def spelling(self) -> Counts:
        """The runs of letters in each of `words.terms`. They tie a rare or misspelt word to its relatives."""
        padded = [f" {word[:_LONGEST_WORD]} " for word in self.words.terms.tolist()]
        runs = [[word[at : at + n] for n in _RUN_LENGTHS for at in range(len(word) - n + 1)] for word in padded]
        return _once_each(count_items(runs))

    @cached_property
    def _tokens(self) -> tuple[np.ndarray, pa.Array]:
        """Every token in order, and the text that each is in. Only the distinct spaced pieces go through Python."""
        pieces = pc.utf8_split_whitespace(pa.chunked_array(pa.array(self.texts)).combine_chunks())
        distinct = pc.dictionary_encode(pc.list_flatten(pieces))
        split = [_TOKEN.findall(piece.lower().replace("’", "'")) for piece in distinct.dictionary.to_pylist()]
        tokens = pa.array(split, pa.large_list(pa.large_string())).take(distinct.indices)
        rows = pc.list_parent_indices(pieces).take(pc.list_parent_indices(tokens))
        return rows.to_numpy().astype(np.int32), pc.list_flatten(tokens)

    def _presence(self, rows: np.ndarray, terms: pa.Array) -> Counts:
        starts = np.searchsorted(rows, np.arange(len(self) + 1))
        return _once_each(count_items(pa.LargeListArray.from_arrays(starts, terms)))


def _once_each(counts: Counts) -> Counts:
    counts.matrix.data[:] = 1
    return counts


def _joined(first: pa.Array | pa.Scalar, second: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(first, second, pa.scalar(" ", second.type))


def _negated(rows: np.ndarray, tokens: pa.Array) -> np.ndarray:
    """Whether each token closely follows a negation in its own clause."""
    coded = pc.dictionary_encode(tokens)
    negates, ends = (
        np.asarray(pc.match_substring_regex(coded.dictionary, pattern), bool)[coded.indices.to_numpy()]
        for pattern in (_NEGATION, _CLAUSE_END)
    )
    continues = ~ends & (rows == np.roll(rows, 1))
    continues[:1] = False
    reached, negated = negates, np.zeros(len(rows), bool)
    for _ in range(_NEGATION_REACH):
        reached = np.roll(reached, 1) & continues
        negated |= reached
    return negated

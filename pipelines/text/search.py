"""Search over short records such as products or titles: BM25F that forgives slips and favours what people choose."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA
from scipy import sparse
from Stemmer import Stemmer

from pipelines.text.tokens import count_words
from pipelines.text.tokens import words as plain_words

Scores = NDArray[np.floating[Any]]
Rows = NDArray[np.integer[Any]]
Texts = Sequence[str | None]

SATURATION, LENGTH_PENALTY = 1.2, 0.75  # BM25's usual k1 and b
POPULARITY_BOOST = 0.5  # the most chosen record scores this much more than an equal match that nobody chose
GUESS_CREDIT = 0.7  # for a corrected or completed word, against 1 for the word as typed
PHRASE_BOOST = 0.5  # for a name that has the words in the order typed: milk chocolate is not chocolate milk
RARITY_OF_A_SLIP = 10  # a known word may still be a slip, if a near one is this many times as common
MAX_GUESSES, MAX_WORDS = 8, 16


class Matches(NamedTuple):
    """Best first. Empty when nothing matches."""

    rows: Rows
    scores: Scores


@dataclass(frozen=True)
class SearchIndex:
    words: list[str]  # as written, sorted
    stem_of_word: Rows
    stems: list[str]
    postings: sparse.csr_array  # stems by records: saturated, field-weighted frequency
    boost: Scores
    names: list[str]  # the first field, in plain words

    @classmethod
    def build(cls, texts: Sequence[tuple[Texts, float]], popularity: ArrayLike | None = None) -> Self:
        """Index fields, names first, each as a text for every record and a weight. `popularity` is a count for each."""
        counted = _count([field for field, _ in texts])
        frequency = sum(weight * _by_length(counts) for counts, (_, weight) in zip(counted.fields, texts, strict=True))
        postings = sparse.csr_array(frequency).T.tocsr().astype(np.float32)
        postings.data /= SATURATION + postings.data
        fame = np.zeros(postings.shape[1]) if popularity is None else np.log1p(np.asarray(popularity, float))
        boost = 1 + POPULARITY_BOOST * fame / max(fame.max(initial=0), 1)
        names = _plain(texts[0][0]).fill_null("").to_pylist()
        return cls(counted.words, counted.stem_of_word, counted.stems, postings, boost.astype(np.float32), names)

    def search(self, text: str, k: int, allowed: NDArray[np.bool_] | None = None) -> Matches:
        """The records that best match at least half of the words."""
        words = plain_words(_plain([text])[0].as_py())[:MAX_WORDS]
        total, matched = np.zeros(len(self.boost)), np.zeros(len(self.boost))
        for place in range(len(words)):
            best = np.zeros(len(self.boost))
            readings = self._readings(words, place)
            # A rare guess must not outscore the likely reading, so all of them share the commonest one's rarity.
            rarity = min((self._rarity[stem] for stem in readings), default=0)
            for stem, credit in readings.items():
                cells = slice(*self.postings.indptr[stem : stem + 2])
                np.maximum.at(best, self.postings.indices[cells], credit * rarity * self.postings.data[cells])
            total += best
            matched += best > 0
        share = matched / max(1, len(words))
        scores = total * share**2 * (share >= 0.5) * self.boost
        if len(words) > 1:
            found = np.flatnonzero(scores)
            scores[found] *= 1 + PHRASE_BOOST * np.asarray(pc.match_substring(self._names.take(found), " ".join(words)))
        return _best(scores, k, allowed)

    def similar(self, row: int, k: int, allowed: NDArray[np.bool_] | None = None) -> Matches:
        """Other records, by the cosine of their weighted words."""
        scores = self._unit_vectors @ self._unit_vectors[[row]].toarray()[0]
        scores[row] = 0
        return _best(scores, k, allowed)

    def state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        return cls(**state)

    def _readings(self, words: list[str], place: int) -> dict[int, float]:
        """The stems that a typed word may stand for, with the credit that each earns."""
        word = words[place]
        joined = ["".join(words[start : start + 2]) for start in (place - 1, place) if 0 <= start < len(words) - 1]
        typed, *compounds = (self._stem_numbers.get(stem) for stem in _stem([word, *joined]))
        least = 0 if typed is None else RARITY_OF_A_SLIP * self._records[typed]
        guesses = {stem for stem in self.stem_of_word[self._corrections(word)] if self._records[stem] > least}
        if place == len(words) - 1:
            guesses |= set(self.stem_of_word[self._completions(word)])
        likely = sorted(guesses, key=lambda stem: (-self._records[stem], stem))[:MAX_GUESSES]
        readings = dict.fromkeys(likely, GUESS_CREDIT if typed is None else GUESS_CREDIT**2)
        return readings | {stem: 1.0 for stem in (typed, *compounds) if stem is not None}

    def _corrections(self, word: str) -> list[int]:
        if len(word) < 4 or not word.isalpha():
            return []
        near = process.extract(word, self.words, scorer=OSA.distance, score_cutoff=1 + (len(word) >= 7), limit=None)
        near = [(other, edits, number) for other, edits, number in near if edits < 2 or other[0] == word[0]]
        fewest = min((edits for _, edits, _ in near if edits), default=0)
        return [number for _, edits, number in near if edits == fewest]

    def _completions(self, word: str) -> list[int]:
        return list(range(bisect_left(self.words, word), bisect_left(self.words, word + "\U0010ffff")))

    @cached_property
    def _stem_numbers(self) -> dict[str, int]:
        return {stem: number for number, stem in enumerate(self.stems)}

    @cached_property
    def _names(self) -> Any:
        return pa.array(self.names, pa.string())

    @cached_property
    def _records(self) -> Rows:
        return np.diff(self.postings.indptr)

    @cached_property
    def _rarity(self) -> Scores:
        return np.log1p((len(self.boost) - self._records + 0.5) / (self._records + 0.5))

    @cached_property
    def _unit_vectors(self) -> sparse.csr_array:
        return _unit_rows(self.postings.T.multiply(self._rarity).tocsr())


def cosine_search(texts: Sequence[Texts], queries: Sequence[str], k: int) -> list[Matches]:
    """The classic method, for comparison: the cosine between counts of stems, with all fields run together."""
    *records, asked = _count([*texts, queries]).fields
    scores = _unit_rows(asked) @ _unit_rows(sum(records)).T
    return [_best(row, k, None) for row in scores.toarray()]


class _Counted(NamedTuple):
    words: list[str]
    stem_of_word: Rows
    stems: list[str]
    fields: list[sparse.csr_array]  # records by stems


def _count(texts: Sequence[Texts]) -> _Counted:
    counts = [count_words(_plain(field).to_pylist()) for field in texts]
    words = sorted({word for field in counts for word in field.terms.tolist()})
    stems, stem_of_word = np.unique(np.array(_stem(words), object), return_inverse=True)
    to_stems = sparse.eye_array(len(stems), format="csr")[stem_of_word]
    return _Counted(words, stem_of_word, list(stems), [field.of(words) @ to_stems for field in counts])


def _plain(texts: Texts) -> Any:
    """The texts without case, accents or punctuation."""
    lower = pc.utf8_lower(pc.utf8_normalize(pa.array(list(texts), pa.string(), from_pandas=True), "NFKD"))
    return pc.replace_substring_regex(
        pc.replace_substring_regex(lower, r"[\x{300}-\x{36f}'’]", ""), r"[^\pL\pM\pN]+", " "
    )


def _stem(words: list[str]) -> list[str]:
    return Stemmer("english").stemWords(words)  # A stemmer cannot be shared between threads.


def _by_length(counts: sparse.csr_array) -> sparse.csr_array:
    lengths = counts.sum(axis=1)
    usual = lengths.sum() / max(1, np.count_nonzero(lengths)) or 1
    return sparse.diags_array(1 / (1 - LENGTH_PENALTY + LENGTH_PENALTY * lengths / usual)) @ counts


def _unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(1 / np.maximum(np.sqrt(matrix.power(2).sum(axis=1)), 1e-12)) @ matrix


def _best(scores: Scores, k: int, allowed: NDArray[np.bool_] | None) -> Matches:
    rows = np.flatnonzero(scores > 0 if allowed is None else (scores > 0) & allowed)
    rows = rows[np.argsort(-scores[rows], kind="stable")[:k]]
    return Matches(rows, scores[rows])

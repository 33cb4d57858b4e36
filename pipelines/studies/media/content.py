"""Titles as vectors of their summaries or their critics' words, by the method whose neighbours people liked most."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from pipelines.learn.choice import Params, Search
from pipelines.learn.family import Family
from pipelines.learn.search import Metric, search
from pipelines.recommend.histories import Floats, Histories, Indices
from pipelines.recommend.likeness import Likeness, Vectors
from pipelines.recommend.metrics import ndcg
from pipelines.recommend.ranking import top_k
from pipelines.studies.media.lists import Variety, touched
from pipelines.studies.media.scores import HOLDOUT, VALIDATION, Scores
from pipelines.studies.media.visitors import LEAST_VISITORS, Visitors, draw_visitors
from pipelines.text.doc2vec import Doc2Vec, train_doc2vec, unit_length
from pipelines.text.encoder import Encoder, load_encoder
from pipelines.text.tokens import Tfidf, count_words

CHANCE, TFIDF, DOC2VEC, ENCODER, BOTH = "chance", "tfidf", "doc2vec", "encoder", "tfidf_and_encoder"
METHODS = [
    Family(CHANCE, "chance", tags=("baseline",)),
    Family(DOC2VEC, "Doc2Vec", tags=("classic",)),
    Family(TFIDF, "TF-IDF"),
    Family(ENCODER, "the sentence encoder"),
    Family(BOTH, "TF-IDF with the encoder"),
]
MOST_COMPARED = 2000
_NEIGHBOURS = 50
_CHARACTERS, _CHARACTERS_EACH = 20_000_000, (1500, 10_000)
_WORD_BUDGET = 4_000_000
_ENCODED_PASSAGES, _PASSAGES_EACH = 5000, (1, 8)
_MANY_PASSAGES, _OPENING_CHARACTERS = 15_000, (500, 250)  # for fewer passages than that, and for more
_ENCODER_SHARE, _ENCODER_COMPONENTS = 1 / 3, 96  # beside TF-IDF, whose cosines are smaller
_MOST_TERMS, _TERMS_EACH = 50_000, 100
_FEW_OF_A_TYPE = 10


@dataclass(frozen=True)
class Space:
    vectors: Vectors
    for_tests: Vectors
    """Made without the held-out reviews, whose wording would give their authors away."""
    method: str
    words: Doc2Vec
    search: Search | None
    n_titles: int
    n_shortened: int


@dataclass(frozen=True)
class Reader:
    """How text is read. The encoder is fetched only if there is text for it."""

    encoder_name: str
    seed: int
    scratch: Path | None = None
    project: Path = Path()

    @cached_property
    def encoder(self) -> Encoder | None:
        return load_encoder(self.encoder_name, self.project)


def summary_space(catalogue: pd.DataFrame, scores: Scores, reader: Reader) -> Space | None:
    summaries = catalogue.summary.dropna()
    return _space(summaries, summaries, catalogue, scores, reader)


def critics_space(
    catalogue: pd.DataFrame, scores: Scores, critic_reviews: pd.DataFrame, reader: Reader
) -> Space | None:
    written = critic_reviews[["reviewer_id", "item_id", "text"]].dropna().assign(role="critic")
    if written.empty:
        return None
    quotes = scores.locate(written, catalogue).assign(held_out=lambda rows: rows.part.isin([VALIDATION, HOLDOUT]))
    # Parts are random, so where a title has too many quotes to read, the first are a fair sample.
    quotes = quotes.sort_values(["held_out", "part", "row"]).drop_duplicates(["item", "text"]).set_index("item")
    return _space(quotes.text, quotes.text[~quotes.held_out], catalogue, scores, reader)


class _Texts:
    """Passages, indexed by their title's number, and their vectors by each method."""

    def __init__(self, passages: pd.Series, catalogue: pd.DataFrame, reader: Reader) -> None:
        self.passages, self.encoder, self.scratch = passages, reader.encoder, reader.scratch
        self.types = pd.factorize(catalogue.type, use_na_sentinel=False)[0]
        self.n_titles = passages.index.nunique()
        longest = int(np.clip(_CHARACTERS // self.n_titles, *_CHARACTERS_EACH))
        lengths = passages.str.len()
        ends = lengths.groupby(level=0).cumsum()
        self.n_shortened = passages.index[ends > longest].nunique()
        kept = passages[ends - lengths < longest].groupby(level=0).agg(" ".join).str[:longest]
        self.documents = kept.reindex(catalogue.index, fill_value="")
        self.words, self.learned = train_doc2vec(self.documents, seed=reader.seed, word_budget=_WORD_BUDGET)

    def vectors(self, method: str, titles: Indices | None = None) -> Vectors:
        """The encoder is slow, so it reads only `titles`, if they are given."""
        if method == DOC2VEC:
            return _centred(self.learned, self.types)
        if method == TFIDF or self.encoder is None:
            return self.keywords
        each = int(np.clip(_ENCODED_PASSAGES // self.n_titles, *_PASSAGES_EACH))
        read = self.passages.groupby(level=0).head(each)
        read = read.str[: _OPENING_CHARACTERS[len(read) > _MANY_PASSAGES]]
        read = read if titles is None else read[read.index.isin(titles)]
        means = pd.DataFrame(self.encoder.encode(read, self.scratch), read.index).groupby(level=0).mean()
        meanings = _centred(means.reindex(self.documents.index, fill_value=0).to_numpy(np.float32), self.types)
        return meanings if method == ENCODER else _side_by_side(self.keywords, meanings)

    @cached_property
    def keywords(self) -> sparse.csr_array:
        return _keywords(self.documents)


def _space(
    passages: pd.Series, seen: pd.Series, catalogue: pd.DataFrame, scores: Scores, reader: Reader
) -> Space | None:
    if seen.index.nunique() < 2:
        return None
    tested = _Texts(seen, catalogue, reader)
    whole = tested if len(seen) == len(passages) else _Texts(passages, catalogue, reader)
    counts = scores.without(VALIDATION, HOLDOUT).rows.item.value_counts().reindex(seen.index.unique(), fill_value=0)
    titles = counts.nlargest(MOST_COMPARED).index.to_numpy()
    found = _compare(tested, titles, scores, Variety.of(catalogue).franchises, reader.seed)
    method = found.challenger.family if found else BOTH if reader.encoder else TFIDF
    for_tests = tested.vectors(method)
    vectors = for_tests if whole is tested else whole.vectors(method)
    return Space(vectors, for_tests, method, whole.words, found, whole.n_titles, whole.n_shortened)


def _compare(texts: _Texts, titles: Indices, scores: Scores, franchises: Indices, seed: int) -> Search | None:
    among = np.isin(np.arange(scores.n_items), titles)
    visitors = draw_visitors(scores, VALIDATION, seed, among, franchises)
    if len(visitors) < LEAST_VISITORS:
        return None

    def narrowed(histories: Histories) -> Histories:
        return Histories(histories.matrix[:, titles], histories.starts, histories.days)

    visitors = Visitors(narrowed(visitors.known), narrowed(visitors.past), visitors.wanted[:, titles])
    offered = ~visitors.past.seen() & ~touched(visitors.known, franchises[titles])
    training = scores.training.histories
    families = [method for method in METHODS if texts.encoder or method.name not in (ENCODER, BOTH)]
    # Keywords can win within one type on its studios and platforms, which says nothing of other types.
    if texts.encoder and not _speaks_for_most(titles[visitors.wanted.indices], texts):
        families = [
            replace(method, tags=(*method.tags, "reference")) if method.name in (DOC2VEC, TFIDF) else method
            for method in families
        ]

    def losses(method: Family, fold: None, points: Sequence[Params]) -> Iterator[np.ndarray]:
        if method.name == CHANCE:
            likeness: Floats = np.random.default_rng(seed).random(offered.shape)
        else:
            likeness = Likeness.fit(training, texts.vectors(method.name, titles)[titles], "").score(visitors.known)
        yield -ndcg(top_k(likeness, _NEIGHBOURS, offered), visitors.wanted, _NEIGHBOURS)

    split = (
        f"what {len(visitors):,} reviewers liked in the validation fold, among {len(titles):,} titles, sequels aside"
    )
    metric = Metric(f"ndcg_at_{_NEIGHBOURS}", operator.neg)
    return search(families, [None], lambda _: None, losses, metric, split=split)


def _speaks_for_most(liked: Indices, texts: _Texts) -> bool:
    return bool(np.isin(texts.types[texts.passages.index.unique()], texts.types[liked]).mean() >= 0.5)


def _keywords(documents: pd.Series) -> sparse.csr_array:
    """TF-IDF, keeping each title's heaviest terms, so that a query stays quick however long the reviews are."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
    from sklearn.preprocessing import normalize

    counts = count_words(documents)
    weights = Tfidf.fit(counts, _MOST_TERMS, without=ENGLISH_STOP_WORDS).transform(counts).tocoo()
    kept = pd.Series(weights.data).groupby(weights.row).rank(method="first", ascending=False).to_numpy() <= _TERMS_EACH
    heaviest = sparse.csr_array((weights.data[kept], (weights.row[kept], weights.col[kept])), weights.shape)
    return normalize(heaviest) if heaviest.nnz else heaviest


def _side_by_side(keywords: sparse.csr_array, meanings: Floats) -> sparse.csr_array:
    """Vectors whose cosine is a weighted mean of the two. Keywords match names; the encoder matches themes."""
    axes = np.linalg.eigh(meanings.T @ meanings).eigenvectors[:, -_ENCODER_COMPONENTS:]
    themes = sparse.csr_array(unit_length((meanings @ axes).astype(np.float32)))
    return sparse.hstack([(1 - _ENCODER_SHARE) ** 0.5 * keywords, _ENCODER_SHARE**0.5 * themes], format="csr")


def _centred(vectors: Floats, types: Indices) -> Floats:
    """Take away what all titles of a type share, such as how games are described, so that likeness crosses types."""
    known = vectors.any(axis=1)
    groups = pd.DataFrame(vectors[known]).groupby(types[known])
    centred = np.zeros_like(vectors)
    centred[known] = vectors[known] - groups.transform("sum") / (groups.transform("count") + _FEW_OF_A_TYPE)
    return unit_length(centred)

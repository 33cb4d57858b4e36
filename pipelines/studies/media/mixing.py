"""Learns the hybrid's weights on the validation fold, and measures its lists on the holdout."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pipelines.learn.choice import Params, Search
from pipelines.learn.family import Family
from pipelines.learn.search import Metric, search
from pipelines.recommend import metrics
from pipelines.recommend.correlation import Correlation
from pipelines.recommend.histories import Floats, Indices
from pipelines.recommend.hybrid import Fame, Hybrid, weighted
from pipelines.recommend.likeness import Likeness, Vectors
from pipelines.recommend.predictors import Predictor, TruncatedSvd
from pipelines.recommend.ranking import Lists, top_k
from pipelines.recommend.scorer import Scorer
from pipelines.studies.media.catalogue import genre_vectors
from pipelines.studies.media.choices import Choices, Weights, scored
from pipelines.studies.media.collaborative import Collaborative
from pipelines.studies.media.content import Space
from pipelines.studies.media.families import SVD
from pipelines.studies.media.lists import Variety
from pipelines.studies.media.recommender import MOST_REVIEWED
from pipelines.studies.media.scores import HOLDOUT, VALIDATION, Scores
from pipelines.studies.media.visitors import LEAST_VISITORS, Visitors, draw_visitors

K = 10
POPULARITY, HYBRID, VARIED = "popularity", "hybrid", "hybrid, with variety"
CONTENT_ONLY, COLLABORATIVE_ONLY = "content only", "collaborative only"
_BASELINE: dict[str, Weights] = {POPULARITY: {MOST_REVIEWED: 1.0}}
CLASSIC = ("truncated SVD", "correlation")
_CONTENT = {
    "summary": "Its summary is like that of",
    "critics": "Critics describe it as they do",
    "genres": "In the vein of",
}
# Log odds for each unit of a signal, before any evidence. Those on the scale of scores are per standard deviation.
_FIRST_WEIGHTS = {POPULARITY: 0.5, "fans": 3.0, "summary": 4.0, "critics": 4.0, "genres": 1.0}
_FIRST_SCORE_WEIGHTS = {"predicted": 0.5, "correlation": 0.25}


@dataclass(frozen=True)
class Ranking:
    """How each method's lists fared on the holdout."""

    ndcg: pd.DataFrame
    """Visitors by methods."""
    table: pd.DataFrame
    activity: Indices
    """How many training scores each visitor has."""
    n_scored_titles: int


@dataclass(frozen=True)
class Mix:
    hybrid: Hybrid
    is_personal: bool
    """False if the hybrid did no better than popularity, which then serves."""
    content_weights: Weights
    """Those that content earns alone, for titles that have nothing else."""
    per_franchise: int
    influence: pd.Series = field(default_factory=pd.Series)
    search: Search | None = None
    ranking: Ranking | None = None


def mix_signals(
    scores: Scores,
    catalogue: pd.DataFrame,
    collaborative: Collaborative,
    spaces: Mapping[str, Space | None],
    per_franchise: int,
    seed: int,
) -> Mix:
    genres = genre_vectors(catalogue)
    present = {name: space for name, space in spaces.items() if space}
    others = {"genres": genres} if genres.nnz else {}
    for_tests = {name: space.for_tests for name, space in present.items()} | others
    vectors = {name: space.vectors for name, space in present.items()} | others
    served = _signals(scores, collaborative.served.base, vectors, catalogue)
    spread = scores.training.rows.score.to_numpy().std() or 1
    first = _FIRST_WEIGHTS | {name: float(weight / spread) for name, weight in _FIRST_SCORE_WEIGHTS.items()}
    first = {name: first[name] for name in served if name != MOST_REVIEWED}

    visitors, testers = (draw_visitors(scores, part, seed) for part in (VALIDATION, HOLDOUT))
    if not collaborative.bases or min(len(visitors), len(testers)) < LEAST_VISITORS:
        return Mix(Hybrid(served, first), True, {name: first[name] for name in vectors}, per_franchise)

    signals = _signals(scores.without(VALIDATION, HOLDOUT), collaborative.bases[VALIDATION], for_tests, catalogue)
    choices = Choices.of(signals, visitors, first, seed)
    found = _search(signals, visitors, choices)
    weightings = {name: choices.learn(names) for name, names in _mixes(signals).items()}

    signals = _signals(scores.training, collaborative.bases[HOLDOUT], for_tests, catalogue)
    rank = collaborative.searches["scores"].best(SVD).candidate.params["rank"]
    signals[CLASSIC[0]] = TruncatedSvd.fit(scores.training.histories, rank, seed)
    alone = _BASELINE | {name: {name: 1.0} for name in CLASSIC} | {"highest predicted score": {"predicted": 1.0}}
    ranking = _measure(signals, alone | weightings, testers, scores, Variety.of(catalogue), per_franchise)
    weights = weightings[HYBRID]
    return Mix(
        Hybrid(served, weights),
        found.chosen.family == HYBRID,
        weightings.get(CONTENT_ONLY, {}),
        per_franchise,
        choices.influence(weights),
        found,
        ranking,
    )


def _signals(
    known: Scores, base: Predictor, content: Mapping[str, Vectors], catalogue: pd.DataFrame
) -> dict[str, Scorer]:
    histories = known.histories
    return {
        POPULARITY: Fame.fit(histories, pd.factorize(catalogue.type, use_na_sentinel=False)[0]),
        MOST_REVIEWED: Fame.fit(histories, np.zeros(len(catalogue), int)),
        "predicted": base,
        "correlation": Correlation.fit(histories),
        "fans": Likeness.of_fans(histories),
        **{name: Likeness.fit(histories, vectors, _CONTENT[name]) for name, vectors in content.items()},
    }


def _mixes(signals: Mapping[str, Scorer]) -> dict[str, list[str]]:
    names = [name for name in signals if name != MOST_REVIEWED]
    content = [name for name in names if name in _CONTENT]
    parts = {CONTENT_ONLY: content, COLLABORATIVE_ONLY: [name for name in names if name not in content]}
    return (parts if content else {}) | {HYBRID: names}


def _lists(
    signals: Mapping[str, Scorer],
    weightings: Mapping[str, Weights],
    visitors: Visitors,
    varied: tuple[Variety, int] | None = None,
) -> dict[str, Lists]:
    parts: dict[str, list[Lists]] = {}
    for batch, values in scored(signals, visitors):
        allowed = ~batch.past.seen()
        allowed[:, -1] = False
        for name, weights in weightings.items():
            parts.setdefault(name, []).append(top_k(weighted(values, weights), K, allowed))
        if varied:
            variety, per_franchise = varied
            allowed &= variety.new_to(batch.known)
            top = variety.top(weighted(values, weightings[HYBRID]), K, allowed, per_franchise)
            parts.setdefault(VARIED, []).append(top)
    return {name: Lists.join(lists) for name, lists in parts.items()}


def _search(signals: Mapping[str, Scorer], visitors: Visitors, choices: Choices) -> Search:
    mixes = _mixes(signals)

    def prepare(half: int) -> dict[str, Floats]:
        learners, judges = (np.arange(start, len(visitors), 2) for start in (half, 1 - half))
        weightings = _BASELINE | {name: choices.take(learners).learn(mixes[name]) for name in mixes}
        lists = _lists(signals, weightings, visitors.take(judges))
        return {name: metrics.ndcg(lists[name], visitors.wanted[judges], K) for name in lists}

    def losses(family: Family, fold: dict[str, Floats], points: Sequence[Params]) -> Iterator[np.ndarray]:
        yield -fold[family.name]

    families = [
        Family(POPULARITY, "the most reviewed titles", tags=("baseline",)),
        *(Family(name, name, tags=() if name == HYBRID else ("reference",)) for name in mixes),
    ]
    split = f"{len(visitors):,} reviewers in the validation fold, each half judging the weights learned on the other"
    return search(families, [0, 1], prepare, losses, Metric(f"ndcg_at_{K}", operator.neg), split=split)


def _measure(
    signals: Mapping[str, Scorer],
    weightings: Mapping[str, Weights],
    testers: Visitors,
    scores: Scores,
    variety: Variety,
    per_franchise: int,
) -> Ranking:
    lists = _lists(signals, weightings, testers, (variety, per_franchise))
    counts = np.bincount(scores.training.rows.item, minlength=scores.n_items).astype(float)
    ndcg = pd.DataFrame({name: metrics.ndcg(found, testers.wanted, K) for name, found in lists.items()})
    table = pd.DataFrame(
        {
            "method": name,
            "ndcg": ndcg[name].mean(),
            "recall": metrics.recall(found, testers.wanted, K).mean(),
            "catalogue_coverage": metrics.catalogue_coverage(found, scores.n_items - 1),
            "popularity_bias": metrics.popularity_bias(found, testers.wanted, counts),
        }
        for name, found in lists.items()
    )
    return Ranking(ndcg, table, np.diff(testers.past.matrix.indptr), int(np.count_nonzero(counts)))

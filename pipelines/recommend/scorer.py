"""The one recommender interface. Scorers only score; filters and re-ranking are in `ranking`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_info, threadpool_limits

from pipelines.recommend.histories import Floats, Histories, Indices, spans

Texts = NDArray[np.object_]

CELLS_PER_BATCH = 4_000_000  # 16 MB of scores
MAX_THREADS = 8


@dataclass(frozen=True)
class Scorer(ABC):
    """A fitted model: a frozen dataclass of arrays, made by a `fit` function of its own.

    It is given histories, never ids, so it treats people that it has not seen like those that it has.
    """

    @abstractmethod
    def score(self, histories: Histories) -> Floats:
        """A new people by items array of finite scores, higher for better. A history may be empty."""

    @abstractmethod
    def explain(self, histories: Histories, people: Indices, items: Indices, names: Texts) -> Texts:
        """Why each items[i] suits people[i], in a short sentence. `names` has a name for every item."""

    def state(self) -> dict[str, Any]:
        """What a release stores. A scorer that holds other scorers overrides this and `restore`."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        return cls(**state)


def batches(histories: Histories) -> Iterator[tuple[Indices, Histories]]:
    """People and their histories, few enough at a time that their scores for every item fit in memory."""
    size = max(1, CELLS_PER_BATCH // max(1, histories.n_items))
    for start in range(0, max(1, len(histories)), size):
        people = np.arange(start, min(start + size, len(histories)))
        yield people, histories.take(people)


def map_batches[Result](work: Callable[[Indices, Histories], Result], histories: Histories) -> list[Result]:
    """The result of `work` on each batch, in order. Batches take over the threads that BLAS would have used."""
    first, *others = batches(histories)
    results = [work(*first)]  # Alone, so that a single query starts no thread, and a scorer's caches fill once.
    if others:
        threads = max((pool["num_threads"] for pool in threadpool_info()), default=1)
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(min(threads, MAX_THREADS)) as executor:
            results += executor.map(lambda batch: work(*batch), others)
    return results


def as_text(whole_numbers: Floats | Indices) -> Texts:
    return whole_numbers.astype(np.int64).astype(str).astype(object)


def closest_known(histories: Histories, people: Indices, items: Indices, vectors: Floats) -> Indices:
    """For each items[i], the other item in the history of people[i] whose vector points most its way, or -1."""
    known = histories.matrix
    starts, stops = known.indptr[people], known.indptr[people + 1]
    pair = np.repeat(np.arange(len(people)), stops - starts)
    other = known.indices[spans(starts, stops)]
    theirs = vectors[other]
    likeness = np.einsum("ij,ij->i", theirs, vectors[items][pair]) / (np.linalg.norm(theirs, axis=1) + 1e-9)
    likeness[other == items[pair]] = 0
    best = np.zeros(len(people), likeness.dtype)
    np.maximum.at(best, pair, likeness)
    closest = np.full(len(people), -1)
    wins = (likeness == best[pair]) & (likeness > 0)
    closest[pair[wins]] = other[wins]
    return closest


def saved(scorer: Scorer) -> dict[str, Any]:
    """A scorer's state with its kind, for when the kind is chosen by a search."""
    return {"kind": type(scorer).__name__, "state": scorer.state()}


def restored(model: Mapping[str, Any], kinds: Iterable[type[Scorer]]) -> Any:
    return next(kind for kind in kinds if kind.__name__ == model["kind"]).restore(model["state"])

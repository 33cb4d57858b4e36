"""From scores to lists: filters, the top k, and a reserved share for the long tail."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pipelines.recommend.histories import Floats, Histories, Indices, Mask
from pipelines.recommend.scorer import Scorer, map_batches

NOTHING = -1
HEAD_SHARE = 0.8


@dataclass(frozen=True)
class Lists:
    """People by places, best first. Places that could not be filled come last, and hold NOTHING."""

    items: Indices
    scores: Floats

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([part.items for part in parts]), np.concatenate([part.scores for part in parts]))

    @property
    def filled(self) -> Mask:
        return self.items != NOTHING

    def first(self, k: int) -> Self:
        return type(self)(self.items[:, :k], self.scores[:, :k])

    def entries(self) -> tuple[Indices, Indices, Indices, Floats]:
        """The person, rank (from 1), item and score of every filled place."""
        people, places = np.nonzero(self.filled)
        return people, places + 1, self.items[people, places], self.scores[people, places]


def top_k(scores: Floats, k: int, allowed: Mask | None = None) -> Lists:
    """Each row's k best items. `allowed` is one mask over the items, or one for each person."""
    if allowed is not None:
        scores = np.where(allowed, scores, -np.inf)
    # The k best items lie in the k groups with the highest maxima, and a maximum costs far less than a partition.
    n_people, n_items = scores.shape
    size = max(1, math.isqrt(n_items // max(1, 2 * k)))
    groups = n_items // size
    best = _largest(scores[:, : size * groups].reshape(n_people, size, groups).max(axis=1), k)
    left_over = np.tile(np.arange(size * groups, n_items), (n_people, 1))
    items = np.hstack(
        [(best[:, :, None] + groups * np.arange(size)).reshape(n_people, size * best.shape[1]), left_over]
    )
    items = np.take_along_axis(items, _largest(np.take_along_axis(scores, items, axis=1), k), axis=1)
    return _in_order(items, np.take_along_axis(scores, items, axis=1))


def top_k_with_tail(scores: Floats, k: int, in_tail: Mask, share: float, allowed: Mask | None = None) -> Lists:
    """Each person's best list that takes at least `share` of its k places from the tail, if the tail can fill them."""
    reserved = math.ceil(round(share * k, 9))
    if not reserved:
        return top_k(scores, k, allowed)
    tail = top_k(scores, reserved, in_tail if allowed is None else in_tail & allowed)
    people, _, items, _ = tail.entries()
    favoured = scores.copy()
    favoured[people, items] = np.inf
    chosen = top_k(favoured, k, allowed)
    return _in_order(chosen.items, np.where(chosen.filled, np.take_along_axis(scores, chosen.items, axis=1), -np.inf))


def recommend(scorer: Scorer, histories: Histories, k: int, *, only_new: bool = False) -> Lists:
    """Everyone's top k from the whole catalogue, scored in batches."""
    return Lists.join(
        map_batches(lambda _, batch: top_k(scorer.score(batch), k, ~batch.seen() if only_new else None), histories)
    )


def long_tail(counts: Floats) -> Mask:
    """The items outside the head, which is the fewest items that make 80% of the counts."""
    order = np.argsort(-counts, kind="stable")
    ahead = np.cumsum(counts[order], dtype=np.float64) - counts[order]
    in_tail = np.empty(len(counts), bool)
    in_tail[order] = ahead >= HEAD_SHARE * counts.sum(dtype=np.float64)
    return in_tail


def shortfall(lists: Lists, k: int) -> str:
    """A note for the user when a list has fewer than k items; otherwise empty."""
    lengths = lists.filled.sum(axis=1)
    short = lengths < k
    if not short.any():
        return ""
    if len(lengths) == 1:
        return f"Only {lengths[0]} of the {k} asked for are left after the filters."
    return f"{short.sum()} of {len(lengths)} lists have fewer than the {k} asked for left after the filters."


def _largest(values: Floats, k: int) -> Indices:
    if k < values.shape[1]:
        return np.argpartition(-values, k, axis=1)[:, :k]
    return np.broadcast_to(np.arange(values.shape[1]), values.shape)


def _in_order(items: Indices, scores: Floats) -> Lists:
    order = np.lexsort((items, -scores), axis=1)
    items, scores = np.take_along_axis(items, order, axis=1), np.take_along_axis(scores, order, axis=1)
    return Lists(np.where(scores > -np.inf, items, NOTHING), scores)

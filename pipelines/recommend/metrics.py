"""How good lists are. `wanted` is people by items, non-zero where the person went on to buy or like the item.

Accuracy comes as one value for each person, ready for paired tests. An empty list scores 0. Only someone who wanted
nothing has no score (NaN).
"""

import numpy as np
from scipy import sparse

from pipelines.recommend.histories import Floats, Indices, Mask, values_at
from pipelines.recommend.ranking import Lists


def hits(lists: Lists, wanted: sparse.csr_array) -> Mask:
    """People by places: whether the item there was wanted."""
    people, ranks, items, _ = lists.entries()
    found = np.zeros(lists.items.shape, bool)
    found[people, ranks - 1] = values_at(wanted, people, items) != 0
    return found


def recall(lists: Lists, wanted: sparse.csr_array, k: int) -> Floats:
    """The share of the wanted items that are among the first k."""
    return _ratio(hits(lists.first(k), wanted).sum(axis=1), _sizes(wanted))


def ndcg(lists: Lists, wanted: sparse.csr_array, k: int) -> Floats:
    """Hits among the first k, discounted by their place, as a share of the most that a list could get."""
    found = hits(lists.first(k), wanted)
    discounts = 1 / np.log2(np.arange(k) + 2)
    ideal = np.concatenate([[0], np.cumsum(discounts)])[np.minimum(_sizes(wanted), k)]
    return _ratio(found @ discounts[: found.shape[1]], ideal)


def user_coverage(lists: Lists) -> float:
    """The share of people who are offered anything."""
    return float(lists.filled.any(axis=1).mean())


def catalogue_coverage(lists: Lists, n_items: int) -> float:
    """The share of items that are offered to anyone."""
    return len(np.unique(lists.items[lists.filled])) / n_items


def popularity_bias(lists: Lists, wanted: sparse.csr_array, counts: Floats) -> float:
    """The mean popularity of what is offered over that of what was wanted: 1 is no bias."""
    offered, chosen = counts[lists.items[lists.filled]], counts[wanted.nonzero()[1]]
    return float(offered.mean() / chosen.mean()) if len(offered) and chosen.any() else float("nan")


def _sizes(wanted: sparse.csr_array) -> Indices:
    return (wanted != 0).sum(axis=1)


def _ratio(part: Floats | Indices, whole: Floats | Indices) -> Floats:
    return np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)

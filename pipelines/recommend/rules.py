"""Association rules between pairs of products, from one sparse product of the baskets."""

import math

import numpy as np
import pandas as pd
from scipy import sparse, stats

from pipelines.recommend.histories import Floats, Indices, values_at

FALSE_DISCOVERY_RATE = 0.05


def frequent_pairs(baskets: sparse.csr_array, min_support: float, min_count: int = 1) -> pd.DataFrame:
    """Each pair of items that shares enough baskets, once: first, second, count, support and lift.

    `baskets` is orders by items, 1 for a purchase.
    """
    counts = _counts(baskets)
    least = _least_count(baskets, min_support, min_count)
    frequent = np.flatnonzero(counts >= least)
    together = _together(baskets, frequent).tocoo()
    kept = (together.row < together.col) & (together.data >= least)
    first, second, count = frequent[together.row[kept]], frequent[together.col[kept]], together.data[kept]
    support = count / max(1, baskets.shape[0])
    lift = count / (counts[first] * counts[second]) * baskets.shape[0]
    return pd.DataFrame({"first": first, "second": second, "count": count, "support": support, "lift": lift})


def pair_rules(baskets: sparse.csr_array, min_support: float, min_count: int = 1) -> pd.DataFrame:
    """Both rules of each frequent pair, with Fisher's test that the two go together more often than by chance."""
    pairs, counts = frequent_pairs(baskets, min_support, min_count), _counts(baskets)
    p_values = stats.hypergeom.sf(pairs["count"] - 1, baskets.shape[0], counts[pairs["first"]], counts[pairs["second"]])
    # Pairs were picked for being frequent, so every pair that could have been picked counts as tested.
    tested = math.comb(np.count_nonzero(counts >= _least_count(baskets, min_support, min_count)), 2)
    q_values = np.minimum(stats.false_discovery_control(p_values) * tested / max(1, len(pairs)), 1)
    pairs = pairs.assign(p_value=p_values, q_value=q_values, significant=q_values <= FALSE_DISCOVERY_RATE)
    sides = [{"first": "antecedent", "second": "consequent"}, {"first": "consequent", "second": "antecedent"}]
    rules = pd.concat([pairs.rename(columns=side) for side in sides])
    rules.insert(4, "confidence", rules["count"] / counts[rules.antecedent])
    return rules.sort_values(["lift", "antecedent", "consequent"], ascending=[False, True, True], ignore_index=True)


def count_together(baskets: sparse.csr_array, firsts: Indices, seconds: Indices) -> Floats:
    """For each pair of items, the rows that hold both."""
    items, places = np.unique([firsts, seconds], return_inverse=True)
    return values_at(_together(baskets, items).sorted_indices(), *places.reshape(2, -1))


def lift_in(baskets: sparse.csr_array, antecedents: Indices, consequents: Indices) -> Floats:
    """The lift of these rules in other baskets; NaN where either item is absent from them."""
    counts = _counts(baskets)
    expected = counts[antecedents] * counts[consequents] / max(1, baskets.shape[0])
    together = count_together(baskets, antecedents, consequents)
    return np.divide(together, expected, out=np.full(len(expected), np.nan), where=expected > 0)


def _counts(baskets: sparse.csr_array) -> Indices:
    return np.bincount(baskets.indices, minlength=baskets.shape[1])


def _least_count(baskets: sparse.csr_array, min_support: float, min_count: int) -> int:
    return max(1, min_count, math.ceil(round(min_support * baskets.shape[0], 9)))


def _together(baskets: sparse.csr_array, items: Indices) -> sparse.csr_array:
    chosen = baskets[:, items].astype(np.int32)
    return chosen.T.tocsr() @ chosen

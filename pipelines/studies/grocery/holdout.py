"""Scores lists against each customer's last order, ranking the whole catalogue from their earlier ones."""

from dataclasses import dataclass

import pandas as pd

from pipelines.recommend import metrics
from pipelines.recommend.histories import Floats, Histories, Indices, Mask
from pipelines.recommend.ranking import Lists, top_k, top_k_with_tail
from pipelines.recommend.scorer import Scorer, map_batches

TAIL_SHARES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)


@dataclass(frozen=True)
class Outcome:
    by_customer: pd.DataFrame
    """Blank where the order held nothing of that kind."""
    overall: pd.Series


def score_last_orders(scorer: Scorer, histories: Histories, counts: Floats) -> Outcome:
    """`counts` is each product's purchases in the earlier orders."""

    def both_lists(_: Indices, batch: Histories) -> tuple[Lists, Lists]:
        scores = scorer.score(batch)
        return top_k(scores, 20), top_k(scores, 10, ~batch.seen())

    past, wanted = histories.before_last(), histories.last().matrix
    lists, discovery = map(Lists.join, zip(*map_batches(both_lists, past), strict=True))
    repeats = wanted.multiply(past.matrix.sign())
    by_customer = pd.DataFrame(
        {
            **{f"recall_at_{k}": metrics.recall(lists, wanted, k) for k in (10, 20)},
            **{f"ndcg_at_{k}": metrics.ndcg(lists, wanted, k) for k in (10, 20)},
            "repeat_recall": metrics.recall(lists, repeats, 10),
            "new_recall": metrics.recall(lists, wanted - repeats, 10),
            "discovery_recall": metrics.recall(discovery, wanted - repeats, 10),
        }
    )
    spread = {
        "customer_coverage": metrics.user_coverage(lists),
        "catalogue_coverage": metrics.catalogue_coverage(lists.first(10), histories.n_items),
        "popularity_bias": metrics.popularity_bias(lists.first(10), wanted, counts),
    }
    return Outcome(by_customer, pd.concat([by_customer.mean(), pd.Series(spread)]))


def tail_cost(scorer: Scorer, histories: Histories, in_tail: Mask) -> pd.DataFrame:
    """Accuracy and reach of lists of ten, for each least share from the long tail."""

    def at_each_share(_: Indices, batch: Histories) -> list[Lists]:
        scores = scorer.score(batch)
        return [top_k_with_tail(scores, 10, in_tail, share) for share in TAIL_SHARES]

    wanted = histories.last().matrix
    by_share = map(Lists.join, zip(*map_batches(at_each_share, histories.before_last()), strict=True))
    return pd.DataFrame(
        {
            "long_tail": share,
            "recall_at_10": metrics.recall(lists, wanted, 10).mean(),
            "in_tail": in_tail[lists.items[lists.filled]].mean(),
            "catalogue_coverage": metrics.catalogue_coverage(lists, histories.n_items),
        }
        for share, lists in zip(TAIL_SHARES, by_share, strict=True)
    )

"""Ranked lists as rows that name the product and give the reason."""

import numpy as np
import pandas as pd

from pipelines.recommend.histories import Histories
from pipelines.recommend.ranking import Lists
from pipelines.recommend.scorer import Scorer, Texts

EVERYONE = "all"  # the segment of the rules that come from every order
MIN_BUYERS = 3  # A rule that fewer people stand behind is somebody's shopping list.
PRODUCT = ["product_id", "name", "aisle", "department"]


def listing(
    lists: Lists, scorer: Scorer, histories: Histories, customers: pd.Index, catalogue: pd.DataFrame, names: Texts
) -> pd.DataFrame:
    people, ranks, items, scores = lists.entries()
    return pd.DataFrame(
        {
            "customer_id": customers[people],
            "rank": ranks,
            **{column: catalogue[column].array.take(items) for column in PRODUCT},
            "score": scores.astype(float),
            "in_tail": catalogue.in_tail.to_numpy()[items],
            "reason": pd.array(scorer.explain(histories, people, items, names), "str"),
        }
    )


def each_pair_once(rules: pd.DataFrame) -> pd.DataFrame:
    """Without the reverse of any earlier rule."""
    pairs = pd.DataFrame(np.sort(rules[["antecedent", "consequent"]], axis=1), rules.index)
    return rules[~pairs.duplicated()]

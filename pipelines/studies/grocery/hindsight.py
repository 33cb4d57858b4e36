"""How the last release's lists fared against the orders that have come in since."""

import numpy as np
import pandas as pd

from pipelines.recommend.histories import rows_of
from pipelines.report.part import Part
from pipelines.studies.grocery.shop import ANONYMOUS, Shop
from pipelines.studies.study import Study


def look_back(shop: Shop, previous: Study | None) -> Part:
    if previous is None or "buy_again" not in previous.tables:
        return Part()
    orders = shop.orders
    follows = orders.order_id.shift().isin(previous.table("customers").last_order_id)
    following = np.flatnonzero(follows & (orders.customer.diff() == 0) & (orders.customer != ANONYMOUS))
    if not len(following):
        return Part()
    baskets = shop.baskets[following]
    buyers = shop.customers[orders.customer.to_numpy()[following]]
    bought = pd.MultiIndex.from_arrays([buyers[rows_of(baskets)], shop.catalogue.product_id.iloc[baskets.indices]])

    def held_by(table: str) -> float:
        listed = pd.MultiIndex.from_frame(previous.table(table)[["customer_id", "product_id"]])
        return float(np.mean(np.bincount(rows_of(baskets), bought.isin(listed)) / np.diff(baskets.indptr)))

    sentence = (
        f"{len(following):,} customers have ordered since the last release. Its buy-again lists held "
        f"{held_by('buy_again'):.1%} of the average next order, and its discovery lists {held_by('discovery'):.1%}."
    )
    return Part(hindsight=[sentence])

"""Every customer's buy-again list and discovery list."""

import pandas as pd

from pipelines.recommend.histories import Histories, Indices
from pipelines.recommend.ranking import top_k, top_k_with_tail
from pipelines.recommend.scorer import map_batches, saved
from pipelines.report.part import Block, Part, Section, Table
from pipelines.studies.grocery.contest import Recommender
from pipelines.studies.grocery.listing import listing
from pipelines.studies.grocery.shop import Shop


def deliver_lists(shop: Shop, recommender: Recommender | None, list_length: int, long_tail: float) -> Part:
    if recommender is None:
        return Part()
    scorer, catalogue, histories = recommender.scorer, shop.catalogue, shop.histories
    in_stock, in_tail, names = (
        catalogue.in_stock.to_numpy(),
        catalogue.in_tail.to_numpy(),
        catalogue.name.to_numpy(object),
    )

    def both_lists(people: Indices, batch: Histories) -> list[pd.DataFrame]:
        scores, seen = scorer.score(batch), batch.seen()
        again = top_k(scores, list_length, seen & in_stock)
        new = top_k_with_tail(scores, list_length, in_tail, long_tail, ~seen & in_stock)
        return [listing(lists, scorer, batch, shop.customers[people], catalogue, names) for lists in (again, new)]

    again, new = (
        pd.concat(parts, ignore_index=True) for parts in zip(*map_batches(both_lists, histories), strict=True)
    )
    example = shop.customers[histories.n_visits.argsort()[len(histories) // 2]]
    blocks: list[Block] = [
        f"Each of the {len(histories):,} customers has up to {list_length} of their own products in buy_again.csv, and "
        f"up to {list_length} that they have never bought in discovery.csv, for coupons."
        + ("" if in_stock.all() else f" The {(~in_stock).sum():,} products that are out of stock are left out."),
        *(
            Table(f"{title}, for customer {example}", rows.loc[rows.customer_id == example, ["name", "reason"]].head(5))
            for title, rows in (("Buy again", again), ("Discovery", new))
        ),
    ]
    known = {"visits": histories.visits, "starts": histories.starts, "days": histories.days}
    return Part(
        sections=[Section("Lists for every customer", blocks)],
        tables={"buy_again": again, "discovery": new},
        deliverables=["buy_again", "discovery"],
        models={"recommender": {"scorer": saved(scorer), "histories": known}},
    )

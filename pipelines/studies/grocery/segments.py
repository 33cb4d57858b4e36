"""Customers grouped by where their purchases come from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from pipelines.learn.clustering import Clustering, cluster
from pipelines.report import charts
from pipelines.report.part import Block, Part, Section, Table
from pipelines.studies.grocery.shop import ANONYMOUS, Shop
from pipelines.tables.contract import has

MIN_CUSTOMERS = 3
MIN_SHARE = 0.02  # A smaller segment is not worth a campaign.
MAX_SHELVES = 200  # The busiest ones. Customers by shelves is dense.


@dataclass(frozen=True)
class Segments:
    labels: pd.Series
    """Each customer's segment id, as text, in the shop's order."""
    profile: pd.DataFrame
    """One row for each segment: its name and its buying power."""
    shares: pd.DataFrame
    """Segments by shelves: the mean share of a customer's purchases."""
    clustering: Clustering

    @property
    def titles(self) -> pd.Series:
        return (self.profile.segment + ": " + self.profile.name).set_axis(self.profile.segment)


def find_segments(
    shop: Shop, k: int | None = None, previous: pd.DataFrame | None = None, seed: int = 0
) -> Segments | None:
    """None without customers or shelves. `previous` holds the last release's centres, whose ids carry over."""
    if shop.shelf is None or len(shop.customers) < MIN_CUSTOMERS:
        return None
    shares = _shelf_shares(shop)
    least = max(MIN_CUSTOMERS, round(MIN_SHARE * len(shares)))
    clustering = cluster(shares, k=k, min_size=least, previous=previous, seed=seed)
    means = shares.groupby(clustering.labels).mean()
    profile = _buying_power(shop, clustering.labels)
    profile.insert(0, "name", [_name(row, shares.mean()) for _, row in means.iterrows()])
    profile = profile.set_axis(profile.index.astype("str").rename("segment")).reset_index()
    return Segments(clustering.labels.astype("str"), profile, means, clustering)


def _shelf_shares(shop: Shop) -> pd.DataFrame:
    shelves, names = shop.shelves
    counts = shop.histories.matrix @ sparse.eye_array(len(names), format="csr", dtype=np.float32)[shelves]
    busiest = np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[:MAX_SHELVES])
    return pd.DataFrame(counts[:, busiest].toarray() / counts.sum(axis=1)[:, None], shop.customers, names[busiest])


def _name(shares: pd.Series, overall: pd.Series) -> str:
    """The shelves that do most to set the segment apart: their terms in its divergence from everyone."""
    apart = (shares * np.log((shares + 1e-9) / (overall + 1e-9))).nlargest(3)
    apart = apart[apart > max(1e-4, apart.iloc[0] / 4)]
    gaps = shares - overall
    # A segment may be marked far more by what it skips than by anything that it favours.
    skipped = [f"less {gaps.idxmin()}"] if -gaps.min() > 2 * gaps.max() + 1e-4 else []
    return ", ".join([*apart.index[: 3 - len(skipped)], *skipped]) or "everyone"


def _buying_power(shop: Shop, labels: pd.Series) -> pd.DataFrame:
    orders = shop.orders[shop.orders.customer != ANONYMOUS]
    grouped = orders.groupby(labels.to_numpy()[orders.customer])
    totals = pd.DataFrame(
        {"customers": labels.value_counts().sort_index(), "orders": grouped.size(), "items": grouped.products.sum()}
    )
    if has(orders, "value"):
        totals["spend"] = grouped.value.sum()
    power = totals[["customers"]].join((totals / totals.sum()).add_prefix("share_of_"))
    return power.assign(basket_size=totals["items"] / totals.orders)


def describe_segments(shop: Shop, segments: Segments | None) -> Part:
    last_orders = shop.orders.order_id.array.take(shop.histories.starts[1:] - 1)
    customers = pd.DataFrame(
        {"customer_id": shop.customers, "orders": shop.histories.n_visits, "last_order_id": last_orders}
    )
    if segments is None:
        why = f"There are no segments: they need {MIN_CUSTOMERS} customers, and products with an aisle or department."
        return Part(tables={"customers": customers}, limits=[why])
    clustering, profile = segments.clustering, segments.profile
    shown = profile.assign(**{name: profile[name].map("{:.1%}".format) for name in profile.filter(like="share_of")})
    blocks: list[Block] = [
        f"Customers are grouped by k-means on the share of their purchases from each {shop.shelf}. "
        f"{clustering.reason} Each segment is named after what sets it apart from everyone else.",
        Table("Buying power", shown.rename(columns=lambda name: name.replace("_", " "))),
    ]
    if clustering.k > 1:
        overall = np.average(segments.shares, axis=0, weights=profile.customers)
        apart = (segments.shares - overall).set_axis(segments.titles)
        for title, gaps in apart.iterrows():
            clearest = gaps[gaps.abs().nlargest(7).index].sort_values(ascending=False)
            blocks.append(charts.bars(title, clearest, x="share of purchases, less everyone's", percent=True))
    caption = "Stability is the agreement (adjusted Rand index) with segments found again on resampled customers."
    tried = clustering.choice[["k", "silhouette", "stability", "smallest_share", "chosen"]].dropna()
    if len(tried):
        blocks.append(
            Table("Choosing the number of segments", tried.rename(columns={"smallest_share": "smallest"}), caption)
        )
    return Part(
        sections=[Section("Segments", blocks)],
        tables={"segments": profile, "customers": customers.assign(segment=segments.labels.to_numpy())},
        models={"segments": {"centres": clustering.centres}},
        searches={"segments": clustering.search},
        metrics=clustering.metrics,
    )

"""What sells, how much at a time, how often and when."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pipelines.finding import figure
from pipelines.recommend.ranking import HEAD_SHARE
from pipelines.report import charts
from pipelines.report.part import Chart, Part, Section
from pipelines.studies.grocery.shop import Shop
from pipelines.tables.contract import has

TOP = 12


def describe_shop(shop: Shop) -> Part:
    counts = shop.histories.matrix
    products = shop.catalogue.assign(
        customers=np.bincount(counts.indices, minlength=len(shop.catalogue)),
        by_customers=counts.sum(axis=0),
    )
    products["reorders"] = products.by_customers - products.customers
    head = (~products.in_tail).sum()
    opening = (
        f"{len(shop.orders):,} orders hold {shop.baskets.nnz:,} lines, from {len(shop.customers):,} known customers. "
        f"The median basket has {figure(shop.orders.products.median())} products. The head, which makes "
        f"{HEAD_SHARE:.0%} of purchases, is {head:,} products: {head / len(products):.1%} of the {len(products):,} in "
        f"the catalogue, of which {(products.purchases > 0).sum():,} were ever bought."
    )
    if counts.nnz:
        opening += f" {products.reorders.sum() / products.by_customers.sum():.1%} of customers' lines are reorders."
    published = products.assign(reorder_rate=products.reorders / products.by_customers)
    return Part(
        sections=[Section("What people buy", [opening, *_products(products, shop.shelf), *_orders(shop.orders)])],
        tables={"products": published.drop(columns=["by_customers", "reorders"])},
        metrics={"head_share": head / len(products)},
        limits=shop.notes,
    )


def _products(products: pd.DataFrame, shelf: str | None) -> Iterator[Chart]:
    total = products.purchases.sum()
    for group in ("department", "aisle"):
        if has(products, group):
            shares = products.groupby(group).purchases.sum().nlargest(TOP) / total
            yield charts.bars(f"Top {group}s", shares, x="share of lines", percent=True)
    best = products.nlargest(TOP, "purchases").set_index("name")
    yield charts.bars("Top products", best.purchases / total, x="share of lines", percent=True)
    if products.reorders.any():
        groups = products.groupby(shelf or "name")[["reorders", "by_customers"]].sum().nlargest(TOP, "by_customers")
        rates = (groups.reorders / groups.by_customers).dropna().sort_values(ascending=False)
        title = f"Reorder rates of the top {shelf or 'product'}s"
        yield charts.bars(title, rates, x="share of lines that are reorders", percent=True)
    made = np.append(0, np.sort(products.purchases)[::-1].cumsum() / total)
    shown = np.unique(np.append(0, np.geomspace(1, len(products), 120).round().astype(int)))
    curve = pd.Series(made[shown], 100 * shown / len(products))
    yield charts.lines(
        "The long tail", {"lines": curve}, x="% of the catalogue, best sellers first", y="share of lines", percent=True
    )


def _orders(orders: pd.DataFrame) -> Iterator[Chart]:
    def tally(title: str, values: pd.Series, x: str, caption: str = "") -> Chart:
        return charts.columns(title, values.dropna().round().value_counts(), x=x, y="orders", caption=caption)

    def usual(values: pd.Series) -> pd.Series:
        return values[values <= values.quantile(0.99, interpolation="higher")]

    cut = "The top 1% is not shown."
    yield tally("Basket sizes", usual(orders.products), "products", cut)
    if has(orders, "days_since_prior_order"):
        yield tally("Days between orders", usual(orders.days_since_prior_order), "days", cut)
    if has(orders, "order_dow"):
        yield tally("Day of the week", orders.order_dow, "day", "As numbered in order_dow. From dates, 0 is Monday.")
    if has(orders, "order_hour"):
        yield tally("Hour of the day", orders.order_hour, "hour")

"""The two tables as a catalogue, a sparse matrix of baskets and each customer's history."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from pipelines.recommend.histories import Histories, Indices
from pipelines.recommend.ranking import long_tail
from pipelines.settings import PalateError
from pipelines.tables.columns import without
from pipelines.tables.contract import has

ANONYMOUS = -1
_OF_THE_ORDER = ("order_number", "ordered_at", "days_since_prior_order", "order_dow", "order_hour")


@dataclass(frozen=True)
class Shop:
    catalogue: pd.DataFrame
    """One row for each column of `baskets`: the products table, plus purchases and in_tail."""
    orders: pd.DataFrame
    """One row for each row of `baskets`. Each customer's are together, oldest first; anonymous ones come last."""
    baskets: sparse.csr_array
    customers: pd.Index
    notes: tuple[str, ...]
    """What was left out or assumed."""

    @cached_property
    def histories(self) -> Histories:
        known = self.orders[self.orders.customer != ANONYMOUS]
        starts = np.searchsorted(known.customer, np.arange(len(self.customers) + 1))
        return Histories(self.baskets[: len(known)], starts, known.day.to_numpy(np.float32))

    @property
    def shelf(self) -> str | None:
        """The finest grouping that the catalogue has."""
        return next((name for name in ("aisle", "department") if has(self.catalogue, name)), None)

    @property
    def shelves(self) -> tuple[Indices, pd.Index]:
        """Each product's shelf as a number, and the shelves' names."""
        return pd.factorize(self.catalogue[self.shelf or "aisle"].fillna("unknown"), sort=True)


def build_shop(purchases: pd.DataFrame, products: pd.DataFrame) -> Shop:
    """Everything is sorted by id, so the order of the rows makes no difference. `purchases` is used up."""
    returned = purchases.quantity <= 0
    if returned.all():
        raise PalateError("No line of purchases has a quantity above 0. Check which column holds the quantity.")
    purchases = without(purchases, purchases.index[returned])
    order, order_ids = _numbered(purchases.pop("order_id"))
    item, sold = _numbered(purchases.pop("product_id"))
    customer, customers = _numbered(purchases.pop("customer_id"))

    by_order = pd.Series(customer).where(customer != ANONYMOUS).groupby(order).agg(["min", "max"])
    # An order that names two customers goes to the first, which may leave the other with none.
    buyer, named = pd.factorize(by_order["min"], sort=True)
    orders = _orders(purchases, order, order_ids, buyer)
    place = np.argsort(orders.index).astype(np.int32)
    product_ids = sold.union(pd.Index(products.product_id), sort=False).sort_values()
    cells = place[order], product_ids.get_indexer(sold).astype(np.int32)[item]
    baskets = sparse.csr_array((np.ones(len(item), np.float32), cells), shape=(len(orders), len(product_ids)))
    baskets.data[:] = 1

    notes = []
    if returned.any():
        notes.append(f"{returned.sum():,} lines with a quantity of 0 or less are left out, as returns.")
    if shared := (by_order["min"] < by_order["max"]).sum():
        notes.append(f"{shared:,} orders name more than one customer. Each counts for the first of them by id.")
    if len(customers) and not (has(orders, "order_number") or has(orders, "ordered_at")):
        notes.append("Purchases have neither order_number nor ordered_at, so orders are taken to follow their ids.")
    orders = orders.assign(products=np.diff(baskets.indptr)).reset_index(drop=True)
    return Shop(_catalogue(products, product_ids, baskets), orders, baskets, customers[named.astype(int)], tuple(notes))


def _numbered(ids: pd.Series) -> tuple[Indices, pd.Index]:
    numbers, distinct = pd.factorize(ids, sort=True)
    return numbers.astype(np.int32), distinct


def _orders(purchases: pd.DataFrame, order: Indices, order_ids: pd.Index, customer: Indices) -> pd.DataFrame:
    """One row for each order, in sequence, indexed by its number in `order`."""
    lines = purchases.groupby(order)
    orders = pd.DataFrame({name: lines[name].min() for name in _OF_THE_ORDER})
    orders = orders.assign(order_id=order_ids, customer=customer, value=lines.value.sum(min_count=1))
    dated = orders.ordered_at[customer != ANONYMOUS].notna().all() and has(orders, "ordered_at")
    clocks = ["ordered_at", "order_number"] if dated else ["order_number", "ordered_at"]
    # Ids sort as text, so shorter ones go first: 9 before 10.
    keys = orders.assign(anonymous=customer == ANONYMOUS, digits=order_ids.str.len())
    orders = orders.loc[keys.sort_values(["anonymous", "customer", *clocks, "digits"], kind="stable").index]

    day = (orders.ordered_at - orders.ordered_at.min()) / pd.Timedelta(days=1)
    if not dated and has(orders, "days_since_prior_order"):
        day = orders.days_since_prior_order.fillna(0).groupby(orders.customer).cumsum()
    day = day.groupby(orders.customer).ffill().groupby(orders.customer).bfill().groupby(orders.customer).cummax()
    gap = day.groupby(orders.customer).diff().where(orders.customer != ANONYMOUS)
    when = orders.ordered_at.dt
    return orders.assign(
        day=day,
        days_since_prior_order=orders.days_since_prior_order if has(orders, "days_since_prior_order") else gap,
        order_dow=orders.order_dow if has(orders, "order_dow") else when.day_of_week,
        order_hour=orders.order_hour if has(orders, "order_hour") or not when.hour.any() else when.hour,
    )


def _catalogue(products: pd.DataFrame, product_ids: pd.Index, baskets: sparse.csr_array) -> pd.DataFrame:
    catalogue = products.set_index("product_id").reindex(product_ids.rename("product_id")).reset_index()
    purchases = np.bincount(baskets.indices, minlength=len(catalogue))
    return catalogue.assign(
        name=catalogue.name.fillna(catalogue.product_id),
        in_stock=catalogue.in_stock != 0,
        purchases=purchases,
        in_tail=long_tail(purchases.astype(float)),
    )

"""The grocery study's tables, and the Instacart export."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pipelines.settings import PalateError
from pipelines.studies.grocery.settings import GrocerySettings
from pipelines.tables.contract import Column, Contract
from pipelines.tables.layout import Layout, UsualFiles

if TYPE_CHECKING:
    import pandas as pd

PURCHASES = Contract(
    "purchases",
    "One row for each product in each order.",
    (
        Column("order_id", "id", "The order.", required=True, aliases=("basket_id", "transaction_id", "invoice_no")),
        Column(
            "product_id", "id", "The product.", required=True, aliases=("item", "item_id", "sku"), refers_to="products"
        ),
        Column(
            "customer_id",
            "id",
            "Who ordered. An order without one still counts towards rules and popularity.",
            aliases=("user_id", "household_id", "member_number"),
        ),
        Column("order_number", "integer", "The order's place among its customer's, earliest first.", low=0),
        Column("ordered_at", "date", "When the order was placed.", aliases=("date", "transaction_timestamp")),
        Column("days_since_prior_order", "number", "Days since the customer's order before.", low=0),
        Column("order_dow", "integer", "Day of the week, 0 to 6. Without it, that of ordered_at.", low=0, high=6),
        Column("order_hour", "integer", "Hour of the day. Without it, that of ordered_at.", low=0, high=23),
        Column("quantity", "number", "Units bought. A line that adds up to 0 or less is a return, not a purchase."),
        Column("value", "number", "What the line cost in all, in any one currency.", aliases=("sales_value", "amount")),
    ),
    key=("order_id", "product_id"),
    required=True,
    adds_up=("quantity", "value"),
    sample_by=("customer_id", "order_id"),
)
PRODUCTS = Contract(
    "products",
    "One row for each product in the catalogue.",
    (
        Column("product_id", "id", "The product.", required=True, aliases=("item_id", "sku")),
        Column("name", "text", "What shoppers see.", required=True, aliases=("product_name", "description")),
        Column("aisle", "text", "A narrow group, such as yogurt.", aliases=("category", "product_category")),
        Column("department", "text", "A broad group, such as dairy."),
        Column("in_stock", "flag", "Whether it can be offered. Blank means that it can.", default=1),
    ),
    key=("product_id",),
)


def _look_up(rows: "pd.DataFrame", table: "pd.DataFrame", key: str, columns: list[str]) -> "pd.DataFrame":
    import pandas as pd

    from pipelines.tables.values import ids

    place, distinct = pd.factorize(ids(rows[key]), use_na_sentinel=False)
    found = table[table.columns.intersection(columns)].set_axis(ids(table[key]))
    found = found[~found.index.duplicated(keep="last")].reindex(distinct).take(place).set_axis(rows.index)
    return rows.assign(**{name: found[name] for name in found})


def _with_orders(lines: "pd.DataFrame", lookups: Mapping[str, "pd.DataFrame"]) -> "pd.DataFrame":
    if "orders" not in lookups:
        return lines
    if "user_id" not in lookups["orders"]:
        raise PalateError("Instacart's orders file needs a user_id column.")
    about = ["user_id", "order_number", "order_dow", "order_hour_of_day", "days_since_prior_order"]
    return _look_up(lines[["order_id", "product_id"]], lookups["orders"], "order_id", about)


def _with_shelves(products: "pd.DataFrame", lookups: Mapping[str, "pd.DataFrame"]) -> "pd.DataFrame":
    for name in ("aisle", "department"):
        if f"{name}s" in lookups:
            products = _look_up(products, lookups[f"{name}s"], f"{name}_id", [name])
    return products


INSTACART: Layout = {
    "purchases": UsualFiles(
        ("order_products__prior", "order_products__train"),
        {"customer_id": "user_id", "order_hour": "order_hour_of_day"},
        lookups=("orders",),
        reshape=_with_orders,
    ),
    "products": UsualFiles(
        ("products",), {"name": "product_name"}, lookups=("aisles", "departments"), reshape=_with_shelves
    ),
}
LAYOUTS = {"instacart": INSTACART}


def contracts(settings: GrocerySettings) -> list[Contract]:
    return [PURCHASES, PRODUCTS]

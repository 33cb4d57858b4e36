"""A synthetic shop. Shoppers come in four kinds, restock their favourites on a cycle, and buy some things in pairs."""

from pathlib import Path

import numpy as np
import pandas as pd

AISLES = {
    ("produce", "fresh fruits"): ["Bananas", "Apples", "Lemons", "Strawberries", "Avocados", "Blueberries"],
    ("produce", "fresh vegetables"): ["Tomatoes", "Onions", "Potatoes", "Broccoli", "Zucchini", "Spinach"],
    ("dairy", "milk"): ["Whole Milk", "Skimmed Milk", "Chocolate Milk", "Goat Milk"],
    ("dairy", "yogurt"): ["Greek Yogurt", "Vanilla Yogurt", "Peach Yogurt"],
    ("dairy", "cheese"): ["Cheddar Cheese", "Mozzarella", "Cream Cheese", "Parmesan"],
    ("bakery", "bread"): ["Rye Bread", "Sourdough Bread", "Bagels", "Burger Buns"],
    ("pantry", "pasta"): ["Spaghetti", "Penne", "Pasta Sauce", "Pesto"],
    ("snacks", "chips and dips"): ["Tortilla Chips", "Potato Chips", "Salsa", "Pretzels"],
    ("snacks", "candy"): ["Milk Chocolate Bar", "Dark Chocolate Bar", "Fruit Gums"],
    ("drinks", "soft drinks"): ["Cola", "Lemonade", "Ginger Ale", "Sparkling Water"],
    ("drinks", "wine"): ["Red Wine", "White Wine", "Rosé Wine", "Sparkling Wine"],
    ("babies", "baby care"): ["Diapers", "Baby Wipes", "Pear Baby Food", "Infant Formula"],
}
KINDS_OF_SHOPPER = [
    ("fresh fruits", "fresh vegetables"),
    ("baby care", "milk"),
    ("chips and dips", "soft drinks"),
    ("wine", "cheese"),
]
PAIRS = {"Spaghetti": "Pasta Sauce", "Tortilla Chips": "Salsa", "Bagels": "Cream Cheese"}

SETTINGS = """
[study.shop]
kind = "grocery"
tables.purchases = "synthetic/grocery/purchases.csv"
tables.products = "synthetic/grocery/products.csv"
"""

_RANGES = ["", "Organic ", "Value ", "Premium "]
_MOST_ORDERS, _FAVOURITES = 14, 16


def make_shop(customers: int = 240, habits: bool = True, seed: int = 0) -> dict[str, pd.DataFrame]:
    """The study's tables. Without `habits`, every basket is the same throw of the dice, whoever fills it."""
    random = np.random.default_rng(seed)
    products = _products(random)
    appeal = random.lognormal(0, 0.9, len(products))
    chance = np.broadcast_to(8 * appeal / appeal.sum(), (customers, _MOST_ORDERS, len(products)))
    if habits:
        chance = 0.15 * chance + _restocking(products, appeal, customers, random)
    bought = random.random(chance.shape) < chance
    for first, second in PAIRS.items() if habits else ():
        follows = bought[:, :, products.name.str.endswith(first)].any(axis=2) & (random.random(bought.shape[:2]) < 0.6)
        bought[:, :, pd.Index(products.name).get_loc(second)] |= follows
    bought[np.arange(_MOST_ORDERS) >= random.integers(3, _MOST_ORDERS + 1, (customers, 1))] = False

    days = random.integers(0, 60, (customers, 1)) + random.integers(5, 10, bought.shape[:2]).cumsum(axis=1)
    hours = 24 * days + np.asarray(random.triangular(7, 17, 22, days.shape), int)
    customer, order, item = np.nonzero(bought)
    quantity = 1 + random.poisson(0.3, len(item))
    purchases = {
        "order_id": 1 + customer * _MOST_ORDERS + order,
        "customer_id": 1 + customer,
        "ordered_at": pd.Timestamp("2024-01-01") + pd.to_timedelta(hours[customer, order], unit="h"),
        "product_id": products.product_id.to_numpy()[item],
        "quantity": quantity,
        "value": (quantity * random.uniform(1, 6, len(products))[item]).round(2),
    }
    return {"purchases": pd.DataFrame(purchases), "products": products}


def write(folder: Path, random: np.random.Generator) -> str:
    for name, table in make_shop(seed=int(random.integers(2**31))).items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return SETTINGS


def _products(random: np.random.Generator) -> pd.DataFrame:
    rows = [
        (prefix + food, aisle, department)
        for (department, aisle), foods in AISLES.items()
        for food in foods
        for prefix in _RANGES
    ]
    products = pd.DataFrame(rows, columns=["name", "aisle", "department"])
    in_stock = ~products.name.str.startswith("Premium") | (random.random(len(products)) > 0.2)
    return products.assign(product_id=products.index + 1, in_stock=in_stock)


def _restocking(products: pd.DataFrame, appeal: np.ndarray, customers: int, random: np.random.Generator) -> np.ndarray:
    """Customers by orders by products: a favourite is likely in every second, third or fourth order."""
    tastes = np.array([np.where(products.aisle.isin(aisles), 25, 1) * appeal for aisles in KINDS_OF_SHOPPER])
    draws = tastes[np.arange(customers) % len(tastes)] / random.exponential(size=(customers, len(products)))
    is_favourite = draws >= np.sort(draws, axis=1)[:, [-_FAVOURITES]]
    cycle, phase = random.integers(2, 5, len(products)), random.integers(12, size=(customers, 1, len(products)))
    is_due = (np.arange(_MOST_ORDERS)[:, None] + phase) % cycle == 0
    return is_favourite[:, None] * np.where(is_due, 0.85, 0.12)

"""Synthetic café sales.

Planted: sales follow the temperature, the weekend and a promotion. The north shop is twice as noisy. `tax` is a fixed
share of sales, so it leaks them. `till` plays no part.
"""

from pathlib import Path

import numpy as np
import pandas as pd

DAYS = 700

SETTINGS = """
[study.cafes]
kind = "tabular"
tables.rows = "synthetic/tabular/sales.csv"
target = "sales"
time = "day"
groups = ["shop", "till"]
"""


def write(folder: Path, rng: np.random.Generator) -> str:
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=DAYS)})
    rows = days.merge(pd.Series(["north", "south", "harbour"], name="shop"), how="cross")
    rows["celsius"] = (12 - 9 * np.cos(rows.day.dt.day_of_year / 58) + rng.normal(0, 3, len(rows))).round(1)
    rows["promotion"] = rng.choice(["none", "cake", "coffee"], len(rows), p=[0.7, 0.15, 0.15])
    rows["till"] = rng.choice(["left", "right"], len(rows))
    is_weekend = rows.day.dt.day_of_week >= 5
    expected = 900 - 1.5 * (rows.celsius - 16) ** 2 + 150 * is_weekend + 80 * (rows.promotion == "cake")
    rows["sales"] = (expected + rng.normal(0, np.where(rows.shop == "north", 80, 40))).clip(lower=0).round(2)
    rows["tax"] = (rows.sales * 0.2).round(2)
    rows.to_csv(folder / "sales.csv", index=False)
    return SETTINGS

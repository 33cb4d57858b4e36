"""Whole studies at size, on synthetic data resampled from public sets: python -m benchmarks.size KIND [SHARE]"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks import data

Tables = dict[str, pd.DataFrame]


def grocery(share: float, rng: np.random.Generator) -> Tables:
    """206,000 customers, each a copy of a real one with a third of their products swapped within the aisle."""
    products = data.read("instacart/products.csv.gz").rename(columns={"product_name": "name"})
    products = products.merge(data.read("instacart/aisles.csv")).merge(data.read("instacart/departments.csv"))
    products = products.sort_values("aisle_id", ignore_index=True)
    real = data.read("instacart/order_products__prior.csv.gz").merge(data.read("instacart/orders.csv.gz"))
    place = pd.Index(products.product_id).get_indexer(real.product_id)
    first, last = (
        products.aisle_id.searchsorted(products.aisle_id.to_numpy()[place], side) for side in ("left", "right")
    )
    habit = real.groupby(["user_id", "product_id"]).ngroup().to_numpy()
    copies = []
    for copy in range(max(round(206 * share), 1)):
        swapped, pick = (rng.random(habit.max() + 1)[habit] for _ in range(2))
        chosen = np.where(swapped < 1 / 3, first + (pick**3 * (last - first)).astype(int), place)
        ids = {"order_id": real.order_id * 1000 + copy, "customer_id": real.user_id * 1000 + copy}
        kept = real[["order_number", "days_since_prior_order", "order_dow"]]
        copies.append(
            kept.assign(**ids, order_hour=real.order_hour_of_day, product_id=products.product_id.to_numpy()[chosen])
        )
    return {"purchases": pd.concat(copies), "products": products[["product_id", "name", "aisle", "department"]]}


def ratings(share: float, rng: np.random.Generator) -> Tables:
    """230,000 recipes with real numbers and texts drawn apart, and 1.1 million reviews."""
    count, reviews = round(230_000 * share), round(1_100_000 * share)
    numbers = _resampled(data.read("foodcom-83k/recipes.csv.gz"), count, rng)
    texts = _resampled(
        data.read("foodcom-raw/RAW_recipes.csv.gz")[["name", "tags", "steps", "ingredients"]], count, rng
    )
    recipes = numbers.join(texts).assign(
        recipe_id=range(count), author_id=_skewed(count, count // 8, rng), description=_texts(count, 200, rng)
    )
    scores = _resampled(data.read("foodcom-83k/reviews.csv.gz")[["rating"]], reviews, rng)
    scores = scores.assign(recipe_id=_skewed(reviews, count, rng), user_id=_skewed(reviews, count, rng))
    return {
        "recipes": recipes,
        "reviews": scores.assign(text=_texts(reviews, 280, rng)).drop_duplicates(["recipe_id", "user_id"]),
    }


def media(share: float, rng: np.random.Generator) -> Tables:
    """28,000 titles, and half a million reviews each by critics and users. Texts are high or low with their scores."""
    summaries = data.read("metacritic-screen/items.csv.gz").summary.dropna()
    critics = data.read("metacritic-games/critic_reviews.parquet")[["item_id", "reviewer_id", "score"]]
    users = data.read("metacritic-games/user_reviews.csv.gz")[["item_id", "reviewer_id", "score"]]
    users = pd.concat(users.assign(reviewer_id=users.reviewer_id + f"-{copy}") for copy in range(5))
    items = data.read("metacritic-games/items.csv.gz").sample(frac=share, random_state=0)
    items["summary"] = items.title + ". " + rng.choice(summaries, len(items))
    tables = {"items": items}
    for name, scores, top, length in (("critic_reviews", critics, 100, 220), ("user_reviews", users, 10, 600)):
        scores = scores[scores.item_id.isin(items.item_id)]
        tables[name] = scores.assign(text=_texts(len(scores), length, rng, (scores.score > 0.65 * top).to_numpy()))
    return tables


def _resampled(rows: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.DataFrame:
    return rows.iloc[rng.integers(len(rows), size=count)].reset_index(drop=True)


def _skewed(count: int, among: int, rng: np.random.Generator) -> np.ndarray:
    return (among * rng.random(count) ** 3).astype(int)


def _texts(count: int, length: int, rng: np.random.Generator, liked: np.ndarray | None = None) -> list[str]:
    """Distinct stretches of IMDb's reviews."""
    pools = [" ".join(reviews.text) for _, reviews in data.read("imdb/reviews.csv.gz").groupby("label")]
    starts, lengths = (
        rng.integers(min(map(len, pools)) - 20 * length, size=count),
        rng.gamma(2, length / 2, count).astype(int),
    )
    sides = rng.integers(2, size=count) if liked is None else liked.astype(int)
    return [pools[side][start : start + 20 + size] for side, start, size in zip(sides, starts, lengths, strict=True)]


def write(kind: str, share: float, folder: Path) -> str:
    tables = {"grocery": grocery, "ratings": ratings, "media": media}[kind](share, np.random.default_rng(0))
    for name, rows in tables.items():
        pa.csv.write_csv(pa.Table.from_pandas(rows, preserve_index=False), folder / f"{name}.csv")
    sources = "".join(f'tables.{name} = "{name}.csv"\n' for name in tables)
    (folder / "palate.toml").write_text(f'[study.{kind}]\nkind = "{kind}"\nnotice = "Synthetic data."\n{sources}')
    return ", ".join(f"{len(rows):,} {name}" for name, rows in tables.items())


def main(kind: str, share: float = 1) -> int:
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1) as apart:  # So that the run does not start with the generator's memory.
            rows = apart.submit(write, kind, share, Path(folder)).result()
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-m", "palate", "-C", folder, "run"]).pid, 0)
        peak_gb = usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
        times = f"{time.perf_counter() - started:.0f} s ({usage.ru_utime + usage.ru_stime:.0f} CPU s)"
        print(f"{kind}, synthetic ({rows}): {times}, peak {peak_gb:.1f} GB")
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], *map(float, sys.argv[2:])))

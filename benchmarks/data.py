"""The public data sets that the benchmarks use."""

import os
from pathlib import Path

import pandas as pd


def path(name: str) -> Path:
    if not os.environ.get("PALATE_DATA"):
        raise SystemExit("Set PALATE_DATA to the folder of public data sets: see CONTRIBUTING.md.")
    return Path(os.environ["PALATE_DATA"], name).resolve()


def read(name: str) -> pd.DataFrame:
    return pd.read_parquet(path(name)) if name.endswith(".parquet") else pd.read_csv(path(name))


def foodcom() -> pd.DataFrame:
    means = read("foodcom-83k/reviews.csv.gz").groupby("recipe_id").rating.mean()
    recipes = read("foodcom-83k/recipes.csv.gz").join(means, on="recipe_id")
    return recipes.assign(is_complex=(recipes.n_steps > 10) & (recipes.n_ingredients > 10))

import numpy as np
import pandas as pd
import pytest

SETTINGS = """
[study.s]
kind = "ratings"
tables.recipes = "recipes*.csv"
resamples = 199
grid.tree = { max_depth = [2], min_samples_split = [10] }
grid.knn.n_neighbors = [25]
grid.boosting = { rounds = [25], extra_trees = [false] }
"""


def synthetic_recipes(count=400, start=0, minutes=30):
    rng = np.random.default_rng(start)
    frame = pd.DataFrame({"recipe_id": range(start, start + count), "minutes": rng.exponential(minutes, count).round()})
    return frame.assign(rating=(4.5 - frame.minutes / 60 + rng.normal(0, 0.3, count)).clip(1, 5).round(2))


@pytest.fixture
def recipes():
    return synthetic_recipes


@pytest.fixture
def small(workspace):
    """A small ratings project that has not been run."""
    return workspace.write(SETTINGS, recipes=synthetic_recipes())


@pytest.fixture
def settings():
    return SETTINGS

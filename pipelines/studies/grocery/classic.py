"""The classic recommender's own test: grid-search its RMSE on rescaled purchase counts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pipelines.learn.choice import Params, Search
from pipelines.learn.search import RMSE, Family, Grid, search
from pipelines.recommend.factors import RatingFactors, as_ratings
from pipelines.recommend.histories import Floats, Histories, Indices, rows_of
from pipelines.studies.grocery.fitting import Grids

GRID: Grid = {"factors": [4, 12], "penalty": [3.0, 15.0]}
HIDDEN_EVERY = 5


class Cells(NamedTuple):
    shown: sparse.csr_array
    people: Indices
    items: Indices
    hidden: Floats


def search_rating_factors(histories: Histories, overrides: Grids, seed: int) -> Search:
    def hide(ratings: sparse.csr_array) -> Cells:
        hidden = np.random.default_rng(seed).permutation(ratings.nnz) % HIDDEN_EVERY == 0
        people, items = rows_of(ratings), ratings.indices
        shown = sparse.csr_array((ratings.data[~hidden], (people[~hidden], items[~hidden])), shape=ratings.shape)
        return Cells(shown, people[hidden], items[hidden], ratings.data[hidden])

    def of_the_mean(cells: Cells, _: Sequence[Params]) -> Iterator[Floats]:
        yield (cells.hidden - cells.shown.data.mean()) ** 2

    def of_factors(cells: Cells, points: Sequence[Params]) -> Iterator[Floats]:
        for point in points:
            model = RatingFactors.of_ratings(cells.shown, seed=seed, **point)
            yield (cells.hidden - model.predict(cells.shown, cells.people, cells.items)) ** 2

    families = [
        Family("mean", of_the_mean, tags=("baseline",)),
        Family("rating_factors", of_factors, GRID, ("classic",)),
    ]
    split = "a fifth of the customer-product counts, rescaled to 1 to 5, hidden at random"
    return search(families, [as_ratings(histories.matrix)], hide, RMSE, split=split, grid=overrides)

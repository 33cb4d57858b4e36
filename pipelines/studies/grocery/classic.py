"""The classic recommender's own test: grid-search its RMSE on rescaled purchase counts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pipelines.learn.choice import Params, Search
from pipelines.learn.family import Family, Grids
from pipelines.learn.search import RMSE, search
from pipelines.recommend.factors import RatingFactors, as_ratings
from pipelines.recommend.histories import Floats, Histories, Indices, rows_of
from pipelines.studies.grocery.families import RATING_FACTORS

HIDDEN_EVERY = 5
_MEAN = Family("mean", "the mean", tags=("baseline",))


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

    def losses(family: Family, cells: Cells, points: Sequence[Params]) -> Iterator[Floats]:
        for point in points:
            if family is _MEAN:
                yield (cells.hidden - cells.shown.data.mean()) ** 2
            else:
                model = RatingFactors.of_ratings(cells.shown, seed=seed, **point)
                yield (cells.hidden - model.predict(cells.shown, cells.people, cells.items)) ** 2

    split = "a fifth of the customer-product counts, rescaled to 1 to 5, hidden at random"
    return search(
        [_MEAN, RATING_FACTORS], [as_ratings(histories.matrix)], hide, losses, RMSE, split=split, grid=overrides
    )

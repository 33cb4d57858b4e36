"""The scorers to beat: what most people choose, and what this person chose before."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pipelines.recommend.histories import Floats, Histories, Indices, rows_of, values_at
from pipelines.recommend.scorer import Scorer, Texts, as_text

POPULAR = "A popular choice"


@dataclass(frozen=True)
class Popularity(Scorer):
    """The same list for everyone."""

    shares: Floats  # of all visits, those that hold each item

    @classmethod
    def fit(cls, histories: Histories) -> Self:
        counts = np.bincount(histories.visits.indices, minlength=histories.n_items)
        return cls((counts / max(1, histories.visits.shape[0])).astype(np.float32))

    def score(self, histories: Histories) -> Floats:
        return np.tile(self.shares, (len(histories), 1))

    def explain(self, histories: Histories, people: Indices, items: Indices, names: Texts) -> Texts:
        return np.full(len(items), POPULAR, object)


@dataclass(frozen=True)
class BuyAgain(Popularity):
    """A customer's own products, most often bought first. Popularity breaks ties and fills the list."""

    def score(self, histories: Histories) -> Floats:
        scores, counts = super().score(histories), histories.matrix
        scores[rows_of(counts), counts.indices] += counts.data
        return scores

    def explain(self, histories: Histories, people: Indices, items: Indices, names: Texts) -> Texts:
        return bought_before(histories, people, items, super().explain(histories, people, items, names))


def bought_before(histories: Histories, people: Indices, items: Indices, otherwise: Texts) -> Texts:
    """How often the customer bought each item, or the reason in `otherwise` if they never did."""
    times = values_at(histories.matrix, people, items)
    orders = histories.n_visits[people]
    often = "In " + as_text(times) + " of " + as_text(orders) + " orders"
    return np.where(times == 0, otherwise, np.where(orders == 1, "In the last order", often))

"""Customers who shop alike, on time-decayed purchase frequencies, as in TIFU-KNN."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from pipelines.recommend.baselines import POPULAR, bought_before
from pipelines.recommend.histories import Floats, Histories, Indices, largest_in_rows, rows_of, values_at, with_values
from pipelines.recommend.ranking import top_k
from pipelines.recommend.scorer import Scorer, Texts, as_text

MAX_PANEL = 5000  # Neighbours come from a panel of customers, so that a list costs the same in a shop of any size.
PANEL_ITEMS = 120  # kept for each of them; the rest of a long history is faint, and slow to add up
CROWD_WEIGHT = 0.5  # The average customer counts as one more neighbour, this similar.


def frequencies(histories: Histories, decay: float) -> sparse.csr_array:
    """People by items: the share of visits that hold the item, each visit counting `decay` times the next one."""
    weights = decay**histories.visits_ago
    return histories.weighted(weights / np.bincount(histories.visitors, weights)[histories.visitors])


@dataclass(frozen=True)
class Neighbours(Scorer):
    panel: sparse.csr_array  # customers by items: their frequencies
    crowd: Floats  # everyone's mean frequencies
    decay: float
    own_weight: float
    neighbours: int

    @classmethod
    def fit(
        cls, histories: Histories, *, decay: float = 0.9, own_weight: float = 0.7, neighbours: int = 100, seed: int = 0
    ) -> Self:
        everyone = frequencies(histories, decay)
        shoppers = np.random.default_rng(seed).permutation(np.flatnonzero(histories.n_visits))
        crowd = everyone.sum(axis=0) / np.float32(max(1, len(shoppers)))
        return cls(largest_in_rows(everyone[shoppers[:MAX_PANEL]], PANEL_ITEMS), crowd, decay, own_weight, neighbours)

    def score(self, histories: Histories) -> Floats:
        own = frequencies(histories, self.decay)
        weights = self._nearest(own)
        rest = ((1 - self.own_weight) / (weights.sum(axis=1) + CROWD_WEIGHT)).astype(np.float32)
        theirs = with_values(weights, weights.data * rest[rows_of(weights)]) @ self.panel
        scores = (theirs + self.own_weight * own).toarray()
        scores += np.outer(CROWD_WEIGHT * rest, self.crowd)
        return scores

    def explain(self, histories: Histories, people: Indices, items: Indices, names: Texts) -> Texts:
        nearest = self._nearest(frequencies(histories, self.decay))
        buyers = values_at(nearest.sign() @ self.panel.sign(), people, items)
        asked = np.diff(nearest.indptr)[people]
        alike = "Bought by " + as_text(buyers) + " of the " + as_text(asked) + " most similar customers"
        return bought_before(histories, people, items, np.where(buyers > 0, alike, POPULAR))

    def _nearest(self, own: sparse.csr_array) -> sparse.csr_array:
        """People by panel: the cosine with each of their nearest neighbours."""
        likeness = (self._directions(own) @ self._panel_directions).toarray()
        people, _, others, cosines = top_k(likeness, self.neighbours, likeness > 0).entries()
        return sparse.csr_array((cosines, (people.astype(np.int32), others.astype(np.int32))), shape=likeness.shape)

    def _directions(self, profiles: sparse.csr_array) -> sparse.csr_array:
        # Everyone buys bananas, so sharing a rarer product says more.
        values = np.sqrt(profiles.data) * self._rarity[profiles.indices]
        lengths = np.sqrt(np.bincount(rows_of(profiles), values**2))
        return with_values(profiles, values / np.maximum(lengths, 1e-12)[rows_of(profiles)])

    @cached_property
    def _rarity(self) -> Floats:
        return np.log1p(self.panel.shape[0] / (1 + np.bincount(self.panel.indices, minlength=len(self.crowd))))

    @cached_property
    def _panel_directions(self) -> sparse.csr_array:
        return self._directions(self.panel).T.tocsr()

"""The products that the ranker considers for each customer, with their features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pipelines.recommend.factors import ImplicitALS
from pipelines.recommend.features import Columns, by_aisle, customer_features, habits, product_features
from pipelines.recommend.histories import Floats, Histories, Indices, largest_in_rows, rows_of, with_values
from pipelines.recommend.neighbours import Neighbours
from pipelines.recommend.ranking import top_k

OWN, FROM_NEIGHBOURS, FROM_FACTORS = 70, 25, 10  # candidates for each customer
DECAY, OWN_WEIGHT = 0.93, 0.5
AISLE_FEATURES = ("share_decayed_0.8", "orders_since_last", "cycles_due")


@dataclass(frozen=True)
class Candidates:
    people: Indices
    items: Indices
    features: Columns

    def table(self) -> Floats:
        return np.stack([self.features[name] for name in sorted(self.features)], axis=1, dtype=np.float32)


@dataclass(frozen=True)
class Evidence:
    """What everyone's orders say about the products."""

    neighbours: Neighbours
    factors: ImplicitALS
    products: Columns
    aisles: Indices

    @classmethod
    def fit(cls, histories: Histories, aisles: Indices, seed: int) -> Self:
        neighbours = Neighbours.fit(histories, decay=DECAY, own_weight=OWN_WEIGHT, neighbours=40, seed=seed)
        factors = ImplicitALS.fit(histories, factors=16, penalty=50.0, sweeps=3, seed=seed)
        return cls(neighbours, factors, product_features(histories, aisles), aisles)

    def state(self) -> dict[str, Any]:
        return vars(self) | {"neighbours": self.neighbours.state(), "factors": self.factors.state()}

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        neighbours, factors = Neighbours.restore(state["neighbours"]), ImplicitALS.restore(state["factors"])
        return cls(neighbours, factors, state["products"], state["aisles"])

    def candidates(self, histories: Histories, alike: Floats) -> Candidates:
        """Each customer's likeliest own products, and new ones from neighbours (scored in `alike`) and factors."""
        suited = self.factors.score(histories)
        people, items = self._shortlist(histories, alike, suited)
        features = habits(histories).at(people, items)
        aisle = habits(by_aisle(histories, self.aisles)).at(people, self.aisles[items])
        features |= {f"aisle_{name}": aisle[name] for name in AISLE_FEATURES}
        features |= {name: values[people] for name, values in customer_features(histories).items()}
        features |= {name: values[items] for name, values in self.products.items()}
        features |= {
            "neighbours": alike[people, items],
            "neighbours_alone": alike[people, items] - OWN_WEIGHT * np.nan_to_num(features[f"share_decayed_{DECAY}"]),
            "factors": suited[people, items],
            "share_of_aisle": features["share_decayed_0.8"] / (aisle["share_decayed_0.8"] + 1e-6),
            "orders_since_replaced": features["orders_since_last"] - aisle["orders_since_last"],
        }
        return Candidates(people, items, features)

    def _shortlist(self, histories: Histories, alike: Floats, suited: Floats) -> tuple[Indices, Indices]:
        known = histories.matrix
        own = largest_in_rows(with_values(known, alike[rows_of(known), known.indices]), OWN)
        keys = [rows_of(own).astype(np.int64) * histories.n_items + own.indices]
        unseen = ~histories.seen()
        for scores, k in ((alike, FROM_NEIGHBOURS), (suited, FROM_FACTORS)):
            people, _, items, _ = top_k(scores, k, unseen).entries()
            keys.append(people * histories.n_items + items)
        people, items = np.divmod(np.unique(np.concatenate(keys)), histories.n_items)
        return people, items

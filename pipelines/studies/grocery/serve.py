"""What users ask of a published grocery study."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from pipelines.recommend.baselines import Popularity
from pipelines.recommend.histories import Floats, Histories, Indices, Mask
from pipelines.recommend.ranking import Lists, shortfall, top_k, top_k_with_tail
from pipelines.recommend.scorer import Scorer, Texts, map_batches, restored
from pipelines.settings import PalateError, unknown
from pipelines.studies.grocery.families import SCORERS
from pipelines.studies.grocery.listing import EVERYONE, MIN_BUYERS, PRODUCT, each_pair_once, listing
from pipelines.studies.study import Id, K, Study, Text, method, noted

if TYPE_CHECKING:
    from pipelines.text.search import SearchIndex

NEW_CUSTOMER = "new"
FALLBACK = "Fallback: a best seller, as this customer has no orders on record"
NEUTRAL_RATING = 2.5
DISLIKE_WEIGHT = 0.5

Aisle = Annotated[Text | None, Field(description="Only products from this aisle.")]
Rating = Annotated[float, Field(ge=1, le=5)]


class GroceryStudy(Study):
    @property
    def menu(self) -> dict[str, str]:
        return {
            "search": "Search",
            "recommend": "Customer's lists",
            "to_rate": "New customer",
            "goes_with": "Basket",
            "segments": "Segments",
            "rules": "Rules",
        }

    @method
    def recommend(
        self,
        customers: Annotated[Sequence[Id] | None, Field(description="Customers' ids.")] = None,
        ratings: Annotated[
            dict[Id, Rating] | None, Field(description="A new customer's 1 to 5, by product id.")
        ] = None,
        k: K = 10,
        aisle: Aisle = None,
        long_tail: Annotated[float, Field(ge=0, le=1, description="The least share from the long tail.")] = 0,
        exclude: Annotated[Sequence[Id], Field(description="Products to leave out.")] = (),
        only: Annotated[
            Literal["again", "new"] | None, Field(description="Only products bought before, or not.")
        ] = None,
    ) -> pd.DataFrame:
        """What each customer is likely to buy next, or what suits a new one who has rated a few products."""
        if (customers is None) == (ratings is None):
            raise PalateError("Give either customers or ratings.")
        allowed = self._on_offer(aisle, exclude)
        if ratings is not None:
            return self._for_newcomer(ratings, k, long_tail, allowed)

        asked = pd.Index(customers, dtype="str").unique()
        places = self._customers.get_indexer(asked)

        def lists_of(ids: pd.Index, scorer: Scorer, histories: Histories) -> tuple[Lists, pd.DataFrame]:
            def rank(people: Indices, batch: Histories) -> tuple[Lists, pd.DataFrame]:
                open_to = allowed if only is None else allowed & (batch.seen() == (only == "again"))
                lists = top_k_with_tail(scorer.score(batch), k, self._in_tail, long_tail, open_to)
                return lists, listing(lists, scorer, batch, ids[people], self._catalogue, self._names)

            lists, rows = zip(*map_batches(rank, histories), strict=True)
            return Lists.join(lists), pd.concat(rows, ignore_index=True)

        strangers, parts = asked[places < 0], []
        if len(strangers) < len(asked):
            scorer, histories = self._recommender
            parts.append(lists_of(asked[places >= 0], scorer, histories.take(places[places >= 0])))
        if len(strangers) or not parts:
            lists, rows = lists_of(strangers, self._best_sellers, self._empty_histories(len(strangers)))
            parts.append((lists, rows.assign(reason=FALLBACK)))
        rows = pd.concat([rows for _, rows in parts], ignore_index=True)
        rows = rows.iloc[np.argsort(asked.get_indexer(rows.customer_id), kind="stable")].reset_index(drop=True)
        fallback = (
            f"No orders are on record for {_some(strangers)}, so best sellers stand in." if len(strangers) else ""
        )
        return noted(rows, fallback, self._shortfall(Lists.join([lists for lists, _ in parts]), k, long_tail))

    @method
    def search(
        self, text: Annotated[Text, Field(description="Part of a name, an aisle or a department.")], k: K = 10
    ) -> pd.DataFrame:
        """Find products. Typing slips and unfinished words are forgiven."""
        found = self._products(*self._index.search(text, k))
        return noted(found, "" if len(found) else "No match.")

    @method
    def similar(self, product_id: Id, k: K = 10) -> pd.DataFrame:
        """Products in stock that are described like this one."""
        found = self._products(*self._index.similar(self._items([product_id])[0], k, self._on_offer()))
        return noted(found, "" if len(found) else "No product in stock is described like it.")

    @method
    def goes_with(
        self, products: Annotated[Sequence[Id], Field(min_length=1, description="The basket.")], k: K = 10
    ) -> pd.DataFrame:
        """What to add to a basket. The score is how much its products raise the chance of each, summed."""
        basket, allowed = self._items(products), self._on_offer(exclude=products)
        rules = self._links[self._links.antecedent.isin(basket) & allowed[self._links.consequent]]
        gains = np.bincount(rules.consequent, rules.gain, len(allowed)).astype(float)
        lists = top_k(gains[None], k, gains > 0)
        _, _, items, scores = lists.entries()
        clearest = rules.drop_duplicates("consequent").set_index("consequent").loc[items]
        shares = clearest.confidence.map("{:.0%}".format).to_numpy(object)
        found = self._products(items, scores).assign(
            reason="In " + shares + " of orders with " + self._names[clearest.antecedent]
        )
        return noted(found, shortfall(lists, k) if len(found) else "No rule starts from these products.")

    @method
    def to_rate(self, aisle: Aisle = None, k: K = 10) -> pd.DataFrame:
        """Well-known products for a new customer to rate, from as many aisles as possible."""
        shares = self._best_sellers.shares
        items = self._by_sales[self._on_offer(aisle)[self._by_sales]]
        shelves = pd.Series(self._aisles[0][items])
        items = items[np.argsort(shelves.groupby(shelves).cumcount().to_numpy(), kind="stable")[:k]]
        return noted(
            self._products(items, shares[items]),
            f"Only {len(items)} of the {k} asked for are in stock." if len(items) < k else "",
        )

    @method
    def rules(
        self,
        segment: Annotated[Id, Field(description="A segment's id, or all for everyone.")] = EVERYONE,
        product_id: Annotated[Id | None, Field(description="Only rules that start from this product.")] = None,
        k: K = 20,
    ) -> pd.DataFrame:
        """The significant rules, clearest first. Each pair is given once, in its surer direction."""
        segments = [
            EVERYONE,
            *(self.table("segments").segment if segment != EVERYONE and "segments" in self.tables else ()),
        ]
        if segment not in segments:
            raise PalateError(unknown("segment", segment, segments))
        rules = self._rules[self._rules.segment == segment]
        if product_id is not None:
            self._items([product_id])
            rules = rules[rules.antecedent == product_id]
        rules = each_pair_once(rules.head(2 * k))
        return noted(rules.head(k).reset_index(drop=True), "" if len(rules) else "There is no such rule.")

    @property
    def aisles(self) -> list[str]:
        return list(self._aisles[1])

    def _for_newcomer(self, ratings: dict[str, float], k: int, long_tail: float, allowed: Mask) -> pd.DataFrame:
        items, leaning = (
            self._items(list(ratings)),
            (np.array(list(ratings.values())) - NEUTRAL_RATING) / NEUTRAL_RATING,
        )
        # Three made-up customers: one who buys what is liked, one who buys what is not, and one who has bought nothing.
        felt = leaning != 0
        three = Histories.of_scores(leaning[felt] < 0, items[felt], abs(leaning[felt]), (3, len(allowed)))
        liked, disliked, usual = self._newcomer.score(three)
        scores = liked - DISLIKE_WEIGHT * np.maximum(disliked - usual, 0)
        allowed[items] = False
        lists = top_k_with_tail(scores[None], k, self._in_tail, long_tail, allowed)
        rows = listing(
            lists, self._newcomer, three.take(np.array([0])), pd.Index([NEW_CUSTOMER]), self._catalogue, self._names
        )
        is_personal = type(self._newcomer) is not Popularity
        why = "" if is_personal else "No model was shown to beat best sellers for new customers, so those are listed."
        return noted(rows, why, self._shortfall(lists, k, long_tail))

    def _shortfall(self, lists: Lists, k: int, long_tail: float) -> str:
        from_tail = (self._in_tail[lists.items] & lists.filled).sum(axis=1)
        too_few = (from_tail < round(long_tail * k, 9)).any()
        return shortfall(lists, k) or ("The long tail has too few products left to fill its share." if too_few else "")

    def _on_offer(self, aisle: str | None = None, exclude: Sequence[str] = ()) -> Mask:
        allowed = self._catalogue.in_stock.to_numpy(copy=True)
        if aisle:
            codes, names = self._aisles
            named = np.flatnonzero(names.str.lower() == aisle.strip().lower())
            if not len(named):
                raise PalateError(unknown("aisle", aisle, names))
            allowed &= np.isin(codes, named)
        left_out = self._product_ids.get_indexer(exclude)
        allowed[left_out[left_out >= 0]] = False
        return allowed

    def _items(self, product_ids: Sequence[str]) -> Indices:
        items = self._product_ids.get_indexer(product_ids)
        if (items < 0).any():
            raise PalateError(f"There is no product {_some(pd.Index(product_ids)[items < 0])}. Find ids with search.")
        return items

    def _products(self, items: Indices, scores: Floats) -> pd.DataFrame:
        about = {column: self._catalogue[column].array.take(items) for column in PRODUCT}
        return pd.DataFrame(
            about | {"score": scores.astype(float), "in_stock": self._catalogue.in_stock.to_numpy()[items]}
        )

    def _empty_histories(self, people: int) -> Histories:
        return Histories.of_scores([], [], [], (people, len(self._catalogue)))

    @cached_property
    def _catalogue(self) -> pd.DataFrame:
        return self.table("products")

    @cached_property
    def _product_ids(self) -> pd.Index:
        return pd.Index(self._catalogue.product_id.to_numpy(object), object)

    @cached_property
    def _customers(self) -> pd.Index:
        return pd.Index(self.table("customers").customer_id.to_numpy(object), object)

    @cached_property
    def _names(self) -> Texts:
        return self._catalogue.name.to_numpy(object)

    @cached_property
    def _in_tail(self) -> Mask:
        return self._catalogue.in_tail.to_numpy()

    @cached_property
    def _aisles(self) -> tuple[Indices, pd.Index]:
        return pd.factorize(self._catalogue.aisle, sort=True)

    @cached_property
    def _best_sellers(self) -> Popularity:
        return Popularity((self._catalogue.purchases / self._catalogue.purchases.sum()).to_numpy(np.float32))

    @cached_property
    def _by_sales(self) -> Indices:
        return np.argsort(-self._best_sellers.shares, kind="stable")

    @cached_property
    def _index(self) -> "SearchIndex":
        from pipelines.text.search import SearchIndex

        return SearchIndex.restore(self.model("search"))

    @cached_property
    def _recommender(self) -> tuple[Scorer, Histories]:
        model = self.model("recommender")
        return restored(model["scorer"], SCORERS), Histories(**model["histories"])

    @cached_property
    def _newcomer(self) -> Scorer:
        return restored(self.model("newcomer"), SCORERS)

    @cached_property
    def _rules(self) -> pd.DataFrame:
        rules = self.table("rules")
        return rules[rules.significant]

    @cached_property
    def _links(self) -> pd.DataFrame:
        """Everyone's rules between products as numbers, the greatest gain in confidence first."""
        rules = self._rules[(self._rules.segment == EVERYONE) & (self._rules.buyers >= MIN_BUYERS)]
        sides = {side: self._product_ids.get_indexer(rules[side]) for side in ("antecedent", "consequent")}
        trust = rules.buyers / (rules.buyers + 3 * MIN_BUYERS)
        links = rules[["confidence"]].assign(**sides, gain=trust * rules.confidence * (1 - 1 / rules.lift))
        return links.sort_values("gain", ascending=False)


def _some(ids: pd.Index) -> str:
    return ", ".join(map(repr, ids[:3])) + (f" and {len(ids) - 3:,} more" if len(ids) > 3 else "")

"""Lists for someone who has only named a few products: which scorer to use, and how well it does."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from pipelines.learn.choice import Candidate
from pipelines.recommend.baselines import Popularity
from pipelines.recommend.histories import Floats, Histories, Indices, largest_in_rows, with_values
from pipelines.recommend.metrics import recall
from pipelines.recommend.ranking import Lists, top_k
from pipelines.recommend.scorer import Scorer, map_batches, saved
from pipelines.report import charts
from pipelines.report.part import Part, Section, Table
from pipelines.stats.gaps import paired_gap
from pipelines.studies.grocery.accuracy import beats
from pipelines.studies.grocery.contest import MIN_CUSTOMERS
from pipelines.studies.grocery.families import BY_NAME, FOR_NEWCOMERS
from pipelines.studies.grocery.recall import K, search_by_recall
from pipelines.studies.grocery.shop import ANONYMOUS, Shop

KNOWN = (3, 5, 10)
MAX_STRANGERS = 1500  # for validation, and as many again for the test


@dataclass(frozen=True)
class Strangers:
    """Customers who are kept out of training, and name a few products that they bought before their last order."""

    named: sparse.csr_array
    """Ten products each. The higher the value, the sooner it is named."""
    wanted: sparse.csr_array
    """The rest of their last order."""

    @classmethod
    def of(cls, histories: Histories, seed: int) -> "Strangers":
        past, last = histories.before_last().matrix, histories.last().matrix
        # A draw without replacement, in which a product bought twice as often is twice as likely to be named.
        draws = past.data / np.random.default_rng(seed).exponential(size=past.nnz)
        named = largest_in_rows(with_values(past, draws), max(KNOWN))
        return cls(named, last - last.multiply(named.sign()))

    def recall(self, scorer: Scorer, known: int, people: Indices) -> Floats:
        named = self.named[people]

        def lists(rows: Indices, batch: Histories) -> Lists:
            # All ten are kept off the list, so that every number of known products faces the same task.
            return top_k(scorer.score(batch), K, ~named[rows].astype(bool).toarray())

        told = largest_in_rows(named, known).sign().tocoo()
        histories = Histories.of_scores(told.row, told.col, told.data, told.shape)
        return recall(Lists.join(map_batches(lists, histories)), self.wanted[people], K)


def welcome_newcomers(shop: Shop, sample_customers: int, resamples: int, seed: int) -> Part:
    everyone = _shoppers(shop)
    histories = everyone.take(np.random.default_rng(seed).permutation(len(everyone))[:sample_customers])
    strangers = Strangers.of(histories, seed)
    able = np.flatnonzero((np.diff(strangers.named.indptr) == max(KNOWN)) & (strangers.wanted.sum(axis=1) > 0))
    size = min(MAX_STRANGERS, len(histories) // 4, len(able) // 2)
    if size < MIN_CUSTOMERS:
        why = "New customers get best sellers: too few customers have bought ten products to test anything better."
        return Part(models={"newcomer": saved(Popularity.fit(everyone))}, limits=[why])
    validated, tested = able[:size], able[size : 2 * size]

    def fit(candidate: Candidate, known: Histories) -> Scorer:
        return BY_NAME[candidate.family].fit(known, candidate.params, seed)

    def fit_without(people: Indices, candidate: Candidate) -> Scorer:
        return fit(candidate, histories.take(np.setdiff1d(np.arange(len(histories)), people)))

    def recall_of(candidate: Candidate) -> Floats:
        scorer = fit_without(able[: 2 * size], candidate)
        return np.mean([strangers.recall(scorer, known, validated) for known in KNOWN], axis=0)

    split = f"{size:,} customers left out of training, each naming 3, 5 and 10 products"
    search = search_by_recall(FOR_NEWCOMERS, recall_of, split=split)
    challenger = fit_without(tested, search.challenger)
    ours = {known: strangers.recall(challenger, known, tested) for known in KNOWN}
    popular = strangers.recall(fit_without(tested, search.baseline), min(KNOWN), tested)
    gap = paired_gap(ours[5], popular, alternative="greater", resamples=resamples, seed=seed)
    question = "Do five known products give a new customer a better list than popularity?"

    family = search.challenger.family
    curve = pd.DataFrame(ours).mean().rename_axis("known_products").to_frame("recall_at_10")
    curve["popularity"] = popular.mean()
    shown = curve.rename(columns={"recall_at_10": search.titles[family]}).rename_axis("known products")
    text = (
        f"A new customer rates a few products, and gets a list from the {search.titles[search.chosen.family]} scorer. "
        f"For the test, {size:,} customers were left out of training. Each named products that they had bought, "
        "and their list was scored against the rest of their last order."
    )
    chart = charts.lines("Accuracy for a new customer", dict(shown.items()), x="known products", y="Recall@10")
    return Part(
        findings={"new_customers": beats(gap, question, family)},
        sections=[Section("New customers", [text, chart, Table("Recall@10", shown.reset_index())])],
        tables={"new_customer_accuracy": curve.reset_index()},
        models={"newcomer": saved(fit(search.chosen, everyone))},
        searches={"new_customers": search},
    )


def _shoppers(shop: Shop) -> Histories:
    """The known customers, or where there are none, each order as a customer of its own."""
    if (shop.orders.customer != ANONYMOUS).any():
        return shop.histories
    return Histories(shop.baskets, np.arange(len(shop.orders) + 1), shop.orders.day.to_numpy(np.float32))

"""What the ranker knows about a customer, a product and the two together, from earlier orders alone."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pipelines.recommend.histories import Floats, Histories, Indices, rows_of

Columns = dict[str, Floats]

ORDER_DECAYS = (0.5, 0.8, 0.93)
HALF_LIVES_DAYS = (14, 60)


@dataclass(frozen=True)
class Habits:
    """One row for each (customer, product) pair that was ever bought, sorted."""

    people: Indices
    items: Indices
    n_items: int
    columns: Columns

    def at(self, people: Indices, items: Indices) -> Columns:
        """The columns for these pairs, blank for a pair that was never bought."""
        keys = np.append(self.people * self.n_items + self.items, np.iinfo(np.int64).max)
        wanted = people * self.n_items + items
        rows = np.searchsorted(keys, wanted)
        rows[keys[rows] != wanted] = -1
        return {name: np.append(values, np.nan)[rows] for name, values in self.columns.items()}


def habits(histories: Histories) -> Habits:
    """How often, how lately and how regularly each customer has bought each of their products."""
    visitors, orders_ago, days_ago = histories.visitors, histories.visits_ago, _days_ago(histories)
    visit = rows_of(histories.visits)
    keys = visitors[visit] * histories.n_items + histories.visits.indices
    order = np.argsort(keys, kind="stable")
    keys, visit = keys[order], visit[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    times = np.diff(starts, append=len(keys))
    people, items = np.divmod(keys[starts], histories.n_items)
    first, last, before = visit[starts], visit[starts + times - 1], visit[starts + np.maximum(times - 2, 0)]
    repeats = np.where(times > 1, times - 1, np.nan)

    def share(weights: Floats) -> Floats:
        return np.add.reduceat(weights[visit], starts) / np.bincount(visitors, weights)[people]

    # A product that comes home in small baskets is one that the customer makes the trip for.
    smallness = 1 / np.maximum(np.diff(histories.visits.indptr), 1)
    cycle_days = (days_ago[first] - days_ago[last]) / repeats
    columns = {
        "times": times,
        "share": times / histories.n_visits[people],
        "share_since_first": times / (orders_ago[first] + 2),
        "share_of_small_baskets": share(smallness * 0.93**orders_ago),
        "share_of_large_baskets": share(0.93**orders_ago / smallness),
        **{f"share_decayed_{decay}": share(decay**orders_ago) for decay in ORDER_DECAYS},
        **{f"share_in_{days}_days": share(0.5 ** (days_ago / days)) for days in HALF_LIVES_DAYS},
        "orders_since_last": orders_ago[last],
        "orders_since_first": orders_ago[first],
        "orders_since_last_but_one": np.where(times > 1, orders_ago[before], np.nan),
        "days_since_last": days_ago[last],
        "cycle_days": cycle_days,
        "cycles_due": (days_ago[last] + _pace_days(histories)[people]) / (cycle_days + 1),
        "cycles_missed": (orders_ago[last] + 1) * repeats / np.maximum(orders_ago[first] - orders_ago[last], 1),
    }
    return Habits(people, items, histories.n_items, columns)


def customer_features(histories: Histories) -> Columns:
    lines = np.diff(histories.visits.indptr[histories.starts])
    latest, shopped = histories.starts[1:] - 1, histories.n_visits > 0
    last_size, last_gap = np.full((2, len(histories)), np.nan)
    last_size[shopped] = np.diff(histories.visits.indptr)[latest[shopped]]
    last_gap[histories.n_visits > 1] = _days_ago(histories)[latest[histories.n_visits > 1] - 1]
    return {
        "orders": histories.n_visits,
        "basket_size": lines / np.maximum(histories.n_visits, 1),
        "variety": np.diff(histories.matrix.indptr) / np.maximum(lines, 1),
        "last_basket_size": last_size,
        "pace_days": _pace_days(histories),
        "last_gap_days": last_gap,
    }


def product_features(histories: Histories, aisles: Indices) -> Columns:
    """Each product's reach, trend and loyalty. A rate from few buyers is shrunk towards that of the aisle."""
    visits, counts = histories.visits, histories.matrix
    orders_ago = histories.visits_ago

    def total(values: Floats) -> Floats:
        return np.bincount(counts.indices, values, histories.n_items).astype(float, copy=False)

    def rate(hits: Floats, tries: Floats, prior_tries: float) -> Floats:
        overall = hits.sum() / np.maximum(tries.sum(), 1e-9)
        usual = (np.bincount(aisles, hits) + prior_tries * overall) / (np.bincount(aisles, tries) + prior_tries)
        return (hits + prior_tries * usual[aisles]) / (tries + prior_tries)

    def reach(weights: Floats) -> Floats:
        per_customer = weights / np.bincount(histories.visitors, weights)[histories.visitors]
        return per_customer.astype(np.float32) @ visits / max(1, np.count_nonzero(histories.n_visits))

    followed = np.flatnonzero(orders_ago > 0)
    chances = visits[followed]
    sizes = np.maximum(np.diff(visits.indptr), 1)
    buyers, lately, always = total(np.ones(counts.nnz)), reach(0.6**orders_ago), reach(np.ones(len(orders_ago)))
    floor = 1 / max(1, len(histories))
    return {
        "product_reach": lately,
        "product_trend": (lately + floor) / (always + floor),
        "product_returners": rate(total(counts.data > 1), buyers, 5),
        "product_next_order": rate(chances.multiply(visits[followed + 1]).sum(axis=0), chances.sum(axis=0), 20),
        "product_smallness": rate((1 / sizes).astype(np.float32) @ visits, total(counts.data), 10),
    }


def by_aisle(histories: Histories, aisles: Indices) -> Histories:
    """The same visits, as the aisles that they took something from."""
    visits = histories.visits
    shape = (visits.shape[0], int(aisles.max()) + 1)
    merged = sparse.csr_array((visits.data, aisles[visits.indices], visits.indptr), shape=shape, copy=True)
    merged.sum_duplicates()
    return Histories(merged.sign(), histories.starts, histories.days)


def _days_ago(histories: Histories) -> Floats:
    return histories.days[histories.starts[1:][histories.visitors] - 1] - histories.days


def _pace_days(histories: Histories) -> Floats:
    """Each customer's mean days between orders."""
    pace, regular = np.full(len(histories), np.nan), histories.n_visits > 1
    pace[regular] = _days_ago(histories)[histories.starts[:-1][regular]] / (histories.n_visits[regular] - 1)
    return pace

"""Weighted k-means, with k chosen by silhouette and stability, and ids that survive a refresh."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, pairwise_distances, silhouette_score

from pipelines.learn.choice import Candidate, Search, Trial

SAMPLE_ROWS = 3000  # The silhouette is quadratic in rows, so k is chosen on a sample. The final fit uses every row.
RESAMPLES = 8
STARTS = 8  # With fewer, refits differ by their local optima and stable clusters look unstable.
STABLE = 0.7  # Mean adjusted Rand index. An even cloud of points, cut anywhere, scores well below this.
NEAR_BEST = 0.9  # The silhouette favours k = 2, so a finer split wins when it keeps this share of the best one.

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Clustering:
    """Clusters of rows, and how their number was chosen."""

    labels: pd.Series
    """The id of each row's cluster, indexed like the points."""
    centres: pd.DataFrame
    """One row for each cluster, indexed by id. Pass it as `previous` at the next refresh."""
    choice: pd.DataFrame
    """One row for each k tried: k, silhouette, stability, smallest_share, eligible, chosen."""
    reason: str

    @property
    def k(self) -> int:
        return len(self.centres)

    @property
    def search(self) -> Search:
        """The choice of k as a release logs it to MLflow. One cluster is the baseline, with a silhouette of 0."""
        scores = self.choice.set_index("k").silhouette.fillna(0.0).sort_values(ascending=False)
        trials = tuple(
            Trial(Candidate("k-means", {"k": int(k)}), score, tags=("baseline",) if k == 1 else ())
            for k, score in scores.items()
        )
        split = f"each refitted {RESAMPLES} times on reweighted rows"
        return Search(
            "silhouette", split, trials, Candidate("k-means", {"k": self.k}), self.reason, {"k-means": "k-means"}
        )

    @property
    def metrics(self) -> dict[str, float]:
        """k, and the chosen split's silhouette and stability where it has them."""
        return self.choice.loc[self.choice.chosen, ["k", "silhouette", "stability"]].iloc[0].dropna().to_dict()


def cluster(
    points: pd.DataFrame,
    weights: ArrayLike | None = None,
    *,
    k: int | None = None,
    max_k: int = 8,
    min_size: int = 3,
    previous: pd.DataFrame | None = None,
    seed: int = 0,
) -> Clustering:
    """Cluster the rows of `points` (one at least, all finite). The order of the rows makes no difference.

    Unless `k` is set, it is the largest stable k whose silhouette is near the best, among those that leave `min_size`
    rows in every cluster; if there is none, it is 1. Ids count from 1, largest cluster first, except that a cluster
    which continues one of the `previous` centres keeps its id.
    """
    order = np.argsort(pd.util.hash_pandas_object(points, index=False).to_numpy(), kind="stable")
    rows = points.to_numpy(np.float64)[order]
    mass = np.ones(len(rows)) if weights is None else np.asarray(weights, np.float64)[order]
    sample = np.random.default_rng(seed).permutation(len(rows))[:SAMPLE_ROWS]
    distinct = len(np.unique(rows[sample], axis=0))

    tried = [min(k, distinct)] if k else list(range(1, min(max_k, distinct) + 1))
    fits = {count: _fit(rows[sample], mass[sample], count, seed) for count in tried}
    choice = _score(fits, rows[sample], mass[sample], seed)
    choice["eligible"] = (choice.stability >= STABLE) & ((choice.smallest_share * len(rows)).round() >= min_size)
    chosen, reason = (tried[0], _why_set(k, tried[0])) if k else _choose(choice)
    choice["chosen"] = choice.k == chosen

    final = KMeans(chosen, init=fits[chosen].cluster_centers_, n_init=1).fit(rows, sample_weight=mass)
    centres = pd.DataFrame(final.cluster_centers_, columns=points.columns)
    ids = _identify(centres, np.bincount(final.labels_, minlength=chosen), previous)
    labels = pd.Series(ids[final.labels_][np.argsort(order)], index=points.index, name="cluster")
    return Clustering(labels, centres.set_axis(pd.Index(ids, name="cluster")).sort_index(), choice, reason)


def _fit(rows: Floats, mass: Floats, k: int, seed: int) -> KMeans:
    return KMeans(k, n_init=STARTS, random_state=seed).fit(rows, sample_weight=mass)


def _score(fits: dict[int, KMeans], rows: Floats, mass: Floats, seed: int) -> pd.DataFrame:
    """Silhouette and stability for each k. Both are blank where they are undefined, as for one cluster."""
    distances = pairwise_distances(rows)
    # A Bayesian bootstrap: reweighting keeps every row, so even a tiny table still has k distinct points.
    redraws = mass * np.random.default_rng(seed).exponential(size=(RESAMPLES, len(rows)))
    scores = []
    for k, fit in fits.items():
        silhouette = stability = np.nan
        if 1 < k < len(rows):
            silhouette = silhouette_score(distances, fit.labels_, metric="precomputed")
            refits = (_fit(rows, redraw, k, seed + 1 + n) for n, redraw in enumerate(redraws))
            stability = float(np.mean([adjusted_rand_score(fit.labels_, refit.labels_) for refit in refits]))
        scores.append((k, silhouette, stability, np.bincount(fit.labels_, minlength=k).min() / len(rows)))
    return pd.DataFrame(scores, columns=["k", "silhouette", "stability", "smallest_share"])


def _choose(choice: pd.DataFrame) -> tuple[int, str]:
    eligible = choice[choice.eligible & (choice.silhouette > 0)]
    if eligible.empty:
        return 1, f"No split gave clusters that were large enough and stable (agreement of {STABLE} when resampled)."
    best = eligible[eligible.silhouette >= NEAR_BEST * eligible.silhouette.max()].iloc[-1]
    return int(best.k), (
        f"k = {best.k} is the finest stable split whose silhouette ({best.silhouette:.2f}) is within "
        f"{1 - NEAR_BEST:.0%} of the best stable one. Its agreement when resampled is {best.stability:.2f}."
    )


def _why_set(asked: int, used: int) -> str:
    return f"k = {asked} was set." if asked == used else f"k = {asked} was set, but only {used} rows differ."


def _identify(centres: pd.DataFrame, sizes: NDArray[np.int64], previous: pd.DataFrame | None) -> NDArray[np.int64]:
    """An id for each centre: that of the previous centre which it continues, or else the next free one."""
    ids = np.zeros(len(centres), np.int64)
    last_id = 0
    if previous is not None and len(previous):
        new, old = centres.align(previous, axis="columns", fill_value=0.0)
        gaps = cdist(new, old, "sqeuclidean")
        now, before = linear_sum_assignment(gaps)
        # Two leftovers get paired too, however unlike. One of a real pair is the other's nearest.
        continues = (gaps.argmin(axis=1)[now] == before) | (gaps.argmin(axis=0)[before] == now)
        ids[now[continues]] = previous.index.to_numpy()[before[continues]]
        last_id = int(previous.index.max())
    by_size = np.argsort(-sizes, kind="stable")
    unnamed = by_size[ids[by_size] == 0]
    ids[unnamed] = last_id + 1 + np.arange(len(unnamed))
    return ids

"""The one model search: score every family's grid on every fold, then choose honestly."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from pipelines.learn.choice import Candidate, Params, Search, Trial
from pipelines.learn.family import Family, Grid, Grids
from pipelines.store.checkpoints import checkpoints

type Losses[Entrant, Fold] = Callable[[Entrant, Fold, Sequence[Params]], Iterable[np.ndarray]]
"""For each point of a family's grid, the loss of each test unit of the fold. One fit may serve many points."""

log = logging.getLogger("palate")


@dataclass(frozen=True)
class Metric:
    name: str
    of_mean_loss: Callable[[float], float] = float
    """Turns the mean loss into the score shown. Where higher is better, the loss is its negative."""


RMSE = Metric("rmse", math.sqrt)


def search[Entrant: Family, Split, Fold](
    families: Sequence[Entrant],
    splits: Sequence[Split],
    prepare: Callable[[Split], Fold],
    losses_of: Losses[Entrant, Fold],
    metric: Metric,
    *,
    split: str,
    grid: Grids | None = None,
    incumbent: Candidate | None = None,
    clusters: np.ndarray | None = None,
    side_by_side: bool = False,
) -> Search:
    """Cross-validate every candidate. `prepare` builds what the families share on one split, and `split` describes it.

    `grid` holds the user's overrides by family; those of other searches' families are passed over. `incumbent` is the
    last release's choice, which is tried as well unless the overrides leave it out. `clusters` has a code for each
    test unit of each split in turn, where units with one code are not independent. `side_by_side` scores the folds in
    threads, which pays where they share nothing that changes and each leaves cores idle.
    """
    plan = [(family, _points(family, (grid or {}).get(family.name, {}), incumbent)) for family in families]
    candidates = [(Candidate(family.name, point), family) for family, points in plan for point in points]

    kept = checkpoints()
    names = [f"{split} {metric.name} {number} {[one for one, _ in candidates]}" for number in range(len(splits))]
    folds = {name: losses for name in names if (losses := kept.get(name)) is not None}
    if folds:
        log.info("Resuming the search after %d of %d folds", len(folds), len(splits))
    waiting = {name: one for name, one in zip(names, splits, strict=True) if name not in folds}
    at_once = min(cpu_count(), len(splits)) if side_by_side else 1
    threads_each = cpu_count() // at_once if side_by_side else None
    backend = "sequential" if len(splits) == 1 else None  # A cluster has nothing to gain from one split.
    parallel = Parallel(at_once, backend, return_as="generator", prefer="threads")
    scored = parallel(delayed(_score_fold)(plan, prepare, losses_of, one, threads_each) for one in waiting.values())
    for name, losses in zip(waiting, scored, strict=True):
        kept[name] = folds[name] = losses
        log.info("Scored %d candidates on fold %d of %d", len(candidates), len(folds), len(splits))

    losses = np.hstack([folds[name] for name in names])
    means = losses.mean(axis=1, dtype=float)
    fold_means = np.column_stack([folds[name].mean(axis=1, dtype=float) for name in names])
    order = np.argsort(means, kind="stable")  # An undefined score sorts last.
    trials = [
        Trial(candidate, metric.of_mean_loss(mean), tuple(map(metric.of_mean_loss, by_fold)), family.tags)
        for (candidate, family), mean, by_fold in zip(candidates, means, fold_means, strict=True)
    ]
    ranked = [trials[place] for place in order]
    units = None if clusters is None else np.unique(clusters, return_inverse=True)[1]
    chosen, reason = _choose(ranked, losses[order], units, incumbent)
    return Search(metric.name, split, tuple(ranked), chosen, reason, {one.name: one.title for one in families})


def _points(family: Family, override: Grid, incumbent: Candidate | None) -> list[Params]:
    points = family.points(override)
    if incumbent and incumbent.family == family.name and incumbent.params not in points:
        still_fits = any(point.keys() == incumbent.params.keys() for point in points)
        if still_fits and all(incumbent.params.get(name) in values for name, values in override.items()):
            points.append(incumbent.params)
    return points


def _score_fold[Entrant: Family, Split, Fold](
    plan: Sequence[tuple[Entrant, list[Params]]],
    prepare: Callable[[Split], Fold],
    losses_of: Losses[Entrant, Fold],
    split: Split,
    threads: int | None,
) -> np.ndarray:
    with threadpool_limits(threads, "openmp"):
        fold = prepare(split)
        return np.array([losses for family, points in plan for losses in losses_of(family, fold, points)], np.float32)


def _choose(
    ranked: Sequence[Trial], losses: np.ndarray, units: np.ndarray | None, incumbent: Candidate | None
) -> tuple[Candidate, str]:
    def beats(one: int, other: int) -> bool:
        gain = losses[other].astype(float) - losses[one]
        pulls = gain - gain.mean()
        if units is not None:
            pulls = np.bincount(units, pulls)
        return len(pulls) > 1 and bool(gain.sum() > pulls.std(ddof=1) * math.sqrt(len(pulls)))

    servable = [place for place, trial in enumerate(ranked) if "reference" not in trial.tags]
    baseline = next(place for place in servable if "baseline" in ranked[place].tags)
    best = servable[0]
    if not beats(best, baseline):
        return ranked[baseline].candidate, "No model beat the baseline by a standard error, so the baseline serves."
    current = next((place for place in servable if ranked[place].candidate == incumbent), best)
    if current != best and beats(current, baseline) and not beats(best, current):
        return ranked[current].candidate, "It served before, and no other model beat it by a standard error."
    lead = "Of those that may serve, it" if best else "It"
    reason = f"{lead} scored best, and beat the baseline by more than a standard error in the search."
    return ranked[best].candidate, reason

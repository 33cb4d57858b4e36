"""Candidates compete on the earlier periods. The last period is forecast once, to score them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pipelines.learn.choice import Candidate, Params, Search, Tag
from pipelines.learn.search import Family, Grid, Metric, search
from pipelines.studies.inspections import classics
from pipelines.studies.inspections.classics import LEAST_SQUARES, PRUNED_TREE
from pipelines.studies.inspections.design import Design, Period
from pipelines.studies.inspections.history import Moments
from pipelines.studies.inspections.metric import weighted_errors
from pipelines.studies.inspections.training import BAGGED, BOOSTED, CONSTANT, OWN_MEAN, POISSON, RIDGE, Trainer

RMSLE = Metric("weighted_rmsle", np.sqrt)

_TEXT_VARIANTS: list[Grid] = [
    {},
    {"terms": [250, 1500]},
    {"terms": [250], "days": [30, 90]},
    {"terms": [250], "components": [30]},
]


@dataclass(frozen=True)
class Holdout:
    """The last period's visits, and forecasts of them in the same order."""

    visits: pd.DataFrame
    served: pd.DataFrame
    by_family: Mapping[str, pd.DataFrame]
    """From each family's best candidate."""
    contrasts: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]]
    """Forecasts with and without one ingredient: text, recent_text, snapshot or cuisine."""


class Fold:
    def __init__(self, design: Design, allowed: Collection[str], seed: int, period: Period) -> None:
        self.trainer = Trainer(design, period.start, allowed, seed)
        self.visits = period.visits(design.records)
        self.moments = Moments.of(self.visits, self.visits["cutoff"].to_numpy())
        self.features = design.evidence.features(self.moments)

    def forecast(self, candidate: Candidate, *, ranks: bool = False, also: Collection[str] = ()) -> pd.DataFrame:
        return self.trainer.fit(candidate, ranks=ranks, also=also).predict(self.features, self.moments)

    def forecasts(self, family: str, points: Sequence[Params]) -> Iterator[pd.DataFrame]:
        if family == LEAST_SQUARES:
            yield classics.least_squares(self.trainer, self.moments)
        elif family == PRUNED_TREE:
            yield from classics.pruned_trees(self.trainer, self.moments, [point["complexity"] for point in points])
        else:
            yield from (self.forecast(Candidate(family, point)) for point in points)


def choose(
    design: Design,
    periods: Sequence[Period],
    allowed: Collection[str],
    seed: int,
    grid: Mapping[str, Grid] | None = None,
    incumbent: Candidate | None = None,
) -> Search | None:
    if not periods:
        return None
    first, last = (np.datetime64(day, "D") for day in (periods[0].start, periods[-1].start - 1))
    split = f"by date: visits from {first} to {last}, each forecast up to {periods[0].horizon_days} days ahead"
    clusters = np.concatenate([period.visits(design.records)["place"] for period in periods[:-1]])
    prepare = partial(Fold, design, allowed, seed)
    return search(
        _families(design), periods[:-1], prepare, RMSLE, split=split, grid=grid, incumbent=incumbent, clusters=clusters
    )


def score_holdout(design: Design, period: Period, found: Search, allowed: Collection[str], seed: int) -> Holdout:
    fold = Fold(design, allowed, seed, period)
    served = fold.forecast(found.chosen, ranks=True)
    others = [one for one in found.finalists.values() if one != found.chosen]
    by_family = {one.family: next(fold.forecasts(one.family, [one.params])) for one in others}
    return Holdout(fold.visits, served, by_family | {found.chosen.family: served}, _contrasts(fold, found))


def _families(design: Design) -> list[Family[Fold]]:
    def family(name: str, grid: Grid | Sequence[Grid], *tags: Tag) -> Family[Fold]:
        return Family(name, partial(_losses, name), grid, tags)

    has_text = not design.reviews.signals.empty
    boosted: list[Grid] = [{"trees": [40, 120], "text": [False]}]
    boosted += [{"trees": [40], "text": [True], **variant} for variant in _TEXT_VARIANTS if has_text]
    return [
        family(CONSTANT, {}, "baseline"),
        family(OWN_MEAN, {}, "baseline"),
        family(POISSON, {}, "classic"),
        *([family(LEAST_SQUARES, {}, "classic", "reference")] if has_text else []),
        family(PRUNED_TREE, {"complexity": [0.01, 0.003, 0.001, 0.0003]}, "classic", "reference"),
        family(RIDGE, {"text": [False, True] if has_text else [False]}),
        family(BOOSTED, boosted),
        family(BAGGED, {"trees": [25], "text": [has_text]}),
    ]


def _losses(family: str, fold: Fold, points: Sequence[Params]) -> Iterator[np.ndarray]:
    for forecast in fold.forecasts(family, points):
        yield weighted_errors(fold.visits, forecast, fold.trainer.weights) ** 2


def _contrasts(fold: Fold, found: Search) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
    """Each pair is boosted trees that differ in one thing, in the form that did best on the earlier periods."""
    tried = [trial.candidate.params for trial in found.trials if trial.candidate.family == BOOSTED]

    def forecast(params: Params, *also: str) -> pd.DataFrame:
        return fold.forecast(Candidate(BOOSTED, params), also=also)

    contrasts = {}
    if text := next((params for params in tried if params["text"]), None):
        contrasts["text"] = forecast(text), forecast({**text, "text": False})
    if recent := next((params for params in tried if params["text"] and params.get("days")), None):
        contrasts["recent_text"] = forecast(recent), forecast({**recent, "days": None})
    for withheld in sorted({"cuisine", "snapshot"} - fold.trainer.allowed):
        if fold.features.filter(regex=f"^{withheld}_").notna().any(axis=None):
            contrasts[withheld] = forecast(tried[0], withheld), forecast(tried[0])
    return contrasts

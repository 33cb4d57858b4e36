"""Candidates compete on the earlier periods. The last period is forecast once, to score them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pipelines.learn.choice import Candidate, Params, Search
from pipelines.learn.family import Family, Grids
from pipelines.learn.search import Metric, search
from pipelines.studies.inspections.design import Design, Period
from pipelines.studies.inspections.families import BOOSTED, FAMILIES, OWN_MEAN, Reference, entrants, fit
from pipelines.studies.inspections.history import Moments
from pipelines.studies.inspections.metric import weighted_errors
from pipelines.studies.inspections.model import Forecaster
from pipelines.studies.inspections.training import Trainer

RMSLE = Metric("weighted_rmsle", np.sqrt)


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
        self.trainer, self.allowed = Trainer(design, period.start, seed), frozenset(allowed)
        self.visits = period.visits(design.records)
        self.moments = Moments.of(self.visits, self.visits["cutoff"].to_numpy())
        self.features = design.evidence.features(self.moments)

    def forecast(self, candidate: Candidate, *, ranks: bool = False, also: Collection[str] = ()) -> pd.DataFrame:
        model = fit(candidate, self.trainer, self.allowed | set(also), ranks=ranks)
        return model.predict(self.features, self.moments)

    def forecasts(self, family: Family, points: Sequence[Params]) -> Iterator[pd.DataFrame]:
        if isinstance(family, Reference):
            return family.forecasts(self.trainer, self.moments, points)
        return (self.forecast(Candidate(family.name, point)) for point in points)


def choose(
    design: Design,
    periods: Sequence[Period],
    allowed: Collection[str],
    seed: int,
    grid: Grids | None = None,
    incumbent: Candidate | None = None,
) -> Search | None:
    if not periods:
        return None
    first, last = (np.datetime64(day, "D") for day in (periods[0].start, periods[-1].start - 1))
    split = f"by date: visits from {first} to {last}, each forecast up to {periods[0].horizon_days} days ahead"
    clusters = np.concatenate([period.visits(design.records)["place"] for period in periods[:-1]])
    return search(
        entrants(has_text=not design.reviews.signals.empty),
        periods[:-1],
        partial(Fold, design, allowed, seed),
        _losses,
        RMSLE,
        split=split,
        grid=grid,
        incumbent=incumbent,
        clusters=clusters,
    )


def score_holdout(design: Design, period: Period, found: Search, allowed: Collection[str], seed: int) -> Holdout:
    fold = Fold(design, allowed, seed, period)
    served = fold.forecast(found.chosen, ranks=True)
    families = {family.name: family for family in FAMILIES}
    others = [one for one in found.finalists.values() if one != found.chosen]
    by_family = {one.family: next(fold.forecasts(families[one.family], [one.params])) for one in others}
    return Holdout(fold.visits, served, by_family | {found.chosen.family: served}, _contrasts(fold, found))


def fit_final(design: Design, found: Search | None, allowed: Collection[str], seed: int) -> Forecaster:
    """The chosen candidate on every visit. Where nothing could be tested, each restaurant's own average."""
    return fit(found.chosen if found else Candidate(OWN_MEAN, {}), Trainer(design, np.inf, seed), allowed)


def _losses(family: Family, fold: Fold, points: Sequence[Params]) -> Iterator[np.ndarray]:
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
    for withheld in sorted({"cuisine", "snapshot"} - fold.allowed):
        if fold.features.filter(regex=f"^{withheld}_").notna().any(axis=None):
            contrasts[withheld] = forecast(tried[0], withheld), forecast(tried[0])
    return contrasts

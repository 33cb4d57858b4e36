"""The models that compete to forecast violations."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import pandas as pd

from pipelines.learn.choice import Candidate, Params
from pipelines.learn.family import Family, Grid
from pipelines.studies.inspections import classics, regressions
from pipelines.studies.inspections.features import REVIEW_WINDOWS
from pipelines.studies.inspections.history import Moments
from pipelines.studies.inspections.model import Forecaster
from pipelines.studies.inspections.training import Task, Trainer

CONSTANT, OWN_MEAN, LEAST_SQUARES, BOOSTED = "constant", "own_mean", "least_squares", "boosted_trees"


@dataclass(frozen=True, kw_only=True)
class Servable(Family):
    fit: Callable[[Trainer, Task], Forecaster]


@dataclass(frozen=True, kw_only=True)
class Reference(Family):
    forecasts: Callable[[Trainer, Moments, Sequence[Params]], Iterator[pd.DataFrame]]


_BOOSTED_GRIDS: list[Grid] = [
    {"trees": [40, 120], "text": [False]},
    {"trees": [40], "text": [True]},
    {"trees": [40], "text": [True], "terms": [250, 1500]},
    {"trees": [40], "text": [True], "terms": [250], "days": [30, 90]},
    {"trees": [40], "text": [True], "terms": [250], "components": [30]},
]
FAMILIES: list[Servable | Reference] = [
    Servable(CONSTANT, "one guess for everyone", tags=("baseline",), fit=Trainer.constant),
    Servable(OWN_MEAN, "the restaurant's own average", tags=("baseline",), fit=Trainer.own_mean),
    Servable("poisson", "Poisson regression", tags=("classic",), fit=Trainer.poisson),
    Reference(
        LEAST_SQUARES,
        "least squares on 1,500 review words",
        tags=("classic", "reference"),
        forecasts=classics.least_squares,
    ),
    Reference(
        "pruned_tree",
        "a pruned regression tree",
        {"complexity": [0.01, 0.003, 0.001, 0.0003]},
        ("classic", "reference"),
        forecasts=classics.pruned_trees,
    ),
    Servable("ridge", "ridge regression", {"text": [False, True]}, fit=Trainer.ridge_and_trees),
    Servable(
        BOOSTED,
        "boosted trees",
        _BOOSTED_GRIDS,
        limits={"days": Literal[*REVIEW_WINDOWS]},
        fit=partial(Trainer.ridge_and_trees, options=regressions.BOOSTED),
    ),
    Servable(
        "bagged_trees",
        "bagged trees",
        {"trees": [25], "text": [True]},
        fit=partial(Trainer.ridge_and_trees, options=regressions.BAGGED),
    ),
]


def fit(candidate: Candidate, trainer: Trainer, inputs: Collection[str] = (), *, ranks: bool = True) -> Forecaster:
    family = next(one for one in FAMILIES if one.name == candidate.family and isinstance(one, Servable))
    return family.fit(trainer, Task(candidate.params, frozenset(inputs), ranks))


def entrants(has_text: bool) -> list[Servable | Reference]:
    if has_text:
        return FAMILIES
    return [
        replace(family, grid=[_without_text(grid) for grid in family.grids if "terms" not in grid])
        for family in FAMILIES
        if family.name != LEAST_SQUARES
    ]


def _without_text(grid: Grid) -> Grid:
    return {name: [False] if name == "text" else values for name, values in grid.items()}

"""Search, score the holdout once, and refit on all rows: the way of any study that predicts a column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from pipelines.learn.choice import Candidate, Params, Search
from pipelines.learn.conformal import Intervals, least_plausible
from pipelines.learn.cross_fitting import fit_encoder
from pipelines.learn.family import Grids
from pipelines.learn.inputs import Inputs
from pipelines.learn.learners import Learner, Training
from pipelines.learn.model import Model
from pipelines.learn.search import RMSE, Metric, search
from pipelines.learn.splits import Split, Splits, at_random, by_time

FOLDS = 5
LEAST_UNITS = 40


@dataclass(frozen=True)
class Problem:
    inputs: Inputs
    target: pd.Series
    """Blank where it is unknown. Its name is used in sentences."""
    learners: Sequence[Learner]
    unit: np.ndarray
    """A code for each row's cluster. Without clusters, each row has its own."""
    identity: np.ndarray
    """A hash that follows a row from release to release."""
    labels: pd.DataFrame
    """The columns that say which row a prediction is for."""
    example: pd.DataFrame
    """A few rows as `predict` takes them."""
    noun: str = "rows"
    classes: Sequence[Any] = ()
    """The target's values, if it is a class and not a number."""
    bounds: tuple[float, float] = (-np.inf, np.inf)
    split_by_time: bool = False

    @cached_property
    def known(self) -> np.ndarray:
        return np.flatnonzero(self.target.notna())

    @cached_property
    def outputs(self) -> np.ndarray:
        if self.classes:
            return np.column_stack([self.target == label for label in self.classes]).astype(float)
        return self.target.to_numpy(float)[:, None]

    @property
    def metric(self) -> Metric:
        return replace(RMSE, name="root_brier") if self.classes else RMSE

    def splits(self, seed: int) -> Splits | None:
        """Over the rows whose target is known. None if those are too few."""
        unit = np.unique(self.unit[self.known], return_inverse=True)[1]
        if unit.max(initial=0) + 1 < LEAST_UNITS and (len(unit) < LEAST_UNITS or not self.split_by_time):
            return None
        splits = by_time(self.inputs.day[self.known], FOLDS) if self.split_by_time else at_random(unit, FOLDS, seed)
        holdout, *folds = [(self.known[train], self.known[test]) for train, test in [splits.holdout, *splits.folds]]
        return Splits(holdout, folds, splits.description) if folds else None

    def errors(self, rows: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        """Each row's distance from the truth. For two classes it is that of the probability from 0 or 1."""
        return np.linalg.norm(self.outputs[rows] - estimates, axis=1) / (2**0.5 if self.classes else 1)


@dataclass(frozen=True)
class Holdout:
    """Estimates for the held-out rows, by models fitted on the others."""

    rows: np.ndarray
    search: Search
    baseline: np.ndarray
    challenger: np.ndarray
    coverage: float
    """How often the served model's intervals held the truth, each half of the holdout setting the other's."""

    @property
    def served(self) -> np.ndarray:
        return self.baseline if self.search.chosen == self.search.baseline else self.challenger


def find_model(problem: Problem, grid: Grids, seed: int, incumbent: Candidate | None) -> Search | None:
    if (splits := problem.splits(seed)) is None:
        return None
    return search(
        problem.learners,
        splits.folds,
        partial(_prepare, problem, seed),
        partial(_losses, problem),
        problem.metric,
        split=splits.description,
        grid=grid,
        incumbent=incumbent,
        clusters=np.concatenate([problem.unit[test] for _, test in splits.folds]),
        side_by_side=True,
    )


def score_holdout(problem: Problem, found: Search, seed: int) -> Holdout:
    splits = problem.splits(seed)
    assert splits
    train, rows = splits.holdout
    baseline, challenger = _fit(problem, train, [found.baseline, found.challenger], seed)
    features = baseline.encoder.transform(problem.inputs.take(rows))
    holdout = Holdout(rows, found, baseline.estimate(features), challenger.estimate(features), np.nan)
    covered = []
    for half in (np.arange(len(rows)) % 2 == side for side in (0, 1)):
        answer = _calibrated(baseline, problem, rows[~half], holdout.served[~half]).answer(holdout.served[half])
        actual = problem.target.iloc[rows[half]].to_numpy()
        covered += list((answer.low <= actual) & (actual <= answer.high))
    return replace(holdout, coverage=float(np.mean(covered)))


def final_model(problem: Problem, holdout: Holdout, seed: int) -> Model:
    (model,) = _fit(problem, problem.known, [holdout.search.chosen], seed)
    return _calibrated(model, problem, holdout.rows, holdout.served)


def _calibrated(model: Model, problem: Problem, rows: np.ndarray, estimates: np.ndarray) -> Model:
    if problem.classes:
        return replace(model, least_plausible=least_plausible(estimates, problem.outputs[rows]))
    return replace(model, intervals=Intervals.fit(estimates[:, 0], problem.outputs[rows, 0], problem.bounds))


def _encode(problem: Problem, rows: np.ndarray, seed: int) -> tuple[Any, Training]:
    outputs = [str(label).removesuffix(".0") for label in problem.classes or [problem.target.name]]
    encoder, features = fit_encoder(problem.inputs.take(rows), problem.outputs[rows], outputs, problem.unit[rows])
    return encoder, Training(features, problem.outputs[rows], encoder.names, seed)


def _fit(problem: Problem, rows: np.ndarray, candidates: Sequence[Candidate], seed: int) -> list[Model]:
    encoder, training = _encode(problem, rows, seed)
    typical = np.nanmedian(training.features, axis=0)
    learners = {learner.name: _usable(learner, problem, training) for learner in problem.learners}
    predictors = [learners[one.family].fit(training, one.params) for one in candidates]
    return [Model(encoder, predictor, typical, problem.bounds, list(problem.classes)) for predictor in predictors]


def _prepare(problem: Problem, seed: int, split: Split) -> tuple[Training, np.ndarray, np.ndarray]:
    encoder, training = _encode(problem, split[0], seed)
    return training, encoder.transform(problem.inputs.take(split[1])), split[1]


def _losses(
    problem: Problem, learner: Learner, fold: tuple[Training, np.ndarray, np.ndarray], points: Sequence[Params]
) -> Iterator[np.ndarray]:
    training, test, rows = fold
    for estimates in _usable(learner, problem, training).predict_grid(training, test, points):
        yield problem.errors(rows, np.clip(estimates, *problem.bounds)) ** 2


def _usable(learner: Learner, problem: Problem, training: Training) -> Learner:
    """A learner with no feature to go on can only do as the baseline does."""
    return learner if len(learner.places(training)) else problem.learners[0]

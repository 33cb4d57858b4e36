"""Chooses the model that predicts scores, scores the holdout once, and refits on everything."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from pipelines.learn.choice import Candidate, Params, Search
from pipelines.learn.search import RMSE, Family, Grid, search
from pipelines.recommend.correlation import Correlation
from pipelines.recommend.histories import Floats, Histories
from pipelines.recommend.predictors import Biases, Mean, Predictor, TruncatedSvd
from pipelines.recommend.variational import NOISE_STRENGTHS, fit_factorization
from pipelines.settings import PalateError
from pipelines.store.checkpoints import checkpoint
from pipelines.studies.media.boosting import TREES, Fold, features_of, fit_trees, forecaster, tree_families
from pipelines.studies.media.catalogue import side_information
from pipelines.studies.media.forecast import Forecaster, corrected
from pipelines.studies.media.scores import FOLDS, HOLDOUT, LEAST_SCORES, VALIDATION, Scores

MEAN, BIASES, SVD, CORRELATION, BAYESIAN = "mean", "biases", "truncated_svd", "correlation", "bayesian"
_SCREE_COMPONENTS = 40


@dataclass(frozen=True)
class Collaborative:
    served: Forecaster
    chosen: Candidate
    """The base of what serves."""
    searches: dict[str, Search]
    holdout: pd.DataFrame
    """The errors of each family's best, with the trees last if they serve. Empty if there were too few scores."""
    bases: dict[int, Predictor]
    """By part of the scores (validation, holdout): the base model as fitted without it."""
    scree: Floats


def fit_base(candidate: Candidate, histories: Histories, side: Floats, seed: int) -> Predictor:
    fits: dict[str, Callable[..., Predictor]] = {
        MEAN: Mean.fit,
        BIASES: Biases.fit,
        SVD: partial(TruncatedSvd.fit, seed=seed),
        CORRELATION: Correlation.fit,
        BAYESIAN: partial(fit_factorization, side=side, seed=seed),
    }
    return fits[candidate.family](histories, **candidate.params)


def errors_of(model: Predictor, known: Scores, asked: Scores) -> np.ndarray:
    return asked.errors(model.predict(known.histories, asked.rows.person.to_numpy(), asked.rows.item.to_numpy()))


def learn_scores(
    scores: Scores, catalogue: pd.DataFrame, grid: Mapping[str, Grid], seed: int, incumbent: Candidate | None = None
) -> Collaborative:
    _check(grid)
    side, training, holdout = side_information(catalogue), scores.training, scores.only(HOLDOUT)

    def fit(candidate: Candidate, known: Scores) -> Forecaster:
        return forecaster(fit_base(candidate, known.histories, side, seed), known, catalogue)

    if len(scores.rows) < LEAST_SCORES:
        mean = Candidate(MEAN, {})
        return Collaborative(fit(mean, scores), mean, {}, pd.DataFrame(), {}, np.zeros(0))

    def prepare(fold: int) -> Fold:
        return training.without(fold), training.only(fold)

    folds = scores.validation_folds
    split = f"{len(folds)} of {len(FOLDS)} random folds of the training scores"
    first = search(_families(side, seed), folds, prepare, RMSE, split=split, grid=grid, incumbent=incumbent)

    def held_out(part: int) -> tuple[Predictor, pd.DataFrame]:
        known = training.without(part)
        model = fit(first.chosen, known)
        return model.base, features_of(model, known, scores.only(part))

    parts = {part: checkpoint(f"part {part}", partial(held_out, part)) for part in (*FOLDS, HOLDOUT)}
    features = pd.concat([table for _, table in parts.values()])
    second = search(tree_families(features, first.chosen.family, seed), folds, prepare, RMSE, split=split, grid=grid)

    errors = {}
    for family, best in reversed(first.finalists.items()):
        model = parts[HOLDOUT][0] if best == first.chosen else fit_base(best, training.histories, side, seed)
        errors[family] = errors_of(model, training, holdout)
    served = fit(first.chosen, scores)
    if second.chosen.family == TREES:
        rounds = second.chosen.params["rounds"]
        errors[TREES] = holdout.errors(corrected(parts[HOLDOUT][1], fit_trees(features, training, rounds, seed)))
        served = replace(served, trees=fit_trees(features, scores, rounds, seed))
    return Collaborative(
        served,
        first.chosen,
        {"scores": first, "corrections": second},
        pd.DataFrame(errors, holdout.rows.index),
        {part: parts[part][0] for part in (VALIDATION, HOLDOUT)},
        TruncatedSvd.fit(training.histories, _SCREE_COMPONENTS, seed).explained,
    )


def _families(side: Floats, seed: int) -> list[Family[Fold]]:
    def losses(family: str, fold: Fold, points: Sequence[Params]) -> Iterator[np.ndarray]:
        histories = fold[0].histories
        return (errors_of(fit_base(Candidate(family, point), histories, side, seed), *fold) ** 2 for point in points)

    return [
        Family(MEAN, partial(losses, MEAN), tags=("baseline",)),
        Family(BIASES, partial(losses, BIASES), {"shrinkage": [1, 3, 10]}),
        Family(SVD, partial(losses, SVD), {"rank": [2, 5, 10, 20]}, ("classic",)),
        Family(CORRELATION, partial(losses, CORRELATION), tags=("classic",)),
        Family(BAYESIAN, partial(losses, BAYESIAN), {"rank": [4, 12], "noise": list(NOISE_STRENGTHS)}),
    ]


def _check(grid: Mapping[str, Grid]) -> None:
    for family, name in ((SVD, "rank"), (BAYESIAN, "rank"), (TREES, "rounds")):
        if not all(isinstance(value, int) and value > 0 for value in grid.get(family, {}).get(name, ())):
            raise PalateError(f"grid.{family}.{name} must list whole numbers above 0.")
    if not all(isinstance(value, int | float) and value >= 0 for value in grid.get(BIASES, {}).get("shrinkage", ())):
        raise PalateError(f"grid.{BIASES}.shrinkage must list numbers of 0 or more.")
    if not all(value in list(NOISE_STRENGTHS) for value in grid.get(BAYESIAN, {}).get("noise", ())):
        raise PalateError(f'grid.{BAYESIAN}.noise may list "own" and "shared".')

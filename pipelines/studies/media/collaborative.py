"""Chooses the model that predicts scores, scores the holdout once, and refits on everything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from pipelines.learn.choice import Candidate, Params, Search
from pipelines.learn.family import Family, Grids
from pipelines.learn.search import RMSE, search
from pipelines.recommend.histories import Floats, Histories
from pipelines.recommend.predictors import Predictor, TruncatedSvd
from pipelines.store.checkpoints import checkpoint
from pipelines.studies.media.boosting import Fold, features_of, fit_trees, forecaster, tree_losses
from pipelines.studies.media.catalogue import side_information
from pipelines.studies.media.families import BASES, CORRECTIONS, MEAN, TREES
from pipelines.studies.media.forecast import Forecaster, corrected
from pipelines.studies.media.scores import FOLDS, HOLDOUT, LEAST_SCORES, VALIDATION, Scores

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
    family, given = next(one for one in BASES if one.name == candidate.family), {"side": side, "seed": seed}
    return family.fit(histories, **candidate.params, **{name: given[name] for name in family.takes})


def errors_of(model: Predictor, known: Scores, asked: Scores) -> np.ndarray:
    return asked.errors(model.predict(known.histories, asked.rows.person.to_numpy(), asked.rows.item.to_numpy()))


def learn_scores(
    scores: Scores, catalogue: pd.DataFrame, grid: Grids, seed: int, incumbent: Candidate | None = None
) -> Collaborative:
    side, training, holdout = side_information(catalogue), scores.training, scores.only(HOLDOUT)

    def fit(candidate: Candidate, known: Scores) -> Forecaster:
        return forecaster(fit_base(candidate, known.histories, side, seed), known, catalogue)

    if len(scores.rows) < LEAST_SCORES:
        mean = Candidate(MEAN, {})
        return Collaborative(fit(mean, scores), mean, {}, pd.DataFrame(), {}, np.zeros(0))

    def prepare(fold: int) -> Fold:
        return training.without(fold), training.only(fold)

    def losses(family: Family, fold: Fold, points: Sequence[Params]) -> Iterator[np.ndarray]:
        for point in points:
            yield errors_of(fit_base(Candidate(family.name, point), fold[0].histories, side, seed), *fold) ** 2

    folds = scores.validation_folds
    split = f"{len(folds)} of {len(FOLDS)} random folds of the training scores"
    first = search(BASES, folds, prepare, losses, RMSE, split=split, grid=grid, incumbent=incumbent)

    def held_out(part: int) -> tuple[Predictor, pd.DataFrame]:
        known = training.without(part)
        model = fit(first.chosen, known)
        return model.base, features_of(model, known, scores.only(part))

    parts = {part: checkpoint(f"part {part}", partial(held_out, part)) for part in (*FOLDS, HOLDOUT)}
    features = pd.concat([table for _, table in parts.values()])
    base = first.chosen.family
    families = [Family(f"{base}_alone", f"{first.titles[base]} alone", tags=("baseline",)), CORRECTIONS]
    second = search(families, folds, prepare, partial(tree_losses, features, seed), RMSE, split=split, grid=grid)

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

"""Boosted trees over a collaborative model and statistics of each reviewer and title, all taken out of fold."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from pipelines.learn.choice import Params
from pipelines.learn.family import Family
from pipelines.recommend.predictors import Predictor
from pipelines.studies.media.forecast import Forecaster, corrected
from pipelines.studies.media.scores import Scores

MOST_TREE_ROWS = 500_000
_SETTINGS = {
    "learning_rate": 0.06,
    "num_leaves": 31,
    "min_data_in_leaf": 100,
    "feature_fraction": 0.5,
    "extra_trees": True,
    "lambda_l2": 50,
    "max_bin": 63,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}

Fold = tuple[Scores, Scores]


def forecaster(base: Predictor, known: Scores, catalogue: pd.DataFrame) -> Forecaster:
    """The base model with the statistics of the scores that it was fitted on."""
    rows = known.rows.assign(top=known.rows.share >= 0.95, bottom=known.rows.share <= 0.25)
    by_person, by_item = rows.groupby("person").score, rows.groupby("item").score
    activity = by_person.transform("size")
    of_items = {"fame": np.log(by_item.transform("size")), "company": by_item.transform("mean")}
    of_people = {
        "activity": np.log(activity),
        "company": by_person.transform("mean"),
        # Someone who signs up to score one title often loves or hates it, unlike the regulars.
        "one_offs": rows.score.where(activity == 1),
        "regulars": rows.score.where(activity > 3),
        "critics": rows.score.where(rows.is_critic),
        "users": rows.score.mask(rows.is_critic),
        "critic_share": rows.is_critic,
    }
    people = _statistics(rows, "person", of_items, len(known.reviewers) + 1)
    items = _statistics(rows, "item", of_people, known.n_items).assign(year=catalogue.year)
    return Forecaster(base, people, items)


def features_of(model: Forecaster, known: Scores, asked: Scores) -> pd.DataFrame:
    rows = asked.rows
    table = model.features(known.histories, rows.person.to_numpy(), rows.item.to_numpy(), rows.is_critic)
    return table.set_axis(rows.index)


def fit_trees(features: pd.DataFrame, scores: Scores, rounds: int, seed: int) -> bytes:
    """`features` has a row for each of the scores, under the same index."""
    import lightgbm

    rows = scores.rows.sample(min(len(scores.rows), MOST_TREE_ROWS), random_state=seed).sort_index()
    table = features.loc[rows.index]
    data = lightgbm.Dataset(table.to_numpy(), (rows.score - table.predicted).to_numpy())
    return lightgbm.train(_SETTINGS | {"seed": seed}, data, rounds).model_to_string().encode()


def tree_losses(
    features: pd.DataFrame, seed: int, family: Family, fold: Fold, points: Sequence[Params]
) -> Iterator[np.ndarray]:
    known, asked = fold
    if "baseline" in family.tags:
        yield asked.errors(features.predicted[asked.rows.index].to_numpy()) ** 2
        return
    trees = fit_trees(features, known, max(point["rounds"] for point in points), seed)
    for point in points:
        yield asked.errors(corrected(features.loc[asked.rows.index], trees, point["rounds"])) ** 2


def _statistics(rows: pd.DataFrame, key: str, others: dict[str, pd.Series], n: int) -> pd.DataFrame:
    groups = rows.assign(**others, excess=rows.score - others["company"]).groupby(key)
    parts = [
        groups.score.agg(["size", "mean", "std", "min", "median", "max"]),
        groups[["top", "bottom", "excess", *others]].mean(),
        groups.day.agg(["min", "median", "std"]).add_suffix("_day"),
    ]
    return pd.concat(parts, axis=1).reindex(range(n)).fillna({"size": 0}).astype(np.float32)

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from pipelines.learn.conformal import Intervals
from pipelines.learn.cross_fitting import fit_encoder
from pipelines.learn.encoding import Record
from pipelines.learn.inputs import Inputs
from pipelines.learn.learners import Training, usual_learners
from pipelines.learn.model import Model
from pipelines.learn.splits import at_random, by_time
from pipelines.store.models import pack, unpack
from pipelines.text.tokens import count_words

LEARNERS = {learner.name: learner for learner in usual_learners()}
rng = np.random.default_rng(0)
FEATURES, TEST = rng.uniform(size=(2, 600, 3)).astype(np.float32).astype(float)
TRAINING = Training(FEATURES, (FEATURES[:, :1] ** 2 + rng.normal(0, 0.1, (600, 1))), ["a", "b", "c"], 0)


def points(learner):
    return learner.points({})


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("tree", lambda point: DecisionTreeRegressor(**point, random_state=0)),
        ("knn", lambda point: make_pipeline(StandardScaler(), KNeighborsRegressor(**point))),
    ],
)
def test_one_fit_gives_what_scikit_learn_gives_for_each_point_of_the_grid(name, peer):
    # Nodes of a few rows have tied splits, which are broken at random.
    grid = [point for point in points(LEARNERS[name]) if point.get("min_samples_split", 50) >= 50]
    for point, ours in zip(grid, LEARNERS[name].predict_grid(TRAINING, TEST, grid), strict=True):
        assert ours[:, 0] == pytest.approx(peer(point).fit(FEATURES, TRAINING.target[:, 0]).predict(TEST))


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_saved_model_predicts_what_the_search_scored(name, classes):
    learner, blanks = LEARNERS[name], np.where(np.random.default_rng(1).random(TEST.shape) < 0.1, np.nan, TEST)
    target = np.eye(classes)[(FEATURES[:, 0] * classes).astype(int)] if classes else TRAINING.target
    training, point = Training(FEATURES, target, TRAINING.names, 0), points(learner)[0]
    inputs = Inputs(pd.DataFrame(FEATURES, columns=TRAINING.names), pd.DataFrame(), {}, np.zeros(600))
    encoder, _ = fit_encoder(inputs, target, ["y"], np.arange(600))
    model = Model(encoder, learner.fit(training, point), np.zeros(3), (-np.inf, np.inf), [])
    restored = Model.restore(unpack(pack(model.state()).__getitem__))
    assert restored.estimate(blanks) == pytest.approx(
        next(iter(learner.predict_grid(training, blanks, points(learner)[:3])))
    )


def test_learned_features_never_hold_a_rows_own_target():
    rng = np.random.default_rng(0)
    noise, owner = rng.normal(size=(3000, 1)), pd.Series(rng.integers(400, size=3000)).astype("str")
    inputs = Inputs(
        pd.DataFrame(index=owner.index), owner.to_frame("owner"), {"note": count_words(owner)}, np.full(3000, np.nan)
    )
    encoder, features = fit_encoder(inputs, noise, ["y"], np.arange(3000))
    assert encoder.names == ["owner's earlier rows", "owner's record", "wording"]
    assert np.abs(np.corrcoef(features.T, noise.T)[-1, :-1]).max() < 0.06


def test_a_blank_that_training_never_met_counts_as_typical():
    def inputs(numbers):
        return Inputs(pd.DataFrame(numbers), pd.DataFrame(), {}, np.zeros(3))

    encoder, _ = fit_encoder(
        inputs({"whole": [1, 5, 9], "gappy": [1, np.nan, 3]}), np.ones((3, 1)), ["y"], np.arange(3)
    )
    whole, gappy = encoder.transform(inputs({"whole": [np.nan] * 3, "gappy": np.nan}))[0]
    assert (whole, np.isnan(gappy)) == (5, True)


def test_a_record_counts_earlier_days_only():
    record = Record.fit(pd.Series(["a", "a", "b"]), np.array([1.0, 5, 1]), np.array([[6.0], [8], [-6]]))
    found = record.before(pd.Series(["a", "a", "new", "a", None]), np.array([np.nan, 5, 9, 1, 9]))
    assert found.tolist() == [[2, 2], [1, 1], [0, 0], [0, 0], [0, 0]]


def test_random_splits_keep_clusters_whole_and_the_holdout_out_of_every_fold():
    unit = np.arange(1000) // 5
    splits = at_random(unit, 5, seed=0)
    assert len(splits.holdout[1]) == 250
    assert sorted(np.concatenate([test for _, test in splits.folds])) == list(splits.holdout[0])
    for train, test in [splits.holdout, *splits.folds]:
        assert not set(unit[train]) & {*unit[test], *unit[splits.holdout[1]]}


def test_splits_by_time_always_test_on_later_rows():
    time = np.random.default_rng(0).integers(100, size=1000)
    splits = by_time(time, 5)
    assert len(splits.folds) == 5
    assert all(time[train].max() < time[test].min() for train, test in [splits.holdout, *splits.folds])
    assert max(time[test].max() for _, test in splits.folds) < time[splits.holdout[1]].min()


def test_intervals_cover_nine_in_ten_and_widen_where_errors_do():
    rng = np.random.default_rng(0)
    predicted = rng.uniform(1, 10, 20_000)
    actual = predicted + rng.normal(size=20_000) * predicted
    intervals = Intervals.fit(predicted[:8000], actual[:8000], (-np.inf, np.inf))
    low, high = intervals.around(predicted[8000:]).T
    assert np.mean((low <= actual[8000:]) & (actual[8000:] <= high)) == pytest.approx(0.9, abs=0.015)
    narrow, wide = np.diff(intervals.around(np.array([1.5, 9.5]))).ravel()
    assert wide > 3 * narrow

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pipelines.recommend.correlation import Correlation, CoScores
from pipelines.recommend.histories import Histories
from pipelines.recommend.predictors import Biases, Mean, TruncatedSvd
from pipelines.recommend.variational import fit_factorization
from pipelines.studies.media.catalogue import build_catalogue
from pipelines.studies.media.collaborative import learn_scores
from pipelines.studies.media.families import TREES
from pipelines.studies.media.scores import HOLDOUT, gather_scores
from pipelines.studies.media.tables import ITEMS
from pipelines.tables.reader import empty


def histories_of(table):
    table = np.array(table, float)
    people, items = np.nonzero(~np.isnan(table))
    return Histories.of_scores(people, items, table[people, items], table.shape)


def planted(taste, seed=0, people=300, items=80):
    """True scores, and a quarter of them seen through noise with a standard deviation of 1."""
    rng = np.random.default_rng(seed)
    truth = 5 + rng.normal(0, 0.7, (people, 1)) + rng.normal(0, 0.7, items)
    truth += taste * rng.normal(size=(people, 2)) @ rng.normal(size=(2, items))
    return truth, np.where(rng.random(truth.shape) < 0.25, truth + rng.normal(size=truth.shape), np.nan)


def error(model, truth, seen):
    return np.sqrt(np.mean((model.score(histories_of(seen)) - truth)[np.isnan(seen)] ** 2))


def test_a_perfect_correlation_on_three_reviewers_is_shown_with_its_overlap_and_shrunk():
    pearson = CoScores.of(histories_of([[6, 2], [7, 5], [8, 8]])).pearson(np.array([0]))
    assert (pearson.raw[0, 1], pearson.shared[0, 1]) == (pytest.approx(1), 3)
    assert pearson.shrunk[0, 1] == pytest.approx(0.029, abs=5e-4)


@pytest.mark.parametrize("table", [[[6, 2], [8, 8], [7, np.nan]], [[7, 2], [7, 5], [7, 8], [1, np.nan]]])
def test_two_shared_reviewers_or_equal_scores_give_no_correlation(table):
    assert not CoScores.of(histories_of(table)).pearson(np.array([0, 1])).raw.any()


def test_correlations_match_pandas_and_count_zeros_as_scores():
    seen = planted(1, people=60, items=30)[1].round().clip(4, None) - 4
    wanted = pd.DataFrame(seen).corr(min_periods=3).fillna(0).to_numpy() * (1 - np.eye(30))
    np.testing.assert_allclose(CoScores.of(histories_of(seen)).pearson(np.arange(30)).raw, wanted, atol=1e-4)


def test_the_factorization_finds_planted_taste_better_than_the_classics():
    truth, seen = planted(1)
    known = histories_of(seen)
    classics = [error(model, truth, seen) for model in (TruncatedSvd.fit(known, 2), Correlation.fit(known))]
    assert max(classics) < error(Biases.fit(known), truth, seen) < error(Mean.fit(known), truth, seen)
    model = fit_factorization(known)
    assert error(model, truth, seen) < 0.7 * min(classics)
    assert model.spread / np.sqrt(model.noise_precision) == pytest.approx(1, abs=0.1)


def test_the_factorization_invents_no_taste_where_there_is_none():
    truth, seen = planted(0)
    known = histories_of(seen)
    assert error(fit_factorization(known), truth, seen) < 1.15 * error(Biases.fit(known), truth, seen)


def test_side_information_places_a_title_that_nobody_scored():
    _, seen = planted(0)
    is_loved = np.arange(80) % 2
    seen += 3 * is_loved
    seen[:, :2] = np.nan
    known = histories_of(seen)
    told, untold = (fit_factorization(known, side).score(known).mean(axis=0) for side in (is_loved[:, None], None))
    assert told[1] - told[0] > 2
    assert abs(untold[1] - untold[0]) < 0.1


def test_what_someone_chose_to_review_informs_their_scores():
    """Everyone's own scores are alike. Only the titles that they picked tell who will love the last title."""
    rng = np.random.default_rng(0)
    is_fan = np.arange(400) % 2
    picked = (rng.random((400, 40)) < 0.5) & (np.arange(40) % 2 == is_fan[:, None])
    seen = np.column_stack([np.where(picked, 5, np.nan), np.where(np.arange(400) < 300, 2 + 6 * is_fan, np.nan)])
    known = histories_of(seen + rng.normal(0, 0.5, seen.shape))
    predicted = fit_factorization(known, noise="shared").score(known)[300:, -1]
    assert predicted[1::2].mean() - predicted[::2].mean() > 3


@pytest.mark.parametrize(
    "fit", [Mean.fit, Biases.fit, Correlation.fit, fit_factorization, lambda known: TruncatedSvd.fit(known, 3)]
)
def test_pairs_are_predicted_as_the_whole_catalogue_is_scored(fit):
    known = histories_of(planted(1, people=60, items=30)[1])
    model, people, items = fit(known), np.array([5, 0, 5, 59]), np.array([3, 3, 29, 0])
    np.testing.assert_allclose(model.predict(known, people, items), model.score(known)[people, items], rtol=1e-4)


def test_held_out_scores_leave_no_trace_in_their_own_predictions():
    rng = np.random.default_rng(0)
    people, items = np.nonzero(rng.random((300, 300)) < 0.1)
    reviews = pd.DataFrame({"reviewer_id": people.astype(str), "item_id": items.astype(str)})
    reviews["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(people + items, "D")
    reviews["score"] = 4 + 2 * (abs(people - items) < 40) + rng.uniform(-0.5, 0.5, len(people))  # A band suits trees.
    tables = {"user": reviews, "critic": reviews[:0]}
    catalogue = build_catalogue(empty(ITEMS), *tables.values())
    scores = gather_scores(catalogue, tables, {"user": (0, 10), "critic": (0, 100)}, 0)
    flipped = replace(scores, rows=scores.rows.copy())
    flipped.rows.loc[scores.rows.part == HOLDOUT, ["score", "share"]] = 0
    grid = {"bayesian": {"rank": [1], "noise": ["own"]}, "truncated_svd": {"rank": [1]}, TREES: {"rounds": [40]}}

    one, other = (
        learn_scores(each, catalogue, grid, 0).holdout.add(each.only(HOLDOUT).rows.score, axis=0)
        for each in (scores, flipped)
    )
    assert TREES in one
    pd.testing.assert_frame_equal(one, other)

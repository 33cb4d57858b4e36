import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.tree import DecisionTreeRegressor

from palate.demo.inspections import DISHES, make_city
from pipelines.learn.choice import Candidate
from pipelines.studies.inspections.accuracy import accuracy_part
from pipelines.studies.inspections.backtest import Fold, choose, score_holdout
from pipelines.studies.inspections.classics import pruned_values
from pipelines.studies.inspections.design import plan_periods
from pipelines.studies.inspections.discovery import discovery_part, reorder, share_found
from pipelines.studies.inspections.families import fit
from pipelines.studies.inspections.metric import rmsle, weighted_errors
from pipelines.studies.inspections.model import Forecaster
from pipelines.studies.inspections.screening import screen_attributes
from pipelines.studies.inspections.training import Trainer

WITH_TERMS = Candidate("boosted_trees", {"trees": 5, "text": True, "terms": 250})


@pytest.fixture(scope="module")
def dice(design_of):
    return design_of(**make_city(250, effect=0))


def test_where_nothing_is_planted_nothing_is_found(dice):
    periods = plan_periods(dice.records, 90, 3)
    found = choose(dice, periods, (), seed=0)
    holdout = score_holdout(dice, periods[-1], found, (), seed=0)

    parts = accuracy_part(dice.records, found, holdout, False, 999, 0), discovery_part(dice.records, holdout, 999, 0)

    assert found.chosen.family == "constant"
    assert "yes" not in {finding.verdict for part in parts for finding in part.findings.values()}
    assert not screen_attributes(dice.records)["discovery"].any()


def test_cuisine_and_snapshots_are_read_only_when_allowed(design_of):
    tables = make_city(120)
    design = design_of(**tables | {"businesses": tables["businesses"].assign(stars=4)})

    def inputs(*allowed):
        model = fit(WITH_TERMS, Trainer(design, np.inf, seed=0), allowed)
        return {*model.level.columns, *model.risk.columns, *model.terms.documents.tfidf.terms}

    withheld = {"snapshot_stars", "cuisine_Indian", *DISHES.values()}
    assert withheld <= inputs("cuisine", "snapshot")
    assert not withheld & inputs()
    assert {"category_Buffets", "dirty"} <= inputs()


def test_the_vocabulary_comes_from_before_the_backtest(design_of):
    tables = make_city(40)
    late = tables["reviews"]["date"] >= "2024-01-01"
    tables["reviews"].loc[late, "text"] += " novelty"
    design = design_of(**tables)

    def terms(day):
        return Trainer(design, day, seed=0).documents(250, None, with_cuisine=False).tfidf.terms

    assert "novelty" in terms(np.inf)
    assert "novelty" not in terms(np.datetime64("2024-01-01").astype(int))


@pytest.mark.parametrize("variant", [{}, {"components": 5}])
def test_terms_find_a_warning_that_no_list_of_hygiene_words_has(design_of, variant):
    tables = make_city()
    reviews = tables["reviews"]
    text = np.where(reviews["text"].str.contains("dirty|sick|sticky|mouse"), "peculiar", "ordinary")
    design = design_of(**tables | {"reviews": reviews.drop(columns="stars").assign(text=text)})
    fold = Fold(design, (), 0, plan_periods(design.records, 30, 2)[-1])

    def error(**terms):
        forecast = fold.forecast(Candidate("boosted_trees", {"trees": 5, "text": True, "days": 90, **terms}))
        return rmsle(weighted_errors(fold.visits, forecast, design.records.weights))

    assert error(terms=250, **variant) < error() - 0.005


@pytest.mark.parametrize(
    "candidate", [WITH_TERMS, *(Candidate(name, {}) for name in ("constant", "own_mean", "poisson"))]
)
def test_a_restored_model_gives_the_same_counts_and_none_is_negative(city, candidate):
    model = fit(candidate, Trainer(city, np.inf, seed=0))
    forecast = model.predict(city.features, city.moments)

    pd.testing.assert_frame_equal(Forecaster.restore(model.state()).predict(city.features, city.moments), forecast)
    assert (forecast >= 0).all(axis=None)
    assert forecast["risk"].mean() == pytest.approx(city.outcomes["severe"].mean(), rel=0.15)


@pytest.mark.parametrize("complexity", [0.1, 0.01, 0.003])
def test_pruning_one_tree_equals_fitting_a_pruned_tree(complexity):
    random = np.random.default_rng(0)
    x = random.random((400, 3))
    y = x[:, 0] + x[:, 1] * x[:, 2] + random.normal(0, 0.2, 400)
    whole = DecisionTreeRegressor(max_depth=6, random_state=0).fit(x, y)
    pruned = DecisionTreeRegressor(max_depth=6, random_state=0, ccp_alpha=complexity * y.var()).fit(x, y)
    assert pruned_values(whole, complexity)[whole.apply(x)] == pytest.approx(pruned.predict(x))


def test_screening_finds_what_was_planted(city):
    table = screen_attributes(city.records)
    assert set(table.loc[table["discovery"], "value"]) == {"Buffets", "01002"}


def test_screening_equals_a_regression_on_visits_with_errors_clustered_by_restaurant(records_of):
    tables = make_city()
    businesses = tables["businesses"][["business_id"]].assign(
        noise=np.where(np.arange(len(tables["businesses"])) < 90, "loud", "quiet")
    )
    records = records_of(tables["inspections"], businesses)
    visits = records.visits[records.visits["kind"] != "re-inspection"]
    model = sm.Logit((visits["severe"] > 0).to_numpy(float), sm.add_constant((visits["place"] < 90).to_numpy(float)))
    fit = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": visits["place"], "use_correction": False})

    row = screen_attributes(records).set_index("severity").loc["severe"]

    assert [row["low"], row["high"]] == pytest.approx(np.exp(fit.conf_int()[1]), rel=1e-4)


def test_reordering_hands_out_the_same_days_within_each_forecast():
    visits = pd.DataFrame({"cutoff": [0, 0, 10, 10], "day": [1, 5, 11, 19], "serious": [0, 3, 1, 0]})

    rows = reorder(visits, pd.Series([0.1, 0.2, 0.9, 0.8]), seed=0).sort_index()

    assert rows["new_day"].tolist() == [5, 1, 11, 19]
    assert share_found(rows)[[0, 0.5, 1]].tolist() == [0, 1, 1]

from dataclasses import replace

import mlflow
import pandas as pd
import pytest

from palate import PalateError
from pipelines.learn.supervised import find_model
from pipelines.studies.ratings import explore, problem
from pipelines.studies.ratings.tables import LAYOUTS, RECIPES, REVIEWS
from pipelines.tables.reader import coerce, empty, read_table
from pipelines.tables.source import File, Source

DRAFTS = pd.DataFrame(
    {"name": ["Brown butter tart", "Leek tart"], "ingredients": ["brown butter; rice", "leek; rice"], "minutes": "30"},
    index=[7, 3],
)


@pytest.fixture(scope="module")
def study(demo):
    return demo("ratings").study


@pytest.mark.parametrize("planted", ["skill", "complex_calories", "missing_n_steps", "fairness_is_complex"])
def test_what_was_planted_is_found(study, planted):
    assert study.findings[planted].verdict == "yes"


@pytest.mark.parametrize("absent", ["missing_protein_pdv", "missing_minutes", "fairness_is_unhealthy"])
def test_what_was_not_planted_is_not(study, absent):
    assert study.findings[absent].verdict != "yes"


def test_a_draft_gets_a_rating_an_interval_and_its_drivers(study):
    answer = study.predict(DRAFTS, drivers=True)
    assert answer.predicted[7] - answer.predicted[3] > 0.3
    assert ((answer.low >= 1) & (answer.low < answer.predicted) & (answer.high <= 5)).all()
    assert answer.drivers[7].startswith("wording +")
    assert study.metrics["interval_coverage"] == pytest.approx(0.9, abs=0.03)
    assert study.predict(DRAFTS.head(0)).empty
    with pytest.raises(PalateError, match="nothing to predict from"):
        study.predict(pd.DataFrame({"colour": ["red"]}))


def test_unrated_recipes_are_predicted_but_never_filled_in(study, demo):
    unrated = study.table("recipes").query("rating.isna()")
    delivered = pd.read_csv(demo("ratings").config.reports / "predictions.csv", dtype={"recipe_id": str})
    assert len(unrated) > 100
    assert delivered.recipe_id.tolist() == unrated.recipe_id.tolist()


def test_mlflow_has_every_candidate_and_serves_the_same_model(study, demo):
    mlflow.set_tracking_uri(demo("ratings").config.project.mlflow_uri)
    runs = mlflow.search_runs(experiment_names=[study.name])
    parent, children = runs[runs["tags.role"] == "release"].iloc[0], runs[runs["tags.role"] == "candidate"]
    assert len(children) == len(study.searches["rating"].trials)
    assert set(children["tags.mlflow.parentRunId"]) == {parent.run_id}
    assert runs[["tags.data_hash", "tags.code_version", "tags.dagster_run_id"]].notna().all(axis=None)
    assert parent["metrics.skill.effect"] == pytest.approx(study.findings["skill"].effect)
    assert mlflow.pyfunc.load_model(f"models:/{study.name}@champion").predict(DRAFTS).equals(study.predict(DRAFTS))


def test_the_foodcom_layout_splits_nutrition_and_reads_zero_as_unrated():
    def read(contract, text):
        return read_table(contract, [File.of("a.csv", text.encode())], Source(), LAYOUTS["foodcom"][contract.name]).rows

    recipes = read(
        RECIPES, "id,nutrition,steps\n1,\"[51.5, 1.0, 130.0, 3.0, 4.0, 5.0, 6.0]\",\"['mix', 'bake']\"\n2,,\n"
    )
    merged = problem.merge(recipes, read(REVIEWS, "recipe_id,rating\n1,0\n1,4\n1,5\n2,0\n"))
    assert merged.loc[0, ["calories", "sugar_pdv", "n_steps", "is_unhealthy", "rating"]].tolist() == [
        51.5,
        130,
        2,
        True,
        4.5,
    ]
    assert merged.n_ratings.tolist() == [2, 0]
    assert merged.loc[1, ["rating", "is_complex"]].isna().all()


def test_absurd_values_are_flagged_and_kept_and_only_features_are_clipped():
    given = pd.DataFrame({"recipe_id": [1], "minutes": 1e6, "calories": 40_000, "n_steps": 120, "n_ingredients": 5})
    merged = problem.merge(coerce(RECIPES, given), empty(REVIEWS))
    assert merged.loc[0, ["absurd_minutes", "absurd_calories"]].all()
    assert explore.calorie_pivot(merged).to_numpy().tolist() == [["(100, 120]", "(0, 5]", 40_000, 1]]
    assert problem.pose(merged).inputs.numbers.calories[0] == 10_000


def test_a_tag_can_be_audited():
    recipes = problem.merge(
        coerce(RECIPES, pd.DataFrame({"recipe_id": [1, 2], "tags": ["vegan|quick", "quick"]})), empty(REVIEWS)
    )
    assert problem.groupings(recipes, ("vegan",)).vegan.tolist() == [True, False]
    with pytest.raises(PalateError, match="Did you mean 'vegan'"):
        problem.groupings(recipes, ("vegna",))


def test_the_published_pivot_and_classic_scores_are_reproduced(real_data):
    folder = real_data / "foodcom-83k"
    tables = (coerce(contract, pd.read_csv(folder / f"{contract.name}.csv.gz")) for contract in (RECIPES, REVIEWS))
    merged = problem.merge(*tables)
    both = pd.read_csv(folder / "published_pivot.csv").merge(explore.calorie_pivot(merged), on=["steps", "ingredients"])
    assert len(both) == 40
    assert both.median_calories_x.to_numpy() == pytest.approx(both.median_calories_y.to_numpy())

    posed = problem.pose(merged)
    classic = replace(
        posed, learners=[one for one in posed.learners if one.name in ("mean", "knn_minutes_calories", "tree")]
    )
    found = find_model(classic, {"tree": {"max_depth": [2], "min_samples_split": [2]}}, 0, None)
    assert found.best("knn_minutes_calories").score == pytest.approx(0.71, abs=0.015)
    assert found.best("tree").score == pytest.approx(0.646, abs=0.015)

import numpy as np
import pandas as pd
import pytest

from palate.demo.inspections import STRICT_DISTRICT, make_city
from pipelines.settings import PalateError
from pipelines.studies.inspections.hindsight import hindsight_part
from pipelines.studies.inspections.metric import rmsle, weighted_errors

CUT = "2024-10-01"
SETTINGS = """
[study.city]
kind = "inspections"
capacity = 20
tables.inspections = "inspections.csv"
tables.businesses = "businesses.csv"
tables.reviews = "reviews.csv"
tables.planned = "planned.csv"
"""
TINY_SETTINGS = """
[study.tiny]
kind = "inspections"
scope = "restaurant"
max_rejected = 1
tables = { inspections = "tiny.csv", businesses = "kitchens.csv" }
"""
TINY = """inspection_id,business_id,date,violations
V1,a,2024-03-04,2
V1,a,2024-03-04,2
V2,b,2024-03-05,0
V2,b,2024-04-09,3
V3,b,2024-05-01,1
V4,c,2024-05-02,0
V5,school,2024-05-03,9
V6,blank,2024-05-04,9
"""
KITCHENS = "business_id,facility_type\na,Restaurant\nb,restaurant\nc,restaurant\nschool,School kitchen\nblank,\n"


@pytest.fixture(scope="module")
def tables():
    return make_city()


@pytest.fixture(scope="module")
def project(new_workspace, tables):
    known = {name: tables[name][tables[name]["date"] < CUT] for name in ("inspections", "reviews")}
    return new_workspace().write(SETTINGS, **tables | known)


@pytest.fixture(scope="module")
def study(project):
    return project.publish()


@pytest.fixture(scope="module")
def tiny(new_workspace):
    return new_workspace().write(TINY_SETTINGS, tiny=TINY, kitchens=KITCHENS).publish()


def test_planted_effects_are_found_and_cuisine_is_not(study):
    verdicts = {name: finding.verdict for name, finding in study.findings.items()}
    assert [verdicts[name] for name in ("skill", "sooner", "text", "recent_text")] == ["yes"] * 4
    assert "yes" not in [verdicts[name] for name in ("cuisine", "fairness_cuisine", "selection_cuisine")]
    assert study.table("fairness").query("grouping == 'neighbourhood'")["group"].iloc[0] == STRICT_DISTRICT


def test_the_classic_models_are_scored_and_those_that_read_cuisine_cannot_serve(study):
    tags = {trial.candidate.family: trial.tags for trial in study.searches["violations"].trials}
    assert tags["least_squares"] == tags["pruned_tree"] == ("classic", "reference")
    assert set(study.table("scores")["model"]) == set(tags)


def test_later_visits_are_forecast_better_than_by_one_guess(study, tables):
    later, weights = tables["inspections"].query("date >= @CUT"), {"minor": 1, "major": 2, "severe": 5}
    answer = study.predict(later[["business_id", "date"]].astype(str))

    assert list(answer) == ["minor", "major", "severe", "risk"]
    assert (answer >= 0).all(axis=None)
    assert rmsle(weighted_errors(later, answer, weights)) < np.log1p(later[list(weights)] @ pd.Series(weights)).std()


def test_a_row_gets_the_same_forecast_alone_and_an_unknown_business_gets_one_too(study):
    asked = pd.DataFrame({"business_id": ["B0007", 41, "B0007"], "date": ["2024-10-03", "1999-01-01", "2024-10-10"]})
    answer = study.predict(asked)

    assert np.isfinite(answer).all(axis=None)
    assert "unknown business" in answer.attrs["note"]
    assert study.predict(asked.tail(1)).iloc[0].tolist() == pytest.approx(answer.iloc[2].tolist(), rel=1e-5)
    assert study.predict(asked.head(0)).empty
    with pytest.raises(PalateError, match="date"):
        study.predict(asked.assign(date="soon"))


def test_a_date_inside_the_training_period_sees_only_earlier_visits(tiny):
    asked = pd.DataFrame({"business_id": "a", "date": ["2024-03-04", "2024-03-05"]})
    assert tiny.predict(asked)["risk"].tolist() == pytest.approx([0, 2])


def test_the_worklist_can_be_resized_and_filtered(study):
    assert study.worklist()["business_id"].tolist() == study.table("worklist")["business_id"].tolist()
    assert study.worklist(5, neighbourhood="east bank")["neighbourhood"].tolist() == ["East Bank"] * 5
    assert "only" in study.worklist(1000).attrs["note"]
    with pytest.raises(PalateError, match="Did you mean 'East Bank'"):
        study.worklist(neighbourhood="East Bnak")


def test_history_lists_the_latest_visit_first(study, tables):
    visits = tables["inspections"].query("business_id == 'B0007' and date < @CUT")
    assert study.history("B0007")["date"].tolist() == visits["date"].tolist()[::-1]


def test_the_submission_follows_the_planned_table(project, study, tables):
    submission = pd.read_csv(project.config.reports / "submission.csv")
    assert list(submission) == ["id", "date", "restaurant_id", "*", "**", "***"]
    assert submission["restaurant_id"].tolist() == tables["planned"]["business_id"].tolist()
    assert submission["***"].tolist() == pytest.approx(study.predict(tables["planned"])["severe"].tolist(), abs=1e-3)


def test_the_next_run_looks_back_on_this_one(study, city, records_of, tables):
    since = (tables["inspections"]["date"] >= CUT).sum()
    assert f"On the {since} visits made since" in hindsight_part(city.records, study).hindsight[0]
    assert not hindsight_part(records_of(tables["inspections"].query("date < @CUT")), study).hindsight


def test_a_repeated_inspection_counts_once_and_a_conflict_is_set_aside(tiny):
    assert tiny.table("inspections")[["business_id", "violations"]].to_numpy().tolist() == [
        ["a", 2],
        ["b", 1],
        ["c", 0],
    ]
    assert sorted(tiny.table("rejections")["row"]) == [4, 5]


def test_scope_holds_for_training_and_the_worklist_alike(tiny):
    report = tiny.release.read("report.html").decode()
    assert set(tiny.table("worklist")["business_id"]) == set(tiny.table("inspections")["business_id"]) == set("abc")
    assert "1 out of scope and 1 of unknown type" in report
    assert "have not been tested" in report


def test_a_real_lives_feed_gives_a_worklist_with_reasons(real_data, workspace):
    settings = f"[study.feed]\nkind = 'inspections'\nlayout = 'lives'\nfolder = '{real_data / 'lives-evanston'}'"
    study = workspace.write(settings).publish()
    assert study.table("worklist")["reason"].str.endswith(".").tolist() == [True] * 50
    assert study.findings["sooner"].verdict == "yes"


def test_predictions_line_up_with_a_sorted_frame(study):
    asked = study.table("worklist")[["business_id"]].assign(date="2030-01-01")
    backwards = study.predict(asked.iloc[::-1])
    pd.testing.assert_frame_equal(backwards.sort_index(), study.predict(asked))

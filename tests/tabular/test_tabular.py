import numpy as np
import pandas as pd
import pytest

from palate import PalateError
from pipelines.learn.supervised import find_model, score_holdout
from pipelines.studies import prediction_parts
from pipelines.studies.tabular.columns import choose
from pipelines.studies.tabular.problem import pose

GRID = {"tree": {"max_depth": [3, 18], "min_samples_split": [2]}, "boosting": {"rounds": [50]}}


def skill(rows, cluster=None):
    problem = pose(rows, choose(rows, "y", None, [cluster] if cluster else []), "y", None, cluster, ())
    holdout = score_holdout(problem, find_model(problem, GRID, 0, None), 0)
    return prediction_parts.skill(problem, holdout, 999, 0).findings["skill"].verdict


def test_the_demos_effects_and_its_leak_are_found(demo):
    study = demo("tabular").study
    assert {name: one.verdict == "yes" for name, one in study.findings.items()} == {
        "skill": True, "fairness_shop": True, "fairness_till": False,
    }  # fmt: skip
    assert study.table("columns").set_index("column").use["tax"] == "left out: leaks the target"
    assert "in order of time" in study.searches["sales"].split
    asked = pd.DataFrame(
        {"day": ["2025-12-05", "Dec 6, 2025"], "shop": "south", "celsius": 16, "promotion": None, "till": "new"}
    )
    assert study.predict(asked).predicted.diff()[1] == pytest.approx(150, abs=50)
    with pytest.raises(PalateError, match="no column 'celsius'"):
        study.predict(asked.drop(columns="celsius"))


def test_noise_shows_no_skill_even_when_rows_are_copied_or_clustered():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=300), "y": rng.normal(size=300), "who": map(str, range(300))})
    copied = pd.concat([rows] * 4, ignore_index=True)
    assert skill(copied.drop(columns="who")) != "yes"
    jittered = copied.assign(x=copied.x + rng.normal(0, 1e-4, 1200), y=copied.y + rng.normal(0, 0.3, 1200))
    assert skill(jittered, cluster="who") != "yes"
    assert skill(jittered.drop(columns="who")) == "yes"


def test_classes_are_learned_from_text_and_many_levels_in_a_file_as_people_save_it(workspace):
    rng = np.random.default_rng(0)
    kind, zip_code = rng.choice(["refund", "praise", "delay"], 900), rng.integers(60, size=900)
    rows = pd.DataFrame(
        {
            "Ticket ID": range(900),
            "Note": [f"about the {one} on order {number}" for number, one in enumerate(kind)],
            "Zip": [f"{code:05}" for code in zip_code],
            "Amount": rng.gamma(2, 20, 900).round(2),
            "Team": pd.Series(np.where(zip_code < 20, "local", kind)).where(rng.random(900) < 0.9),
        }
    )
    settings = '[study.s]\nkind = "tabular"\ntables.rows = "rows.csv"\ntarget = "team"\nresamples = 199\n'
    settings += "grid.tree = { max_depth = [5], min_samples_split = [10] }\ngrid.boosting.rounds = [50]\n"
    study = workspace.write(settings, rows=rows.to_csv(index=False, sep=";", decimal=",")).publish()
    assert study.metrics["holdout_accuracy"] > 0.95
    assert study.table("columns").set_index("column").use.to_dict() == {
        "Note": "used as a text",
        "Zip": "used as a category",
        "Amount": "used as a number",
        "Ticket ID": "left out: looks like an id",
    }
    assert len(study.table("predictions")) == rows.Team.isna().sum()
    assert study.findings["missing_Amount"].verdict != "yes"
    answer = study.predict(pd.DataFrame({"note": "about the refund", "zip": ["00050", "00003"], "amount": 5}))
    assert answer.predicted.tolist() == ["refund", "local"]
    assert answer.filter(like="p_").sum(axis=1).to_numpy() == pytest.approx(1)


def test_a_leak_is_flagged_and_used_only_when_asked_for():
    rng = np.random.default_rng(0)
    left = rng.random(500) < 0.3
    rows = pd.DataFrame(
        {"y": left * 1.0, "left_on": np.where(left, rng.normal(size=500), np.nan), "age": left + rng.normal(size=500)}
    )
    assert (choose(rows, "y", None, []).leaks, list(choose(rows, "y", None, []).roles)) == (["left_on"], ["age"])
    assert list(choose(rows, "y", ("left_on",), []).roles) == ["left_on"]


def test_a_copy_of_a_skewed_target_is_a_leak():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=500), "y": rng.lognormal(0, 2, 500)})
    assert choose(rows.assign(tax=1.2 * rows.y), "y", None, []).leaks == ["tax"]


def test_copied_rows_stay_together_though_their_ids_differ():
    rng = np.random.default_rng(0)
    rows = pd.concat([pd.DataFrame(rng.normal(size=(100, 2)), columns=["x", "y"])] * 2, ignore_index=True)
    rows["row_id"] = rows.index.astype(float)
    assert len(set(pose(rows, choose(rows, "y", None, []), "y", None, None, ()).unit)) == 100


def test_predict_reads_dates_and_decimals_as_the_table_does(workspace):
    days = pd.date_range("2024-01-01", periods=300)
    rows = pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "x": np.arange(300) % 7 * 500, "y": days.month})
    table = '{ path = "rows.csv", date_order = "day-first", decimal = "," }'
    settings = f'[study.s]\nkind = "tabular"\ntarget = "y"\nfeatures = ["day", "x"]\ntables.rows = {table}\n'
    study = workspace.write(settings, rows=rows).publish()
    assert study.predict(pd.DataFrame({"day": ["03/09/2024"], "x": "1,500"})).predicted[0] == pytest.approx(9, abs=0.5)


def test_published_p_values_allow_for_each_other(demo):
    findings = demo("tabular").study.findings.values()
    least = min(findings, key=lambda finding: finding.p_value)
    assert least.p_adjusted == pytest.approx(len(findings) * least.p_value)

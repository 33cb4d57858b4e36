import json
import math
import subprocess
import sys
from pathlib import Path

import mlflow

from assets_defs.tracking import Tracker, valid_key
from pipelines.learn.choice import Candidate, Search, Trial
from pipelines.report.part import Part
from pipelines.studies.publish import compose

PROVENANCE = {"fingerprint": "f", "code_version": "c", "dagster_run_id": "r"}


def publish(config, part):
    config.releases.publish(*compose(config.name, config.settings, [part], [], PROVENANCE, None), keep=5)


def runs(config, condition=""):
    client = mlflow.MlflowClient(config.project.mlflow_uri)
    return client.search_runs([client.get_experiment_by_name(config.name).experiment_id], condition)


def test_an_undefined_score_is_left_out_with_a_reason(small):
    trials = (Trial(Candidate("a", {}), 0.8, tags=("baseline",)), Trial(Candidate("b", {}), math.nan))
    titles = {trial.candidate.family: "a model" for trial in trials}
    publish(small.config, Part(searches={"rating": Search("rmse", "folds", trials, trials[0].candidate, "", titles)}))
    Tracker(small.config).follow_current_release()
    assert runs(small.config, "metrics.rmse < 0.5") == []
    (broken,) = runs(small.config, "params.family = 'b'")
    assert (broken.data.metrics, broken.data.tags["serves"]) == ({}, "False")
    assert "rmse" in broken.data.tags["not_logged"]


def test_any_label_is_logged_under_a_key_of_its_own(small):
    metrics = {"recall@5 Soup & Salad": 1.0, "recall@5 Soup, Salad": 2.0, "../x": 3.0}
    publish(small.config, Part(metrics=metrics))
    Tracker(small.config).follow_current_release()
    (run,) = runs(small.config)
    labels = json.loads(Path(run.info.artifact_uri.removeprefix("file://"), "labels.json").read_text())
    assert {labels[key]: value for key, value in run.data.metrics.items()} == metrics
    assert valid_key("rmse") == "rmse"


def test_five_studies_that_start_together_share_one_new_store(workspace):
    workspace.write("".join(f'[study.s{n}]\nkind = "ratings"\ntables.recipes = "x"\nseed = {n}\n' for n in range(5)))
    studies = workspace.config.project.studies.values()
    for study in studies:
        publish(study, Part())
    program = """
import multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor
from assets_defs.tracking import Tracker
from pipelines.project import Project
def log(name): Tracker(Project.load(sys.argv[1]).study(name)).follow_current_release()
with ProcessPoolExecutor(5, multiprocessing.get_context("fork")) as pool:
    list(pool.map(log, Project.load(sys.argv[1]).studies))
"""
    subprocess.run([sys.executable, "-c", program, workspace.root], check=True)
    logged = [[(run.info.status, run.data.params["seed"]) for run in runs(study)] for study in studies]
    assert logged == [[("FINISHED", str(seed))] for seed in range(5)]

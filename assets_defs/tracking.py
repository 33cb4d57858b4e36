"""A release in MLflow: a parent run, a child for each candidate, and the champion model."""

import json
import math
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode

import mlflow
from mlflow.entities import Metric, Param
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from pipelines.learn.choice import Search, Trial
from pipelines.project import StudyConfig
from pipelines.secrets import redacted, with_secrets
from pipelines.settings import PalateError
from pipelines.store.cache import digest
from pipelines.store.folder import Folder
from pipelines.store.releases import MANIFEST
from pipelines.studies.study import Study

CHAMPION = "champion"
UI_ADDRESS = "PALATE_MLFLOW_UI"

_COMPARED = 15  # More runs side by side are hard to read.
_LONGEST_KEY = 200
_LONGEST_VALUE = 5_000
_FINISHED_RELEASE = "tags.role = 'release' and attributes.status = 'FINISHED'"
_FINDING_NUMBERS = ("effect", "low", "high", "p_value", "p_adjusted")


def valid_key(label: str) -> str:
    """A name that MLflow accepts. Different labels get different names.

    >>> valid_key("recall@5"), valid_key("Soup & Salad") == valid_key("Soup, Salad")
    ('recall_at_5', False)
    """
    label = label.replace("@", "_at_")
    key = re.sub(r"[^\w .-]|^\.|\.\.", "_", label)[:_LONGEST_KEY]
    return key if key == label else f"{key}-{digest(label.encode())[:6]}"


class Tracker:
    def __init__(self, config: StudyConfig) -> None:
        self._config, self._project = config, config.project
        self._uri = with_secrets(self._project.mlflow_uri)
        with self._reporting_faults():
            if not self._project.settings.mlflow:
                create_store(self._project.state)
            self._client = mlflow.MlflowClient(self._uri)
            self._experiment = self._open_experiment()

    def follow_current_release(self) -> str:
        """Log the current release unless that is done, make its model the champion, and return its run's id."""
        with self._reporting_faults(), Folder.at(self._project.state / "locks" / self._config.name).locked():
            if (study := self._config.current()) is None:
                raise PalateError(f"{self._config.name} has no release to log.")
            of_release = f"tags.release = '{study.release.id}'"
            parents = self._client.search_runs([self._experiment], f"{of_release} and {_FINISHED_RELEASE}")
            if not parents:
                for unfinished in self._client.search_runs([self._experiment], of_release):
                    self._client.delete_run(unfinished.info.run_id)
            run_id: str = parents[0].info.run_id if parents else self._log(study)
            if study.has_model("predictor"):
                self._crown(study, run_id)
            elif self._is_registered(study.name):
                self._client.delete_registered_model_alias(study.name, CHAMPION)
        return run_id

    def links(self, run_id: str) -> dict[str, str]:
        """MLflow's pages for a release's run, for each search's candidates side by side, and for recent releases."""
        server = self._project.settings.mlflow or os.environ.get(UI_ADDRESS, "http://127.0.0.1:5000")
        home = re.sub(r"(?<=://)[^/]*@", "", with_secrets(server)).rstrip("/")
        searches: dict[str, list[Any]] = {}
        for run in reversed(self._client.search_runs([self._experiment], f"tags.mlflow.parentRunId = '{run_id}'")):
            searches.setdefault(run.data.tags["search"], []).append(run)
        groups = {"releases": self._client.search_runs([self._experiment], _FINISHED_RELEASE, max_results=_COMPARED)}
        for name, runs in searches.items():
            leaders = [run for run in runs if run.data.tags["best_of_family"] == "True"]
            groups["models" if len(searches) == 1 else f"models_{name}"] = runs if len(runs) <= _COMPARED else leaders

        def side_by_side(runs: Sequence[Any]) -> str:
            ids = {"runs": [run.info.run_id for run in runs], "experiments": [self._experiment]}
            return urlencode({name: json.dumps(some, separators=(",", ":")) for name, some in ids.items()})

        return {"mlflow_run": f"{home}/#/experiments/{self._experiment}/runs/{run_id}"} | {
            f"compare_{name}": f"{home}/#/compare-runs?{side_by_side(runs)}"
            for name, runs in groups.items()
            if len(runs) > 1
        }

    @contextmanager
    def _reporting_faults(self) -> Iterator[None]:
        try:
            yield
        except (MlflowException, SQLAlchemyError) as error:
            reason = f"MLflow at {self._project.mlflow_uri} could not be reached or written to: {str(error)[:300]}"
            raise PalateError(redacted(f"{reason}\nThe release stands, and the next run logs it.")) from error

    def _open_experiment(self) -> str:
        name = self._config.name
        with Folder.at(self._project.state).locked():
            if experiment := self._client.get_experiment_by_name(name):
                if experiment.lifecycle_stage == "deleted":
                    self._client.restore_experiment(experiment.experiment_id)
                return experiment.experiment_id
            artifacts = None if self._project.settings.mlflow else (self._project.state / "mlflow" / name).as_uri()
            return self._client.create_experiment(
                name, artifacts, {"mlflow.experimentKind": "custom_model_development"}
            )

    def _log(self, study: Study) -> str:
        manifest = study.release.manifest
        shared = {name: manifest[name] for name in ("data_hash", "code_version", "dagster_run_id")}
        shared["release"] = study.release.id
        numbers = study.metrics | {
            f"{name}.{part}": getattr(finding, part)
            for name, finding in study.findings.items()
            for part in _FINDING_NUMBERS
        }
        params = study.settings | {f"{name} model": search.chosen.label for name, search in study.searches.items()}
        tags: dict[str, str] = {f"verdict.{name}": finding.verdict for name, finding in study.findings.items()}
        tags |= shared | {"role": "release"} | self._comparability(study)
        run_id = self._start(f"{study.release.id[:15]} release", params, numbers, tags)
        self._client.set_tag(run_id, "mlflow.note.content", f"    {study.headline}")  # Indented Markdown stays text.
        for name, search in study.searches.items():
            for trial in search.trials:
                self._log_trial(name, search, trial, shared | {"mlflow.parentRunId": run_id})
        with TemporaryDirectory() as folder:
            _copy(study, ["report.html", *study.release.names("charts/")], Path(folder))
            Path(folder, "labels.json").write_text(json.dumps({valid_key(label): label for label in numbers}, indent=1))
            self._client.log_artifacts(run_id, folder)
        self._client.set_terminated(run_id)
        return run_id

    def _comparability(self, study: Study) -> dict[str, str]:
        for last in self._client.search_runs([self._experiment], _FINISHED_RELEASE, max_results=1):
            same = last.data.tags["data_hash"] == study.release.manifest["data_hash"]
            same = same and last.data.params.get("seed") == str(study.settings["seed"])
            return {"comparable_to_previous": "yes" if same else "no: scored on different data"}
        return {}

    def _log_trial(self, name: str, search: Search, trial: Trial, shared: Mapping[str, str]) -> None:
        candidate = trial.candidate
        params = {"family": candidate.family, **candidate.params}
        tags: dict[str, Any] = {"role": "candidate", "search": name, "split": search.split, **shared}
        tags |= {"serves": candidate == search.chosen, "best_of_family": trial is search.best(candidate.family)}
        tags |= dict.fromkeys(trial.tags, True)
        scores = {search.metric: trial.score, f"fold_{search.metric}": trial.fold_scores}
        self._client.set_terminated(self._start(candidate.label, params, scores, tags))

    def _start(self, name: str, params: Mapping[str, Any], numbers: Mapping[str, Any], tags: Mapping[str, Any]) -> str:
        now = int(time.time() * 1000)
        series = {label: value if isinstance(value, tuple) else (value,) for label, value in numbers.items()}
        metrics = [
            Metric(valid_key(label), value, now, step)
            for label, values in series.items()
            for step, value in enumerate(values)
            if math.isfinite(value)
        ]
        # MLflow's filters take an undefined metric for zero, which would make a broken run look the best.
        if undefined := [label for label, values in series.items() if not all(map(math.isfinite, values))]:
            tags = {**tags, "not_logged": f"Too few test rows to define {', '.join(undefined)}"}
        run_id = self._client.create_run(self._experiment, tags=_texts(tags), run_name=name[:_LONGEST_KEY]).info.run_id
        self._client.log_batch(run_id, metrics, [Param(*pair) for pair in _texts(params).items()])
        return run_id

    def _crown(self, study: Study, run_id: str) -> None:
        versions = self._client.search_model_versions(f"name = '{study.name}' and run_id = '{run_id}'")
        number = versions[0].version if versions else self._register(study, run_id)
        self._client.set_registered_model_alias(study.name, CHAMPION, number)

    def _is_registered(self, name: str) -> bool:
        return bool(self._client.search_registered_models(f"name = '{name}'"))

    def _register(self, study: Study, run_id: str) -> str:
        with TemporaryDirectory() as folder:
            release, model = Path(folder, "release"), Path(folder, "model")
            _copy(study, study.release.names("models/"), release)
            (release / MANIFEST).write_bytes(study.release.folder.read(MANIFEST))
            mlflow.pyfunc.save_model(
                model,
                python_model=str(Path(__file__).with_name("served_model.py")),
                artifacts={"release": str(release)},
                input_example=study.model("predictor")["example"],
                signature=False,  # A typed schema would refuse raw rows that the contract can coerce.
                # Naming the package here would have pip fetch a stranger's of that name.
                pip_requirements=[f"{name}=={version(name)}" for name in ("lightgbm", "numpy", "pandas", "pyarrow")],
            )
            self._client.log_artifacts(run_id, str(model), "model")
        if not self._is_registered(study.name):
            self._client.create_registered_model(study.name)
        source = f"{self._client.get_run(run_id).info.artifact_uri}/model"
        return self._client.create_model_version(study.name, source, run_id, {"release": study.release.id}).version


def create_store(state: Path) -> None:
    """Make the project's SQLite store whole before anyone sees it: one that is left half made stays broken."""
    with Folder.at(state).locked():
        if not (state / "mlflow.db").exists():
            from mlflow.store.db.utils import _initialize_tables
            from sqlalchemy import create_engine, event

            with TemporaryDirectory(dir=state) as folder:
                engine = create_engine(f"sqlite:///{folder}/mlflow.db")
                event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = OFF"))
                _initialize_tables(engine)
                engine.dispose()
                Path(folder, "mlflow.db").replace(state / "mlflow.db")


def _texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {valid_key(key): str(value)[:_LONGEST_VALUE] for key, value in values.items()}


def _copy(study: Study, names: list[str], folder: Path) -> None:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(study.release.read(name))

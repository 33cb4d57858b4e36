"""Each study's last run, from the project's Dagster instance. Only the home page asks."""

import logging
import os
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pipelines.project import Project
from pipelines.secrets import redacted

_RUNS_SEARCHED = 100
_STATES = {"SUCCESS": "succeeded", "FAILURE": "failed", "CANCELED": "was cancelled"}

_log = logging.getLogger("palate.web")


@dataclass(frozen=True)
class LastRun:
    state: str
    at: datetime
    dagster: str
    mlflow: str


class RunLog:
    def __init__(self, project: Project) -> None:
        from assets_defs.instance import open_instance

        self._project, self._instance = project, open_instance(project)
        self.are_servers_up = "PALATE_DAGSTER_UI" in os.environ

    def last_runs(self) -> dict[str, LastRun]:
        try:
            records = self._instance.get_run_records(limit=_RUNS_SEARCHED)
            found = {name: self._last_run(name, records) for name in self._project.settings.study}
        except Exception as error:  # Dagster's database may be down, or of any make. The releases serve all the same.
            _log.warning(redacted(f"Dagster's runs cannot be read: {error}"))
            return {}
        return {name: run for name, run in found.items() if run}

    def _last_run(self, study: str, records: Any) -> LastRun | None:
        from dagster import AssetKey

        from assets_defs.resources import group_of

        group = group_of(self._project.study(study))
        for record in records:
            run = record.dagster_run
            is_whole_job = not run.asset_selection and run.job_name in (f"refresh_{group}", "__ASSET_JOB")
            if is_whole_job or AssetKey([group, "release"]) in (run.asset_selection or ()):
                dagster = os.environ.get("PALATE_DAGSTER_UI", "http://127.0.0.1:3000")
                return LastRun(
                    _STATES.get(run.status.name, "is under way"),
                    record.update_timestamp,
                    f"{dagster}/runs/{run.run_id}",
                    self._mlflow_link(self._instance.get_latest_materialization_event(AssetKey([group, "mlflow"]))),
                )
        return None

    def _mlflow_link(self, event: Any) -> str:
        logged = event and event.asset_materialization.metadata.get("mlflow_run")
        link: str = logged.value if logged else ""
        # MLflow's own UI may listen on another port now than it did then.
        server = None if self._project.settings.mlflow else os.environ.get("PALATE_MLFLOW_UI")
        return server + re.sub(r"^[^#]*", "/", link) if server else link


def open_run_log(place: str) -> RunLog | None:
    """None for a storage URL, which has releases but no runs."""
    if "://" in place:
        return None
    try:
        return RunLog(Project.load(place))
    except Exception as error:  # As above, and the project's folder may be read-only.
        _log.warning(redacted(f"Dagster's runs cannot be read: {error}"))
        return None

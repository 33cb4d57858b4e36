"""The project's Dagster instance, which `palate run` and the UI share."""

import os
from pathlib import Path

import dagster as dg

from pipelines.project import Project
from pipelines.secrets import with_secrets
from pipelines.settings import PalateError
from pipelines.store.folder import Folder

_SETTINGS = Path(__file__).with_name("dagster.yaml")
_STORAGE_URL = "PALATE_DAGSTER_STORAGE_URL"


def dagster_home(project: Project) -> Path:
    """A dagster.yaml beside palate.toml adds to the settings, or replaces them block by block."""
    import yaml

    home, own = project.state / "dagster", project.root / "dagster.yaml"
    settings = yaml.safe_load(_SETTINGS.read_bytes())
    if project.settings.dagster_storage:
        # Dagster shows its settings in the UI and sends them to workers, so they hold only the variable's name.
        os.environ[_STORAGE_URL] = _storage_url(project.settings.dagster_storage)
        settings["storage"] = {"postgres": {"postgres_url": {"env": _STORAGE_URL}}}
    if project.settings.broker:  # The default would have each worker write to this machine's path.
        settings["compute_logs"] = {
            "module": "dagster._core.storage.noop_compute_log_manager",
            "class": "NoOpComputeLogManager",
        }
    settings |= yaml.safe_load(own.read_bytes()) or {} if own.exists() else {}
    Folder.at(home).write("dagster.yaml", yaml.safe_dump(settings).encode())
    os.environ["DAGSTER_HOME"] = str(home)
    return home


def open_instance(project: Project) -> dg.DagsterInstance:
    home = dagster_home(project)
    with Folder.at(home).locked():  # Two first runs would both create its tables.
        return dg.DagsterInstance.from_config(str(home))


def _storage_url(setting: str) -> str:
    from pipelines.tables.database import connect, database_url

    url = database_url(with_secrets(setting))
    if url.get_backend_name() != "postgresql":
        raise PalateError(
            "dagster_storage must be a PostgreSQL URL, such as postgresql://user:${PASSWORD}@host/dagster."
        )
    with connect(url):  # Dagster would retry a wrong password, and then not say that it was wrong.
        return url.render_as_string(hide_password=False)

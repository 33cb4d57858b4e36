"""The project's Dagster instance, which `palate run` and the UI share."""

import os
from pathlib import Path

import dagster as dg

from pipelines.project import Project
from pipelines.store.folder import Folder

_SETTINGS = Path(__file__).with_name("dagster.yaml")


def dagster_home(project: Project) -> Path:
    """A dagster.yaml beside palate.toml adds to the settings, or replaces them block by block."""
    import yaml

    home, own = project.state / "dagster", project.root / "dagster.yaml"
    settings = yaml.safe_load(_SETTINGS.read_bytes()) | (yaml.safe_load(own.read_bytes()) or {} if own.exists() else {})
    Folder.at(home).write("dagster.yaml", yaml.safe_dump(settings).encode())
    os.environ["DAGSTER_HOME"] = str(home)
    return home


def open_instance(project: Project) -> dg.DagsterInstance:
    home = dagster_home(project)
    with Folder.at(home).locked():  # Two first runs would both create its tables.
        return dg.DagsterInstance.from_config(str(home))

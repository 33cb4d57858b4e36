import os
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

import palate
from pipelines.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
os.environ["GOMP_SPINCOUNT"] = "0"  # The test workers fill every core.


@dataclass
class Ran:
    succeeded: bool
    progress: list

    def assets(self, state):
        return {step.asset for step in self.progress if step.state == state}

    @property
    def failure(self):
        return "\n".join(step.text for step in self.progress if step.state == "failed")


class Workspace:
    """A project folder whose one study really runs under Dagster, in this process."""

    def __init__(self, root, empty_mlflow_store):
        self.root, self._empty_mlflow_store = root, empty_mlflow_store

    def write(self, settings=None, **tables):
        """`settings` is the text of palate.toml. Each table, a frame or text, is saved as NAME.csv."""
        if settings is not None:
            (self.root / "palate.toml").write_text(settings)
        for name, rows in tables.items():
            (self.root / f"{name}.csv").write_text(rows.to_csv(index=False) if isinstance(rows, pd.DataFrame) else rows)
        return self

    def demo(self, kind):
        from palate.demo import write_demo

        write_demo(self.root, [kind])
        return self

    @property
    def config(self):
        return next(iter(Project.load(self.root).studies.values()))

    def run(self, only=(), **options):
        from assets_defs.runs import materialize

        if not (self.root / ".palate").exists():  # Copying the store saves seconds of migrations.
            shutil.copytree(self._empty_mlflow_store(), self.root / ".palate")
        progress = []
        return Ran(materialize(self.config, options, progress.append, only), progress)

    def publish(self, **options):
        ran = self.run(**options)
        assert ran.succeeded, ran.failure
        return self.study

    @property
    def study(self):
        return palate.load(self.root)[self.config.name]


@pytest.fixture(scope="session")
def new_workspace(tmp_path_factory):
    @cache
    def empty_mlflow_store():
        from assets_defs.tracking import create_store

        create_store(folder := tmp_path_factory.mktemp("mlflow"))
        return folder

    return lambda: Workspace(tmp_path_factory.mktemp("project"), empty_mlflow_store)


@pytest.fixture
def workspace(new_workspace):
    return new_workspace()


@pytest.fixture(scope="session")
def demo(new_workspace):
    """`demo(kind)` is a workspace with that kind's demo published. It is shared, so leave it as it is."""
    built = {}

    def published(kind):
        if kind not in built:
            built[kind] = new_workspace().demo(kind)
            built[kind].publish()
        return built[kind]

    return published


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("PALATE_DATA"):
        pytest.skip("PALATE_DATA is not set")
    return Path(os.environ["PALATE_DATA"])

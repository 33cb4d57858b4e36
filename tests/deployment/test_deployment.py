"""What needs no server. The rest is in tests/services."""

import sqlite3
import sys
from contextlib import closing

import pytest
from typer.testing import CliRunner

from palate.cli import app
from pipelines.project import Project
from pipelines.secrets import redacted, with_secrets
from pipelines.settings import PalateError
from pipelines.store.folder import Folder
from pipelines.store.models import from_parquet
from pipelines.tables import database
from pipelines.tables.source import Source

STUDY = '[study.shop]\nkind = "ratings"\ntables.recipes = "recipes.csv"\ntables.reviews = "reviews.csv"\n'
SHARED = {
    "broker": "redis://127.0.0.1/0",
    "storage": "s3://bucket",
    "dagster_storage": "postgresql://127.0.0.1/dagster",
    "mlflow": "http://127.0.0.1:5000",
}


def load(workspace, **settings):
    top = "".join(f'{name} = "{value}"\n' for name, value in settings.items() if value)
    return Project.load(workspace.write(top + STUDY).root)


@pytest.mark.parametrize(
    ("name", "value"),
    [("storage", None), ("storage", "here"), ("dagster_storage", None), ("mlflow", None), ("mlflow", "sqlite:///a.db")],
)
def test_a_broker_needs_everything_shared(workspace, name, value):
    assert load(workspace, **SHARED).settings.broker
    with pytest.raises(PalateError, match=rf"other machines, which need {name}\b[^;]*$"):
        load(workspace, **SHARED | {name: value})


def test_a_missing_extra_says_what_to_install(workspace, monkeypatch):
    from assets_defs.definitions import definitions
    from assets_defs.workers.cluster import folds_on

    project = load(workspace, **SHARED)
    uses = {
        ("postgres", "psycopg2"): lambda: database.database_url("postgresql://127.0.0.1/a"),
        ("mysql", "pymysql"): lambda: database.database_url("mariadb://127.0.0.1/a"),
        ("s3", "s3fs"): lambda: Folder.at("s3://bucket"),
        ("celery", "dagster_celery"): lambda: definitions(project, []),
        ("dask", "distributed"): lambda: folds_on("tcp://127.0.0.1:1").__enter__(),
    }
    for (extra, module), use in uses.items():
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(PalateError, match=rf"pip install '\.\[{extra}\]'"):
            use()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2x@host/db",
        "postgresql://me:hun/ter@2x@host/db",
        "redis://:hunter2x@host:6379/0",
        "postgresql://host/db?sslmode=require&password=hunter2x",
        "https://host/a.csv?X-Amz-Signature=hunter2x&part=1",
    ],
)
def test_a_password_is_hidden_wherever_a_url_holds_it(url):
    shown = redacted(f"{url} failed")
    assert "hun" not in shown and "2x" not in shown and "host" in shown


def test_a_url_without_a_password_is_left_alone():
    assert redacted(url := "http://host:8000/@cook/pie") == url


def test_a_password_from_the_environment_may_hold_anything(monkeypatch):
    monkeypatch.setenv("PASSWORD", password := "a@b/c:d%e #f")
    assert database.database_url(with_secrets("other://me:${PASSWORD}@host/db")).password == password
    assert redacted(f"It was {password}") == "It was ***"


def test_a_sqlite_column_may_change_its_type(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "BATCH_ROWS", 1)
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.executescript("CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 1), (NULL, 2.5), ('many', 3)")
    rows = from_parquet(database.read_source(Source(url="sqlite:///shop.db", table="t"), tmp_path).read())
    assert rows.fillna("").to_dict("list") == {"a": ["1", "", "many"], "b": [1, 2.5, 3]}


def test_a_mistyped_sqlite_path_makes_no_file(tmp_path):
    with pytest.raises(PalateError, match="no SQLite file"):
        database.read_source(Source(url="sqlite:///shop.db", table="t"), tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [(["export", "out"], "no release yet"), (["export", "out", "--crawls"], "no crawl store"), (["worker"], "broker")],
)
def test_commands_with_nothing_to_work_on(workspace, arguments, reason):
    error = CliRunner().invoke(app, ["-C", str(load(workspace).root), *arguments]).exception
    assert isinstance(error, PalateError) and reason in str(error)

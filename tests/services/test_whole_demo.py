"""The demo with every part on a server, against the demo on this machine alone."""

import re
import urllib.request

import pandas as pd
import pytest

from palate.demo import write_demo
from pipelines.project import Project
from pipelines.store.export import release_tables
from pipelines.store.models import from_parquet
from tests.services.servers import HOST


@pytest.fixture(scope="module")
def demos(services, local_demo, tmp_path_factory):
    """The demo, run on this machine alone and run on everything."""
    (local, alone), spread = local_demo, write_demo(tmp_path_factory.mktemp("spread")).root
    settings = spread / "palate.toml"
    crawl_store = services.database("mysql").setting
    settings.write_text(
        f'{services.shared()}dask = "{services.dask}"\ncrawl_store = "{crawl_store}"\n{settings.read_text()}'
    )
    assert services.workers
    services.palate(spread, "run").succeed()
    alone.succeed()
    return Project.load(local), Project.load(spread)


def test_the_demo_equals_a_local_run(demos):
    local, spread = demos
    for name in local.studies:
        ours, theirs = (project.study(name).releases.current() for project in demos)
        assert not theirs.folder.is_local
        assert ours.manifest["findings"] == theirs.manifest["findings"], name
        tables = release_tables(theirs)
        assert tables.keys() == release_tables(ours).keys()
        for table, content in release_tables(ours).items():
            pd.testing.assert_frame_equal(from_parquet(tables[table]), from_parquet(content), obj=f"{name} {table}")
    assert not (spread.state / "releases").exists()


def test_the_work_was_spread(demos, services):
    from distributed import Client

    for worker in services.workers:
        assert re.search(r"^  \w+/\w+$", worker.log, re.MULTILINE)
    with Client(services.dask) as client:
        folds = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(folds) == 2 and all(folds.values())


def test_reports_arrive_where_the_command_was_called(demos, services):
    for study in demos[1].studies.values():
        assert (study.reports / "report.html").read_bytes() == study.releases.current().read("report.html")
        assert (study.reports / "data_docs" / "index.html").exists()
    assert not any((worker.folder / "reports").exists() for worker in services.workers)


def test_the_mlflow_server_has_the_champion(demos, services):
    import mlflow

    champion = mlflow.MlflowClient(f"http://{HOST}:{services.mlflow.port}").get_model_version_by_alias(
        "recipes", "champion"
    )
    assert champion.tags["release"] == demos[1].study("recipes").releases.current().id


def test_serving_needs_only_the_url(demos, services):
    server = services.serve(demos[1].settings.storage)
    with urllib.request.urlopen(f"http://{HOST}:{server.port}/") as page:
        text = page.read().decode()
    server.kill()
    assert all(name in text for name in demos[1].studies)


def test_the_command_exports_every_table(demos, services, server_database):
    output = services.palate(demos[1].root, "export", server_database.setting).succeed()
    for study in demos[1].studies.values():
        for name, content in release_tables(study.releases.current()).items():
            assert f"{study.name}_{name}" in output
            assert server_database.sql(f"SELECT COUNT(*) FROM {study.name}_{name}") == [(len(from_parquet(content)),)]

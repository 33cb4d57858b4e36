"""Faults in runs of the command on two workers."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import psutil
import pytest
import sqlalchemy as sa

import palate
from pipelines.project import Project
from pipelines.store.folder import Folder
from tests.services.servers import HOST, wait_until


class Shop:
    """A small ratings project whose tables are in PostgreSQL."""

    def __init__(self, services, root, webhook):
        self.services, self.root, self.source = services, root, services.database("postgresql")
        rng = np.random.default_rng(0)
        recipes = pd.DataFrame({"recipe_id": range(60), "name": "Soup", "minutes": rng.integers(5, 90, 60)})
        recipes.to_sql("recipes", self.source.engine, index=False)
        reviews = pd.DataFrame({"recipe_id": range(60), "rating": rng.integers(1, 6, 60)})
        reviews.to_sql("reviews", self.source.engine, index=False)
        (root / "palate.toml").write_text(
            f'{services.shared()}webhook = "{webhook}"\n[study.shop]\nkind = "ratings"\nresamples = 199\n'
            "grid.tree = { max_depth = [2], min_samples_split = [2] }\n"
            f'tables.recipes = {{ url = "{self.source.setting}", table = "recipes" }}\n'
            f'tables.reviews = {{ url = "{self.source.url}", query = "SELECT * FROM reviews ORDER BY 1, 2" }}\n'
        )

    def run(self, *arguments):
        return self.services.palate(self.root, "run", *arguments)

    @property
    def release(self):
        return palate.load(self.root)["shop"].release

    def add_review(self):
        self.source.sql("INSERT INTO reviews SELECT MAX(recipe_id) - COUNT(*) + 60, 1.5 FROM reviews")

    @contextmanager
    def stuck_run(self):
        """A run with a new review to take in, held inside the step that reads it."""
        self.add_review()
        with self.source.engine.connect() as db:
            db.exec_driver_sql("LOCK TABLE reviews")
            run = self.run()
            wait_until(lambda: self.source.sql("SELECT 1 FROM pg_locks WHERE NOT granted"), "the step to block")
            yield run
            db.invalidate()

    def assert_the_next_run_completes(self, before):
        assert self.release == before
        assert all(map(before.read, before.manifest["files"]))
        output = self.run().succeed()
        assert "✓ reviews" in output and "✓ recipes" not in output
        read = {account["table"]: account["read"] for account in self.release.manifest["accounts"]}
        assert [(read["reviews"],)] == self.source.sql("SELECT COUNT(*) FROM reviews")


@pytest.fixture(scope="module")
def webhook():
    posts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(204)
            self.end_headers()

    with HTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://{HOST}:{server.server_port}", posts
        server.shutdown()


@pytest.fixture(scope="module")
def shop(services, tmp_path_factory, webhook, local_demo):
    """These tests mostly wait, so the local demo that later ones need runs meanwhile."""
    assert services.workers
    shop = Shop(services, tmp_path_factory.mktemp("shop"), webhook[0])
    shop.run().succeed()
    return shop


def busy_worker(services):
    """The one that is connected to PostgreSQL by a query that waits for a lock."""
    [(port,)] = services.history.sql("SELECT client_port FROM pg_stat_activity WHERE wait_event_type = 'Lock'")
    for worker in services.workers:
        for child in psutil.Process(worker.process.pid).children():
            if port in [connection.laddr.port for connection in child.net_connections()]:
                return worker, child
    raise AssertionError("No worker runs the step.")


def test_a_failed_check_blocks_what_depends_on_it(shop):
    before = shop.release
    shop.source.sql("UPDATE reviews SET rating = rating + 100")
    code, output = shop.run().finish()
    shop.source.sql("UPDATE reviews SET rating = rating - 100")
    assert code == 1 and "✗ reviews" in output and "still serves" in output
    started = shop.services.history.sql(
        "SELECT step_key FROM event_logs WHERE dagster_event_type = 'STEP_START' "
        "AND run_id = (SELECT run_id FROM runs ORDER BY id DESC LIMIT 1)"
    )
    assert sorted(started) == [("shop__recipes",), ("shop__reviews",)]
    assert shop.release == before


def test_the_job_that_the_ui_launches_runs_on_the_workers(shop, services):
    environment = os.environ | {"PALATE_PROJECT": str(shop.root), "DAGSTER_HOME": str(shop.root / ".palate/dagster")}
    environment["PALATE_DAGSTER_STORAGE_URL"] = services.history.engine.url.render_as_string(hide_password=False)
    before = sum(worker.log.count("shop/recipes") for worker in services.workers)
    command = [sys.executable, "-m", "dagster", "asset", "materialize", "-m", "palate.definitions"]
    subprocess.run([*command, "--select", "shop/recipes"], env=environment, cwd=shop.root, check=True)
    assert sum(worker.log.count("shop/recipes") for worker in services.workers) == before + 1


def test_a_run_can_be_stopped(shop):
    with shop.stuck_run() as run:
        run.terminate()
        revoked = "SELECT 1 FROM event_logs WHERE event LIKE '%received termination signal%'"
        wait_until(lambda: shop.services.history.sql(revoked), "the run to take the signal")
    code, output = run.finish()
    assert code == 130 and "✓ release" not in output, output


def test_a_killed_worker_fails_the_run_and_loses_nothing(shop, services, webhook):
    before = shop.release
    with shop.stuck_run() as run:
        worker, _ = busy_worker(services)
        worker.kill()
    code, output = run.finish()
    assert code == 1 and f"✗ reviews: The worker palate-{worker.process.pid}@" in output
    assert "was killed" in webhook[1][-1]
    shop.assert_the_next_run_completes(before)
    worker.start().wait()


def test_a_step_killed_for_memory_fails_the_run(shop, services):
    with shop.stuck_run() as run:
        busy_worker(services)[1].kill()
    code, output = run.finish()
    assert code == 1 and "✗ reviews: The worker's process was killed" in output


def test_a_killed_database_fails_the_run_and_loses_nothing(shop, services):
    before = shop.release
    with shop.stuck_run() as run:
        services.postgres.kill()
    code, output = run.finish()
    services.postgres.start().wait()
    assert code == 1 and "database failed during the run" in output and "Traceback" not in output, output
    shop.assert_the_next_run_completes(before)


def test_no_password_is_kept_anywhere(shop, services):
    """Every command's output is checked as it ends. The shop has one password as ${NAME} and two written out."""
    project = Project.load(shop.root)
    kept = {
        f"dagster {table}": repr(services.history.sql(f"SELECT * FROM {table}")).encode()
        for table in sa.inspect(services.history.engine).get_table_names()
    }
    for folder in [shop.root, services.mlflow.folder, *(worker.folder for worker in services.workers)]:
        kept |= {str(path): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    bucket = Folder.at(project.settings.storage)
    kept |= bucket.system.cat(bucket.path, recursive=True, on_error="omit")
    secrets = (b"w0rd", b"planted-in-full", b"dummy-planted")
    leaks = {name for name, content in kept.items() if any(secret in content for secret in secrets)}
    assert {name.rpartition("/")[2] for name in leaks} == {"palate.toml"}
    assert any(name.endswith("report.html") for name in kept) and len(kept["dagster event_logs"]) > 1000


def test_a_run_with_no_worker_says_so(shop, services):
    for worker in services.workers:
        worker.process.terminate()
    assert [worker.process.wait(60) for worker in services.workers] == [0, 0]
    code, output = shop.run().finish()
    for worker in services.workers:
        worker.start()
    assert code == 1 and "Start one with `palate worker`" in output
    for worker in services.workers:
        worker.wait()

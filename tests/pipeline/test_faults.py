"""After any fault the last release serves whole, the message names the cause, and the next run needs no clean-up."""

import errno
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from assets_defs import build
from pipelines.store.folder import Folder
from pipelines.studies.ratings import problem

# Imports once, then forks a run for each stage named on its input, and kills it in the middle of that stage's writing.
KILLER = """
import os, signal, sys
import assets_defs.tracking, expectations.docs, pipelines.studies.prediction_parts, pipelines.studies.publish
from assets_defs.runs import materialize
from pathlib import Path
from pipelines.project import Project

for stage in sys.stdin:
    if not os.fork():
        replace = Path.replace

        def die_before_the_rename(draft, target):
            if stage.strip() in str(target):
                os.kill(os.getpid(), signal.SIGKILL)
            return replace(draft, target)

        Path.replace = die_before_the_rename
        materialize(Project.load(sys.argv[1]).study("s"), {}, lambda progress: None)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""
BEFORE_PUBLISHING = [
    "s/recipes/values",
    "s/problem/records",
    "s/search/values",
    "s/fairness/values",
    "/models/predictor",
    "manifest.json",
    "current.json",
]


def serves(workspace, rows, recipes):
    study = workspace.study
    return len(study.table("recipes")) == rows and study.predict(recipes(3)).predicted.notna().all()


def test_kill_9_at_every_stage(small, recipes):
    small.publish()
    small.write(recipes=recipes(500))
    command = [sys.executable, "-c", KILLER, small.root]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as killer:
        for stage in [*BEFORE_PUBLISHING, "reports/s/report.html", "s/mlflow/values"]:
            print(stage, file=killer.stdin, flush=True)
            assert int(killer.stdout.readline()) == -signal.SIGKILL, stage
            assert serves(small, 400 if stage in BEFORE_PUBLISHING else 500, recipes), stage
    small.publish()
    assert "recipes 500 (+100)" in (small.config.reports / "report.html").read_text()
    assert len([name for name in small.config.releases.folder.names() if name[0].isdigit()]) == 2


def test_a_full_disk(small, recipes, monkeypatch):
    small.publish()
    small.write(recipes=recipes(500))
    write = Folder.write

    def write_to_a_full_disk(folder, name, *content):
        if name.endswith("recipes.parquet"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(folder, name, *content)

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "write", write_to_a_full_disk)
        assert "The disk is full" in small.run().failure
    assert serves(small, 400, recipes)
    small.publish()
    assert serves(small, 500, recipes)


def test_two_first_runs_at_once(workspace, settings, recipes):
    workspace.write(settings, recipes=recipes())
    command = [sys.executable, "-m", "palate", "-C", workspace.root, "run"]
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: subprocess.run(command, capture_output=True, text=True), range(2)))
    assert [run.returncode for run in runs] == [0, 0], [run.stdout + run.stderr for run in runs]
    assert serves(workspace, 400, recipes)
    printed = "".join(run.stdout for run in runs)
    assert [printed.count(f"✓ {asset} ") for asset in ("recipes", "data_docs", "merged", "search")] == [1] * 4, printed


def test_mlflow_unreachable(small, settings, recipes, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ran = small.write(f'mlflow = "http://127.0.0.1:{closed.getsockname()[1]}"\n{settings}').run()
    assert ran.assets("failed") == {"mlflow"}
    assert "could not be reached" in ran.failure
    assert serves(small, 400, recipes)
    assert small.write(settings).run().assets("done") == {"release", "mlflow"}


def test_damaged_cache_files(small, recipes):
    first = small.publish()
    for damaged in ("search/values/*", "merged/records/*"):
        for file in small.root.glob(f".palate/cache/s/{damaged}"):
            file.write_bytes(file.read_bytes()[:-9])
    ran = small.run()
    assert ran.succeeded
    assert any("search is damaged" in step.text for step in ran.progress)
    assert small.study.findings == first.findings


def test_a_passing_fault_is_retried(small, monkeypatch):
    merge, attempts = problem.merge, []

    def fail_once(*tables):
        attempts.append(1)
        if len(attempts) == 1:
            raise ConnectionResetError
        return merge(*tables)

    monkeypatch.setattr(problem, "merge", fail_once)
    monkeypatch.setattr(build, "_RETRY_WAIT_S", 0)
    assert small.run(only=["recipes", "merged"]).succeeded
    assert len(attempts) == 2


@pytest.fixture
def webhook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_failure_reaches_the_webhook(small, settings, webhook):
    small.write(f'webhook = "http://127.0.0.1:{webhook.server_port}"\n{settings}', recipes="recipe_id,rating\n").run()
    (post,) = webhook.posts
    assert "s/recipes failed" in post["text"]
    assert "it has no rows" in post["text"]


def test_a_damaged_release_is_replaced_by_the_next_run(small, recipes):
    release = small.publish().release
    for name in release.names("models/"):
        release.folder.write(name, b"damaged")
    assert small.publish().release.id != release.id
    assert serves(small, 400, recipes)

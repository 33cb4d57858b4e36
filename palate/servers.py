"""`palate ui`: Dagster with its daemon, MLflow's UI and the web app, started and stopped together."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from assets_defs.instance import open_instance
from assets_defs.tracking import UI_ADDRESS, create_store
from pipelines.project import SETTINGS_FILE, Project
from pipelines.settings import PalateError

HOST = "127.0.0.1"
DAGSTER_ADDRESS = "PALATE_DAGSTER_UI"

_START_WITHIN_S = 180
_STOP_WITHIN_S = 20


def run_servers(project: Project, ports: Mapping[str, int], say: Callable[[str], None]) -> None:
    """`ports` has one for each of Dagster, MLflow and Palate. Returns on Ctrl-C."""
    project.studies  # noqa: B018  (a mistake in the settings should stop us here, not show in a server's log)
    commands = _commands(project, ports)
    for name in commands:
        if _answers(ports[name]):
            raise PalateError(f"Port {ports[name]} is in use. Give {name} another: see `palate ui --help`.")
    open_instance(project).dispose()
    addresses = {name: f"http://{HOST}:{ports[name]}" for name in commands}
    environment = os.environ | {"PALATE_PROJECT": str(project.root), DAGSTER_ADDRESS: addresses["Dagster"]}
    if "MLflow" in commands:
        create_store(project.state)
        environment |= {UI_ADDRESS: addresses["MLflow"], "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    (logs := project.state / "logs").mkdir(exist_ok=True)

    # A shell that starts us in the background leaves SIGINT ignored, and the servers would inherit that.
    for stop_signal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop_signal, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        servers = {}
        for name, command in commands.items():
            log = running.enter_context((logs / f"{name.lower()}.log").open("wb"))
            servers[name] = subprocess.Popen(
                [sys.executable, "-P", "-m", *command],
                cwd=project.state,
                env=environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            running.callback(_stop, servers[name])
        say(f"Starting the servers for {project.root} ...")
        _watch(servers, logs, until=lambda: all(_answers(ports[name]) for name in servers), within_s=_START_WITHIN_S)
        for name, address in addresses.items():
            say(f"  {name:<8} {address}")
        say("In Dagster, open Lineage and click “Materialize all”. Ctrl-C stops the servers.")
        settings = project.root / SETTINGS_FILE
        is_edited = _is_edited(settings)
        while True:
            _watch(servers, logs, until=is_edited, within_s=float("inf"))
            is_edited = _is_edited(settings)
            say(f"{SETTINGS_FILE} changed. {_reload(project, addresses['Dagster'])}")


def _is_edited(file: Path) -> Callable[[], bool]:
    def content() -> bytes | None:
        with suppress(FileNotFoundError):  # Some editors save by removing the file first.
            return file.read_bytes()
        return None

    before = content()
    return lambda: content() not in (before, None)


def _reload(project: Project, dagster: str) -> str:
    """Have Dagster load the studies and schedules anew, and say how that went."""
    query = json.dumps({"query": "mutation { reloadWorkspace { __typename } }"}).encode()
    request = urllib.request.Request(f"{dagster}/graphql", query, {"Content-Type": "application/json"})
    try:
        Project.load(project.root).studies  # noqa: B018
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=_START_WITHIN_S).close()
    except (PalateError, OSError) as error:
        return f"Dagster has not loaded it: {error}"
    return "Dagster has loaded it."


def _commands(project: Project, ports: Mapping[str, int]) -> dict[str, list[str]]:
    def listening(name: str) -> list[str]:
        return ["--host", HOST, "--port", str(ports[name])]

    commands = {
        "Dagster": ["dagster", "dev", "--module-name", "palate.definitions", *listening("Dagster")],
        "MLflow": [
            "mlflow",
            "server",
            "--backend-store-uri",
            project.mlflow_uri,
            "--workers",
            "1",
            *listening("MLflow"),
        ],
        "Palate": ["palate", "serve", *listening("Palate")],
    }
    if project.settings.mlflow:
        del commands["MLflow"]
    return commands


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _watch(
    servers: Mapping[str, subprocess.Popen[bytes]], logs: Path, until: Callable[[], bool], within_s: float
) -> None:
    deadline = time.monotonic() + within_s
    while not until():
        for name, server in servers.items():
            if server.poll() is not None:
                raise PalateError(f"{name} stopped. Its log is {logs / name.lower()}.log.")
        if time.monotonic() > deadline:
            raise PalateError(f"The servers did not start within {within_s:.0f} s. Their logs are in {logs}.")
        time.sleep(0.5)


def _stop(server: subprocess.Popen[bytes]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # A second Ctrl-C must not leave the others running.
    server.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        server.wait(_STOP_WITHIN_S)
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGKILL)

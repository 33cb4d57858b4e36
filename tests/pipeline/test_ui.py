"""`palate ui`, with its real servers and daemon."""

import signal
import socket
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from contextlib import ExitStack

import pytest

from assets_defs.instance import open_instance

SCHEDULED = '[study.timed]\nkind = "ratings"\ntables.recipes = "few.csv"\nschedule = "* * * * *"\nwatch = false\n'


def until(condition, within_s=240):
    deadline = time.monotonic() + within_s
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return found


def test_the_schedule_and_the_sensor_fire_and_ctrl_c_stops_everything(small, settings, recipes):
    small.write(settings + SCHEDULED, few=recipes(10), recipes=recipes(10))
    with ExitStack() as sockets:
        ports = [sockets.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(3)]
    options = [f"--{name}={port}" for name, port in zip(("dagster-port", "mlflow-port", "port"), ports, strict=True)]
    command = [sys.executable, "-m", "palate", "-C", small.root, "ui", *options]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui,
        open_instance(small.config.project) as instance,
    ):
        try:
            addresses = [ui.stdout.readline() for _ in range(4)][1:]
            assert [urllib.request.urlopen(line.split()[-1]).status for line in addresses] == [200] * 3
            until(
                lambda: any(
                    state.instigator_data.cursor for state in instance.all_instigator_state() if state.name == "s_files"
                )
            )
            small.write(recipes=recipes(12))

            def starters():
                runs = [run for run in instance.get_runs() if run.is_success]
                return {run.tags.get("dagster/schedule_name") or run.tags["dagster/sensor_name"] for run in runs}

            until(lambda: starters() == {"timed_schedule", "s_files"})

            small.write(settings + SCHEDULED.replace("timed", "renamed"))
            assert "Dagster has loaded it" in [ui.stdout.readline() for _ in range(2)][1]
            query = urllib.parse.quote("{ assetNodes { groupName } }")
            assert b"renamed" in urllib.request.urlopen(f"http://127.0.0.1:{ports[0]}/graphql?query={query}").read()
        finally:
            ui.send_signal(signal.SIGINT)
    assert ui.returncode == 0
    assert len(small.study.table("recipes")) == 12
    for port in ports:
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))

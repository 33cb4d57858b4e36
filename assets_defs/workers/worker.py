"""`palate worker`: a Celery worker that runs steps."""

import os
import signal
import socket
from collections.abc import Callable
from typing import Any

from celery import signals
from dagster_celery.tasks import create_task

from assets_defs.build import code_version
from assets_defs.instance import open_instance
from assets_defs.workers.tasks import reach_broker
from pipelines.project import Project


def work(project: Project, processes: int, say: Callable[[str], None]) -> None:
    """Ctrl-C or SIGTERM lets the steps in hand finish."""
    app = reach_broker(project)
    create_task(app)
    open_instance(project).dispose()
    code_version()  # Now, so that an upgrade under a running worker is noticed.
    os.chdir(project.root)
    name = f"palate-{os.getpid()}@{socket.gethostname()}"

    def ready(**_: Any) -> None:
        say(f"{name} is ready. Ctrl-C stops it.")

    def begin(kwargs: dict[str, Any], **_: Any) -> None:
        step = kwargs["execute_step_args_packed"]
        say(f"  {step['step_keys_to_execute'][0].replace('__', '/')}")

    signals.worker_ready.connect(ready)
    signals.task_prerun.connect(begin)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's & leaves it ignored.
    app.Worker(
        hostname=name, concurrency=processes, loglevel="WARNING", quiet=True, without_mingle=True, without_gossip=True
    ).start()

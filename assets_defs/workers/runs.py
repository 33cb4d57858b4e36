"""Run a job on the workers, and follow it through the event log that they all write to."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import execute_run

_READ_EVERY_S = 0.5


def run_on_workers(
    job: dg.JobDefinition,
    config: Mapping[str, Any],
    instance: dg.DagsterInstance,
    selection: Sequence[dg.AssetKey],
    follow: Callable[[dg.EventLogEntry], None],
) -> bool:
    chosen = frozenset(selection) or None
    job = job.get_subset(asset_selection=chosen)
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    run = instance.create_run_for_job(job, run_config={**config, **quiet}, asset_selection=chosen)
    ended = Event()

    def read_events() -> None:
        cursor, is_last = None, False
        while not is_last:
            is_last = ended.wait(_READ_EVERY_S)
            news = instance.get_records_for_run(run.run_id, cursor)
            cursor = news.cursor
            for record in news.records:
                follow(record.event_log_entry)

    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(read_events)
        try:
            succeeded = execute_run(InMemoryJob(job), run, instance).success
        finally:
            ended.set()
        if not succeeded:
            reader.result()  # If the log could not be read, that is the only word of why.
    return succeeded

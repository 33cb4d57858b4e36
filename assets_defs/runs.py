"""Materialize a project's assets from outside the UI, and follow the run."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import dagster as dg

from assets_defs.definitions import definitions
from assets_defs.instance import open_instance
from assets_defs.resources import Options, Stored, cache_of, group_of, paperwork
from pipelines.project import StudyConfig
from pipelines.secrets import redacted
from pipelines.settings import PalateError


@dataclass(frozen=True)
class Progress:
    asset: str
    state: Literal["started", "note", "warning", "done", "unchanged", "failed", "interrupted"]
    text: str = ""


def materialize(
    study: StudyConfig,
    options: Mapping[str, Any],
    follow: Callable[[Progress], None],
    only: Sequence[str] = (),
    job: str = "refresh",
) -> bool:
    """Run one of the study's jobs, or `only` some of its assets, and return whether that succeeded."""

    def hear(step_key: str | None, event: dg.DagsterEvent | None, level: int, message: str) -> None:
        if progress := _progress((step_key or "run").rpartition("__")[2], event, level, message):
            follow(progress)

    everything, name = definitions(study.project, [study]), f"{job}_{group_of(study)}"
    config: dict[str, Any] = {"resources": {"options": {"config": dict(options)}}}
    selection = [dg.AssetKey([group_of(study), one]) for one in only]
    with open_instance(study.project) as instance, _losing_history():
        if study.project.settings.broker:
            from assets_defs.workers.runs import run_on_workers

            def read(entry: dg.EventLogEntry) -> None:
                hear(entry.step_key, entry.dagster_event, int(entry.level), entry.user_message)

            return run_on_workers(everything.resolve_job_def(name), config, instance, selection, read)
        heard = dg.Definitions.merge(everything, dg.Definitions(loggers={"console": _logger(hear)}))
        config["loggers"] = {"console": {}}
        run = heard.resolve_job_def(name).execute_in_process
        return run(config, instance, raise_on_error=False, asset_selection=selection or None).success


def stored_paperwork(study: StudyConfig, tables: Sequence[str]) -> list[Any]:
    """The accounts and problems of these tables, as they were last validated."""
    caches = [cache_of(study.project, dg.AssetKey([group_of(study), name]), Options()) for name in tables]
    return paperwork(Stored(cache, record) for cache in caches if (record := cache.recall()))


def _logger(hear: Callable[[str | None, dg.DagsterEvent | None, int, str], None]) -> dg.LoggerDefinition:
    class Follower(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            meta = getattr(record, "dagster_meta", {})
            hear(meta.get("step_key"), meta.get("dagster_event"), record.levelno, meta.get("orig_message", ""))

    @dg.logger
    def console(_: dg.InitLoggerContext) -> logging.Logger:
        logger = logging.Logger("progress")
        logger.addHandler(Follower())
        return logger

    return console


@contextmanager
def _losing_history() -> Iterator[None]:
    """Dagster cannot record that its own database is gone, so that alone comes out of a run as an exception."""
    try:
        yield
    except Exception as error:
        if not type(error).__module__.startswith(("dagster_postgres", "sqlalchemy")):
            raise
        cause = error.__cause__ or error
        reason = f"Dagster's database failed during the run: {str(getattr(cause, 'orig', cause)).strip()}"
        raise PalateError(redacted(f"{reason}\nFinished work is kept, and the next run goes on from there.")) from None


def _progress(asset: str, event: Any, level: int, message: str) -> Progress | None:
    if event is None:
        if level < logging.INFO or message.startswith("Dependencies for step"):
            return None
        return Progress(asset, "warning" if level > logging.INFO else "note", redacted(message))
    if event.is_step_start:
        return Progress(asset, "started")
    if event.is_step_materialization:
        unchanged = event.event_specific_data.materialization.metadata["unchanged"].value
        return Progress(asset, "unchanged" if unchanged else "done")
    if event.is_step_failure:
        return Progress(asset, "failed", redacted(_reason(event.event_specific_data)))
    if event.is_job_failure and (error := event.event_specific_data.error):
        if error.cls_name in ("KeyboardInterrupt", "DagsterExecutionInterruptedError"):
            return Progress(asset, "interrupted")
        if not event.event_specific_data.first_step_failure_event:  # A failed step has spoken for itself.
            reason = error.message.removeprefix(f"{PalateError.__module__}.PalateError: ")
            return Progress(asset, "failed", redacted(reason))
    return None


def _reason(failure: Any) -> str:
    if failure.user_failure_data:
        return failure.user_failure_data.description
    error = failure.error.cause or failure.error
    where = error.stack[-1].strip().splitlines()[0] if error.stack else "unknown"
    return f"{error.message.strip()}\n({where}. The run's page in `palate ui` has the details.)"

"""Materialize a project's assets from outside the UI, and follow the run."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import dagster as dg

from assets_defs.definitions import definitions
from assets_defs.instance import open_instance
from assets_defs.resources import Options, Stored, cache_of, group_of, paperwork
from pipelines.project import StudyConfig
from pipelines.secrets import redacted


@dataclass(frozen=True)
class Progress:
    asset: str
    state: Literal["started", "note", "warning", "done", "unchanged", "failed"]
    text: str = ""


def materialize(
    study: StudyConfig, options: Mapping[str, Any], follow: Callable[[Progress], None], only: Sequence[str] = ()
) -> bool:
    """Run the study's job, or `only` some of its assets, and return whether that succeeded."""

    class Follower(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if progress := _progress(record):
                follow(progress)

    @dg.logger
    def console(_: dg.InitLoggerContext) -> logging.Logger:
        logger = logging.Logger("progress")
        logger.addHandler(Follower())
        return logger

    everything = dg.Definitions.merge(definitions(study.project, [study]), dg.Definitions(loggers={"console": console}))
    with open_instance(study.project) as instance:
        result = everything.resolve_job_def(f"refresh_{group_of(study)}").execute_in_process(
            {"resources": {"options": {"config": dict(options)}}, "loggers": {"console": {}}},
            instance,
            raise_on_error=False,
            asset_selection=[dg.AssetKey([group_of(study), name]) for name in only] or None,
        )
    return result.success


def stored_paperwork(study: StudyConfig, tables: Sequence[str]) -> list[Any]:
    """The accounts and problems of these tables, as they were last validated."""
    caches = [cache_of(study.project, dg.AssetKey([group_of(study), name]), Options()) for name in tables]
    return paperwork(Stored(cache, record) for cache in caches if (record := cache.recall()))


def _progress(record: logging.LogRecord) -> Progress | None:
    meta = getattr(record, "dagster_meta", {})
    asset, event = (meta.get("step_key") or "").rpartition("__")[2], meta.get("dagster_event")
    if event is None:
        if record.levelno < logging.INFO or meta["orig_message"].startswith("Dependencies for step"):
            return None
        return Progress(asset, "warning" if record.levelno > logging.INFO else "note", redacted(meta["orig_message"]))
    if event.is_step_start:
        return Progress(asset, "started")
    if event.is_step_materialization:
        unchanged = event.event_specific_data.materialization.metadata["unchanged"].value
        return Progress(asset, "unchanged" if unchanged else "done")
    if event.is_step_failure:
        return Progress(asset, "failed", redacted(_reason(event.event_specific_data)))
    return None


def _reason(failure: Any) -> str:
    if failure.user_failure_data:
        return failure.user_failure_data.description
    error = failure.error.cause or failure.error
    where = error.stack[-1].strip().splitlines()[0] if error.stack else "unknown"
    return f"{error.message.strip()}\n({where}. The run's page in `palate ui` has the details.)"

"""What starts a study unattended, and what speaks up when it fails or goes stale."""

import json
import time
import urllib.request
from datetime import timedelta
from typing import Any

import dagster as dg

from assets_defs.resources import group_of
from pipelines.project import Project, StudyConfig
from pipelines.secrets import redacted, with_secrets
from pipelines.settings import PalateError
from pipelines.store.cache import digest
from pipelines.tables.source import Origin

WATCH_EVERY_S = 15
_WEBHOOK_TIMEOUT_S = 10


def automation(study: StudyConfig, job: Any) -> dg.Definitions:
    """The schedule, the sensor on the study's files, and the freshness check."""
    settings = study.settings
    has_files = any(isinstance(origin, Origin) and not origin.source.url for origin in study.origins.values())
    try:
        schedule = dg.ScheduleDefinition(
            f"{group_of(study)}_schedule",
            job=job,
            cron_schedule=settings.schedule or "0 6 * * 1",
            execution_timezone=settings.timezone,
            default_status=dg.DefaultScheduleStatus.RUNNING if settings.schedule else dg.DefaultScheduleStatus.STOPPED,
        )
    except dg.DagsterInvalidDefinitionError as error:
        raise PalateError(f"palate.toml, [study.{study.name}]: {error}") from None
    return dg.Definitions(schedules=[schedule], sensors=[_file_sensor(study, job)] if has_files else [])


def freshness(study: StudyConfig) -> dg.FreshnessPolicy:
    return dg.FreshnessPolicy.time_window(timedelta(days=study.settings.stale_after_days))


def _file_sensor(study: StudyConfig, job: Any) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{group_of(study)}_files",
        job=job,
        minimum_interval_seconds=WATCH_EVERY_S,
        description="Refreshes the study when its files have changed and stopped growing.",
        default_status=dg.DefaultSensorStatus.RUNNING if study.settings.watch else dg.DefaultSensorStatus.STOPPED,
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        now = _files_state(study)
        seen, handled = json.loads(context.cursor) if context.cursor else (now, now)
        is_due = now == seen != handled
        context.update_cursor(json.dumps([now, now if is_due else handled]))
        if is_due:
            return dg.RunRequest()
        return dg.SkipReason("The files have not changed." if now == handled else "The files are still changing.")

    return sensor


def _files_state(study: StudyConfig) -> str:
    origins = [origin for origin in study.origins.values() if isinstance(origin, Origin)]
    files = [file for origin in origins for found in (origin.files(), *origin.lookups().values()) for file in found]
    return digest(repr([(file.path, file.fs.size(file.path), file.fs.modified(file.path)) for file in files]).encode())


def failure_webhook(project: Project) -> set[dg.HookDefinition]:
    @dg.failure_hook(name="webhook")
    def post(context: dg.HookContext) -> None:
        error = str(context.op_exception).partition("\n")[0]  # The lines below it quote the data.
        text = redacted(f"Palate: {context.op.name.replace('__', '/')} failed. {error}")
        body = {"text": text.replace("&", "&amp;").replace("<", "&lt;"), "run_id": context.run_id, "time": time.time()}
        request = urllib.request.Request(
            with_secrets(project.settings.webhook or ""),
            json.dumps(body).encode(),
            {"Content-Type": "application/json"},
        )
        try:
            urllib.request.urlopen(request, timeout=_WEBHOOK_TIMEOUT_S).close()
        except OSError as fault:
            context.log.warning(f"The webhook could not be reached: {type(fault).__name__}.")

    return {post} if project.settings.webhook else set()

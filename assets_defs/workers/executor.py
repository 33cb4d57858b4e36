"""dagster-celery's executor, with two additions: steps that need this machine stay on it, and a lost step fails."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg
from celery import Celery
from celery.exceptions import TaskRevokedError, WorkerLostError
from celery.result import AsyncResult, EagerResult
from dagster._core.execution.plan.objects import StepFailureData, UserFailureData
from dagster._core.execution.retries import RetryMode
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor
from dagster_celery.tasks import create_task

from assets_defs.automation import failure_webhook
from assets_defs.crawls import crawls_of
from assets_defs.resources import group_of
from assets_defs.workers.tasks import celery_settings, reach_broker, task_arguments
from pipelines.project import Project, StudyConfig
from pipelines.secrets import redacted, with_secrets
from pipelines.settings import PalateError
from pipelines.tables.source import Origin

_ASK_EVERY_S = 5
_MISSES_ALLOWED = 3
_NEXT_RUN = "Finished work is kept, and the next run goes on from there."


class WorkersExecutor(CeleryExecutor):  # type: ignore[misc]
    def __init__(self, project: Project) -> None:
        super().__init__(RetryMode.ENABLED, **celery_settings(project))
        self._project = project
        self._local = {f"{group_of(one)}__{name}" for one in project.studies.values() for name in local_steps(one)}

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        submit = partial(self._submit, _Roll(reach_broker(self._project)))
        return core_celery_execution_loop(plan_context, execution_plan, submit)

    def _submit(
        self, roll: "_Roll", app: Celery, context: Any, step: Any, queue: str, priority: int, known: Any
    ) -> Any:
        task = create_task(app)
        if step.key in self._local:
            events = task(**task_arguments(self._project, self._project.root, context, step.key, known))
            return EagerResult(step.key, events, "SUCCESS")
        arguments = task_arguments(self._project, Path(), context, step.key, known)
        result = task.apply_async(
            kwargs=arguments, kwargsrepr=step.key, priority=priority, queue=queue, routing_key=f"{queue}.execute_plan"
        )
        return _Watched(result, roll, partial(self._fail, context, step))

    def _fail(self, context: Any, step: Any, reason: str) -> dg.DagsterEvent:
        """Do for a step what its worker no longer can."""
        op = context.job.get_definition().get_node(step.node_handle).definition
        for hook in failure_webhook(self._project):
            hook(dg.build_hook_context(op=op, run_id=context.run_id, op_exception=PalateError(reason)))
        failure = StepFailureData(None, UserFailureData("worker", reason))  # type: ignore[no-untyped-call]
        return dg.DagsterEvent.step_failure_event(context.for_step(step), failure)


def local_steps(study: StudyConfig) -> set[str]:
    """Those that read this machine's files or write its reports. A worker's copy of a file could be stale."""

    def is_here(place: str | None) -> bool:
        url = with_secrets(place or "")
        return "://" not in url or url.startswith(("file:", "sqlite"))

    tables = [
        name
        for name, origin in study.origins.items()
        if isinstance(origin, Origin) and is_here(origin.source.url or origin.source.path or origin.folder)
    ]
    store = study.project.settings.crawl_store
    crawls = [crawl.name for crawl in crawls_of(study) if crawl.plan.saved_sitemap or is_here(store)]
    return {*tables, *crawls, "data_docs", "release"}


@dataclass
class _Roll:
    """Which tasks the workers say they are running."""

    app: Celery
    _running: set[str] = field(default_factory=set)
    _asked_at: float = float("-inf")

    def running(self) -> set[str]:
        if time.monotonic() - self._asked_at > _ASK_EVERY_S / 2:
            answers = self.app.control.inspect().active() or {}
            self._running = {task["id"] for tasks in answers.values() for task in tasks}
            self._asked_at = time.monotonic()
        return self._running


@dataclass
class _Watched:
    """A task's result, as dagster-celery's loop uses it. Celery alone would wait for ever on a killed worker."""

    result: AsyncResult
    roll: _Roll
    fail: Callable[[str], dg.DagsterEvent]
    _checked_at: float = field(default_factory=time.monotonic)
    _misses: int = 0

    def ready(self) -> bool:
        if not self.result.ready() and time.monotonic() - self._checked_at > _ASK_EVERY_S:
            running = self.roll.running()
            is_waiting_its_turn = running and self.result.state == "PENDING"
            self._misses = 0 if self.result.id in running or is_waiting_its_turn else self._misses + 1
            self._checked_at = time.monotonic()
        return self.result.ready() or self._misses > _MISSES_ALLOWED

    def get(self) -> list[str]:
        if self.result.successful():
            return self.result.get()
        if isinstance(self.result.info, TaskRevokedError):
            raise self.result.info
        reason = self._reason()
        self.revoke()
        return [dg.serialize_value(self.fail(redacted(reason)))]

    def revoke(self) -> None:
        self.result.revoke()

    def _reason(self) -> str:
        state, info = self.result.state, self.result.info
        if state == "PENDING":
            return "No worker took this step. Start one with `palate worker`."
        if state == "STARTED":
            return f"The worker {info['hostname']} was killed or cut off during this step. {_NEXT_RUN}"
        if isinstance(info, WorkerLostError):
            return f"The worker's process was killed, perhaps for lack of memory. {info} {_NEXT_RUN}"
        return f"The worker could not run this step: {info}"

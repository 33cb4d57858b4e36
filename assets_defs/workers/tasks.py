"""A step as a Celery task. It carries the run's settings, so a worker's own palate.toml cannot change a result."""

from pathlib import Path
from typing import Any

import dagster as dg
from celery import Celery
from dagster._core.code_pointer import CustomPointer, ModuleCodePointer
from dagster._core.definitions.reconstruct import ReconstructableJob, ReconstructableRepository
from dagster._core.execution.context.system import PlanOrchestrationContext
from dagster._core.execution.plan.state import KnownExecutionState
from dagster._grpc.types import ExecuteStepArgs
from dagster._serdes import pack_value
from dagster_celery.config import DEFAULT_CONFIG
from dagster_celery.executor import CeleryExecutor
from dagster_celery.make_app import make_app
from kombu.exceptions import OperationalError

from assets_defs.build import code_version
from assets_defs.definitions import definitions
from pipelines.project import Project, ProjectSettings
from pipelines.secrets import redacted, with_secrets
from pipelines.settings import PalateError

_CELERY_SETTINGS = DEFAULT_CONFIG | {
    "task_track_started": True,
    "worker_disable_prefetch": True,  # A step that waits behind a long one would be lost with that worker.
    "worker_redirect_stdouts": False,
    "broker_connection_max_retries": None,
    "redis_socket_connect_timeout": 10,
}


def celery_settings(project: Project) -> dict[str, Any]:
    broker = with_secrets(project.settings.broker or "")
    if not broker.startswith(("redis://", "rediss://")):
        raise PalateError("broker must be a Redis URL, such as redis://host:6379/0.")
    return {"broker": broker, "backend": broker, "config_source": _CELERY_SETTINGS}


def reach_broker(project: Project) -> Celery:
    app = make_app(CeleryExecutor.for_cli(**celery_settings(project)).app_args())
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except (OperationalError, ValueError) as error:
        raise PalateError(redacted(f"The broker {project.settings.broker} cannot be reached: {error}")) from None
    return app


def task_arguments(
    project: Project, root: Path, context: PlanOrchestrationContext, step_key: str, known: KnownExecutionState
) -> dict[str, Any]:
    """For dagster-celery's task. `root` is the project's folder as the process that runs the step sees it."""
    run = context.dagster_run
    pointer = CustomPointer(
        ModuleCodePointer(__name__, rebuild.__name__, None),
        [project.settings.model_dump_json(), str(root), code_version()],
        [],
    )
    job = ReconstructableJob(
        ReconstructableRepository(pointer),
        run.job_name,
        run.op_selection,
        run.asset_selection,
        run.asset_check_selection,
    )
    step = ExecuteStepArgs(
        job_origin=job.get_python_origin(),
        run_id=run.run_id,
        step_keys_to_execute=[step_key],
        instance_ref=context.instance.get_ref(),
        retry_mode=context.executor.retries.for_inner_plan(),
        known_state=known,
    )
    return {"execute_step_args_packed": pack_value(step), "executable_dict": job.to_dict()}


def rebuild(settings: str, root: str, version: str) -> dg.Definitions:
    if version != code_version():
        raise PalateError(
            "The worker has another version of Palate or its libraries. Install this one, and restart it."
        )
    project = Project(Path(root).resolve(), ProjectSettings.model_validate_json(settings))
    return definitions(project, project.studies.values())

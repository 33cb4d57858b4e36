"""A project as Dagster definitions."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

import dagster as dg

from assets_defs.automation import automation
from assets_defs.crawls import crawl_assets, crawl_jobs, crawl_names
from assets_defs.release import data_docs_asset, mlflow_asset, release_asset
from assets_defs.resources import group_of, resources
from assets_defs.steps import Step, step_asset
from assets_defs.tables import table_asset
from pipelines.extras import require
from pipelines.project import Project, StudyConfig


def definitions(project: Project, studies: Iterable[StudyConfig]) -> dg.Definitions:
    shared = dg.Definitions(resources=resources(project), executor=_executor(project))
    return dg.Definitions.merge(shared, *map(_study_definitions, studies))


def _executor(project: Project) -> dg.ExecutorDefinition:
    if not project.settings.broker:
        return dg.in_process_executor  # A process for each step would spend longer importing than most spend working.
    require("celery", "`broker`")

    @dg.executor(name="workers")  # It takes no run config, which Dagster would store and show, password and all.
    def workers(_: dg.InitExecutorContext) -> dg.Executor:
        from assets_defs.workers.executor import WorkersExecutor

        return WorkersExecutor(project)

    return workers


def _study_definitions(study: StudyConfig) -> dg.Definitions:
    module = import_module(f"assets_defs.kinds.{study.settings.kind}")
    steps = [one for one in vars(module).values() if isinstance(one, Step)]
    names = [*study.origins, *(one.name for one in steps)]
    crawls = crawl_names(study)
    assets = [
        *crawl_assets(study),
        *(table_asset(study, name, crawls.get(name)) for name in study.origins),
        *(step_asset(study, one, names) for one in steps),
        data_docs_asset(study),
        release_asset(study, [one.name for one in steps if one.is_part]),
        mlflow_asset(study),
    ]
    job = dg.define_asset_job(
        f"refresh_{group_of(study)}",
        dg.AssetSelection.groups(group_of(study)),
        description=f"Refresh the {study.name} study. Work that has not changed is skipped.",
    )
    jobs = [job, *_check_job(study), *crawl_jobs(study)]
    return dg.Definitions.merge(dg.Definitions(assets, jobs=jobs), automation(study, job))


def _check_job(study: StudyConfig) -> list[Any]:
    tables = [dg.AssetKey([group_of(study), name]) for name in study.uncrawled]
    description = "Validate the tables that are not crawled, and train nothing."
    return [dg.define_asset_job(f"check_{group_of(study)}", tables, description=description)] if tables else []

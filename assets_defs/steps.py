"""A kind's assets are small functions. Their parameters say what they depend on, as pytest's fixtures do.

A parameter names another step, one of the study's tables, one of its settings, or one of these:

- `previous`: the current release as a `Study`, or None. It is no reason to redo the step.
- `scratch`: a folder of the study's own, which lasts from run to run.
- `project`: the project's folder, for settings that are paths.
"""

import inspect
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dagster as dg

from assets_defs import metadata
from assets_defs.build import Outcome, Run, Work, build_asset
from pipelines.project import StudyConfig
from pipelines.studies.kinds import check_grid, open_study

if TYPE_CHECKING:
    from pipelines.report.part import Part


@dataclass(frozen=True)
class Step:
    function: Callable[..., Any]
    is_part: bool

    @property
    def name(self) -> str:
        return self.function.__name__


def step(function: Callable[..., Any]) -> Step:
    """An asset whose value other steps use. The docstring is its description."""
    return Step(function, is_part=False)


def part(function: Callable[..., "Part"]) -> Step:
    """An asset whose value also goes into the release. The report follows the order of the file."""
    return Step(function, is_part=True)


def step_asset(study: StudyConfig, one: Step, assets: Collection[str]) -> dg.AssetsDefinition:
    parameters = list(inspect.signature(one.function).parameters)

    def plan(run: Run) -> Work:
        def do() -> Outcome:
            check_grid(run.settings)
            with _cluster(study.project.settings.dask):
                value = one.function(**{name: _argument(run, name) for name in parameters})
            return Outcome(value, metadata.describe(value))

        names = [name for name in parameters if name in type(run.settings).model_fields and name not in assets]
        settings = {name: getattr(run.settings, name) for name in names}
        return Work(do, (settings, _model_files(study.project.root, settings) if "project" in parameters else None))

    upstream = [name for name in parameters if name in assets]
    return build_asset(study, one.name, plan, description=inspect.getdoc(one.function) or "", upstream=upstream)


def _model_files(root: Path, settings: Mapping[str, Any]) -> list[tuple[str, int, float]]:
    """The files of each folder that a setting names, so that a replaced model is noticed."""
    files = (file for name in settings.values() if isinstance(name, str) for file in (root / name).rglob("*.*"))
    return sorted((file.name, file.stat().st_size, file.stat().st_mtime) for file in files)


def _cluster(scheduler: str | None) -> AbstractContextManager[None]:
    if scheduler is None:
        return nullcontext()
    from assets_defs.workers.cluster import folds_on

    return folds_on(scheduler)


def _argument(run: Run, name: str) -> Any:
    from pipelines.tables.reader import empty

    if name in run.inputs:
        return run.inputs[name].load()
    if name in run.study.contracts:
        return empty(run.study.contracts[name])
    match name:
        case "previous":
            release = None if run.options.sample else run.study.releases.whole_current()
            return open_study(release) if release else None
        case "project":
            return run.study.project.root
        case "scratch":
            folder = run.study.project.state / "scratch" / run.study.name
            folder.mkdir(parents=True, exist_ok=True)
            return folder
    return getattr(run.settings, name)

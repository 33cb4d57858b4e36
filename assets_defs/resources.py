"""The options of a run, and the I/O manager that keeps assets' results."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import dagster as dg
from pydantic import Field, ValidationError

from pipelines.project import Project, StudyConfig
from pipelines.settings import PalateError, describe
from pipelines.store.cache import Cache, Record
from pipelines.studies.settings import StudySettings


class Options(dg.ConfigurableResource[Any]):
    """What the Launchpad and `palate run` can change for one run."""

    force: bool = Field(default=False, description="Redo work that has not changed.")
    accept_shrink: bool = Field(default=False, description="Accept a table that has lost half its rows, or a column.")
    sample: float | None = Field(
        default=None, description="Try the study on this share of its data, and publish nothing."
    )
    seed: int | None = Field(default=None, description="In place of palate.toml's.")
    resamples: int | None = Field(default=None, description="In place of palate.toml's.")
    grid: dict[str, Any] | None = Field(
        default=None, description="In place of palate.toml's: {tree: {max_depth: [2, 4]}}."
    )

    def applied_to(self, settings: StudySettings) -> StudySettings:
        if self.sample is not None and not 0 < self.sample <= 1:
            raise PalateError("sample is a share: more than 0, and at most 1.")
        overrides = {
            name: value for name in ("seed", "resamples", "grid") if (value := getattr(self, name)) is not None
        }
        try:
            return (
                settings.model_validate(settings.model_dump(exclude_unset=True) | overrides) if overrides else settings
            )
        except ValidationError as error:
            raise PalateError(describe(error)) from None


@dataclass(frozen=True)
class Stored:
    """An asset's result, which is loaded only if the asset that takes it has work to do."""

    cache: Cache
    record: Record

    def load(self, part: str = "value") -> Any:
        return self.cache.get(self.record.digests[part])


def paperwork(results: Iterable[Stored]) -> list[Any]:
    return [stored.load("paperwork") for stored in results if "paperwork" in stored.record.digests]


def group_of(study: StudyConfig) -> str:
    return study.name.replace("-", "_")


def cache_of(project: Project, key: dg.AssetKey, options: Options) -> Cache:
    # A sample's results are kept apart, so that no later run can build on them and publish.
    return Cache(project.storage / ("samples" if options.sample else "cache") / "/".join(key.path))


class Results(dg.IOManager):
    def __init__(self, project: Project, options: Options) -> None:
        self._project, self._options = project, options

    def handle_output(self, context: dg.OutputContext, obj: Stored) -> None:
        obj.cache.remember(obj.record, context.run_id)

    def load_input(self, context: dg.InputContext) -> Stored:
        cache = cache_of(self._project, context.asset_key, self._options)
        if (record := cache.recall(context.step_context.run_id)) is None:
            name = context.asset_key.to_user_string()
            raise dg.Failure(f"{name} has no result that passed its checks. Materialize it first.", allow_retries=False)
        return Stored(cache, record)


def resources(project: Project) -> dict[str, Any]:
    @dg.io_manager(required_resource_keys={"options"})
    def results(context: dg.InitResourceContext) -> Results:
        return Results(project, context.resources.options)

    return {"options": Options(), "io_manager": results}

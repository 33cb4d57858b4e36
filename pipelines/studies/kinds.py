"""The kinds of study. Each is a folder of like-named modules, loaded only when a project uses it."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from pipelines.learn.family import Family, check_grids
from pipelines.settings import PalateError, unknown
from pipelines.store.releases import Release
from pipelines.studies.settings import StudySettings
from pipelines.tables.contract import Contract
from pipelines.tables.layout import Layout

if TYPE_CHECKING:
    from pipelines.studies.study import Study

KINDS = ("ratings", "blend", "inspections", "grocery", "media", "tabular")


def settings_class(kind: str) -> type[StudySettings]:
    if kind not in KINDS:
        raise PalateError(unknown("kind", kind, KINDS))
    return getattr(import_module(f"pipelines.studies.{kind}.settings"), f"{kind.title()}Settings")


def contracts(settings: StudySettings) -> dict[str, Contract]:
    declared = import_module(f"pipelines.studies.{settings.kind}.tables").contracts(settings)
    return {contract.name: contract for contract in declared}


def default_contracts(kind: str) -> dict[str, Contract]:
    return contracts(settings_class(kind).model_construct(kind=kind))


def layouts(kind: str) -> Mapping[str, Layout]:
    return import_module(f"pipelines.studies.{kind}.tables").LAYOUTS


def families(kind: str) -> Sequence[Family]:
    return import_module(f"pipelines.studies.{kind}.families").FAMILIES


def check_grid(settings: StudySettings) -> None:
    """Apart from the other settings, because it loads the models' libraries."""
    if settings.grid:
        check_grids(settings.grid, families(settings.kind))


def study_class(kind: str) -> type["Study"]:
    return getattr(import_module(f"pipelines.studies.{kind}.serve"), f"{kind.title()}Study")


def open_study(release: Release) -> "Study":
    return study_class(release.manifest["kind"])(release)

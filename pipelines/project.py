"""A project: palate.toml as typed settings, and the places where its state is kept."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field, ValidationError, model_validator

from pipelines.settings import PalateError, Settings, describe, unknown
from pipelines.store.folder import Folder
from pipelines.store.releases import Releases
from pipelines.studies import kinds
from pipelines.studies.settings import StudySettings
from pipelines.tables.contract import Contract
from pipelines.tables.crawl import Crawl
from pipelines.tables.source import Origin, Source

if TYPE_CHECKING:
    from pipelines.studies.study import Study

SETTINGS_FILE = "palate.toml"


class ProjectSettings(Settings):
    """The top of palate.toml. A URL may hold ${NAME}, which is read from the environment."""

    study: dict[str, dict[str, Any]] = Field(min_length=1, description="One block for each study, under its name.")
    webhook: str | None = Field(None, description="A URL that gets a JSON POST when a run fails.")
    storage: str | None = Field(None, description="Where cached results and releases live, such as s3://bucket/palate.")
    mlflow: str | None = Field(None, description="The URL of an MLflow tracking server.")
    crawl_store: str | None = Field(None, description="The SQLAlchemy URL of a database to keep crawls in.")
    dagster_storage: str | None = Field(None, description="The URL of a PostgreSQL database for Dagster's history.")
    broker: str | None = Field(None, description="A Redis URL. Steps then run on workers: see `palate worker`.")
    dask: str | None = Field(None, description="The address of a Dask scheduler, to spread search folds over.")

    @model_validator(mode="after")
    def _workers_share_everything(self) -> "ProjectSettings":
        is_shared = {
            "storage (a URL, or the absolute path of a shared disk), to pass results on": bool(
                self.storage and (_is_url(self.storage) or Path(self.storage).is_absolute())
            ),
            "dagster_storage, to report to the same run": bool(self.dagster_storage),
            "mlflow (a server), to log to one place": bool(self.mlflow and not self.mlflow.startswith("sqlite")),
        }
        if self.broker and (lacking := [what for what, shared in is_shared.items() if not shared]):
            raise ValueError(f"With a broker, steps run on other machines, which need {'; '.join(lacking)}.")
        return self


@dataclass(frozen=True)
class StudyConfig:
    """One study of a project."""

    name: str
    settings: StudySettings
    project: "Project"

    @cached_property
    def contracts(self) -> dict[str, Contract]:
        return kinds.contracts(self.settings)

    @cached_property
    def origins(self) -> dict[str, Origin | Crawl]:
        """Where each table comes from. An optional table may have no source."""
        settings = self.settings
        layout = kinds.layouts(settings.kind)[settings.layout] if settings.layout else {}
        origins: dict[str, Origin | Crawl] = {}
        for name in filter(lambda name: name in settings.tables or name in layout, self.contracts):
            source = settings.tables.get(name) or Source()
            if isinstance(source, Crawl):
                origins[name] = source
            else:
                usual = None if source.path or source.url else layout.get(name)
                origins[name] = Origin(source, self.project.root, settings.folder, usual)
        return origins

    @property
    def uncrawled(self) -> list[str]:
        """The tables that come from files or a database."""
        return [name for name, origin in self.origins.items() if isinstance(origin, Origin)]

    @property
    def releases(self) -> Releases:
        return Releases(self.project.storage / "releases" / self.name)

    @property
    def reports(self) -> Path:
        return self.project.root / "reports" / self.name

    def current(self) -> "Study | None":
        release = self.releases.current()
        return kinds.open_study(release) if release else None


@dataclass(frozen=True)
class Project:
    root: Path
    settings: ProjectSettings

    @classmethod
    def load(cls, folder: str | Path) -> "Project":
        root = Path(folder).expanduser().resolve()
        try:
            written = tomllib.loads((root / SETTINGS_FILE).read_text("utf-8-sig"))
            project = cls(root, ProjectSettings.model_validate(written))
        except (FileNotFoundError, NotADirectoryError):
            raise PalateError(f"There is no {SETTINGS_FILE} in {root}. Draft one with `palate init`.") from None
        except ValidationError as error:
            raise PalateError(f"{SETTINGS_FILE}: {describe(error)}") from None
        except ValueError as error:
            raise PalateError(f"{SETTINGS_FILE} is not valid TOML: {error}") from None
        return project

    @cached_property
    def studies(self) -> dict[str, StudyConfig]:
        return {name: self._study(name, block) for name, block in self.settings.study.items()}

    def study(self, name: str) -> StudyConfig:
        if name not in self.studies:
            raise PalateError(unknown("study", name, self.studies))
        return self.studies[name]

    @property
    def state(self) -> Path:
        return self.root / ".palate"

    @property
    def mlflow_uri(self) -> str:
        return self.settings.mlflow or f"sqlite:///{self.state / 'mlflow.db'}"

    @cached_property
    def storage(self) -> Folder:
        place = self.settings.storage
        return Folder.at(place if place and _is_url(place) else self.root / (place or self.state))

    def _study(self, name: str, block: Mapping[str, Any]) -> StudyConfig:
        try:
            if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name):
                raise PalateError("A study's name starts with a letter, and has only letters, digits, _ and -.")
            if "kind" not in block:
                raise PalateError(f"It needs a kind: {', '.join(kinds.KINDS)}.")
            study = StudyConfig(name, kinds.settings_class(str(block["kind"])).model_validate(block), self)
            _check_tables(study)
        except (ValidationError, PalateError) as error:
            reason = describe(error) if isinstance(error, ValidationError) else error
            raise PalateError(f"{SETTINGS_FILE}, [study.{name}]: {reason}") from None
        return study


def _is_url(place: str) -> bool:
    return "://" in place or "${" in place


def _check_tables(study: StudyConfig) -> None:
    settings = study.settings
    if settings.layout and settings.layout not in kinds.layouts(settings.kind):
        raise PalateError(unknown("layout", settings.layout, kinds.layouts(settings.kind)))
    for name in settings.tables.keys() - study.contracts.keys():
        raise PalateError(unknown("table", name, study.contracts))
    for name, contract in study.contracts.items():
        origin = study.origins.get(name)
        is_nowhere = isinstance(origin, Origin) and not (origin.layout or origin.source.path or origin.source.url)
        if is_nowhere or (contract.required and origin is None):
            raise PalateError(f'The {name} table needs a source, such as tables.{name} = "{name}.csv".')

"""A project's published studies, for Python."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pipelines.project import Project
from pipelines.settings import PalateError, unknown
from pipelines.store.folder import Folder
from pipelines.store.releases import Releases
from pipelines.studies.kinds import open_study


class NotPublished(PalateError, KeyError):
    def __str__(self) -> str:
        return str(self.args[0])


class Studies(Mapping[str, Any]):
    """Studies by name. Each lookup gives the release that is current at that moment."""

    def __init__(self, releases: Folder, configured: tuple[str, ...] | None = None) -> None:
        self._releases, self.configured = releases, configured
        self._opened: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in (names := self._names()):
            raise NotPublished(unknown("study", name, names))
        if (release := Releases(self._releases / name).current()) is None:
            raise NotPublished(f"{name} has no release yet. Publish one with `palate run {name}`.")
        if name not in self._opened or self._opened[name].release != release:
            self._opened[name] = open_study(release)
        return self._opened[name]

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._names() if Releases(self._releases / name).pointer())

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<studies: {', '.join(self)}>"

    def _names(self) -> tuple[str, ...]:
        return self.configured or tuple(self._releases.names())


def load(project: str | Path = ".") -> Studies:
    """The published studies of a project's folder, or of the URL that is its `storage`."""
    if "://" in str(project):
        return Studies(Folder.at(project) / "releases")
    found = Project.load(project)
    return Studies(found.storage / "releases", tuple(found.settings.study))

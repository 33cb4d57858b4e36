"""A study's releases. One never changes, and becomes current when a small pointer file is replaced, last."""

import json
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from pipelines.settings import PalateError
from pipelines.store.folder import Folder, new_name

FORMAT = 1
MANIFEST = "manifest.json"
_POINTER = "current.json"
_NAME = re.compile(r"\d{8}-\d{6}-\d{6}-[0-9a-f]{4}")


class Damaged(PalateError):
    pass


@dataclass(frozen=True)
class Release:
    folder: Folder

    @cached_property
    def manifest(self) -> dict[str, Any]:
        manifest = _read_json(self.folder, MANIFEST)
        if manifest["format"] > FORMAT:
            raise PalateError(f"{self.folder.path} was published by a newer Palate. Upgrade to read it.")
        return manifest

    @property
    def id(self) -> str:
        return self.manifest["id"]

    def names(self, under: str) -> list[str]:
        return [name for name in self.manifest["files"] if name.startswith(under)]

    def read(self, name: str) -> bytes:
        try:
            content = self.folder.read(name)
        except FileNotFoundError:
            raise Damaged(
                f"{self.folder.path}/{name} is gone. If its release was pruned, load the study again."
            ) from None
        if zlib.crc32(content) != self.manifest["files"][name]:
            raise Damaged(f"{self.folder.path}/{name} is damaged. Use `palate rollback` or `palate run`.")
        return content

    def is_whole(self) -> bool:
        try:
            for name in self.names(""):
                self.read(name)
        except Damaged:
            return False
        return True


@dataclass(frozen=True)
class Pointer:
    current: str
    history: list[str]
    """Every release that is kept, oldest first. After a rollback the current one is not the last."""


@dataclass(frozen=True)
class Releases:
    folder: Folder

    def pointer(self) -> Pointer | None:
        """If the pointer is lost or damaged, every finished release is kept, and the newest is current."""
        with suppress(Damaged):
            return Pointer(**_read_json(self.folder, _POINTER))
        finished = [name for name in self._names() if (self.folder / name).has(MANIFEST)]
        return Pointer(finished[-1], finished) if finished else None

    def current(self) -> Release | None:
        pointer = self.pointer()
        return Release(self.folder / pointer.current) if pointer else None

    def whole_current(self) -> Release | None:
        """What a new run may build on. A damaged release must not stop the run that replaces it."""
        release = self.current()
        return release if release and release.is_whole() else None

    def newest(self) -> Release | None:
        pointer = self.pointer()
        return Release(self.folder / pointer.history[-1]) if pointer else None

    def publish(self, files: Mapping[str, bytes], manifest: Mapping[str, Any], keep: int) -> Release:
        with self.folder.locked():
            name = new_name()
            try:
                for path, content in files.items():
                    self.folder.write(f"{name}/{path}", content)
                checksums = {path: zlib.crc32(content) for path, content in files.items()}
                _write_json(
                    self.folder / name, MANIFEST, {"format": FORMAT, "id": name, **manifest, "files": checksums}
                )
            except OSError:
                self.folder.remove(name)
                raise
            before = self.pointer()
            history = list(dict.fromkeys([*(before.history if before else []), name]))
            # The release that served until now stays, since a reader may be in the middle of it.
            kept = [one for one in history if one in history[-keep:] or (before and one == before.current)]
            _write_json(self.folder, _POINTER, asdict(Pointer(name, kept)))
            # The others are pruned, or were left half written. A bucket has no lock, so a recent one may be under way.
            for entry in self._names():
                is_finished_with = self.folder.is_local or entry in history or entry < kept[0]
                if entry not in kept and is_finished_with:
                    self.folder.remove(entry)
        return Release(self.folder / name)

    def roll_back(self, to: str | None = None) -> Release:
        """Make the release before the current one current, or else the one named."""
        with self.folder.locked():
            if (pointer := self.pointer()) is None:
                raise PalateError("Nothing has been published yet.")
            earlier = pointer.history[: pointer.history.index(pointer.current)]
            if to is None and not earlier:
                raise PalateError("There is no earlier release to go back to.")
            if to is not None and to not in pointer.history:
                raise PalateError(f"There is no release {to!r}. Those kept are: {', '.join(pointer.history)}.")
            _write_json(self.folder, _POINTER, asdict(Pointer(name := to or earlier[-1], pointer.history)))
        return Release(self.folder / name)

    def _names(self) -> list[str]:
        return list(filter(_NAME.fullmatch, self.folder.names()))


def _read_json(folder: Folder, name: str) -> dict[str, Any]:
    try:
        return json.loads(folder.read(name))
    except (ValueError, FileNotFoundError) as error:
        raise Damaged(f"{folder.path}/{name} is damaged or gone: {error}") from error


def _write_json(folder: Folder, name: str, content: Mapping[str, Any]) -> None:
    folder.write(name, json.dumps(content, indent=1, default=lambda number: number.item()).encode())

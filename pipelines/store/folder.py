"""A folder on disk or in a bucket, in which a file appears whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from pipelines.tables.places import locate, reaching


def new_name() -> str:
    """A name that sorts by when it was made, and that no other process will pick."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:4]}"


@dataclass(frozen=True)
class Folder:
    system: fsspec.AbstractFileSystem
    path: str

    @classmethod
    def at(cls, place: str | Path) -> "Folder":
        system, path = locate(str(place))
        return cls(system, path.rstrip("/"))

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self.system, f"{self.path}/{name}")

    @property
    def is_local(self) -> bool:
        return isinstance(self.system, LocalFileSystem)

    def has(self, name: str) -> bool:
        with reaching(self.path):
            return self.system.exists(f"{self.path}/{name}")

    def read(self, name: str) -> bytes:
        with reaching(self.path):
            return self.system.cat_file(f"{self.path}/{name}")

    @contextmanager
    def opened(self, name: str) -> Iterator[Any]:
        with reaching(self.path), self.system.open(f"{self.path}/{name}") as file:
            yield file

    def write(self, name: str, *pieces: bytes | memoryview) -> None:
        if not self.is_local:
            with reaching(self.path):  # An object store shows only finished uploads.
                self.system.pipe_file(f"{self.path}/{name}", b"".join(pieces))
            return
        target = Path(self.path, name)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.part")
        try:
            with draft.open("wb") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def names(self) -> list[str]:
        try:
            with reaching(self.path):
                return sorted(Path(path).name for path in self.system.ls(self.path, detail=False))
        except FileNotFoundError:
            return []

    def remove(self, name: str, if_older_than: timedelta | None = None) -> None:
        path = f"{self.path}/{name}"
        with suppress(FileNotFoundError), reaching(self.path):  # Another run may be tidying too.
            if if_older_than is None or datetime.now(UTC) - self.system.modified(path) > if_older_than:
                self.system.rm(path, recursive=True)

    def locked(self) -> AbstractContextManager[object]:
        """Keep other processes of this machine out. The lock ends with its process; a bucket has none."""
        from filelock import FileLock

        return FileLock(Path(self.path, ".lock")) if self.is_local else nullcontext()

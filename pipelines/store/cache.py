"""The stored results of one asset. They can always be made again, so unlike a release they may be pickles."""

import hashlib
import json
import pickle
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import timedelta
from functools import partial
from types import SimpleNamespace
from typing import Any

from pipelines.settings import PalateError
from pipelines.store.checkpoints import keeping_checkpoints
from pipelines.store.folder import Folder, new_name

_RECORDS_KEPT = 3  # Runs that overlap each need their own.
_GRACE = timedelta(minutes=10)  # A value is written before the record that names it.
_DIGEST_LENGTH = 64
_LONG_COLUMN = 5_000_000


def digest(*pieces: bytes | memoryview) -> str:
    found = hashlib.sha256()
    for piece in pieces:
        found.update(piece)
    return found.hexdigest()


@dataclass(frozen=True)
class Record:
    fingerprint: str
    """Of everything that went in."""
    digests: dict[str, str]
    """Of each value that came out."""
    notes: str


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # pandas would join each text column into a copy, and all the copies would be in memory at once.
        kind: Any = type(value)
        if kind.__name__ == "ArrowStringArray" and len(value) > _LONG_COLUMN:
            return partial(kind, dtype=value.dtype), (value.__arrow_array__(),)
        return NotImplemented


@dataclass(frozen=True)
class Cache:
    folder: Folder

    def put(self, value: Any) -> str:
        pieces: list[memoryview] = []  # They point into the value's own arrays, so a large table is not copied.
        sink = SimpleNamespace(write=lambda piece: pieces.append(pickle.PickleBuffer(piece).raw()))
        _Pickler(sink, protocol=5).dump(value)
        self.folder.write(f"values/{(name := digest(*pieces))}", *pieces)
        return name

    def get(self, name: str) -> Any:
        if not self._is_whole(name):
            raise PalateError(
                f"The cached file {self.folder.path}/values/{name} is damaged. Run the study to remake it."
            )
        with self.folder.opened(f"values/{name}") as file:
            return pickle.load(file)

    def is_whole(self, record: Record) -> bool:
        return all(map(self._is_whole, record.digests.values()))

    def _is_whole(self, name: str) -> bool:
        try:
            with self.folder.opened(f"values/{name}") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == name
        except FileNotFoundError:
            return False

    def remember(self, record: Record, run_id: str) -> None:
        records, values = self.folder / "records", self.folder / "values"
        records.write(f"{new_name()}-{run_id}", json.dumps(asdict(record)).encode())
        names = self._record_names()
        for name in names[_RECORDS_KEPT:]:
            records.remove(name)
        needed = {
            value for name in names[:_RECORDS_KEPT] if (kept := self._record(name)) for value in kept.digests.values()
        }
        for name in set(values.names()) - needed:
            values.remove(name, _GRACE)

    def recall(self, run_id: str = "") -> Record | None:
        """That run's own result if it made one, else the latest."""
        names = self._record_names()
        return self._record(next((name for name in names if name.endswith(run_id)), names[0])) if names else None

    @contextmanager
    def attempt(self, fingerprint: str, resume: bool) -> Iterator[None]:
        """Keep the checkpoints of the work done inside, until it succeeds."""
        if not resume:
            self.folder.remove("unfinished")
        with keeping_checkpoints(Checkpoints(self.folder / "unfinished" / fingerprint)):
            yield
        self.folder.remove("unfinished")

    def _record_names(self) -> list[str]:
        return [name for name in reversed((self.folder / "records").names()) if not name.startswith(".")]

    def _record(self, name: str) -> Record | None:
        try:
            return Record(**json.loads(self.folder.read(f"records/{name}")))
        except (FileNotFoundError, ValueError, TypeError):
            return None


class Checkpoints(MutableMapping[str, Any]):
    """The finished pieces of one attempt at an asset. A damaged piece counts as not done."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def __getitem__(self, name: str) -> Any:
        try:
            stored = self._folder.read(digest(name.encode()))
        except FileNotFoundError:
            raise KeyError(name) from None
        if digest(stored[_DIGEST_LENGTH:]).encode() != stored[:_DIGEST_LENGTH]:
            raise KeyError(name)
        return pickle.loads(stored[_DIGEST_LENGTH:])

    def __setitem__(self, name: str, value: Any) -> None:
        content = pickle.dumps(value, protocol=5)
        self._folder.write(digest(name.encode()), digest(content).encode(), content)

    def __delitem__(self, name: str) -> None:
        self._folder.remove(digest(name.encode()))

    def __iter__(self) -> Iterator[str]:
        return iter(self._folder.names())

    def __len__(self) -> int:
        return len(self._folder.names())

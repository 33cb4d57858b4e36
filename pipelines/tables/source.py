"""Where a table's rows come from."""

import codecs
import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import fsspec
from pydantic import Field, field_validator, model_validator

from pipelines.secrets import with_secrets
from pipelines.settings import PalateError, Settings
from pipelines.tables.layout import UsualFiles
from pipelines.tables.places import locate, reaching

_ENDING = r"\.(?:csv|tsv|txt|json|jsonl|ndjson|parquet|xlsx)(?:\.(?:gz|bz2|xz|zip))?$"


class Source(Settings):
    """Files or a database. A bare string stands for `{ path = "..." }`."""

    path: str | None = Field(None, description="A file, a glob pattern, or a URL such as s3://bucket/reviews-*.csv.")
    url: str | None = Field(None, description="A SQLAlchemy database URL, to read `table` or `query` from.")
    table: str | None = Field(None, description="The database table to read.")
    query: str | None = Field(None, description="The SQL query to read.")
    columns: dict[str, str] = Field({}, description="Ours = theirs, for the columns that have other names.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark, if the file does not show it.")
    date_order: Literal["day-first", "month-first"] | None = Field(
        None, description="How to read 03/04/2024, if the file does not show it."
    )
    encoding: str | None = Field(None, description="The text encoding, if not UTF-8, UTF-16 or Windows-1252.")
    sheet: str | None = Field(None, description="The sheet of a workbook, if not the first.")

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, given: Any) -> Any:
        return {"path": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _one_origin(self) -> "Source":
        if (self.path and self.url) or bool(self.url) != bool(self.table) + bool(self.query):
            raise ValueError("Give either a path, or a url with one of table and query.")
        return self

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"There is no encoding {name!r}.") from None


@dataclass(frozen=True)
class File:
    name: str
    digest: str
    read: Callable[[], bytes] = field(compare=False)
    """Called when the content is needed, so that a large file is not in memory beside its rows."""

    @classmethod
    def of(cls, name: str, content: bytes) -> Self:
        return cls(name, hashlib.sha256(content).hexdigest(), lambda: content)


def matching(pattern: str, root: Path) -> list[fsspec.core.OpenFile]:
    """The files that a path or pattern names, in the order of their names, with week-9 before week-10."""
    system, path = locate(pattern)
    if "://" in (pattern := with_secrets(pattern)):
        with reaching(path):
            found = {path: system.info(path)} if system.exists(path) else system.glob(path, detail=True)
        return _in_order(system, [name for name, details in found.items() if details["type"] == "file"])
    local = root / Path(pattern).expanduser()
    # The folders above may hold brackets, which are not part of the pattern.
    base = Path(local.anchor) if Path(pattern).expanduser().is_absolute() else root
    paths = [local] if system.exists(str(local)) else base.glob(str(local.relative_to(base)))
    return _in_order(system, list(filter(system.isfile, map(str, paths))))


def usual(names: tuple[str, ...], folder: str, root: Path) -> list[fsspec.core.OpenFile]:
    """The files in a layout's folder that have one of these names, in any format."""
    patterns = [re.compile(re.escape(name).replace(r"\*", ".*") + _ENDING, re.IGNORECASE) for name in names]
    files = matching(f"{folder.rstrip('/')}/*", root)
    return [file for pattern in patterns for file in files if pattern.match(Path(file.path).name)]


def fetch(files: list[fsspec.core.OpenFile], root: Path) -> list[File]:
    def name(path: Path) -> str:
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name

    def fetched(file: fsspec.core.OpenFile) -> File:
        path = file.path.partition("?")[0] if "://" in file.path else file.path  # A URL's query may be its key.

        def content() -> bytes:
            with reaching(path):
                return file.fs.cat_file(file.path)

        def read() -> bytes:
            if hashlib.sha256(now := content()).hexdigest() != digest:
                raise PalateError("it changed during the run. Run again once it is whole.")
            return now

        digest = hashlib.sha256(content()).hexdigest()
        return File(name(Path(path)), digest, read)

    try:
        return list(map(fetched, files))
    except PermissionError as error:
        raise PalateError(f"{error.filename or error} cannot be read: permission denied.") from error


def _in_order(system: fsspec.AbstractFileSystem, paths: list[str]) -> list[fsspec.core.OpenFile]:
    def naturally(path: str) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)

    # Spreadsheets and editors leave lock and hidden files beside the real ones.
    real = [path for path in paths if not Path(path).name.startswith(("~$", "."))]
    return [fsspec.core.OpenFile(system, path) for path in sorted(real, key=naturally)]


@dataclass(frozen=True)
class Origin:
    """A table's source, and the layout's entry for it where the source names no files of its own."""

    source: Source
    root: Path
    folder: str = "."
    layout: UsualFiles | None = None

    def files(self) -> list[fsspec.core.OpenFile]:
        if self.layout:
            return usual(self.layout.names, self.folder, self.root)
        return matching(self.source.path, self.root) if self.source.path else []

    def lookups(self) -> dict[str, list[fsspec.core.OpenFile]]:
        found = {name: usual((name,), self.folder, self.root) for name in (self.layout.lookups if self.layout else ())}
        return {name: files for name, files in found.items() if files}

    def __str__(self) -> str:
        if self.layout:
            return f"{' or '.join(self.layout.names)} in {self.folder}"
        return self.source.path or self.source.table or "the query"

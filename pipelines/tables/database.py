"""SQL databases: connecting, and reading a table or a query in batches."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa
from sqlalchemy.dialects.mysql import LONGTEXT

from pipelines.extras import require
from pipelines.secrets import redacted, with_secrets
from pipelines.settings import PalateError, unknown
from pipelines.tables.source import File, Source

BATCH_ROWS = 10_000
LONG_TEXT = sa.Text().with_variant(LONGTEXT(), "mysql", "mariadb")
# A MySQL server's defaults may hold no emoji, and take "a" for "A".
TABLE_OPTIONS: dict[str, Any] = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}

_CONNECT_WITHIN_S = 10
_EXTRAS = {"postgres": "postgres", "postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql"}
_DRIVERS = {"postgres": "postgresql+psycopg2", "mysql": "mysql+pymysql"}
_READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
}


def is_database(url: str) -> bool:
    return "://" in url and url.partition(":")[0].partition("+")[0] in ("sqlite", *_EXTRAS)


def database_url(url: str, root: Path = Path()) -> sa.URL:
    """A URL that names no driver gets the extra's. A SQLite file's path is relative to `root`."""
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise PalateError("A database's URL looks like postgresql://user:${PASSWORD}@host/name.") from None
    if "@" in (parsed.host or ""):  # The rest of the password would be shown as the host's name.
        raise PalateError("A password in a URL cannot hold @. Write ${NAME} in its place, or %40.")
    if parsed.get_backend_name() == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return parsed.set(database=str(root / Path(parsed.database or "").expanduser()))
    if extra := _EXTRAS.get(parsed.drivername):
        require(extra, f"A {parsed.drivername}:// URL")
        query = {"connect_timeout": str(_CONNECT_WITHIN_S), **parsed.query}
        return parsed.set(drivername=_DRIVERS[extra], query=query)
    return parsed


def shown(url: sa.URL) -> str:
    return url.set(drivername=url.get_backend_name(), query={}).render_as_string(hide_password=True)


def create_engine(url: sa.URL) -> sa.Engine:
    try:
        return sa.create_engine(url, hide_parameters=True)
    except (sa.exc.ArgumentError, ImportError) as error:
        raise PalateError(f"The URL {shown(url)} cannot be used: {error}") from None


@contextmanager
def connect(url: sa.URL) -> Iterator[sa.Connection]:
    """Nothing is committed unless the caller does so. The database's faults come out as PalateError."""
    engine = create_engine(url)
    try:
        with engine.connect() as db:
            yield db
    except sa.exc.SQLAlchemyError as error:
        raise PalateError(redacted(f"The database {shown(url)} failed: {getattr(error, 'orig', error)}")) from None
    finally:
        engine.dispose()


def read_source(source: Source, root: Path) -> File:
    """The source's rows as a Parquet file, so that they are typed and fingerprinted as any file is."""
    url = database_url(with_secrets(source.url or ""), root)
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
        raise PalateError(f"There is no SQLite file {url.database or ''}.")
    with connect(url) as db:
        if read_only := _READ_ONLY.get(db.dialect.name):
            db.exec_driver_sql(read_only)
        if source.query:
            # Without parameters, a % or a : in the query is only text.
            options = {"stream_results": True, "no_parameters": True}
            result = db.exec_driver_sql(source.query.strip().rstrip(";"), execution_options=options)
        else:
            result = db.execute(_whole_table(db, source.table or ""), execution_options={"stream_results": True})
        with result:
            return File.of(f"{source.table or 'query'}.parquet", as_parquet(result))


def as_parquet(result: sa.Result[Any]) -> bytes:
    names = list(result.keys())
    for name in {name for name in names if names.count(name) > 1}:
        raise PalateError(f"The query gives two columns called {name!r}. Rename one with AS.")
    batches = [list(map(_array, zip(*rows, strict=True))) for rows in result.partitions(BATCH_ROWS)]
    columns = [_joined([batch[place] for batch in batches]) for place in range(len(names))]
    pq.write_table(pa.table(columns, names), content := io.BytesIO(), compression="zstd")
    return content.getvalue()


def _whole_table(db: sa.Connection, name: str) -> sa.Select[Any]:
    schema, _, table = name.rpartition(".")
    inspector = sa.inspect(db)
    if not inspector.has_table(table, schema or None):
        known = [*inspector.get_table_names(schema or None), *inspector.get_view_names(schema or None)]
        raise PalateError(f"{shown(db.engine.url)}: {unknown('table', table, known)}")
    # A database keeps no order of its own, and the same rows in another order would count as new data.
    key = inspector.get_pk_constraint(table, schema or None)["constrained_columns"]
    return sa.select(sa.text("*")).select_from(sa.table(table, schema=schema or None)).order_by(*map(sa.column, key))


def _array(cells: Sequence[Any]) -> pa.Array:
    """Numbers, flags and times keep their types. Anything else becomes text, as in a CSV file."""
    try:
        array = pa.array(cells)
    except (pa.ArrowException, OverflowError, TypeError):
        array = None
    kept = (pa.types.is_null, pa.types.is_boolean, pa.types.is_integer, pa.types.is_floating, pa.types.is_timestamp)
    if array is not None and any(is_kind(array.type) for is_kind in (*kept, pa.types.is_string)):
        return array
    return pa.array(map(_text, cells), pa.string())


def _text(cell: Any) -> str | None:
    if isinstance(cell, list | dict):
        return json.dumps(cell, default=str, ensure_ascii=False)
    if isinstance(cell, bytes | memoryview):
        return bytes(cell).decode(errors="replace")
    return None if cell is None else str(cell)


def _joined(batches: Sequence[pa.Array]) -> pa.ChunkedArray:
    """SQLite lets a column's type change from row to row, and so from batch to batch."""
    kinds = {batch.type for batch in batches} - {pa.null()}
    if kinds == {pa.int64(), pa.float64()}:
        kinds = {pa.float64()}
    kind = kinds.pop() if len(kinds) == 1 else pa.string()
    return pa.chunked_array([batch.cast(kind, safe=False) for batch in batches], kind)

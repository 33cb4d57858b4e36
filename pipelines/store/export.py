"""Copy tables to a folder, a bucket or a database: all or nothing, counted, and leaving what others put there."""

import io
import json
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import sqlalchemy as sa

from pipelines.settings import PalateError
from pipelines.store.folder import Folder
from pipelines.store.releases import Release
from pipelines.tables.database import BATCH_ROWS, LONG_TEXT, TABLE_OPTIONS

POINTER = "palate-export.json"
MARK = "palate_release"
_LONGEST_NAME_BYTES = 63

ledger = sa.Table(
    "palate_exports",
    sa.MetaData(),
    sa.Column("owner", sa.String(80), primary_key=True),
    sa.Column("name", sa.String(80), primary_key=True),
    sa.Column("version", sa.String(64), nullable=False),
    sa.Column("row_count", sa.BigInteger, nullable=False),
    **TABLE_OPTIONS,
)


def release_tables(release: Release) -> dict[str, bytes]:
    return {
        name.removeprefix("tables/").removesuffix(".parquet"): release.read(name) for name in release.names("tables/")
    }


def to_folder(tables: Mapping[str, bytes], version: str, folder: Folder) -> dict[str, int]:
    """Write Parquet files under `version`, read them back, and then point at them. Nothing is removed."""
    counts = {}
    for name, content in tables.items():
        folder.write(path := f"{version}/{name}.parquet", content)
        if folder.read(path) != content:
            raise PalateError(f"{folder.path}/{path} differs from what was written. The last export stands.")
        counts[name] = pq.read_metadata(io.BytesIO(content)).num_rows
    folder.write(POINTER, json.dumps({"current": version, "rows": counts}, indent=1).encode())
    return counts


def to_database(tables: Mapping[str, bytes], version: str, study: str, db: sa.Connection) -> dict[str, int]:
    """Replace the rows of the study's last export, in one transaction.

    Tables are never dropped, so views, grants and other people's rows on them last. They are made before that
    transaction, because MySQL cannot roll that back.
    """
    prefix = study.replace("-", "_").lower()
    rows = {f"{prefix}_{name}": _storable(content, version) for name, content in tables.items()}
    targets = [_declare(name, table.schema) for name, table in rows.items()]
    missing = {target: _missing_columns(db, target) for target in targets}
    for target, columns in missing.items():
        for column in columns:
            name = db.dialect.identifier_preparer.format_table(target)
            db.exec_driver_sql(f"ALTER TABLE {name} ADD COLUMN {sa.schema.CreateColumn(column).compile(db)}", ())
    for target in (ledger, *targets):
        target.create(db, checkfirst=True)
    db.commit()

    for name, exported in {*exported_by(db, study).items(), *((name, version) for name in rows)}:
        if sa.inspect(db).has_table(name):
            db.execute(sa.table(name).delete().where(sa.column(MARK) == exported))
    db.execute(ledger.delete().where(ledger.c.owner == study))
    for target, table in zip(targets, rows.values(), strict=True):
        for batch in table.rename_columns(target.c.keys()).to_batches(BATCH_ROWS):
            if len(batch):
                db.execute(target.insert(), batch.to_pylist())
        verify(db, target, sa.column(MARK) == version, len(table))
        db.execute(ledger.insert().values(owner=study, name=target.name, version=version, row_count=len(table)))
    db.commit()
    return {name: len(table) for name, table in rows.items()}


def exported_by(db: sa.Connection, owner: str) -> dict[str, str]:
    """The version of each thing that was last exported. Another export waits until this transaction ends."""
    query = sa.select(ledger.c.name, ledger.c.version).where(ledger.c.owner == owner).with_for_update()
    return dict(db.execute(query).all())


def verify(db: sa.Connection, table: sa.Table, copied: sa.ColumnElement[bool], expected: int) -> None:
    found = db.scalar(sa.select(sa.func.count()).select_from(table).where(copied))
    if found != expected:
        raise PalateError(f"{table.name} took {found:,} of {expected:,} rows, so the export was undone.")


def _storable(content: bytes, version: str) -> pa.Table:
    table = pq.ParquetFile(io.BytesIO(content)).read()
    names = [name for name in table.column_names if not name.startswith("__index_level_") and name != MARK]
    columns = [*(_plain(table[name]) for name in names), pa.repeat(version, len(table))]
    return pa.table(columns, [name.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore") for name in (*names, MARK)])


def _plain(cells: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    """Values that every database takes: lists as JSON, no infinities, no NUL characters."""
    if pa.types.is_dictionary(cells.type):
        return _plain(cells.cast(cells.type.value_type))
    if pa.types.is_floating(cells.type):
        return pc.if_else(pc.is_finite(cells), cells, None)
    if pa.types.is_nested(cells.type):
        lists = cells.to_pylist()
        return pa.array([None if one is None else json.dumps(one, ensure_ascii=False) for one in lists], pa.string())
    if pa.types.is_timestamp(cells.type):
        return cells.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type):
        return cells
    return pc.replace_substring(cells.cast(pa.large_string()), "\0", "\ufffd")


def _declare(name: str, schema: pa.Schema) -> sa.Table:
    kinds: dict[Any, Any] = {
        pa.types.is_floating: sa.Double,
        pa.types.is_integer: sa.BigInteger,
        pa.types.is_boolean: sa.Boolean,
        pa.types.is_timestamp: sa.DateTime,
    }
    # A column's name may be any text, which a bound parameter's may not.
    columns = [
        sa.Column(field.name, next((kinds[test] for test in kinds if test(field.type)), LONG_TEXT), key=f"c{place}")
        for place, field in enumerate(schema)
    ]
    return sa.Table(name, sa.MetaData(), *columns, **TABLE_OPTIONS)


def _missing_columns(db: sa.Connection, target: sa.Table) -> list[sa.Column[Any]]:
    """Refuses a table of that name which is someone else's, or which would change the values put into it."""
    inspector = sa.inspect(db)
    if not inspector.has_table(target.name):
        return []
    existing = {column["name"]: column["type"] for column in inspector.get_columns(target.name)}
    if MARK not in existing:
        raise PalateError(
            f"The database has a table {target.name} that Palate did not export. Rename it, or export elsewhere."
        )
    families = (sa.String, sa.DateTime, (sa.Boolean, sa.Integer), (sa.Float, sa.Numeric))
    for column in target.columns:
        there = existing.get(column.name, column.type)
        if not any(isinstance(there, family) and isinstance(column.type, family) for family in families):
            raise PalateError(
                f"{target.name}.{column.name} is {there} in the database, and now needs {column.type}. "
                "Drop that column, and export again."
            )
    return [column for column in target.columns if column.name not in existing]

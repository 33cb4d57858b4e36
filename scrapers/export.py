"""Copy a SQLite crawl store to another database, or to Parquet files."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from pipelines.settings import PalateError
from pipelines.store.cache import digest
from pipelines.store.export import exported_by, ledger, to_folder, verify
from pipelines.store.folder import Folder
from pipelines.tables.database import BATCH_ROWS, as_parquet
from scrapers.store import crawls, formats, links, open_store, pages, rows

_OWNER = "(crawls)"
_TABLES = (crawls, pages, links, rows)


def crawls_to_folder(store_url: str, folder: Folder) -> dict[str, int]:
    with _snapshot(store_url) as source:
        tables = {table.name: as_parquet(source.execute(_in_order(table))) for table in (formats, *_TABLES)}
    return to_folder(tables, digest("".join(map(digest, tables.values())).encode())[:16], folder)


def crawls_to_database(store_url: str, target_url: str) -> dict[str, int]:
    """In one transaction. The target keeps its other crawls, and one that has gone on there is never replaced."""
    counts = dict.fromkeys((table.name for table in _TABLES), 0)
    with _snapshot(store_url) as source, open_store(target_url) as engine:
        ledger.create(engine, checkfirst=True)
        with engine.begin() as target:
            exported = exported_by(target, _OWNER)
            for crawl in source.scalars(sa.select(crawls.c.crawl)).all():
                if _state(target, crawl) not in (None, exported.get(crawl)):
                    url = source.scalar(sa.select(pages.c.url).where(pages.c.crawl == crawl).order_by(pages.c.id))
                    raise PalateError(
                        f"The target has its own crawl of {url}, which an export would overwrite. Nothing was copied."
                    )
                copied = _replace(source, target, crawl)
                target.execute(ledger.delete().where(ledger.c.owner == _OWNER, ledger.c.name == crawl))
                entry = {"name": crawl, "version": _state(target, crawl), "row_count": copied[rows.name]}
                target.execute(ledger.insert().values(owner=_OWNER, **entry))
                counts = {name: count + copied[name] for name, count in counts.items()}
    return counts


@contextmanager
def _snapshot(store_url: str) -> Iterator[sa.Connection]:
    with open_store(store_url) as engine, engine.connect() as db:
        db.exec_driver_sql("BEGIN")  # A crawl may be writing meanwhile.
        yield db


def _state(db: sa.Connection, crawl: str) -> str | None:
    """Changes whenever a round begins or ends, or a page is read."""
    if (latest := db.execute(crawls.select().where(crawls.c.crawl == crawl).with_for_update()).first()) is None:
        return None
    last_read = db.scalar(sa.select(sa.func.max(pages.c.read_at)).where(pages.c.crawl == crawl))
    return digest(repr((tuple(latest), last_read)).encode())


def _replace(source: sa.Connection, target: sa.Connection, crawl: str) -> dict[str, int]:
    for table in reversed(_TABLES):
        target.execute(table.delete().where(_belongs(table, crawl)))
    counts = {table.name: _copy(source, target, table, crawl, {}) for table in (crawls, pages)}
    # The target numbers the pages itself, since its other crawls may have taken the source's numbers.
    numbers = sa.select(pages.c.digest, pages.c.id).where(pages.c.crawl == crawl)
    theirs = dict(target.execute(numbers).all())
    page_ids = {ours: theirs[page] for page, ours in source.execute(numbers)}
    return counts | {table.name: _copy(source, target, table, crawl, page_ids) for table in (links, rows)}


def _copy(
    source: sa.Connection, target: sa.Connection, table: sa.Table, crawl: str, page_ids: Mapping[int, int]
) -> int:
    count = 0
    for batch in source.execute(_in_order(table).where(_belongs(table, crawl))).mappings().partitions(BATCH_ROWS):
        records = [
            {name: page_ids[cell] if name == "page_id" else cell for name, cell in row.items() if name != "id"}
            for row in batch
        ]
        target.execute(table.insert(), records)
        count += len(records)
    verify(target, table, _belongs(table, crawl), count)
    return count


def _in_order(table: sa.Table) -> sa.Select[Any]:
    return table.select().order_by(*table.primary_key)


def _belongs(table: sa.Table, crawl: str) -> sa.ColumnElement[bool]:
    if "crawl" in table.c:
        return table.c.crawl == crawl
    return table.c.page_id.in_(sa.select(pages.c.id).where(pages.c.crawl == crawl))

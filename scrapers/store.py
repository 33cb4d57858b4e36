"""The crawl store: every page's state and rows, in any database that SQLAlchemy reaches."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout

from pipelines.settings import PalateError
from pipelines.tables.database import LONG_TEXT, TABLE_OPTIONS, create_engine, database_url, shown

FORMAT = 1
_WEEK_S = 7 * 24 * 3600
log = logging.getLogger("palate")
schema = sa.MetaData()
_Digest = sa.String(64)  # URLs are too long for MySQL's indexes, so keys are their digests.


def _table(name: str, *parts: sa.schema.SchemaItem) -> sa.Table:
    return sa.Table(name, schema, *parts, **TABLE_OPTIONS)


formats = _table("crawl_format", sa.Column("version", sa.Integer, primary_key=True, autoincrement=False))
locks = _table("crawl_locks", sa.Column("name", _Digest, primary_key=True))
crawls = _table(
    "crawls",
    sa.Column("crawl", _Digest, primary_key=True),
    sa.Column("round", sa.Integer, nullable=False, comment="Counts the passes over the site."),
    sa.Column("stages", sa.Text, comment="The stages that the latest round fetches."),
    sa.Column("outcome", sa.String(16), comment="Of the latest round: open, good or failed."),
    sa.Column("good_at", sa.Double, nullable=False, comment="When the last good round ended."),
    sa.Column("not_before", sa.Double, nullable=False, comment="Until when the site has asked to be left alone."),
)
pages = _table(
    "crawl_pages",
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("digest", _Digest, nullable=False, unique=True),
    sa.Column("crawl", _Digest, nullable=False),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("stage", sa.String(64), nullable=False),
    sa.Column("context", LONG_TEXT, nullable=False),
    sa.Column("round", sa.Integer, nullable=False, comment="The last round that found a link to it."),
    sa.Column("state", sa.String(16), nullable=False),
    sa.Column("status", sa.String(200), comment="Why it could not be read."),
    sa.Column("tries", sa.Integer, nullable=False),
    sa.Column("listed_version", sa.Text),
    sa.Column("stored_version", sa.Text),
    sa.Column("etag", sa.Text),
    sa.Column("last_modified", sa.Text),
    sa.Column("read_at", sa.Double),
    sa.Column("yielded", sa.Integer, nullable=False, default=0, comment="How many rows and links are stored for it."),
    sa.Column("oddities", LONG_TEXT),
    sa.Column("memo", LONG_TEXT),
    sa.Index("crawl_pages_queue", "crawl", "round", "state", "tries", "id"),
)
links = _table(
    "crawl_links",
    sa.Column("page_id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("stage", sa.String(64), nullable=False),
    sa.Column("version", sa.Text),
    sa.Column("context", LONG_TEXT, nullable=False),
)
rows = _table(
    "crawl_rows",
    sa.Column("page_id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("table_name", sa.String(64), nullable=False),
    sa.Column("row_key", sa.Text, nullable=False),
    sa.Column("row_rank", sa.Integer, nullable=False),
    sa.Column("data", LONG_TEXT, nullable=False),
)


def default_store(state_folder: Path) -> str:
    """The URL of the SQLite store in a project's state folder."""
    return sa.URL.create("sqlite", database=str(state_folder.resolve() / "crawls.db")).render_as_string()


def configured_store(url: str, root: Path) -> str:
    """A SQLite file's path is relative to the project, as all paths are."""
    if url.partition(":")[0] != "sqlite":
        return url
    if (file := url.partition(":///")[2]) in ("", ":memory:"):
        raise PalateError("crawl_store must outlast the run. Name a file, as in sqlite:///crawls.db.")
    return sa.URL.create("sqlite", database=str(root / file)).render_as_string()


def to_json(value: Any) -> str:
    # Half of a surrogate pair, as a site leaves by cutting a text inside an emoji, is not valid in UTF-8.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace").decode()


@contextmanager
def open_store(url: str) -> Iterator[sa.Engine]:
    """Open the store, creating it if it is new. The database's faults come out as PalateError."""
    engine = create_engine(database_url(url))
    try:
        _prepare(engine)
        yield engine
    except sa.exc.DBAPIError as error:
        engine.dispose()
        file = _file(engine)
        if file and getattr(error.orig, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            for suffix in ("", "-wal", "-shm"):
                with suppress(FileNotFoundError):
                    Path(f"{file}{suffix}").replace(f"{file}.damaged{suffix}")
            raise PalateError(
                f"The crawl store was damaged, and is now {file}.damaged. The next run crawls from the start."
            ) from None
        raise PalateError(f"The crawl store {shown(engine.url)} failed: {error.orig}") from None
    finally:
        engine.dispose()


@contextmanager
def exclusive(engine: sa.Engine, name: str) -> Iterator[None]:
    """Wait for a lock, which is also released when its process is killed."""
    if file := _file(engine):
        lock = FileLock(f"{file}.{name[:16]}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.info("Waiting for another run that is crawling the same site.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
        return
    with engine.connect() as db:
        if engine.dialect.name in ("mysql", "mariadb"):  # It would give up after 50 s, and hang up after 8 hours.
            db.exec_driver_sql(f"SET SESSION innodb_lock_wait_timeout = {_WEEK_S}, wait_timeout = {_WEEK_S}")
        with suppress(sa.exc.IntegrityError):
            db.execute(locks.insert().values(name=name))
            db.commit()
        db.rollback()
        db.execute(locks.select().where(locks.c.name == name).with_for_update())
        yield


def table_as_json_lines(engine: sa.Engine, crawl: str, table: str) -> bytes:
    """One line for each key, in the order of the keys, whatever the order in which the pages were fetched."""
    query = (
        sa.select(rows.c.row_key, rows.c.row_rank, rows.c.data)
        .join(pages, pages.c.id == rows.c.page_id)
        .where(pages.c.crawl == crawl, rows.c.table_name == table)
    )
    best: dict[str, tuple[int, bytes]] = {}
    with engine.connect() as db:
        for key, rank, data in db.execution_options(yield_per=10_000).execute(query):
            candidate = (rank, f"{data}\n".encode())
            best[key] = min(best.get(key, candidate), candidate)
    return b"".join(best[key][1] for key in sorted(best))


def count_rows(db: sa.Connection, crawl: str) -> dict[str, int]:
    query = (
        sa.select(rows.c.table_name, sa.func.count(rows.c.row_key.distinct()))
        .join(pages, pages.c.id == rows.c.page_id)
        .where(pages.c.crawl == crawl)
        .group_by(rows.c.table_name)
    )
    return dict(db.execute(query).all())


def _file(engine: sa.Engine) -> Path | None:
    return Path(engine.url.database or "") if engine.dialect.name == "sqlite" else None


def _prepare(engine: sa.Engine) -> None:
    if (file := _file(engine)) is None:
        try:
            _create_or_check(engine)
        except (sa.exc.IntegrityError, sa.exc.ProgrammingError):  # Another run has just created it.
            _create_or_check(engine)
        return

    @sa.event.listens_for(engine, "connect")
    def commit_without_waiting_for_the_disk(connection: Any, record: Any) -> None:
        # With a write-ahead log this is still safe: a power cut loses the last pages, but never half of one.
        connection.executescript("PRAGMA busy_timeout=60000; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")

    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"):
        _create_or_check(engine)


def _refuse_strangers(db: sa.Connection) -> None:
    inspector = sa.inspect(db)
    for name in schema.tables.keys() & set(inspector.get_table_names()):
        if {column["name"] for column in inspector.get_columns(name)} != set(schema.tables[name].c.keys()):
            raise PalateError(f"{shown(db.engine.url)} has a table {name} that is not Palate's. Use another database.")


def _create_or_check(engine: sa.Engine) -> None:
    with engine.begin() as db:
        if not sa.inspect(db).has_table(formats.name):
            _refuse_strangers(db)
            formats.create(db, checkfirst=True)
        version = db.scalar(sa.select(formats.c.version))
        if version is None:
            schema.create_all(db)
            db.execute(formats.insert().values(version=FORMAT))
        elif version != FORMAT:
            raise PalateError(
                f"The crawl store {shown(engine.url)} has format {version}, and this Palate reads format {FORMAT}. "
                "Upgrade Palate, or remove the store to crawl from the start."
            )

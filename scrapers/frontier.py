"""The queue of a round's pages. It lives in the store, and each step is one transaction, so a crawl can be killed."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import sqlalchemy as sa

from scrapers.discovery import lastmod_holds
from scrapers.pages import Json, Link, Parsed, Row
from scrapers.plan import Plan
from scrapers.rounds import latest_round, update_crawl
from scrapers.statistics import State
from scrapers.store import links, pages, rows, to_json

Entry = sa.Row[Any]
BATCH = 500
_UPDATE = pages.update().where(pages.c.id == sa.bindparam("page"))
_LINKS = (
    links.select()
    .where(links.c.page_id == sa.bindparam("page"), links.c.position >= sa.bindparam("first"))
    .order_by(links.c.position)
    .limit(BATCH)
)
_KNOWN = sa.select(pages.c.digest, pages.c.id, pages.c.round, pages.c.state, pages.c.status).where(
    pages.c.digest.in_(sa.bindparam("digests", expanding=True))
)


def link_of(entry: Entry) -> Link:
    return Link(entry.url, entry.stage, entry.listed_version, json.loads(entry.context))


class Frontier:
    def __init__(self, db: sa.Connection, plan: Plan) -> None:
        self._db, self._crawl, self._settings = db, plan.key, plan.crawl
        self._stages = {stage.name: stage for stage in plan.site.stages}
        self._limited = {stage.lists for stage in plan.site.stages if stage.lists and plan.crawl.max_pages}
        with db.begin():
            latest = latest_round(db, self._crawl)
            assert latest is not None
            self._round, self._wanted, self._good_at = latest.round, latest.stages.split(","), latest.good_at
            self.not_before: float = latest.not_before
            in_round = (pages.c.crawl == self._crawl) & (pages.c.round == self._round)
            self._pending = pages.select().where(in_round, pages.c.state == State.PENDING)
            self._first = self._pending.order_by(pages.c.tries, pages.c.id).limit(1)
            counts = db.execute(sa.select(pages.c.stage, sa.func.count()).where(in_round).group_by(pages.c.stage))
            self.listed = Counter(dict(counts.all()))
            self._admit(plan.seeds)

    def next(self) -> Entry | None:
        """The next page that needs a request. Pages that have failed before come last."""
        while True:
            with self._db.begin():
                entry = self._db.execute(self._first).first()
            if entry is None or (state := self._without_request(entry)) is None:
                return entry
            self.settle(entry, state)

    def remaining(self) -> int:
        with self._db.begin():
            return self._db.scalar(self._pending.with_only_columns(sa.func.count())) or 0

    def earlier(self, entry: Entry) -> Parsed:
        """What the last visit left, for a parser that wrote a memo."""
        if entry.memo is None:
            return Parsed()
        with self._db.begin():
            stored = self._db.execute(rows.select().where(rows.c.page_id == entry.id).order_by(rows.c.position))
            kept = [Row(row.table_name, json.loads(row.row_key), json.loads(row.data), row.row_rank) for row in stored]
        return Parsed(kept, memo=json.loads(entry.memo))

    def store(self, entry: Entry, parsed: Parsed, etag: str | None, last_modified: str | None) -> None:
        """Store a page's rows and links, and mark it done."""
        yielded = len(parsed.rows) + len(parsed.links)
        if entry.yielded and not yielded:
            self.settle(entry, State.EMPTY)  # Its rows stay until the round is judged.
            return
        with self._db.begin():
            self._replace(entry, rows, map(_row_columns, parsed.rows))
            self._replace(entry, links, map(_link_columns, parsed.links))
            self._update(
                entry,
                state=State.FETCHED if yielded else State.EMPTY,
                status=None,
                yielded=yielded,
                stored_version=entry.listed_version,
                etag=etag,
                last_modified=last_modified,
                read_at=time.time(),
                oddities=to_json(parsed.oddities) if parsed.oddities else None,
                memo=to_json(parsed.memo) if parsed.memo else None,
            )
            self._admit(parsed.links)

    def confirm(self, entry: Entry) -> None:
        """The site says that the page has not changed."""
        self.settle(entry, State.UNCHANGED, stored_version=entry.listed_version, read_at=time.time())

    def settle(self, entry: Entry, state: State, status: str | None = None, **columns: object) -> None:
        """Mark a page done with nothing new. If its stored rows still stand, so do its stored links."""
        with self._db.begin():
            self._update(entry, state=state, status=status and status[:200], **columns)
            if entry.yielded and state in (State.UNCHANGED, State.FAILED, State.NOT_WANTED):
                self._admit(self._stored_links(entry))

    def postpone(self, entry: Entry, status: str) -> None:
        with self._db.begin():
            self._update(entry, tries=entry.tries + 1, status=status)

    def give_up(self) -> None:
        """Fail the pages that were waiting for another try. Those never tried stay pending."""
        with self._db.begin():
            refused = self._db.execute(self._pending.where(pages.c.tries > 0)).all()
        for entry in refused:
            self.settle(entry, State.FAILED, entry.status)

    def leave_alone(self, seconds: float) -> None:
        """Keep a Retry-After for the next run too."""
        with self._db.begin():
            update_crawl(self._db, self._crawl, not_before=time.time() + seconds)

    def _without_request(self, entry: Entry) -> State | None:
        lists = self._stages[entry.stage].lists
        if lists and self._is_full(lists):
            return State.OVER_LIMIT
        if entry.stage not in self._wanted:
            return State.NOT_WANTED
        if lists or entry.read_at is None:
            return None
        if entry.listed_version is not None:
            # A page without rows is looked at again until a good round has shown that this is normal.
            is_trusted = entry.yielded or entry.read_at < self._good_at
            if not is_trusted or entry.listed_version != entry.stored_version:
                return None
            if lastmod_holds(entry.listed_version, entry.read_at, time.time() - 86400 * self._settings.lastmod_days):
                return State.UNCHANGED
        # What a failed round did fetch is not fetched again.
        fresh_since = min(self._good_at, time.time() - 3600 * self._settings.revisit_h)
        return State.UNCHANGED if entry.yielded and entry.read_at > fresh_since else None

    def _is_full(self, stage: str) -> bool:
        return stage in self._limited and self.listed[stage] >= (self._settings.max_pages or 0)

    def _update(self, entry: Entry, **columns: object) -> None:
        self._db.execute(_UPDATE, {"page": entry.id, **columns})

    def _replace(self, entry: Entry, table: sa.Table, records: Iterable[Json]) -> None:
        if entry.yielded:
            self._db.execute(table.delete().where(table.c.page_id == entry.id))
        for batch in _batches(record | {"page_id": entry.id, "position": n} for n, record in enumerate(records)):
            self._db.execute(table.insert(), batch)

    def _stored_links(self, entry: Entry) -> Iterator[Link]:
        for first in range(0, entry.yielded, BATCH):
            for link in self._db.execute(_LINKS, {"page": entry.id, "first": first}).all():
                yield Link(link.url, link.stage, link.version, json.loads(link.context))

    def _admit(self, found: Iterable[Link]) -> None:
        """Queue the links that this round has not met yet."""
        for batch in _batches(found):
            by_digest = {hashlib.sha256(f"{self._crawl} {link.url}".encode()).hexdigest(): link for link in batch}
            known = {page.digest: page for page in self._db.execute(_KNOWN, {"digests": list(by_digest)})}
            inserts, updates = [], []
            for digest, link in by_digest.items():
                page = known.get(digest)
                if (page and page.round == self._round) or self._is_full(link.stage):
                    continue
                self.listed[link.stage] += 1
                failure = page.status if page and page.state == State.FAILED else None
                columns = {
                    "stage": link.stage,
                    "context": to_json(link.context),
                    "listed_version": link.version,
                    "round": self._round,
                    "state": State.PENDING,
                    "status": failure,
                    "tries": int(failure is not None),
                }
                if page:
                    updates.append(columns | {"page": page.id})
                else:
                    inserts.append(columns | {"digest": digest, "crawl": self._crawl, "url": link.url})
            if inserts:
                self._db.execute(pages.insert(), inserts)
            if updates:
                self._db.execute(_UPDATE, updates)


def _row_columns(row: Row) -> Json:
    return {"table_name": row.table, "row_key": to_json(row.key), "row_rank": row.rank, "data": to_json(row.values)}


def _link_columns(link: Link) -> Json:
    return {"url": link.url, "stage": link.stage, "version": link.version, "context": to_json(link.context)}


def _batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(items)
    while batch := list(islice(remaining, BATCH)):
        yield batch

"""A round is one pass over a site. Nothing is removed from the store until a round has been judged good."""

import time
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from scrapers.statistics import State
from scrapers.store import crawls, links, pages, rows


def latest_round(db: sa.Connection, crawl: str) -> sa.Row[Any] | None:
    return db.execute(crawls.select().where(crawls.c.crawl == crawl)).first()


def begin_round(db: sa.Connection, crawl: str, stages: Sequence[str]) -> bool:
    """Start a round, unless one over the same stages was interrupted. Returns whether that one is resumed."""
    latest, names = latest_round(db, crawl), ",".join(stages)
    if latest is None:
        db.execute(crawls.insert().values(crawl=crawl, round=1, stages=names, outcome="open", good_at=0, not_before=0))
    elif (latest.outcome, latest.stages) == ("open", names):
        return True
    else:
        update_crawl(db, crawl, round=latest.round + 1, stages=names, outcome="open")
    return False


def accept_round(db: sa.Connection, crawl: str) -> None:
    """Forget the pages that nothing links to any more, and the rows of those that are gone or have none."""
    number = sa.select(crawls.c.round).where(crawls.c.crawl == crawl).scalar_subquery()
    unlinked = (pages.c.crawl == crawl) & (pages.c.round < number)
    withdrawn = (State.GONE, State.EMPTY, State.DISALLOWED, State.OFFSITE, State.OVER_LIMIT)
    emptied = (pages.c.crawl == crawl) & pages.c.state.in_(withdrawn) & (pages.c.yielded > 0)
    for table in (rows, links):
        db.execute(table.delete().where(table.c.page_id.in_(sa.select(pages.c.id).where(unlinked | emptied))))
    db.execute(pages.delete().where(unlinked))
    forgotten = dict.fromkeys(("stored_version", "etag", "last_modified", "read_at", "oddities", "memo"))
    db.execute(pages.update().where(emptied).values(yielded=0, **forgotten))
    update_crawl(db, crawl, outcome="good", good_at=time.time())


def update_crawl(db: sa.Connection, crawl: str, /, **values: object) -> None:
    db.execute(crawls.update().where(crawls.c.crawl == crawl).values(**values))

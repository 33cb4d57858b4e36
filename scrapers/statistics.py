"""What became of a round's pages, and whether the round can be trusted. Scrapy's exit code says neither."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import sqlalchemy as sa

from scrapers.pages import SAVED_ORIGIN, Stage
from scrapers.plan import Plan
from scrapers.store import crawls, pages

ENOUGH_TO_TELL = 5  # Fewer pages than this may lose their records by being edited.


class State(StrEnum):
    PENDING = "not tried"
    FETCHED = "fetched"
    UNCHANGED = "unchanged"
    EMPTY = "without a record"
    GONE = "gone"
    FAILED = "failed"
    DISALLOWED = "disallowed"
    OFFSITE = "off the site"
    OVER_LIMIT = "past the limit"
    NOT_WANTED = "not wanted"


@dataclass(frozen=True)
class Tally:
    """How many pages share an outcome, and one of them."""

    stage: str
    state: State
    status: str | None
    has_records: bool
    count: int
    example: str


@dataclass(frozen=True)
class CrawlStatistics:
    label: str
    tallies: tuple[Tally, ...]
    oddities: Mapping[str, int]
    seconds: float
    rows: Mapping[str, int] = field(default_factory=dict)

    def pages(self, *states: State, stage: str | None = None, with_records: bool = False) -> int:
        """The number of pages in any of the states, or in all."""
        return sum(
            tally.count
            for tally in self.tallies
            if tally.state in (states or State) and stage in (None, tally.stage) and tally.has_records >= with_records
        )

    def summary(self) -> str:
        stages = dict.fromkeys(tally.stage for tally in self.tallies)
        oddities = [f"{name.capitalize()}: {count:,}." for name, count in self.oddities.items()]
        return " ".join(
            [f"{stage.replace('_', ' ').capitalize()}: {self._account(stage)}." for stage in stages] + oddities
        )

    def metadata(self) -> dict[str, int | float | str]:
        return {
            "summary": self.summary(),
            "seconds": round(self.seconds, 1),
            "pages": self.pages(),
            **{f"pages {state}": count for state in State if (count := self.pages(state))},
            **{f"rows of {table}": count for table, count in self.rows.items()},
            **self.oddities,
        }

    def _account(self, stage: str) -> str:
        parts = [f"{self.pages(State.FETCHED, State.EMPTY, stage=stage):,} of {self.pages(stage=stage):,} fetched"]
        for state in State:
            if state != State.FETCHED and (count := self.pages(state, stage=stage)):
                statuses: Counter[str] = Counter()
                for tally in self.tallies:
                    if (tally.stage, tally.state) == (stage, state) and tally.status:
                        statuses[tally.status] += tally.count
                reasons = "; ".join(f"{n:,} × {status}" for status, n in statuses.most_common(4))
                parts.append(f"{count:,} {state}" + (f" ({reasons})" if reasons else ""))
        return ", ".join(parts)


def measure(db: sa.Connection, plan: Plan, stages: Collection[str], seconds: float) -> CrawlStatistics:
    number = sa.select(crawls.c.round).where(crawls.c.crawl == plan.key).scalar_subquery()
    in_round = (pages.c.crawl == plan.key) & (pages.c.round == number) & pages.c.stage.in_(stages)
    has_records = sa.case((pages.c.yielded > 0, 1), else_=0).label("has_records")
    outcome = (pages.c.stage, pages.c.state, pages.c.status, has_records)
    grouped = db.execute(
        sa.select(*outcome, sa.func.count(), sa.func.min(pages.c.url)).where(in_round).group_by(*outcome)
    )
    tallies = [Tally(stage, State(state), status, bool(has), n, url) for stage, state, status, has, n, url in grouped]
    oddities: Counter[str] = Counter()
    odd = sa.select(pages.c.oddities, sa.func.count()).where(in_round, pages.c.oddities.is_not(None))
    for counts, n_pages in db.execute(odd.group_by(pages.c.oddities)):
        oddities.update({name: count * n_pages for name, count in json.loads(counts).items()})
    order = [stage.name for stage in plan.site.stages]
    tallies.sort(key=lambda tally: order.index(tally.stage))
    return CrawlStatistics(plan.label, tuple(tallies), dict(oddities), seconds)


def fault(statistics: CrawlStatistics, plan: Plan, stages: Collection[str]) -> str | None:
    """Why the round cannot be trusted, if it cannot."""
    if statistics.pages(State.PENDING):
        return "the site kept refusing, so the crawl stopped. Try later, with a longer `delay_s`, or ask its owner"
    run = [stage for stage in plan.site.stages if stage.name in stages]
    for stage in run:
        if reason := _fault_of_stage(statistics, stage, plan.crawl.max_failed):
            return reason
    if not statistics.pages():
        return "no page of this kind is known yet. Crawl the lists and the details first"
    standing = (State.FETCHED, State.UNCHANGED, State.FAILED)
    main = [stage for stage in run if not stage.only_for and not stage.lists] or [stage for stage in run if stage.lists]
    if main and not any(statistics.pages(*standing, stage=stage.name, with_records=True) for stage in main):
        if statistics.pages(State.OFFSITE) and not plan.crawl.is_saved:
            return "its pages are on another host. If that is the same site, add it to `hosts`"
        if statistics.pages(State.DISALLOWED):
            return "robots.txt disallows its pages"
        return "no page held a record. Check `links`, and look at one page with `palate extract`"
    return None


def _fault_of_stage(statistics: CrawlStatistics, stage: Stage, max_failed: float) -> str | None:
    def count(*states: State, with_records: bool = False) -> int:
        return statistics.pages(*states, stage=stage.name, with_records=with_records)

    unread = count(State.FAILED, State.GONE)
    if unread > max_failed * (unread + count(State.FETCHED, State.UNCHANGED, State.EMPTY)):
        failures = (t for t in statistics.tallies if t.stage == stage.name and t.state in (State.FAILED, State.GONE))
        example = max(failures, key=lambda tally: tally.count).example
        return f"too many pages could not be read, such as {example.removeprefix(f'{SAVED_ORIGIN}/')}"
    lost = count(State.EMPTY, State.OFFSITE, with_records=True)
    reread = lost + count(State.FETCHED)
    is_telling = lost >= ENOUGH_TO_TELL or (not stage.only_for and lost > max_failed * count(with_records=True))
    if is_telling and lost > max_failed * reread:
        return f"{lost:,} of {reread:,} pages stopped yielding records. Look at one with `palate extract`"
    return None

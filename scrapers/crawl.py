"""Running a crawl, and reading its rows."""

import hashlib
import json
import logging
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pipelines.settings import PalateError, unknown
from pipelines.tables.crawl import Crawl
from scrapers.plan import Plan
from scrapers.rounds import accept_round, begin_round, latest_round, update_crawl
from scrapers.statistics import CrawlStatistics, State, fault, measure
from scrapers.store import count_rows, exclusive, open_store, table_as_json_lines

log = logging.getLogger("palate")


def run_crawl(
    crawl: Crawl,
    store_url: str,
    root: Path,
    tables: Collection[str] | None = None,
    stage: str | None = None,
    on_progress: Callable[[int, int], None] = lambda done, known: None,
) -> CrawlStatistics:
    """Bring the store up to date with the site, for the given tables (by default all) or for a single stage.

    A saved site's path is relative to `root`. An interrupted crawl resumes. One that cannot be trusted raises
    PalateError, and removes nothing from the store.
    """
    plan = Plan(crawl, root)
    stages = plan.stages_for(plan.site.tables if tables is None else tables)
    if stage is not None:
        if stage not in stages:
            raise PalateError(unknown("stage", stage, stages))
        stages = (stage,)
    _check(plan)
    asked_at = time.time()
    # The lock is the host's, so that two crawls of one site do not double the load on it.
    with open_store(store_url) as engine, exclusive(engine, hashlib.sha256(plan.label.encode()).hexdigest()):
        with engine.begin() as db:
            latest = latest_round(db, plan.key)
            if latest and (latest.outcome, latest.stages) == ("good", ",".join(stages)) and latest.good_at > asked_at:
                log.info("Another run has just crawled %s.", plan.label)
                return replace(measure(db, plan, stages, time.time() - asked_at), rows=count_rows(db, plan.key))
            if latest and latest.not_before > time.time() + crawl.patience_s:
                minutes = (latest.not_before - time.time()) / 60
                raise PalateError(f"{plan.label} asked for a pause (Retry-After). Run again in {minutes:,.0f} minutes.")
            log.info("%s %s.", "Resuming the crawl of" if begin_round(db, plan.key, stages) else "Crawling", plan.label)
        _run_child(plan, store_url, on_progress)
        with engine.begin() as db:
            statistics = measure(db, plan, stages, time.time() - asked_at)
            if reason := fault(statistics, plan, stages):
                update_crawl(db, plan.key, outcome="failed")
            else:
                accept_round(db, plan.key)
            statistics = replace(statistics, rows=count_rows(db, plan.key))
    if reason:
        raise PalateError(
            f"The crawl of {plan.label} failed: {reason}. {statistics.summary()} The last good data stays."
        )
    level = logging.WARNING if statistics.pages(State.FAILED) else logging.INFO
    log.log(level, "Crawled %s. %s", plan.label, statistics.summary())
    return statistics


def stored_rows(crawl: Crawl, store_url: str, root: Path, table: str) -> bytes:
    """A crawled table as JSON Lines. The same rows always give the same bytes."""
    with open_store(store_url) as engine:
        return table_as_json_lines(engine, Plan(crawl, root).key, table)


def _check(plan: Plan) -> None:
    if plan.saved_sitemap and not plan.saved_sitemap.is_file():
        raise PalateError(
            f"There is no file {plan.saved_sitemap}. Give `crawl` a saved site's sitemap, or a URL with its https://."
        )
    if plan.crawl.links is not None:
        from cssselect import SelectorError
        from parsel import css2xpath

        try:
            css2xpath(plan.crawl.next_page)
        except SelectorError as error:
            raise PalateError(f"`next_page` is not a CSS selector: {error}") from None


def _run_child(plan: Plan, store_url: str, on_progress: Callable[[int, int], None]) -> None:
    job = {"crawl": plan.crawl.model_dump(mode="json"), "root": str(plan.root), "store": store_url}
    command = [sys.executable, "-P", "-X", "utf8", "-m", "scrapers.child"]
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, encoding="utf-8"
        ) as child,
    ):
        assert child.stdin and child.stdout
        try:
            with suppress(BrokenPipeError):
                print(json.dumps(job), file=child.stdin, flush=True)
            for event in map(json.loads, child.stdout):
                if "note" in event:
                    log.info("%s", event["note"])
                else:
                    log.info("Crawling %s: %d of %d known pages done.", plan.label, event["done"], event["known"])
                    on_progress(event["done"], event["known"])
            child.wait()
        finally:
            child.kill()
        if child.returncode:
            errors.seek(0)
            report = errors.read().strip()
            log.debug("%s", report)
            cause = report.splitlines()[-1] if report else f"its process ended with code {child.returncode}."
            raise PalateError(f"The crawl of {plan.label} was cut short, and the next run resumes it: {cause}")

"""The one spider. It takes pages from the frontier, one at a time, and hands each to its stage's parser."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from importlib.metadata import version
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response

from scrapers.discovery import INDEX_SIZE_FACTOR, MB
from scrapers.frontier import Entry, Frontier, link_of
from scrapers.pages import Json, Page, Unreadable
from scrapers.plan import Plan, host_of
from scrapers.politeness import AGENT, TRIES, GaveUp, Manners, Skipped, describe, header, is_passing
from scrapers.statistics import State

FIRST_PROGRESS_S, RAREST_PROGRESS_S = 3.0, 60.0
TIMEOUT_S = 30


def scrapy_settings(plan: Plan) -> dict[str, Any]:
    contact = f"; {plan.crawl.contact}" if plan.crawl.contact else ""
    saved = plan.saved_sitemap
    handler = (
        "scrapers.saved_site.SavedSiteHandler"
        if saved
        else "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"
    )
    return {
        "USER_AGENT": f"{AGENT}/{version('palate')} (a Scrapy crawler that obeys robots.txt{contact})",
        # A saved site has no way to the network, and a web crawl none to the disk.
        "DOWNLOAD_HANDLERS_BASE": {"http": handler, "https": handler},
        "SAVED_SITE_FOLDER": saved and str(saved.parent),
        "DOWNLOADER_MIDDLEWARES": {
            "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
            "scrapy.downloadermiddlewares.uriuserinfo.UriUserInfoMiddleware": None,
            "scrapers.politeness.KeepToHosts": 50,
            "scrapers.politeness.ObeyRobots": 100,
            "scrapers.politeness.DropValidatorsOnRedirect": 150,
            "scrapers.politeness.KeepPace": 950,
        },
        "DEFAULT_REQUEST_HEADERS": {"Accept": "text/html,application/xml,application/json,*/*;q=0.8"},
        "DOWNLOAD_DELAY": 0,  # KeepPace does the waiting.
        "DOWNLOAD_TIMEOUT": TIMEOUT_S,
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        "RETRY_ENABLED": False,  # The frontier retries, so that tries outlast a restart.
        "REDIRECT_MAX_TIMES": 5,
        "METAREFRESH_ENABLED": False,
        "COOKIES_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "LOG_LEVEL": "ERROR",
    }


class StoreSpider(Spider):
    name = "palate"

    def __init__(self, plan: Plan, frontier: Frontier, tell: Callable[[Json], None]) -> None:
        super().__init__()
        self.crawl, self.frontier, self.tell = plan.crawl, frontier, tell
        self.stages = {stage.name: stage for stage in plan.site.stages}
        self.manners = Manners(
            allowed=None if plan.crawl.is_saved else plan.hosts,
            delay_s=0 if plan.crawl.is_saved else plan.crawl.delay_s,
            patience_s=plan.crawl.patience_s,
            say=lambda note: tell({"note": note}),
            on_retry_after=frontier.leave_alone,
        )
        self.is_finished = False
        self.error: Exception | None = None

    async def start(self) -> AsyncIterator[Any]:
        try:
            await self._visit_all()
            self.is_finished = True
        except Exception as error:  # Scrapy would log it and report success.
            self.error = error
        return
        yield

    async def _visit_all(self) -> None:
        await asyncio.sleep(max(0, self.frontier.not_before - time.time()))
        interval_s = FIRST_PROGRESS_S
        report_at = time.monotonic() + interval_s
        while entry := self.frontier.next():
            if time.monotonic() > report_at:
                known = self.frontier.listed.total()
                self.tell({"done": known - self.frontier.remaining(), "known": known})
                interval_s = min(1.2 * interval_s, RAREST_PROGRESS_S)  # A crawl of days must not flood the log.
                report_at = time.monotonic() + interval_s
            try:
                await self._visit(entry)
            except GaveUp:
                self.frontier.give_up()
                return

    async def _visit(self, entry: Entry) -> None:
        assert self.crawler.engine is not None
        try:
            request = self._request(entry)
            host_of(request.url)
        except ValueError:
            self.frontier.settle(entry, State.FAILED, "a malformed URL")
            return
        try:
            response = await self.crawler.engine.download_async(request)
        except GaveUp:
            raise
        except Skipped as skipped:
            self.frontier.settle(entry, skipped.state, skipped.status)
        except Exception as error:
            self._fail(entry, *describe(error))
        else:
            self._receive(entry, response)

    def _request(self, entry: Entry) -> Request:
        # After a page without rows, the parser gets another look: the fault may have been ours.
        validators = {"If-None-Match": entry.etag, "If-Modified-Since": entry.last_modified} if entry.yielded else {}
        most_bytes = self.crawl.max_page_mb * MB * (INDEX_SIZE_FACTOR if self.stages[entry.stage].lists else 1)
        headers = {name: value.encode("latin-1") for name, value in validators.items() if value}
        return Request(entry.url, headers=headers, meta={"download_maxsize": int(most_bytes)})

    def _receive(self, entry: Entry, response: Response) -> None:
        if response.status in (200, 203):
            self._store(entry, response)
        elif response.status == 304 and entry.yielded:
            self.frontier.confirm(entry)
        elif response.status in (404, 410) and not self.stages[entry.stage].lists:  # An index's pages may be there yet.
            self.frontier.settle(entry, State.GONE, f"HTTP {response.status}")
        else:
            self._fail(entry, f"HTTP {response.status}", is_passing(response.status))

    def _store(self, entry: Entry, response: Response) -> None:
        page = Page(
            response.url, response.body, link_of(entry), header(response, "Content-Type"), self.frontier.earlier(entry)
        )
        try:
            parsed = self.stages[entry.stage].parse(page, self.crawl)
        except Unreadable as error:
            self._fail(entry, str(error), may_pass=False)
        except Exception as error:  # A page can hold anything, and one page must not end the crawl.
            detail = f" {error}" if isinstance(error, KeyError) else ""
            self._fail(entry, f"not in the expected form: {type(error).__name__}{detail}", may_pass=False)
        else:
            is_own = "redirect_urls" not in response.meta  # Validators hold only for the URL that gave them.
            etag, modified = (header(response, name) if is_own else "" for name in ("ETag", "Last-Modified"))
            self.frontier.store(entry, parsed, etag or None, modified or None)

    def _fail(self, entry: Entry, status: str, may_pass: bool) -> None:
        if may_pass and entry.tries + 1 < TRIES:
            self.frontier.postpone(entry, status)
        else:
            self.frontier.settle(entry, State.FAILED, status)

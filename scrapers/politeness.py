"""Downloader middlewares that every request passes, redirects included: hosts, robots.txt, then the pace."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any, Self
from urllib.parse import urljoin

from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response

from scrapers.plan import host_of
from scrapers.statistics import State

AGENT = "Palate"
TRIES = 3
MAX_ROBOTS_BYTES = 2_000_000
ROBOTS_LIFE_S = 24 * 3600  # RFC 9309's limit for a cached copy.


class Skipped(IgnoreRequest):
    """A request that was not sent."""

    def __init__(self, state: State, status: str | None = None) -> None:
        self.state, self.status = state, status


class GaveUp(IgnoreRequest):
    """The site has refused for too long."""


def is_passing(status: int) -> bool:
    """Whether the same request may be answered later."""
    return status in (408, 429) or status >= 500


def describe(error: Exception) -> tuple[str, bool]:
    """A failed download in a few words, and whether the fault may pass."""
    if isinstance(error, DownloadCancelledError) or "DOWNLOAD_MAXSIZE" in str(error):
        return "larger than `max_page_mb` allows", False
    if isinstance(error, IgnoreRequest):
        return ("too many redirects" if "redirect" in str(error) else "an unusable response"), False
    if "certificate" in repr(error).lower() or "VerificationError" in repr(error):
        return "a certificate that cannot be verified", False
    return {
        "CannotResolveHostError": ("an unknown host", True),
        "DecompressionError": ("damaged compression", False),
        "DownloadConnectionRefusedError": ("connection refused", True),
        "DownloadTimeoutError": ("timed out", True),
    }.get(type(error).__name__, ("a broken connection", True))


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def retry_after_s(response: Response) -> float:
    """Seconds to wait, from a number or a date. A date is by the server's clock, which may differ from ours."""
    asked = header(response, "Retry-After")
    if asked.strip().replace(".", "", 1).isdecimal():
        return float(asked)
    until, now = _http_time(asked), _http_time(header(response, "Date")) or time.time()
    return max(0.0, until - now) if until else 0.0


def _http_time(text: str) -> float | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()


@dataclass
class Host:
    """What is known of one host. Times are monotonic."""

    crawl_delay_s: float = 0.0
    answered_at: float = float("-inf")
    penalty_s: float = 0.0
    refusals: int = 0
    refusing_since: float = 0.0


@dataclass(frozen=True)
class Manners:
    """What the middlewares share. A saved site has no `allowed` hosts to keep to, and no server to spare."""

    allowed: frozenset[str] | None
    delay_s: float
    patience_s: float
    say: Callable[[str], None]
    on_retry_after: Callable[[float], None]
    hosts: defaultdict[str, Host] = field(default_factory=lambda: defaultdict(Host))


class _Middleware:
    def __init__(self, crawler: Crawler) -> None:
        spider: Any = crawler.spider
        self.crawler = crawler
        self.manners: Manners = spider.manners

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class KeepToHosts(_Middleware):
    """Scrapy's own filter lets subdomains and other ports through."""

    def process_request(self, request: Request) -> None:
        if not request.url.startswith(("http://", "https://")):
            raise Skipped(State.OFFSITE, "not a web address")
        if self.manners.allowed is not None and host_of(request.url) not in self.manners.allowed:
            raise Skipped(State.OFFSITE, host_of(request.url))


class DropValidatorsOnRedirect:
    """Scrapy carries them along, and another page could then answer that it has not changed."""

    def process_request(self, request: Request) -> None:
        if "redirect_urls" in request.meta:
            request.headers.pop("If-None-Match", None)
            request.headers.pop("If-Modified-Since", None)


class ObeyRobots(_Middleware):
    """Scrapy's own middleware ignores Crawl-delay, and allows everything when robots.txt cannot be reached."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._rules: dict[str, Protego | str] = {}
        self._expires_at: dict[str, float] = {}

    async def process_request(self, request: Request) -> None:
        if request.meta.get("is_robots"):
            return
        host, url = host_of(request.url), urljoin(request.url, "/robots.txt")
        if time.time() >= self._expires_at.get(url, 0):
            latest = await self._read(url)
            if isinstance(latest, Protego) or url not in self._rules:  # The last copy holds while none can be had.
                self._rules[url] = latest
            self._expires_at[url] = time.time() + ROBOTS_LIFE_S
        rules = self._rules[url]
        if isinstance(rules, str):
            raise Skipped(State.FAILED, f"robots.txt: {rules}")
        if not rules.can_fetch(request.url, AGENT):
            raise Skipped(State.DISALLOWED)
        delay_s = rules.crawl_delay(AGENT) or 0
        if self.manners.allowed is not None and delay_s > self.manners.hosts[host].crawl_delay_s:
            self.manners.hosts[host].crawl_delay_s = delay_s
            self.manners.say(f"The robots.txt of {host} asks for {delay_s:g} s between requests.")

    async def _read(self, url: str) -> Protego | str:
        """The rules, or why they are unknown."""
        assert self.crawler.engine is not None
        status = "refused"
        for _ in range(TRIES):
            request = Request(url, meta={"is_robots": True, "download_maxsize": MAX_ROBOTS_BYTES})
            try:
                response = await self.crawler.engine.download_async(request)
            except Skipped as skipped:
                is_elsewhere = skipped.state == State.OFFSITE and self.manners.allowed is not None
                return (
                    f"redirected to {skipped.status}, which is not in `hosts`" if is_elsewhere else f"{skipped.status}"
                )
            except GaveUp:
                break
            except Exception as error:
                status, may_pass = describe(error)
                if not may_pass:
                    break
            else:
                if response.status < 300:
                    return Protego.parse(response.body.decode("utf-8-sig", "replace"))
                if response.status >= 400 and not is_passing(response.status):
                    return Protego.parse("")  # By RFC 9309, a site without the file allows everything.
                status = f"HTTP {response.status}"
        return status


class KeepPace(_Middleware):
    """Pause after each answer, for longer after each refusal, and stop when the refusals last."""

    async def process_request(self, request: Request) -> None:
        host = self.manners.hosts[host_of(request.url)]
        if host.refusals and host.answered_at + host.penalty_s - host.refusing_since > self.manners.patience_s:
            raise GaveUp
        # Counting from the answer, not from the request, keeps the floor as the server sees it, and spares a slow one.
        due = host.answered_at + max(self.manners.delay_s, host.crawl_delay_s, host.penalty_s)
        while (wait_s := due - time.monotonic()) > 0:
            await asyncio.sleep(wait_s)

    def process_response(self, request: Request, response: Response) -> Response:
        is_block = response.status in (401, 403) and not request.meta.get("is_robots")
        is_redirect = 300 <= response.status < 400 and response.status != 304
        asked_s = retry_after_s(response)
        if is_passing(response.status) or is_block or (is_redirect and asked_s):
            self._refused(request, f"HTTP {response.status}", asked_s)
        else:
            host = self.manners.hosts[host_of(request.url)]
            host.answered_at, host.penalty_s = time.monotonic(), 0
            if not is_redirect:  # A redirect may lead to the next refusal.
                host.refusals = 0
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if isinstance(exception, IgnoreRequest):
            return
        status, may_pass = describe(exception)
        if may_pass:
            self._refused(request, status, 0)
        else:
            self.manners.hosts[host_of(request.url)].answered_at = time.monotonic()

    def _refused(self, request: Request, status: str, asked_s: float) -> None:
        host, patience_s = self.manners.hosts[host_of(request.url)], self.manners.patience_s
        host.answered_at = time.monotonic()
        if not host.refusals:
            host.refusing_since = host.answered_at
        # By default 1, 2, 4, 8, 16, 16... seconds.
        host.penalty_s = max(asked_s, patience_s / 80 * 2 ** min(host.refusals, 4))
        host.refusals += 1
        if asked_s:
            self.manners.on_retry_after(asked_s)
        self.manners.say(f"{request.url}: {status}. No request goes there for {host.penalty_s:g} s.")

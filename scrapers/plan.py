"""A crawl's settings, resolved: which site it is, where it starts, and what it may ask for."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

from pipelines.settings import PalateError, unknown
from pipelines.tables.crawl import Crawl
from scrapers.pages import SAVED_ORIGIN, Link, Site
from scrapers.sites import DEFAULT_SITE, SITES


def host_of(url: str) -> str:
    """The host as requests name it, with its port unless that is the usual one.

    >>> host_of("https://Example.com:443/a"), host_of("http://127.0.0.1:8000")
    ('example.com', '127.0.0.1:8000')
    """
    parts = urlsplit(url)
    host = (parts.hostname or "").encode("idna").decode()
    return host if parts.port in (None, 80, 443) else f"{host}:{parts.port}"


def site_of(crawl: Crawl) -> Site:
    if crawl.site is not None:
        if crawl.site not in SITES:
            raise PalateError(unknown("site", crawl.site, SITES))
        return SITES[crawl.site]
    for name, site in SITES.items():
        if not crawl.is_saved and all(f".{host_of(url)}".endswith(f".{name}") for url in crawl.starts):
            return site
    return DEFAULT_SITE


@dataclass(frozen=True)
class Plan:
    crawl: Crawl
    root: Path

    @property
    def site(self) -> Site:
        return site_of(self.crawl)

    @property
    def saved_sitemap(self) -> Path | None:
        return (self.root / Path(self.crawl.starts[0]).expanduser()).resolve() if self.crawl.is_saved else None

    @property
    def label(self) -> str:
        """The crawl's name in messages."""
        return self.crawl.starts[0] if self.crawl.is_saved else host_of(self.crawl.starts[0])

    @property
    def key(self) -> str:
        """Crawls that reach the same pages share their stored state, however fast or patient each is."""
        scope = self.crawl.model_dump(mode="json", include={"links", "next_page", "max_pages", "kinds", "years"})
        identity = [self.crawl.starts, self.site.name, scope]  # As written, so that a project can be moved.
        return hashlib.sha256(json.dumps(identity).encode()).hexdigest()

    @property
    def seeds(self) -> list[Link]:
        saved = self.saved_sitemap
        return self.site.seeds(self.crawl, [f"{SAVED_ORIGIN}/{quote(saved.name)}"] if saved else self.crawl.starts)

    @property
    def hosts(self) -> frozenset[str]:
        starts = {host_of(url) for url in self.crawl.starts}
        # A mirror of a known site serves that site's API itself.
        is_the_site = any(f".{host}".endswith(f".{self.site.name}") for host in starts)
        named = {host_of(host if "://" in host else f"//{host}") for host in self.crawl.hosts}
        return frozenset(starts | named | set(self.site.api_hosts if is_the_site else ()))

    def stages_for(self, tables: Collection[str]) -> tuple[str, ...]:
        for table in set(tables) - set(self.site.tables):
            raise PalateError(
                f"A crawl of {self.label} ({self.site.name}) gives {', '.join(self.site.tables)}, but not {table}. "
                "Read that table from a file, or name another `site`."
            )
        return tuple(stage.name for stage in self.site.stages if stage.only_for is None or stage.only_for in tables)

"""What a site's parsers are given and what they give back. Parsers are plain functions that fetch nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pipelines.tables.crawl import Crawl

Json = dict[str, Any]
SAVED_ORIGIN = "https://saved.invalid"  # Stands for a saved site's folder. It is never looked up.


class Unreadable(Exception):
    """A page is not in the form that its parser expects."""


@dataclass(frozen=True, slots=True)
class Link:
    """A page to visit. It is not fetched again while its `version`, such as a sitemap's lastmod, stays the same."""

    url: str
    stage: str
    version: str | None = None
    context: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Row:
    """A row of a table. Of the rows that share a `key`, the one with the lowest `rank` is delivered."""

    table: str
    key: str
    values: Json
    rank: int = 0


@dataclass(frozen=True)
class Parsed:
    """A page's rows and links, counts of its `oddities`, and a `memo` that the parser gets back on the next visit."""

    rows: Sequence[Row] = ()
    links: Sequence[Link] = ()
    oddities: Mapping[str, int] = field(default_factory=dict)
    memo: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Page:
    """A fetched page: its URL after redirects, the link that led to it, and what its last visit left."""

    url: str
    body: bytes
    link: Link
    content_type: str = ""
    earlier: Parsed = field(default_factory=Parsed)

    @property
    def text(self) -> str:
        from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

        if http_content_type_encoding(self.content_type) or html_body_declared_encoding(self.body):
            return html_to_unicode(self.content_type, self.body)[1]
        try:
            return self.body.decode("utf-8-sig")
        except UnicodeDecodeError:
            return html_to_unicode("text/html; charset=cp1252", self.body)[1]


@dataclass(frozen=True)
class Stage:
    """One kind of page.

    An index names the stage that it `lists`, to which `max_pages` applies. A stage that is `only_for` one table is
    left out when nobody wants that table, and may well find nothing.
    """

    name: str
    parse: Callable[[Page, Crawl], Parsed]
    lists: str | None = None
    only_for: str | None = None


@dataclass(frozen=True)
class Site:
    """How to crawl the host `name`. Its `api_hosts` may be asked too, and `jobs` names stages to offer singly."""

    name: str
    tables: tuple[str, ...]
    stages: tuple[Stage, ...]
    seeds: Callable[[Crawl, Sequence[str]], list[Link]]
    api_hosts: tuple[str, ...] = ()
    jobs: Callable[[Crawl], Sequence[str]] = lambda crawl: ()

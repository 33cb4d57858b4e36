"""The settings of a table that comes from a crawl."""

import re
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from pipelines.settings import Settings

MediaKind = Literal["games", "films", "shows"]


class Crawl(Settings):
    """A table that is crawled from a site, or from a saved copy of one."""

    crawl: str | tuple[str, ...] = Field(
        min_length=1,
        description="Where to start: the URL of a sitemap or feed, of a listing page (with `links`) or of Metacritic; "
        "the path of a saved site's sitemap; or a list of sitemaps, listing pages or recipe pages.",
    )
    site: str | None = Field(
        default=None,
        description="How to read the site: `schema.org`, `food.com` or `metacritic.com`. By default the host decides.",
    )
    links: str | None = Field(
        default=None,
        description="A regular expression that a recipe's URL must contain. "
        "It picks the links of a listing page, and filters a sitemap.",
    )
    next_page: str = Field(
        default="a[rel~=next], link[rel~=next]", description="The CSS selector of a listing page's link to the next."
    )
    max_pages: int | None = Field(
        default=None,
        ge=1,
        description="Take only the first so many recipes, or titles of each kind. Their review pages do not count.",
    )
    hosts: tuple[str, ...] = Field(
        default=(), description="Hosts that may be asked besides those in `crawl`, such as `www.example.com`."
    )
    delay_s: float = Field(
        default=1.0, ge=0, le=3600, description="The least pause between requests. A longer Crawl-delay wins."
    )
    contact: str | None = Field(
        default=None,
        pattern=r"^[ -~]+$",
        description="An e-mail address or URL for the user agent, so that the site's owner can reach you.",
    )
    revisit_h: float = Field(
        default=0.0, ge=0, description="Do not ask again for a page that was read less than so many hours ago."
    )
    lastmod_days: float = Field(
        default=30.0,
        ge=0,
        description="Ask again for a page after so many days even if its `lastmod` is unchanged, "
        "since new ratings and reviews seldom change it.",
    )
    patience_s: float = Field(
        default=80.0, gt=0, le=90, description="Stop when the site has refused every request for this long."
    )
    max_failed: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="Fail when a larger share of the pages could not be read, or stopped yielding records.",
    )
    max_page_mb: float = Field(
        default=10.0,
        gt=0,
        le=1000,
        description="The largest page, both as sent and decompressed. A sitemap may be five times as large.",
    )
    kinds: tuple[MediaKind, ...] = Field(
        default=("games", "films", "shows"), min_length=1, description="Metacritic only: which titles to crawl."
    )
    years: tuple[int, int] | None = Field(
        default=None, description="Metacritic only: the first and last release year, each listed separately."
    )

    @property
    def starts(self) -> tuple[str, ...]:
        return (self.crawl,) if isinstance(self.crawl, str) else self.crawl

    @property
    def is_saved(self) -> bool:
        """Whether the site is a folder on disk."""
        return "://" not in self.starts[0]

    @field_validator("links")
    @classmethod
    def _links_compile(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
        return pattern

    @field_validator("years")
    @classmethod
    def _years_ascend(cls, years: tuple[int, int] | None) -> tuple[int, int] | None:
        if years and not 1850 <= years[0] <= years[1] <= 2200:
            raise ValueError("give the first year and then the last, such as [2015, 2024]")
        return years

    @model_validator(mode="after")
    def _starts_are_urls_or_one_path(self) -> Self:
        if isinstance(self.crawl, str) and self.is_saved:
            return self
        for start in self.starts:
            parts = urlsplit(start)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError(f"{start!r} is not an http or https URL; give a saved site as one plain path")
            if parts.username:
                raise ValueError("a crawl reads public pages only: take the user name and password out of the URL")
        return self

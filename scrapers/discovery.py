"""Finding recipe pages through sitemaps, feeds and listing pages."""

import codecs
import gzip
import hashlib
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urldefrag, urljoin, urlsplit

from pipelines.tables.crawl import Crawl
from scrapers.pages import Link, Page, Parsed, Stage, Unreadable

INDEXES, RECIPES = "indexes", "recipes"
MB = 2**20
INDEX_SIZE_FACTOR = 5  # The protocol allows a sitemap 50 such MB, which is five times the default for a page.
_INDEX_ENDINGS = (".xml", ".txt", ".gz", ".rss", ".atom")
_XML_ROOT = re.compile(rb"<(?:\w+:)?(urlset|sitemapindex|rss|feed)[\s>/]")
_URL_LINES = re.compile(rb"(?:https?://[^\r\n<>]++\s*+)++")
_DAY_ENDS_EVERYWHERE_S = 36 * 3600  # From its start in UTC.
_CDATA_OR_BARE_AMPERSAND = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!#?\w+;)", re.DOTALL)


def seeds(crawl: Crawl, starts: Sequence[str]) -> list[Link]:
    """A single start is an index. In a list, sitemaps are, and all are once `links` is set."""
    all_indexes = isinstance(crawl.crawl, str) or crawl.links is not None
    return [
        Link(url, INDEXES if all_indexes or urlsplit(url).path.endswith(_INDEX_ENDINGS) else RECIPES) for url in starts
    ]


def parse_index(page: Page, crawl: Crawl) -> Parsed:
    body = _decompressed(page.body, int(crawl.max_page_mb * INDEX_SIZE_FACTOR * MB))
    body, pattern = body.removeprefix(codecs.BOM_UTF8).lstrip(), crawl.links or ""
    if root := _XML_ROOT.search(body, 0, 4096):
        if root[1] in (b"rss", b"feed"):
            return _parse_feed(page, body, pattern)
        return Parsed(links=list(_sitemap_links(page.url, body, pattern)))
    if _URL_LINES.fullmatch(body):
        urls = (_absolute(page.url, line.decode(errors="replace")) for line in body.splitlines() if line.strip())
        return Parsed(links=[Link(url, RECIPES) for url in urls if url and re.search(pattern, url)])
    if page.link.context.get("is_sitemap"):  # Read as a listing, an error page would unlist this sitemap's pages.
        raise Unreadable("not a sitemap")
    if crawl.links is None:
        raise Unreadable("not a sitemap; for a listing page set `links`, and give recipe pages as a list")
    return Parsed(links=_listing_links(page, crawl.links, crawl.next_page))


INDEX_STAGE = Stage(INDEXES, parse_index, lists=RECIPES)


def lastmod_holds(version: str, read_at: float, oldest_trusted_at: float) -> bool:
    """Whether an unchanged version shows that a page read at that time is unchanged. Only a date may not."""
    if not re.match(r"\d{4}-\d\d-\d\d", version) or not _lastmod(version):
        return True
    # A bare day hides the edits made later on that day.
    day_ends_at = datetime.fromisoformat(version[:10]).replace(tzinfo=UTC).timestamp() + _DAY_ENDS_EVERYWHERE_S
    return read_at > oldest_trusted_at and (len(version) > 10 or read_at > day_ends_at)


def _lastmod(text: str | None) -> str | None:
    """A year, a month or a placeholder stays the same while the page changes, so it is no version."""
    text = (text or "").strip()
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return None
    return text


def _decompressed(body: bytes, most_bytes: int) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(most_bytes + 1)
    except (OSError, EOFError, zlib.error):
        raise Unreadable("damaged gzip") from None
    if len(body) > most_bytes:
        raise Unreadable("larger than `max_page_mb` allows")
    return body


def _absolute(base: str, href: str) -> str | None:
    try:
        return urldefrag(urljoin(base, href.strip())).url
    except ValueError:
        return None


def _entries(body: bytes, *tags: str) -> Iterator[Any]:
    """The elements of these names at the top of a sitemap or feed. Each is freed once it has been read."""
    from lxml import etree

    # Bare ampersands are common and harmless. Other faults are refused: half a sitemap would look like removed pages.
    xml = _CDATA_OR_BARE_AMPERSAND.sub(lambda found: b"&amp;" if found[0] == b"&" else found[0], body)
    try:
        for _, entry in etree.iterparse(io.BytesIO(xml), tag=tags, resolve_entities=False, no_network=True):
            if next(entry.iterancestors(*tags), None) is not None:  # An extension's element of the same name.
                continue
            yield entry
            entry.clear()
            while entry.getprevious() is not None and entry.getparent() is not None:
                del entry.getparent()[0]
    except etree.XMLSyntaxError:
        raise Unreadable("broken XML") from None


def _sitemap_links(base: str, body: bytes, pattern: str) -> Iterator[Link]:
    for entry in _entries(body, "{*}url", "{*}sitemap"):
        location = (entry.findtext("{*}loc") or "").strip()
        url = _absolute(base, location) if location else None
        if url and entry.tag.endswith("sitemap"):
            # An index's own lastmod is often stale, so a conditional request decides.
            yield Link(url, INDEXES, context={"is_sitemap": True})
        elif url and re.search(pattern, url):
            yield Link(url, RECIPES, _lastmod(entry.findtext("{*}lastmod")))


def _parse_feed(page: Page, body: bytes, pattern: str) -> Parsed:
    """RSS or Atom. A feed shows only the latest pages, so those that it showed before stay listed."""
    versions: dict[str, str | None] = {}
    for entry in _entries(body, "{*}item", "{*}entry"):
        own = (link for link in entry.iterfind("{*}link") if link.get("rel", "alternate") == "alternate")
        location = next((link.get("href") or link.text or "" for link in own), "").strip()
        url = _absolute(urljoin(page.url, entry.base or ""), location) if location else None
        if url and re.search(pattern, url):
            versions[url] = _lastmod(entry.findtext("{*}updated"))  # RSS's pubDate does not move with an edit.
    urls = list(dict.fromkeys([*versions, *page.earlier.memo.get("urls", [])]))
    return Parsed(links=[Link(url, RECIPES, versions.get(url)) for url in urls], memo={"urls": urls})


def _listing_links(page: Page, pattern: str, next_page: str) -> list[Link]:
    from parsel import Selector

    html = Selector(text=page.text, type="html")
    base = _absolute(page.url, html.css("base::attr(href)").get("")) or page.url

    def targets(selector: str) -> list[str]:
        urls = (_absolute(base, href) for href in html.css(selector).xpath("@href").getall())
        return list(dict.fromkeys(url for url in urls if url))

    following = targets(next_page)[:1]
    recipes = [url for url in targets("a") if re.search(pattern, url) and url not in (page.url, *following)]
    digest = hashlib.sha256(" ".join(recipes).encode()).hexdigest()
    # Some sites answer every page number past the end with an empty list, or with the last page again.
    if not recipes or digest == page.link.context.get("digest_before"):
        following = []
    return [Link(url, RECIPES) for url in recipes] + [
        Link(url, INDEXES, context={"digest_before": digest}) for url in following
    ]

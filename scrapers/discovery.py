"""Finding recipe pages through sitemaps and listing pages."""

import gzip
import hashlib
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from urllib.parse import urldefrag, urljoin, urlsplit

from pipelines.tables.crawl import Crawl
from scrapers.pages import Link, Page, Parsed, Stage, Unreadable

INDEXES, RECIPES = "indexes", "recipes"
INDEX_SIZE_FACTOR = 5  # The protocol allows a sitemap 50 MB, which is five times the default for a page.
_SITEMAP_ROOT = re.compile(rb"<(\w+:)?(urlset|sitemapindex)[\s>/]")
_CDATA_OR_BARE_AMPERSAND = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!#?\w+;)", re.DOTALL)


def seeds(crawl: Crawl, starts: Sequence[str]) -> list[Link]:
    """A single start is an index. In a list, sitemaps are, and all are once `links` is set."""
    all_indexes = isinstance(crawl.crawl, str) or crawl.links is not None
    return [
        Link(url, INDEXES if all_indexes or urlsplit(url).path.endswith((".xml", ".xml.gz")) else RECIPES)
        for url in starts
    ]


def parse_index(page: Page, crawl: Crawl) -> Parsed:
    body = _decompressed(page.body, int(crawl.max_page_mb * INDEX_SIZE_FACTOR * 1e6))
    if _SITEMAP_ROOT.search(body, 0, 4096):
        return Parsed(links=list(_sitemap_links(page.url, body, crawl.links or "")))
    if crawl.links is None:
        raise Unreadable("not a sitemap; for a listing page set `links`, and give recipe pages as a list")
    return Parsed(links=_listing_links(page, crawl.links, crawl.next_page))


INDEX_STAGE = Stage(INDEXES, parse_index, lists=RECIPES)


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


def _sitemap_links(base: str, body: bytes, pattern: str) -> Iterator[Link]:
    from lxml import etree

    # Bare ampersands are common and harmless. Other faults are refused: half a sitemap would look like removed pages.
    xml = _CDATA_OR_BARE_AMPERSAND.sub(lambda found: b"&amp;" if found[0] == b"&" else found[0], body.lstrip())
    entries = etree.iterparse(io.BytesIO(xml), tag=("{*}url", "{*}sitemap"), resolve_entities=False, no_network=True)
    try:
        for _, entry in entries:
            location = (entry.findtext("{*}loc") or "").strip()
            url = _absolute(base, location) if location else None
            if url and entry.tag.endswith("sitemap"):
                yield Link(url, INDEXES)  # An index's own lastmod is often stale, so a conditional request decides.
            elif url and re.search(pattern, url):
                yield Link(url, RECIPES, (entry.findtext("{*}lastmod") or "").strip() or None)
            entry.clear()
            while entry.getprevious() is not None and entry.getparent() is not None:
                del entry.getparent()[0]
    except etree.XMLSyntaxError:
        raise Unreadable("broken XML") from None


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

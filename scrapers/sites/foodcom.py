"""food.com: recipe pages from its sitemaps, and all their reviews from its paged feed."""

import json
import re
from dataclasses import replace
from urllib.parse import urlsplit

from pipelines.tables.crawl import Crawl
from scrapers.discovery import INDEX_STAGE, RECIPES, parse_index, seeds
from scrapers.pages import Link, Page, Parsed, Site, Stage
from scrapers.recipe import day, parse_recipe, review_row

API_HOST = "api.food.com"
REVIEWS = "reviews"
_RECIPE_ID = re.compile(r"/recipe/(?:[^/?]*-)?(\d+)/?(?:\?|$)")


def parse_sitemap(page: Page, crawl: Crawl) -> Parsed:
    """The sitemaps also list articles and topics, which are not worth a request."""
    parsed = parse_index(page, crawl)
    return replace(
        parsed, links=[link for link in parsed.links if link.stage != RECIPES or _RECIPE_ID.search(link.url)]
    )


def parse_page(page: Page, crawl: Crawl) -> Parsed:
    found = _RECIPE_ID.search(page.url)
    parsed = parse_recipe(page.text, page.url, found[1] if found else None)
    if not (found and parsed.rows):
        return parsed
    address = urlsplit(page.url)
    is_mirror = not f".{address.hostname}".endswith(".food.com")
    origin = f"{address.scheme}://{address.netloc}" if is_mirror else f"https://{API_HOST}"
    # The page's own reviews are a sample of the feed's, under names instead of ids.
    return replace(parsed, rows=parsed.rows[:1], links=[_feed_page(origin, found[1], number=1, seen=0, total=None)])


def parse_reviews(page: Page, crawl: Crawl) -> Parsed:
    feed, context = json.loads(page.body), page.link.context
    items, total = feed["data"]["items"], int(feed["total"])
    rows = [
        review_row(
            context["recipe_id"],
            item["id"],
            str(item["memberId"]) if item.get("memberId") else None,
            float(item.get("rating") or 0) or None,
            day(item.get("submitted")),
            item.get("text"),
        )
        for item in items
    ]
    seen = context["seen"] + len(items)
    if not items or seen >= total:
        return Parsed(rows)
    return Parsed(rows, [_feed_page(context["origin"], context["recipe_id"], context["number"] + 1, seen, total)])


def _feed_page(origin: str, recipe_id: str, number: int, seen: int, total: int | None) -> Link:
    """Pages after the first are fetched again only when the total has changed."""
    url = f"{origin}/external/v1/recipes/{recipe_id}/feed/reviews?pn={number}&sort=-like"
    context = {"origin": origin, "recipe_id": recipe_id, "number": number, "seen": seen}
    return Link(url, REVIEWS, None if total is None else str(total), context)


SITE = Site(
    "food.com",
    ("recipes", "reviews"),
    (
        replace(INDEX_STAGE, parse=parse_sitemap),
        Stage(RECIPES, parse_page),
        Stage(REVIEWS, parse_reviews, only_for="reviews"),
    ),
    seeds,
    api_hosts=(API_HOST,),
)

"""Metacritic's JSON backend: lists, details, critic reviews and user reviews, for games, films and shows.

The parsers follow recorded responses. The API is undocumented, and they have not been run against the live site.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import quote, urljoin, urlsplit

from pipelines.tables.crawl import Crawl
from scrapers.pages import Json, Link, Page, Parsed, Row, Site, Stage

API_HOST = "backend.metacritic.com"
LIST_SIZE, REVIEWS_SIZE = 50, 200  # The largest known to work. Critics' pages come smaller, whatever is asked.


@dataclass(frozen=True)
class Kind:
    name: str
    item_type: str
    segment: str
    type_id: int


KINDS = (Kind("games", "game", "games", 13), Kind("films", "movie", "movies", 2), Kind("shows", "show", "shows", 1))


def seeds(crawl: Crawl, starts: Sequence[str]) -> list[Link]:
    is_mirror = not f".{urlsplit(starts[0]).hostname}".endswith(".metacritic.com")
    finder = urljoin(starts[0] if is_mirror else f"https://{API_HOST}", "/finder/metacritic/web")
    years = range(crawl.years[1], crawl.years[0] - 1, -1) if crawl.years else ()
    filters = [f"&releaseYearMin={year}&releaseYearMax={year}" for year in years] or [""]
    return [
        Link(
            f"{finder}?mcoTypeId={kind.type_id}&sortBy=-metaScore{only}&offset=0&limit={LIST_SIZE}",
            f"{kind.name}_lists",
        )
        for kind in KINDS
        if kind.name in crawl.kinds
        for only in filters
    ]


def parse_list(kind: Kind, page: Page, crawl: Crawl) -> Parsed:
    answer = json.loads(page.body)
    titles = [
        Link(
            urljoin(page.url, f"/{kind.segment}/metacritic/{quote(item['slug'], safe='+')}/web"),
            f"{kind.name}_details",
            _digest([_item(kind, item), item.get("criticScoreSummary")]),
        )
        for item in answer["data"]["items"]
    ]
    return Parsed(links=titles + _next_page(page, answer, version=None))


def parse_details(kind: Kind, page: Page, crawl: Crawl) -> Parsed:
    item = json.loads(page.body)["data"]["item"]
    values = _item(kind, item)
    links = []
    # A game's reviews are served platform by platform.
    for edition in item.get("platforms") or [item]:
        platform = "" if edition is item else f"/platform/{quote(edition['slug'], safe='+')}"
        path = f"{kind.segment}/{quote(item['slug'], safe='+')}{platform}/web"
        query = f"offset=0&limit={REVIEWS_SIZE}&filterBySentiment=all&sort=date"
        context = {"item_id": values["item_id"], "rank": int(not edition.get("isLeadPlatform", True))}
        # The list's counts cover the lead platform alone, so only there do they show that nothing is new.
        summary = None if context["rank"] else edition.get("criticScoreSummary")
        for who, version in (("critic", summary and _digest(summary)), ("user", None)):
            url = urljoin(page.url, f"/reviews/metacritic/{who}/{path}?{query}")
            links.append(Link(url, f"{kind.name}_{who}_reviews", version or None, context))
    return Parsed([Row("items", values["item_id"], values)], links)


def parse_reviews(table: str, page: Page, crawl: Crawl) -> Parsed:
    """A page of reviews, newest first. Later pages are fetched again only when the first shows that they must be."""
    answer, context = json.loads(page.body), page.link.context
    items = answer["data"]["items"]
    reviews = [row for item in items if (row := _review(table, item, context))]
    oddities = {"reviews without a score or a reviewer": len(items) - len(reviews)} if len(reviews) < len(items) else {}
    if context.get("is_later"):
        return Parsed(reviews, _next_page(page, answer, page.link.version), oddities)

    total, earlier = int(answer["data"]["totalResults"] or 0), page.earlier
    known = {row.key for row in earlier.rows}
    added = sum(row.key not in known for row in reviews)
    if added < len(reviews) and total == earlier.memo.get("total", 0) + added and len(items) < total:
        # Reviews were only added at the top. Those pushed off this page stay with it, and the later pages stand.
        shown = {row.key for row in reviews}
        reviews += [row for row in earlier.rows if row.key not in shown]
        version = earlier.memo["version"]
    else:
        version = _digest([total, [row.key for row in reviews], earlier.memo])
    return Parsed(reviews, _next_page(page, answer, version), oddities, memo={"total": total, "version": version})


def _item(kind: Kind, item: Json) -> Json:
    return {
        "item_id": str(item["id"]),
        "title": item["title"],
        "type": kind.item_type,
        "summary": item.get("description") or None,
        "genres": [genre["name"] for genre in item.get("genres") or [] if genre.get("name")],
        "released": item.get("releaseDate") or (str(year) if (year := item.get("premiereYear")) else None),
    }


def _review(table: str, item: Json, context: Json) -> Row | None:
    # A critic's review has no id and often no author, so the publication is the reviewer.
    reviewer = item["publicationSlug"] if table == "critic_reviews" else item["author"] or item["id"]
    if item["score"] is None or not reviewer:
        return None
    values = {
        "item_id": context["item_id"],
        "reviewer_id": reviewer,
        "score": item["score"],
        "text": item.get("quote") or None,
        "date": item.get("date"),
    }
    return Row(table, f"{context['item_id']}\t{reviewer}", values, context["rank"])


def _next_page(page: Page, answer: Json, version: str | None) -> list[Link]:
    href = (answer["links"].get("next") or {}).get("href")
    if not href or not answer["data"]["items"]:
        return []
    context = page.link.context | {"is_later": True}
    return [replace(page.link, url=urljoin(page.url, href), version=version, context=context)]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _stages(kind: Kind) -> tuple[Stage, ...]:
    return (
        Stage(f"{kind.name}_lists", partial(parse_list, kind), lists=f"{kind.name}_details"),
        Stage(f"{kind.name}_details", partial(parse_details, kind)),
        Stage(f"{kind.name}_critic_reviews", partial(parse_reviews, "critic_reviews"), only_for="critic_reviews"),
        Stage(f"{kind.name}_user_reviews", partial(parse_reviews, "user_reviews"), only_for="user_reviews"),
    )


SITE = Site(
    "metacritic.com",
    ("items", "user_reviews", "critic_reviews"),
    tuple(stage for kind in KINDS for stage in _stages(kind)),
    seeds,
    api_hosts=(API_HOST,),
    jobs=lambda crawl: [stage.name for kind in KINDS if kind.name in crawl.kinds for stage in _stages(kind)],
)

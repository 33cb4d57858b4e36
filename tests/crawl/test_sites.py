"""food.com and Metacritic, against local servers that answer in their forms, and against recorded responses."""

import gzip
import json
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from pipelines.settings import PalateError
from pipelines.tables.crawl import Crawl
from scrapers.pages import Link, Page
from scrapers.sites import foodcom, metacritic
from tests.crawl.server import Answer, recipe, sitemap

STAGES = {stage.name: stage for stage in metacritic.SITE.stages}


def test_foodcom_remembers_what_a_feed_has_listed():
    url, listed = "https://www.food.com/rss", "https://www.food.com/recipe/oats-7"
    page = Page(url, f"<rss><channel><item><link>{listed}</link></item></channel></rss>".encode(), Link(url, "indexes"))

    assert foodcom.parse_sitemap(page, Crawl(crawl=url)).memo == {"urls": [listed]}


def test_foodcom_reviews_are_paged_and_fetched_only_when_wanted(site, crawler):
    reviews = [
        {"id": n, "memberId": 100 + n, "rating": n % 6, "text": "Fine", "submitted": "2020-01-02T03:04:05Z"}
        for n in range(12)
    ]

    def feed(path):
        found = re.fullmatch(r"/external/v1/recipes/(\d+)/feed/reviews\?pn=(\d+)&sort=-like", path)
        if not found:
            return Answer(status=404)
        items, first = reviews if found[1] == "41" else [], 5 * (int(found[2]) - 1)
        return {"total": len(items) or 3, "data": {"items": items[first : first + 5]}}

    site.otherwise = feed
    site.pages = {"/recipe/oats-41": recipe("Oats", reviews=[{"user_id": "Sample"}]), "/recipe/rye-42": recipe("Rye")}
    site.pages["/sitemap.xml"] = sitemap(
        [*site.pages, "/ideas/soups-7"], lastmod=dict.fromkeys(site.pages, "2024-01-02")
    )
    crawl = crawler(f"{site.url}/sitemap.xml", site="food.com")

    crawl.run(tables=["recipes"])
    assert [row["recipe_id"] for row in crawl.rows()] == ["41", "42"]
    assert not site.paths("/external") and not site.paths("/ideas")

    crawl.run(tables=["recipes", "reviews"])
    assert [row["rating"] for row in crawl.rows("reviews")] == [None, 1, 2, 3, 4, 5] * 2
    assert crawl.rows("reviews")[1] == {
        "recipe_id": "41",
        "rating": 1,
        "user_id": "101",
        "date": "2020-01-02",
        "text": "Fine",
    }
    assert len(site.paths("/external")) == 4 and len(site.paths("/recipe/")) == 2


class Backend:
    """Metacritic's API over a few titles, with small pages whatever the limit asked for."""

    def __init__(self):
        platforms = [{"slug": "pc", "isLeadPlatform": False}, {"slug": "switch", "isLeadPlatform": True}]
        self.titles = {
            "13": [self.title(1, platforms=platforms)],
            "2": [self.title(2), self.title(3), self.title(4)],
            "1": [self.title(5)],
        }
        critics = [{"publicationSlug": f"paper-{n}", "score": 10 * n, "quote": "Hm", "date": None} for n in range(5)]
        self.reviews = {
            "critic/games/title-1/platform/switch": critics,
            "critic/games/title-1/platform/pc": [critics[4] | {"score": 1}, critics[0] | {"publicationSlug": "pc"}],
            "critic/shows/title-5": [critics[1], critics[2] | {"score": None}],
            "user/movies/title-2": [self.user(n) for n in range(7)],
        }

    @staticmethod
    def title(number, **more):
        return {"id": number, "title": f"Title {number}", "slug": f"title-{number}", "premiereYear": 2001, **more}

    @staticmethod
    def user(number):
        return {"id": f"id-{number}", "author": f"user-{number}", "score": number, "quote": "Ok", "date": "2024-01-01"}

    def __call__(self, path):
        url = urlsplit(path)
        query = dict(parse_qsl(url.query))
        if url.path == "/finder/metacritic/web":
            items = self.titles[query["mcoTypeId"]]
        elif found := re.fullmatch(r"/reviews/metacritic/(.*)/web", url.path):
            items = self.reviews.get(found[1], [])
        elif found := re.fullmatch(r"/(games|movies|shows)/metacritic/(.*)/web", url.path):
            titles = self.titles[{"games": "13", "movies": "2", "shows": "1"}[found[1]]]
            return {"data": {"item": next(title for title in titles if title["slug"] == found[2])}}
        else:
            return Answer(status=404)
        end = int(query["offset"]) + 2
        following = f"{url.path}?{urlencode(query | {'offset': end})}" if end < len(items) else None
        return {
            "data": {"totalResults": len(items), "items": items[end - 2 : end]},
            "links": {"next": {"href": following}},
        }


def test_metacritic_is_paged_and_refreshed_incrementally(site, crawler):
    backend = site.otherwise = Backend()
    crawl = crawler(site.url, site="metacritic.com")

    def users():
        return [row["score"] for row in crawl.rows("user_reviews")]

    crawl.run()
    assert [row["type"] for row in crawl.rows("items")] == ["game", "movie", "movie", "movie", "show"]
    critics = {(row["item_id"], row["reviewer_id"]): row["score"] for row in crawl.rows("critic_reviews")}
    assert critics == {("1", f"paper-{n}"): 10 * n for n in range(5)} | {("1", "pc"): 0, ("5", "paper-1"): 10}
    assert users() == list(range(7))

    site.asked.clear()
    backend.reviews["user/movies/title-2"].insert(0, backend.user(7))
    crawl.run(stage="films_user_reviews")
    assert users() == list(range(8)) and len(crawl.rows("critic_reviews")) == 7
    assert len(site.paths("/reviews/metacritic/user/movies/")) == len(site.asked) - 1 == 3  # One page for each film.

    site.asked.clear()
    backend.reviews["user/movies/title-2"].remove(backend.user(4))
    backend.titles["2"].pop()
    crawl.run()
    assert users() == [0, 1, 2, 3, 5, 6, 7] and len(crawl.rows("items")) == 4
    assert not site.paths("/movies/")


def test_metacritic_stages_run_one_by_one_and_a_changed_api_fails(site, crawler):
    site.otherwise = Backend()
    crawl = crawler(site.url, site="metacritic.com", kinds=["films"], max_pages=2)

    crawl.run(stage="films_lists")
    assert len(site.paths("/finder")) == len(site.asked) - 1 == 1

    site.otherwise = lambda path: {"data": {"product": {}}}
    with pytest.raises(PalateError, match=r"0 of 2 fetched.*not in the expected form: KeyError 'item'"):
        crawl.run(stage="films_details")


def test_metacritic_is_listed_year_by_year():
    crawl = Crawl(crawl="https://www.metacritic.com", kinds=["shows"], years=[2020, 2021])

    assert [link.url for link in metacritic.seeds(crawl, crawl.starts)] == [
        "https://backend.metacritic.com/finder/metacritic/web?mcoTypeId=1&sortBy=-metaScore"
        f"&releaseYearMin={year}&releaseYearMax={year}&offset=0&limit=50"
        for year in (2021, 2020)
    ]


@pytest.fixture
def recorded(real_data):
    return lambda name: json.loads(gzip.decompress((real_data / f"metacritic-responses/{name}.json.gz").read_bytes()))


def parse(stage, answer):
    link = Link("https://backend.metacritic.com/any", stage, context={"item_id": "1", "rank": 0})
    return STAGES[stage].parse(Page(link.url, json.dumps(answer).encode(), link), Crawl(crawl=link.url))


@pytest.mark.parametrize(
    ("kind", "finder", "page", "title"),
    [
        ("games", "game-title", "games_red_dead_redemption_2_1", "Red Dead Redemption 2"),
        ("films", "movie", "movies_intolerance_3", "Intolerance"),
        ("shows", "show", "shows_planet_earth_blue_planet_ii_5", "Planet Earth: Blue Planet II"),
    ],
)
def test_recorded_lists_details_and_reviews(recorded, kind, finder, page, title):
    listing = recorded(f"finder_{finder}")
    titles = [link for link in parse(f"{kind}_lists", listing).links if link.stage == f"{kind}_details"]
    assert len(titles) == len(listing["data"]["items"]) >= 20

    parts = {part["meta"]["componentName"]: part for part in recorded(f"composer_{page}")["components"]}
    details = parse(f"{kind}_details", parts["product"])
    assert details.rows[0].values["title"] == title and all(details.rows[0].values.values())
    assert len(details.links) == 2 * len(parts["product"]["data"]["item"].get("platforms") or [title])

    for who, best in (("critic", 100), ("user", 10)):
        items = parts[f"{who}-reviews"]["data"]["item"]["default"]  # A sample, whose items are as on a page of reviews.
        rows = parse(f"{kind}_{who}_reviews", {"data": {"items": items, "totalResults": len(items)}, "links": {}}).rows
        assert len(rows) == len(items) > 0
        assert all(0 <= row.values["score"] <= best and row.values["text"] for row in rows)


def test_a_recorded_page_of_critics_leads_to_the_next(recorded):
    parsed = parse("games_critic_reviews", recorded("reviews_critic_games_left_4_dead_2_2"))

    assert (parsed.rows[0].values["reviewer_id"], parsed.rows[0].values["score"]) == ("game-informer", 95)
    assert len(parsed.rows) == 3 and "offset=8" in parsed.links[0].url

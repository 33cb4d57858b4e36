import gzip
from datetime import datetime

import pytest
from pydantic import ValidationError

from palate.demo.site import write_site
from pipelines.settings import PalateError
from pipelines.tables.crawl import Crawl
from scrapers.discovery import INDEXES, RECIPES, lastmod_holds, parse_index
from scrapers.extract import extract_page
from scrapers.pages import Link, Page, Unreadable
from scrapers.plan import Plan
from scrapers.statistics import State
from tests.crawl.server import recipe, sitemap


def links_of(body, context=None, **settings):
    url = "https://example.com/list/"
    page = Page(url, body.encode() if isinstance(body, str) else body, Link(url, INDEXES, context=context or {}))
    return parse_index(page, Crawl(crawl=url, **settings)).links


def test_gzipped_sitemaps_of_an_index_are_read_up_to_the_limit(site, crawler):
    paths = site.add_recipes(6)
    site.pages |= {
        f"/{n}.xml.gz": gzip.compress(sitemap(["/about", *paths[2 * n : 2 * n + 2]]).encode()) for n in range(3)
    }
    site.pages["/sitemap.xml"] = sitemap(["/sitemap.xml", "/0.xml.gz", "/1.xml.gz", "/2.xml.gz"], "sitemapindex")
    crawl = crawler(f"{site.url}/sitemap.xml", links="/r/", max_pages=3)

    crawl.run()

    assert crawl.names() == ["Recipe 0", "Recipe 1", "Recipe 2"]
    assert not site.paths("/2.xml.gz") and not site.paths("/about")


def test_listing_pages_are_followed_until_they_repeat(site, crawler):
    site.add_recipes(3)

    def listing(path):
        number = int(path.partition("=")[2] or 1)
        recipes = (
            '<a href="r/0#top">a</a><a href="/r/1">b</a>' if number == 1 else '<a href="/r/1"></a><a href="r/2"></a>'
        )
        return f'{recipes}<a href="/about">about</a><a class="more" href="?page={number + 1}">more</a>'

    site.otherwise = listing
    crawl = crawler(f"{site.url}/all", links=r"/r/\d", next_page="a.more")

    crawl.run()

    assert site.paths("/r/") == ["/r/0", "/r/1", "/r/2"] and len(crawl.rows()) == 3
    assert site.paths("/a") == ["/all", "/all?page=2", "/all?page=3"]


def test_extract_fetches_one_url_after_robots(site):
    site.pages["/oats"] = recipe("Crème brûlée", reviews=[{"user_id": "u1", "rating": 4}]).encode()

    record = extract_page(f"{site.url}/oats")

    assert (record["name"], record["reviews"][0]["rating"]) == ("Crème brûlée", 4)
    assert site.paths() == ["/robots.txt", "/oats"]


def test_a_saved_site_gives_its_rows_back_and_is_never_left(site, crawler, tmp_path):
    review = {"user_id": "u1", "rating": 4.0, "date": "2021-03-04", "text": "Good </script> & plain"}
    given = {
        "recipe_id": "007",
        "name": "Oat rounds",
        "ingredients": ["90 g oats", "1 egg"],
        "steps": ["Mix.", "Bake."],
        "minutes": 25,
        "submitted": "2020-01-02",
        "author_id": "a9",
        "tags": ["easy", "snack"],
        "calories": 210.5,
        "sodium_pdv": 7.0,
        "sugar_pdv": 0.0,
        "rating": 4.5,
    }
    folder = tmp_path / "saved"
    written = write_site(folder, [given | {"reviews": [review], "protein_pdv": float("nan")}])
    for path, name in {
        "outside.html": "Outside",
        "saved/mirror/index.html": "Mirror",
        "saved/private/a.html": "No",
    }.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(recipe(name))
    (folder / "link.html").symlink_to(tmp_path / "outside.html")
    escapes = ["link.html", "%2e%2e%2foutside.html", (tmp_path / "outside.html").as_uri()]
    (folder / "more.xml").write_text(sitemap([f"{site.url}/mirror/", "private/a.html", "../outside.html", *escapes]))
    (folder / "index.xml").write_text(sitemap([written.name, "more.xml"], "sitemapindex"))
    crawl = crawler("saved/index.xml")

    statistics = crawl.run()

    assert crawl.names() == ["Mirror", "Oat rounds"] and site.asked == []
    assert statistics.pages(State.OFFSITE) == 3 and statistics.pages(State.DISALLOWED) == 1
    assert crawl.rows()[0].items() >= (given | {"protein_pdv": None, "n_steps": 2}).items()
    assert crawl.rows("reviews") == [review | {"recipe_id": "007"}]
    assert "Synthetic" in (folder / "recipes/1.html").read_text()


def test_a_sitemap_may_have_bare_ampersands_and_images():
    entry = "<url><i:image><i:loc>/a.jpg</i:loc></i:image><loc> /r?a=1&b=2 </loc><lastmod>2024-03-04</lastmod></url>"
    xml = f'\n<?xml version="1.0"?><urlset xmlns:i="i">{entry}<url><loc><![CDATA[/s?a&b]]></loc></url><url/></urlset>'

    assert links_of(xml) == [
        Link("https://example.com/r?a=1&b=2", RECIPES, "2024-03-04"),
        Link("https://example.com/s?a&b", RECIPES),
    ]


def test_an_extension_named_url_does_not_hide_its_page():
    xml = '<urlset xmlns:v="v"><url><loc>/r</loc><v:video/><v:url>/film</v:url></url></urlset>'

    assert links_of(xml) == [Link("https://example.com/r", RECIPES)]


def test_a_sitemap_may_be_as_large_as_the_protocol_allows():
    padding = b"<!--" + b" " * 1017 + b"-->"
    body = (sitemap(["/r"]).encode() + padding * 51_199).ljust(52_428_800)

    assert len(links_of(gzip.compress(body, 1))) == 1


@pytest.mark.parametrize(
    ("lastmod", "is_version"),
    [
        ("2024-03-04T05:06+01:00", True),
        ("2024-03-04T05:06:07.45Z", True),
        ("2024", False),
        ("2024-03", False),
        ("0000-00-00", False),
    ],
)
def test_only_a_day_or_a_time_is_a_version(lastmod, is_version):
    assert links_of(sitemap(["/r"], lastmod={"/r": lastmod}))[0].version == (lastmod if is_version else None)


def test_a_bare_day_holds_only_for_a_page_read_after_it():
    noon = datetime.fromisoformat("2024-03-04T12:00Z").timestamp()

    assert not lastmod_holds("2024-03-04", noon, 0)
    assert lastmod_holds("2024-03-04", noon + 2 * 86400, 0) and lastmod_holds("2024-03-04T11:00Z", noon, 0)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_text_sitemap_is_a_url_a_line(pack):
    text = "\ufeffhttps://example.com/r/crème\r\n\r\nhttps://example.com/about\nhttps://example.com/r/2"

    urls = [link.url for link in links_of(pack(text.encode()), links="/r/")]

    assert urls == ["https://example.com/r/crème", "https://example.com/r/2"]


def test_an_atom_feed_gives_each_entrys_own_link():
    entry = '<link rel="edit" href="/edit"/><link href="1"/><updated>2024-03-04T05:06:07Z</updated>'
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/r/"><link href="/"/><entry>{entry}</entry></feed>'

    assert links_of(feed) == [Link("https://example.com/r/1", RECIPES, "2024-03-04T05:06:07Z")]


def test_pages_that_have_left_a_feed_stay(site, crawler):
    paths = site.add_recipes(2)
    site.pages["/new.rss"] = [f"<rss><channel><item><link>{path}</link></item></channel></rss>" for path in paths]
    crawl = crawler([f"{site.url}/new.rss"])

    crawl.run()
    crawl.run()

    assert crawl.names() == ["Recipe 0", "Recipe 1"]


def test_a_sitemap_cannot_read_a_file_through_an_entity(tmp_path):
    (tmp_path / "note").write_text("private")
    entity = f'<!DOCTYPE urlset [<!ENTITY x SYSTEM "{(tmp_path / "note").as_uri()}">]>'

    assert [link.url for link in links_of(entity + sitemap(["/r/&x;"]))] == ["https://example.com/r/"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (sitemap(["/a", "/b"])[:-20], "broken XML"),
        (gzip.compress(sitemap(["/a"]).encode() + b" " * 600_000, mtime=0), "larger than"),
        (gzip.compress(sitemap(["/a"]).encode(), mtime=0)[:-12], "damaged gzip"),
        ("<html>Hello</html>", "set `links`"),
    ],
    ids=["cut short", "inflates", "damaged", "html"],
)
def test_an_unusable_index_is_refused_whole(body, reason):
    with pytest.raises(Unreadable, match=reason):
        links_of(body, max_page_mb=0.1)


@pytest.mark.parametrize(
    "settings",
    [
        {"crawl": "file:///site/sitemap.xml"},
        {"crawl": ["https://example.com/a", "saved/b.html"]},
        {"crawl": []},
        {"crawl": "https://me:secret@example.com/sitemap.xml"},
        {"crawl": "https://example.com:port/"},
        {"crawl": "https://example.com", "links": "("},
        {"crawl": "https://example.com", "contact": "a\r\nCookie: b"},
        {"crawl": "https://example.com", "years": [2024, 2020]},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        Crawl(**settings)


def test_mistakes_are_named_before_any_request(site, crawler):
    with pytest.raises(PalateError, match="There is no file"):
        crawler("saved/sitemap.xml").run()
    with pytest.raises(PalateError, match=r"Did you mean 'food\.com'"):
        crawler(site.url, site="foodcom").run()
    with pytest.raises(PalateError, match="but not purchases"):
        crawler(site.url).run(tables=["purchases"])
    with pytest.raises(PalateError, match="not a CSS selector"):
        crawler(site.url, links="/r/", next_page="a[").run()
    assert site.asked == []


def test_the_host_picks_the_site_and_the_default_pace_is_one_a_second(tmp_path):
    plan = Plan(Crawl(crawl="https://www.food.com/sitemap.xml"), tmp_path)

    assert (plan.site.name, plan.hosts, plan.crawl.delay_s) == ("food.com", {"www.food.com", "api.food.com"}, 1)
    assert Plan(Crawl(crawl="https://seafood.com/sitemap.xml"), tmp_path).site.name == "schema.org"
    assert Plan(Crawl(crawl="https://www.food.com/sitemap.xml", delay_s=9), tmp_path).key == plan.key

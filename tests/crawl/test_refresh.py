import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipelines.settings import PalateError
from scrapers.statistics import State
from tests.crawl.server import Answer, Server, recipe, sitemap

RUN = """
import sys
from pathlib import Path
from pipelines.tables.crawl import Crawl
from scrapers.crawl import run_crawl
run_crawl(Crawl(crawl=sys.argv[1], delay_s=0), sys.argv[2], Path())
"""


def test_a_refresh_fetches_what_changed_and_drops_what_is_gone(site, crawler):
    site.pages = {
        "/dated": recipe("Dated"),
        "/redated": recipe("Old"),
        "/tagged": Answer(recipe("Tagged"), headers={"ETag": '"1"'}),
        "/stamped": Answer(recipe("Stamped"), headers={"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}),
        "/flaky": recipe("Flaky"),
        "/deleted": recipe("Deleted"),
        "/unlisted": recipe("Unlisted"),
    }
    paths, lastmod = list(site.pages), {"/dated": "2024-01-01", "/redated": "2024-01-01"}
    site.pages["/sitemap.xml"] = sitemap(paths, lastmod=lastmod)
    crawl = crawler(f"{site.url}/sitemap.xml")
    crawl.run()
    assert len(crawl.rows()) == 7

    site.asked.clear()
    site.pages |= {"/redated": recipe("New"), "/flaky": Answer(status=500), "/deleted": Answer(status=410)}
    site.pages["/sitemap.xml"] = sitemap(paths[:-1], lastmod=lastmod | {"/redated": "2024-02-02"})
    statistics = crawl.run()

    assert crawl.names() == ["Dated", "Flaky", "New", "Stamped", "Tagged"]
    assert not site.paths("/dated")
    assert [asked.path for asked in site.asked if asked.status == 304] == ["/tagged", "/stamped"]
    assert statistics.metadata().items() >= {"pages unchanged": 3, "pages failed": 1, "rows of recipes": 5}.items()


def test_a_failed_crawl_says_why_and_keeps_the_last_good_rows(site, crawler):
    paths = site.add_recipes(6)
    crawl = crawler(f"{site.url}/sitemap.xml")
    crawl.run()
    good = crawl.rows()

    site.pages |= dict.fromkeys(paths, Answer(status=503))
    with pytest.raises(PalateError, match=r"0 of 6 fetched.*HTTP 503"):
        crawl.run()
    assert len(good) == 6 and crawl.rows() == good

    site.pages |= dict.fromkeys(paths[1:], "<html>We have a new look!</html>") | {"/r/0": recipe("Recipe 0")}
    with pytest.raises(PalateError, match="5 of 6 pages stopped yielding records"):
        crawl.run()
    assert crawl.rows() == good

    site.add_recipes(6)
    site.asked.clear()
    crawl.run()
    assert crawl.rows() == good
    assert sorted(site.paths("/r/")) == paths[1:]  # The failed round did fetch the first.


def test_kill_9_ends_the_crawl_and_the_next_run_resumes_it(site, crawler):
    paths = site.add_recipes(20)
    stalled, hung_up = threading.Event(), threading.Event()
    process_request = site.finish_request

    def stall_the_eleventh_page(connection, address):
        if len(site.paths("/r/")) == 10 and not stalled.is_set():
            stalled.set()
            while connection.recv(4096):
                pass
            hung_up.set()
        else:
            process_request(connection, address)

    site.finish_request = stall_the_eleventh_page
    crawl = crawler(f"{site.url}/sitemap.xml")
    with subprocess.Popen([sys.executable, "-c", RUN, crawl.crawl.crawl, crawl.store]) as parent:
        assert stalled.wait(120)
        parent.kill()
    assert hung_up.wait(20)  # Before the request would have timed out.
    assert len(crawl.rows()) == 10

    crawl.run()

    assert len(crawl.rows()) == 20
    assert site.paths("/r/") == paths and len(site.paths("/sitemap")) == 1


def test_two_runs_at_once_share_one_crawl(site, crawler):
    site.add_recipes(5)
    crawl = crawler(f"{site.url}/sitemap.xml")

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: crawl.run(), range(2)))

    assert [result.rows for result in results] == [{"recipes": 5}] * 2
    assert set(Counter(site.paths()).values()) == {1}


def test_recent_pages_are_not_asked_for_again(site, crawler):
    site.add_recipes(2)
    crawl = crawler(f"{site.url}/sitemap.xml", revisit_h=1)
    crawl.run()
    paths = site.add_recipes(3)

    assert crawl.run().pages(State.UNCHANGED) == 2
    assert site.paths("/r/") == paths


def test_an_unchanged_lastmod_is_believed_only_so_long(site, crawler):
    site.pages = {"/sitemap.xml": sitemap(["/r"], lastmod={"/r": "2024-01-01"}), "/r": [recipe("Old"), recipe("New")]}
    crawl = crawler(f"{site.url}/sitemap.xml", lastmod_days=1e-6)

    crawl.run()
    crawl.run()

    assert crawl.names() == ["New"]


def test_a_sitemap_that_is_missing_or_an_error_page_keeps_its_pages(site, crawler):
    site.pages |= {f"/{n}.xml": sitemap([path]) for n, path in enumerate(site.add_recipes(3))}
    site.pages["/sitemap.xml"] = sitemap(["/0.xml", "/1.xml", "/2.xml"], "sitemapindex")
    crawl = crawler(f"{site.url}/sitemap.xml", links="/r/")
    crawl.run()

    site.pages |= {"/0.xml": Answer(status=404), "/1.xml": "<html>Back soon</html>"}

    assert crawl.run().pages(State.FAILED) == 2 and len(crawl.rows()) == 3


def test_most_pages_leaving_the_site_fails_the_crawl(site, crawler):
    paths = site.add_recipes(3)
    crawl = crawler(f"{site.url}/sitemap.xml")
    crawl.run()

    with Server() as other, pytest.raises(PalateError, match="2 of 3 pages stopped yielding"):
        site.pages |= dict.fromkeys(paths[1:], Answer(status=302, headers={"Location": f"{other.url}/consent"}))
        crawl.run()

    assert len(crawl.rows()) == 3


def test_one_pages_validators_are_not_put_to_another(site, crawler):
    stamp = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
    site.pages = {path: Answer(recipe(path), headers=stamp) for path in ("/a", "/b")}
    itself, crawl = site.pages["/a"], crawler([f"{site.url}/a"])
    crawl.run()

    for answer, name in (Answer(status=302, headers={"Location": "/b"}), "/b"), (itself, "/a"):
        site.pages["/a"] = answer
        crawl.run()
        assert crawl.names() == [name]


def test_two_sites_may_use_the_same_identifier(site, crawler):
    with Server() as other:
        site.pages["/r"], other.pages["/r"] = recipe("Here", recipe_id="1"), recipe("There", recipe_id="1")
        crawl = crawler([f"{site.url}/r", f"{other.url}/r"])
        crawl.run()

    assert crawl.names() == ["Here", "There"]

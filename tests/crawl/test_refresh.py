import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipelines.settings import PalateError
from scrapers.statistics import State
from tests.crawl.server import Answer, recipe, sitemap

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

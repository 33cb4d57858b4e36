import asyncio
import datetime
import gzip
import ssl
from itertools import pairwise
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from scrapy import Request
from scrapy.http import Response

from pipelines.settings import PalateError
from scrapers import politeness
from scrapers.statistics import State
from tests.crawl.server import Answer, Server, recipe, sitemap


def test_robots_crawl_delay_and_retry_after_are_obeyed(site, crawler):
    paths = site.add_recipes(2)
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /private/\nCrawl-delay: 1\n"
    site.pages["/sitemap.xml"] = sitemap([*paths, "/private/r"])
    site.pages["/r/1"] = [Answer(status=429, headers={"Retry-After": 2}), recipe("Recipe 1")]
    crawl = crawler(f"{site.url}/sitemap.xml", delay_s=0.1, patience_s=10, contact="cook@example.com")

    statistics = crawl.run()

    assert crawl.names() == ["Recipe 0", "Recipe 1"]
    assert site.paths() == ["/robots.txt", "/sitemap.xml", "/r/0", "/r/1", "/r/1"]
    gaps = [after.at - before.at for before, after in pairwise(site.asked)]
    assert min(gaps) >= 1 and gaps[-1] >= 2
    assert statistics.pages(State.DISALLOWED) == 1
    (agent,) = {asked.headers["User-Agent"] for asked in site.asked}
    assert agent.startswith("Palate/") and "cook@example.com" in agent


def test_lasting_refusal_backs_off_and_stops(site, crawler):
    site.pages = {"/robots.txt": "", "/sitemap.xml": sitemap(f"/r/{number}" for number in range(100))}
    site.otherwise = lambda path: Answer(status=403)

    with pytest.raises(PalateError, match=r"kept refusing.*0 of 100 fetched.*HTTP 403"):
        crawler(f"{site.url}/sitemap.xml").run()

    refused = site.asked[2:]
    assert len(refused) < 12 and len({asked.path for asked in refused}) == len(refused)
    assert all(after.at - before.at >= 2 ** min(n, 4) / 80 for n, (before, after) in enumerate(pairwise(refused)))
    assert len({asked.headers["User-Agent"] for asked in site.asked}) == 1


def test_a_long_retry_after_also_holds_back_the_next_run(site, crawler):
    site.add_recipes(3)
    site.pages["/r/0"] = Answer(status=429, headers={"Retry-After": 3600})
    crawl = crawler(f"{site.url}/sitemap.xml")

    with pytest.raises(PalateError, match="HTTP 429"):
        crawl.run()
    with pytest.raises(PalateError, match="Run again in 60 minutes"):
        crawl.run()

    assert site.paths() == ["/robots.txt", "/sitemap.xml", "/r/0"]


def test_nothing_is_fetched_while_robots_cannot_be_read(site, crawler):
    site.add_recipes(1)
    site.pages["/robots.txt"] = Answer(status=500)

    with pytest.raises(PalateError, match=r"robots\.txt: HTTP 500"):
        crawler(f"{site.url}/sitemap.xml").run()

    assert set(site.paths()) == {"/robots.txt"}


def test_robots_is_at_the_root_and_counts_with_any_success(site, crawler):
    site.pages["/robots.txt"] = Answer("User-agent: palate\nDisallow: /", status=203)

    with pytest.raises(PalateError, match="disallows"):
        crawler([f"{site.url}?p=1"]).run()

    assert site.paths() == ["/robots.txt"]


def test_robots_on_an_unnamed_host_is_a_failure_that_names_it(site, crawler):
    with (
        Server() as other,
        pytest.raises(PalateError, match=rf"1 failed.*:{other.server_port}, which is not in `hosts`"),
    ):
        site.pages["/robots.txt"] = Answer(status=301, headers={"Location": f"{other.url}/robots.txt"})
        crawler(f"{site.url}/sitemap.xml").run()

    assert other.asked == []


def test_robots_is_read_again_when_old_and_the_last_copy_outlasts_an_outage(monkeypatch):
    answers = [(200, b""), *[(503, b"")] * politeness.TRIES, (200, b"User-agent: *\nDisallow: /")]

    async def download(request):
        status, body = answers.pop(0)
        return Response(request.url, status=status, body=body)

    monkeypatch.setattr(politeness, "ROBOTS_LIFE_S", 0)
    spider = SimpleNamespace(manners=politeness.Manners(None, 0, 1, print, print))
    robots = politeness.ObeyRobots(SimpleNamespace(spider=spider, engine=SimpleNamespace(download_async=download)))
    request = Request("https://example.com/r")

    for _ in range(2):
        asyncio.run(robots.process_request(request))
    with pytest.raises(politeness.Skipped) as skipped:
        asyncio.run(robots.process_request(request))

    assert skipped.value.state == State.DISALLOWED


@pytest.mark.parametrize(
    ("asked", "seconds"),
    [
        ("3", 3),
        ("Sun, 06 Nov 1994 08:50:00 GMT", 60),
        ("Sunday, 06-Nov-94 08:50:00 GMT", 60),
        ("Sun Nov  6 08:50:00 1994", 60),
        ("Sun, 06 Nov 1994 08:00:00 GMT", 0),
        ("Sun, 06 Nov 99999 08:00:00 GMT", 0),
        ("soon", 0),
    ],
)
def test_retry_after_is_read_by_the_servers_clock(asked, seconds):
    headers = {"Retry-After": asked, "Date": "Sun, 06 Nov 1994 08:49:00 GMT"}

    assert politeness.retry_after_s(Response("https://example.com", headers=headers)) == seconds


def test_retry_after_delays_a_redirect(site, crawler):
    site.pages = {"/a": Answer(status=302, headers={"Location": "/b", "Retry-After": 1}), "/b": recipe("B")}

    crawler([f"{site.url}/a"], patience_s=10).run()

    assert site.paths()[1:] == ["/a", "/b"] and site.asked[2].at - site.asked[1].at >= 1


def test_a_crawl_keeps_to_its_hosts_its_size_caps_and_off_the_disk(site, crawler, tmp_path):
    (tmp_path / "local.html").write_text(recipe("From the disk"))
    local, large = (tmp_path / "local.html").as_uri(), recipe("Large") + " " * 200_000
    with Server() as other, Server() as named:
        other.add_recipes(2)
        named.pages["/r"] = recipe("Named host")
        site.pages = {
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/private": recipe("Private"),
            "/to-other": Answer(status=302, headers={"Location": f"{other.url}/r/1"}),
            "/to-named": Answer(status=301, headers={"Location": f"{named.url}/r"}),
            "/to-private": Answer(status=302, headers={"Location": "/private"}),
            "/to-file": Answer(status=302, headers={"Location": local}),
            "/loop": Answer(status=302, headers={"Location": "/loop"}),
            "/large": large,
            "/inflates": Answer(gzip.compress(large.encode()), headers={"Content-Encoding": "gzip"}),
            "/small": Answer(gzip.compress(recipe("Small").encode()), headers={"Content-Encoding": "gzip"}),
        }
        listed = [*list(site.pages)[2:], f"{other.url}/r/0", local, "http://127.0.0.1:port/r"]
        site.pages["/sitemap.xml"] = sitemap(listed)
        hosts = [named.url.removeprefix("http://")]
        crawl = crawler(f"{site.url}/sitemap.xml", hosts=hosts, max_page_mb=0.1, max_failed=1, delay_s=0.05)

        statistics = crawl.run()

    assert crawl.names() == ["Named host", "Small"]
    assert other.asked == [] and named.paths() == ["/robots.txt", "/r"] and not site.paths("/private")
    assert statistics.pages(State.OFFSITE) == 3
    assert "2 × larger than `max_page_mb` allows" in statistics.summary()
    assert "1 × too many redirects" in statistics.summary()
    assert all(after.at - before.at >= 0.05 for before, after in pairwise(site.asked))


def test_certificates_are_verified(crawler, tmp_path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=127.0.0.1")
    dates = datetime.datetime(2020, 1, 1), datetime.datetime(2100, 1, 1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "self-signed.pem").write_bytes(private + certificate.public_bytes(pem))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "self-signed.pem")

    with Server(tls) as site, pytest.raises(PalateError, match="a certificate that cannot be verified"):
        site.add_recipes(1)
        crawler(f"{site.url}/sitemap.xml").run()

    assert site.asked == []

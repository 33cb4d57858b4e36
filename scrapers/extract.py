"""Previewing what a crawl would take from one recipe page."""

import gzip
import json
import tempfile
import zlib
from pathlib import Path

from pydantic import ValidationError

from pipelines.settings import PalateError
from pipelines.tables.crawl import Crawl
from scrapers.crawl import run_crawl, stored_rows
from scrapers.discovery import RECIPES
from scrapers.pages import Json, Link, Page
from scrapers.recipe import parse_recipe
from scrapers.store import default_store

MAX_FILE_BYTES = 50_000_000


def extract_page(page: str, url: str | None = None) -> Json:
    """The recipe on a page, with its `reviews`.

    `page` is a URL, which is fetched as politely as in a crawl, or a saved file, gzipped or not. `url` says where a
    saved page came from, if the page does not say so itself.
    """
    recipes, reviews = _from_web(page) if "://" in page else _from_file(Path(page).expanduser(), url)
    if not recipes:
        raise PalateError(f"{page} holds no schema.org recipe. If recipe-scrapers knows its site, give the page's URL.")
    return recipes[0] | {"reviews": reviews}


def _from_web(url: str) -> tuple[list[Json], list[Json]]:
    try:
        crawl = Crawl(crawl=(url,))
    except ValidationError:
        raise PalateError(f"{url} is not a public http or https URL.") from None
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        store = default_store(folder)
        run_crawl(crawl, store, folder, tables=["recipes"])
        recipes, reviews = (stored_rows(crawl, store, folder, table).splitlines() for table in ("recipes", "reviews"))
    return [json.loads(line) for line in recipes], [json.loads(line) for line in reviews]


def _from_file(file: Path, url: str | None) -> tuple[list[Json], list[Json]]:
    try:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
            body = stream.read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise PalateError(f"{file} cannot be read: {error}. Give a saved page, or a URL with its https://.") from None
    if len(body) > MAX_FILE_BYTES:
        raise PalateError(f"{file} holds over {MAX_FILE_BYTES // 10**6} MB, which is too much for one page.")
    url = url or file.name
    rows = parse_recipe(Page(url, body, Link(url, RECIPES)).text, url).rows
    return [row.values for row in rows[:1]], [row.values for row in rows[1:]]

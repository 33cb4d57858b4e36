import json

import pytest

from pipelines.tables.crawl import Crawl
from scrapers.crawl import run_crawl, stored_rows
from scrapers.store import default_store
from tests.crawl.server import Server


class Crawler:
    """One crawl and its store."""

    def __init__(self, root, start, **settings):
        self.root, self.store = root, default_store(root)
        self.crawl = Crawl(crawl=start, **{"delay_s": 0, "patience_s": 1} | settings)

    def run(self, **arguments):
        return run_crawl(self.crawl, self.store, self.root, **arguments)

    def rows(self, table="recipes"):
        return [json.loads(line) for line in stored_rows(self.crawl, self.store, self.root, table).splitlines()]

    def names(self):
        return sorted(row["name"] for row in self.rows())


@pytest.fixture
def site():
    with Server() as server:
        yield server


@pytest.fixture
def crawler(tmp_path):
    return lambda start, **settings: Crawler(tmp_path, start, **settings)

import sqlite3
from contextlib import closing

import pytest

from pipelines.settings import PalateError


def test_a_store_of_another_format_is_refused(crawler, tmp_path):
    crawl = crawler("saved/sitemap.xml")
    assert crawl.rows() == []
    with closing(sqlite3.connect(tmp_path / "crawls.db")) as db, db:
        db.execute("UPDATE crawl_format SET version = 99")

    with pytest.raises(PalateError, match="has format 99"):
        crawl.rows()


def test_a_damaged_store_is_set_aside(crawler, tmp_path):
    (tmp_path / "crawls.db").write_bytes(b"not a database" * 100)
    crawl = crawler("saved/sitemap.xml")

    with pytest.raises(PalateError, match="was damaged"):
        crawl.rows()

    assert crawl.rows() == [] and (tmp_path / "crawls.db.damaged").exists()

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from palate.demo.site import write_site
from pipelines.settings import PalateError
from pipelines.store import export
from pipelines.store.folder import Folder
from pipelines.store.models import from_parquet, to_parquet
from pipelines.tables.crawl import Crawl
from pipelines.tables.database import connect, database_url
from scrapers.crawl import run_crawl, stored_rows
from scrapers.export import crawls_to_database, crawls_to_folder
from scrapers.store import default_store, exclusive, open_store

SCORES = pd.DataFrame(
    {
        "name": ["Crème 🍪", "'; DROP TABLE mine; --", None],
        "fat (%)": [1.5, np.inf, np.nan],
        "count": [1, 2, 2**40],
        "is_new": [True, False, True],
        "day": pd.to_datetime(["2024-03-04", None, "1969-01-01"]),
        "tags": [["a", "b"], [], None],
        "group": pd.Categorical(["x", "y", "x"]),
    }
)


def copy(database, version, study="shop", **tables):
    with connect(database_url(database.url)) as db:
        return export.to_database({name: to_parquet(rows) for name, rows in tables.items()}, version, study, db)


def test_values_arrive_and_a_repeat_adds_nothing(database):
    assert copy(database, "1", scores=SCORES) == copy(database, "1", scores=SCORES) == {"shop_scores": 3}
    rows = pd.read_sql_table("shop_scores", database.engine).sort_values("count")
    assert rows.iloc[0].tolist() == ["Crème 🍪", 1.5, 1, True, pd.Timestamp("2024-03-04"), '["a", "b"]', "x", "1"]
    assert rows["fat (%)"].isna().tolist() == [False, True, True]
    assert rows["name"].iloc[1] == SCORES["name"][1]


def test_the_next_release_replaces_only_its_own_rows(database):
    copy(database, "1", scores=SCORES[["count"]], dropped=SCORES)
    copy(database, "1", study="other", scores=SCORES)
    database.sql("INSERT INTO shop_scores (count) VALUES (77)", "CREATE VIEW mine AS SELECT count FROM shop_scores")
    copy(database, "2", scores=SCORES.head(1))
    assert database.sql("SELECT * FROM mine ORDER BY 1") == [(1,), (77,)]
    assert database.sql("SELECT name FROM shop_scores WHERE count = 1") == [("Crème 🍪",)]
    assert database.sql("SELECT COUNT(*) FROM shop_dropped") == [(0,)]
    assert database.sql("SELECT COUNT(*) FROM other_scores") == [(3,)]


def test_a_table_of_someone_elses_is_refused(database):
    database.sql("CREATE TABLE shop_scores (count INTEGER)", "INSERT INTO shop_scores VALUES (77)")
    with pytest.raises(PalateError, match="shop_scores that Palate did not export"):
        copy(database, "1", scores=SCORES)
    assert database.sql("SELECT * FROM shop_scores") == [(77,)]


def test_a_column_that_would_round_its_values_is_refused(database):
    copy(database, "1", scores=pd.DataFrame({"stars": [1]}))
    with pytest.raises(PalateError, match=r"shop_scores\.stars"):
        copy(database, "2", scores=pd.DataFrame({"stars": [1.5]}))


def test_a_failure_halfway_leaves_the_last_export(database):
    copy(database, "1", first=SCORES, second=SCORES[["count"]])
    database.sql("CREATE UNIQUE INDEX once ON shop_second (count)")
    with pytest.raises(PalateError, match="failed"):
        copy(database, "2", first=SCORES.head(1), second=pd.DataFrame({"count": [5, 5]}))
    assert database.sql("SELECT palate_release FROM shop_first") == [("1",)] * 3


def test_rows_that_the_target_swallows_undo_the_export(services):
    database = services.database("postgresql")
    copy(database, "1", scores=SCORES)
    database.sql("CREATE RULE swallow AS ON INSERT TO shop_scores WHERE NEW.count = 2 DO INSTEAD NOTHING")
    with pytest.raises(PalateError, match="2 of 3 rows"):
        copy(database, "2", scores=SCORES)
    assert database.sql("SELECT palate_release FROM shop_scores") == [("1",)] * 3


def test_a_bucket_keeps_what_was_there(services):
    (folder := Folder.at(services.bucket())).write("2020/mine.txt", b"mine")
    for version in "112":
        assert export.to_folder({"scores": to_parquet(SCORES)}, version, folder) == {"scores": 3}
    assert json.loads(folder.read(export.POINTER)) == {"current": "2", "rows": {"scores": 3}}
    assert len(from_parquet(folder.read("2/scores.parquet"))) == 3
    assert folder.read("2020/mine.txt") == b"mine"


def site(folder, *names):
    recipes = [{"name": name, "ingredients": ["1 cup flour"]} for name in names]
    return Crawl(crawl=str(write_site(folder, recipes)))


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    root = tmp_path_factory.mktemp("crawled")
    crawl, store = site(root / "site", "Crème 🍪", "Pie", "pie"), default_store(root / ".palate")
    run_crawl(crawl, store, root)
    return crawl, store, root


def test_a_crawl_moves_to_a_server_and_goes_on_there(crawled, server_database, tmp_path):
    crawl, store, root = crawled
    target, expected = server_database.url, stored_rows(crawl, store, root, "recipes")
    run_crawl(theirs := site(tmp_path, "Soup"), target, tmp_path)

    counts = crawls_to_database(store, target)
    assert counts == crawls_to_database(store, target)
    assert counts["crawl_rows"] == len(expected.splitlines()) == 3
    assert stored_rows(crawl, target, root, "recipes") == expected
    assert b"Soup" in stored_rows(theirs, target, tmp_path, "recipes")

    assert run_crawl(crawl, target, root).rows["recipes"] == 3
    assert stored_rows(crawl, target, root, "recipes") == expected
    with pytest.raises(PalateError, match="its own crawl"):
        crawls_to_database(store, target)


def test_a_crawl_store_leaves_a_strangers_table_alone(crawled, database):
    database.sql("CREATE TABLE crawls (crawl TEXT)")
    with pytest.raises(PalateError, match="crawls that is not Palate's"):
        crawls_to_database(crawled[1], database.url)


def test_a_crawl_store_as_files(crawled, services):
    folder = Folder.at(services.bucket())
    assert crawls_to_folder(crawled[1], folder)["crawl_rows"] == 3
    version = json.loads(folder.read(export.POINTER))["current"]
    assert from_parquet(folder.read(f"{version}/crawl_rows.parquet")).data.str.contains("Crème 🍪").sum() == 1


def test_two_crawls_of_a_site_take_turns(server_database):
    def enter():
        with open_store(server_database.url) as engine, exclusive(engine, "site"):
            return True

    with ThreadPoolExecutor(1) as pool:
        with open_store(server_database.url) as engine, exclusive(engine, "site"):
            second = pool.submit(enter)
            with pytest.raises(TimeoutError):
                second.result(1)
        assert second.result(60)

import pandas as pd
import pytest

from assets_defs.tables import own_files
from pipelines.settings import PalateError
from pipelines.store.folder import Folder
from pipelines.tables import database as sql
from pipelines.tables.contract import Column, Contract
from pipelines.tables.reader import read_table
from pipelines.tables.source import Origin, Source
from tests.services.servers import HOST, free_port

SALES = Contract(
    "sales",
    "A row for each sale.",
    (
        Column("id", "id", ""),
        Column("zip", "id", ""),
        Column("price", "number", ""),
        Column("day", "date", ""),
        Column("paid", "flag", ""),
        Column("note", "text", ""),
    ),
)


def files(tmp_path, **source):
    return own_files(SALES, Origin(Source(**source), tmp_path))


def read(tmp_path, **source):
    draft = read_table(SALES, files(tmp_path, **source), Source(**source))
    assert not any(map(len, draft.unreadable.values()))
    return draft.rows


@pytest.fixture
def sales(database):
    charset = " CHARACTER SET utf8mb4" if database.setting.startswith("mysql") else ""
    database.sql(
        "CREATE TABLE sales (id BIGINT PRIMARY KEY, zip TEXT, price DECIMAL(8, 3), day DATE, paid BOOLEAN, "
        f"note TEXT{charset})",
        "INSERT INTO sales VALUES (9007199254740993, '02118', 1.234, '2024-03-04', TRUE, '5% off 🍪'),"
        "(1, NULL, NULL, NULL, NULL, NULL), (2, NULL, NULL, NULL, NULL, NULL), (3, '7', 20, '2024-12-31', FALSE, 'b')",
    )
    return database


def test_a_table_keeps_its_values_across_batches(sales, tmp_path, monkeypatch):
    monkeypatch.setattr(sql, "BATCH_ROWS", 2)
    rows = read(tmp_path, url=sales.setting, table="sales")
    assert rows.id.tolist() == ["1", "2", "3", "9007199254740993"]
    assert rows[SALES.names].iloc[-1].tolist()[1:] == ["02118", 1.234, pd.Timestamp("2024-03-04"), 1, "5% off 🍪"]
    assert rows.price.isna().tolist() == [True, True, False, False]


def test_a_query_is_taken_as_written(sales, tmp_path):
    query = "SELECT id, 'at :noon' AS note FROM sales WHERE note LIKE '5%';"
    assert read(tmp_path, url=sales.setting, query=query).note.tolist() == ["at :noon"]
    assert read(tmp_path, url=sales.setting, query="SELECT * FROM sales WHERE id < 0").empty


def test_only_changed_rows_change_the_fingerprint(sales, tmp_path):
    before = files(tmp_path, url=sales.setting, table="sales")
    sales.sql("UPDATE sales SET zip = NULL WHERE id = 1")
    assert files(tmp_path, url=sales.setting, table="sales") == before
    sales.sql("UPDATE sales SET zip = '1' WHERE id = 1")
    assert files(tmp_path, url=sales.setting, table="sales") != before


@pytest.mark.parametrize("query", ["DELETE FROM sales", "DROP TABLE sales"])
def test_a_query_cannot_write(sales, tmp_path, query):
    with pytest.raises(PalateError):
        files(tmp_path, url=sales.setting, query=query)
    assert sales.sql("SELECT COUNT(*) FROM sales") == [(4,)]


def test_mistakes_are_named(sales, tmp_path):
    with pytest.raises(PalateError, match="Did you mean 'sales'"):
        files(tmp_path, url=sales.setting, table="sale")
    with pytest.raises(PalateError, match="two columns called 'id'"):
        files(tmp_path, url=sales.setting, query="SELECT id, id FROM sales")


def test_a_wrong_password_is_not_shown(server_database, tmp_path):
    with pytest.raises(PalateError, match=r"authentication failed|Access denied") as caught:
        files(tmp_path, url=server_database.setting.replace("${PLANTED}", "planted-wrong"), table="sales")
    assert "planted" not in str(caught.value)


def test_a_pattern_in_a_bucket(services, tmp_path, monkeypatch):
    monkeypatch.setenv("EXPORTS", bucket := services.bucket())
    for week in (10, 9):
        Folder.at(bucket).write(f"week-{week}.csv", f"id,price\n{week},1.5\n".encode())
    assert read(tmp_path, path="${EXPORTS}/week-*.csv").id.tolist() == ["9", "10"]
    with pytest.raises(PalateError, match="no file matches"):
        files(tmp_path, path=f"{bucket}/month-*.csv")


@pytest.mark.parametrize("fault", ["key", "server", "bucket"])
def test_a_bucket_that_cannot_be_reached_says_what_to_check(services, workspace, monkeypatch, fault):
    bucket = services.bucket()
    if fault == "key":
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "planted-wrong")
    elif fault == "server":
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{HOST}:{free_port()}")
    else:
        bucket = "s3://absent"
    workspace.demo("ratings").write(f'storage = "{bucket}"\n' + (workspace.root / "palate.toml").read_text())
    code, output = services.palate(workspace.root, "run").finish()
    assert code == 1
    assert "cannot be reached" in output and "Traceback" not in output

import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from palate import PalateError
from pipelines.report.spreadsheet import to_csv
from pipelines.tables import values
from pipelines.tables.contract import Column, Contract
from pipelines.tables.dates import dates
from pipelines.tables.formats import DEEPEST_NESTING, LONGEST_FIELD, MOST_COLUMNS
from pipelines.tables.reader import coerce, read_table
from pipelines.tables.source import File, Source, fetch, matching

SHOPS = Contract(
    "shops",
    "",
    (
        Column("shop_id", "id", "", required=True, aliases=("code",)),
        Column("name", "text", ""),
        Column("sales", "number", ""),
        Column("opened", "date", ""),
        Column("tags", "list", ""),
    ),
)
CLEAN = pd.DataFrame(
    {
        "shop_id": ["007", "7", "12"],
        "name": ["Café “Été”", "Bob's 12\" pizza, pasta; more", "Two\nlines"],
        "sales": [1234.5, 0.25, 3.0],
        "opened": pd.to_datetime(["2024-03-25", "2023-12-01", "2022-01-02"]).as_unit("us"),
        "tags": ["tea|cake", "pizza", "a|b"],
    }
)
TEXT = CLEAN.to_csv(index=False)


def read(content, name="shops.csv", **source):
    return read_table(
        SHOPS, [File.of(name, content.encode() if isinstance(content, str) else content)], Source(**source)
    )


def saved(write, frame=CLEAN, **options):
    content = io.BytesIO()
    getattr(frame, write)(content, index=False, **options)
    return content.getvalue()


FORMS = {
    "tabs.tsv": CLEAN.to_csv(index=False, sep="\t"),
    "semicolons and decimal commas.csv": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "bom, crlf and empty rows.csv": "\ufeff" + TEXT.replace("\n", "\r\n") + ",,,,\r\n\r\n",
    "windows.csv": TEXT.encode("cp1252"),
    "utf-16.csv": TEXT.encode("utf-16"),
    "totals.csv": TEXT + "Total,,1237.75,,\n",
    "full-width digits.csv": TEXT.replace("0.25", "０．２５"),
    "titles.csv": "Shop export\nMade on Monday,,,,\n\n" + TEXT,
    "typed headers.csv": CLEAN.rename(columns=lambda name: f" {name.replace('_', ' ').title()}").to_csv(index=False),
    "extra column.csv": CLEAN.assign(note="x").iloc[:, ::-1].to_csv(index=False),
    "day first.csv": CLEAN.to_csv(index=False, date_format="%d/%m/%Y"),
    "spelled.csv": CLEAN.to_csv(index=False, date_format="%b %d, %Y"),
    "compact dates.csv": CLEAN.to_csv(index=False, date_format="%Y%m%d"),
    "money.csv": CLEAN.assign(sales=CLEAN.sales.map("${:,.2f}".format)).to_csv(index=False),
    "zipped.csv.gz": gzip.compress(TEXT.encode()),
    "lines.jsonl": CLEAN.assign(tags=CLEAN.tags.str.split("|")).to_json(
        orient="records", lines=True, date_format="iso"
    ),
    "array.json": CLEAN.to_json(orient="records", date_format="iso"),
    "columns.parquet": saved("to_parquet", CLEAN.assign(tags=CLEAN.tags.str.split("|"))),
    "workbook.xlsx": saved("to_excel", startrow=2),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(name):
    rows = read(FORMS[name], name).rows[SHOPS.names]
    assert rows.drop(columns="tags").equals(CLEAN.drop(columns="tags"))
    assert rows.tags.tolist() == [["tea", "cake"], ["pizza"], ["a", "b"]]


@pytest.mark.parametrize(
    ("text", "message", "setting", "column", "value"),
    [
        (
            "shop_id,opened\n1,03/04/2024\n",
            "date_order",
            {"date_order": "day-first"},
            "opened",
            pd.Timestamp("2024-04-03"),
        ),
        ('shop_id,sales\n1,"1,250"\n', "decimal", {"decimal": ","}, "sales", 1.25),
        ("shop_id;sales\n1;1.250\n2;3\n", "decimal", {"decimal": ","}, "sales", 1250),
    ],
)
def test_what_is_ambiguous_names_the_setting_that_decides_it(text, message, setting, column, value):
    with pytest.raises(PalateError, match=rf"shops\.csv.*Set {message}"):
        read(text)
    assert read(text, **setting).rows[column][0] == value


def test_a_date_order_that_the_file_contradicts_is_refused():
    with pytest.raises(PalateError, match=r"date_order is \"day-first\", but '12/31/2024'"):
        read("shop_id,opened\n1,03/04/2024\n2,12/31/2024\n", date_order="day-first")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "Code,name\n1,x\n", 'columns = { shop_id = "Code" }'),
        ("a.csv", "shop_id,sales,sales\n1,2,3\n", "2 columns are called 'sales'"),
        ("a.csv", 'shop_id,name\n1,"open\n2,x\n', "quote opened in row 2"),
        ("a.csv", "", "it is empty"),
        ("a.csv.gz", gzip.compress(TEXT.encode())[:-20], "a.csv.gz cannot be read"),
        ("a.parquet", "not parquet", "a.parquet cannot be read"),
        ("a.xlsx", "not a workbook", "a.xlsx cannot be read"),
        ("a.csv", "shop_id" + ",x" * MOST_COLUMNS + "\n", "the limit is 2,000"),
        ("a.csv", "shop_id,name\n1," + "x" * (LONGEST_FIELD + 1), "limit"),
        ("a.jsonl", '{"shop_id": ' + "[" * (DEEPEST_NESTING + 1), "nests deeper"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused_with_its_cause(name, content, message):
    with pytest.raises(PalateError, match=message):
        read(content, name)


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    draft = read('Title\nshop_id,name,sales\n1,"two\nlines",5\n\n2,x\n3,y,lots\n')
    assert draft.broken[["row", "value"]].to_numpy().tolist() == [[5, "2,x"]]
    assert draft.rows["_row"][draft.unreadable["sales"].index].tolist() == [6]


def test_dates_may_be_mixed_in_one_column_but_need_their_year():
    typed = dates(pd.Series(["2024-03-04T10:30:00+02:00", "20240304", "March 4, 2024", "1999", "45355", "March 4"]))
    assert typed.values.dt.strftime("%Y-%m-%d %H").tolist()[:5] == [
        "2024-03-04 10", "2024-03-04 00", "2024-03-04 00", "1999-01-01 00", "2024-03-04 00",
    ]  # fmt: skip
    assert typed.unreadable.tolist() == ["March 4"]


def test_given_rows_are_typed_like_a_file():
    rows = coerce(SHOPS, pd.DataFrame({"Shop ID": [41.0, "x"], "opened": ["Mar 4, 2024", None]}, index=[9, 9]))
    assert rows.shop_id.tolist() == ["41", "x"]
    assert rows.opened[0] == pd.Timestamp("2024-03-04")
    with pytest.raises(PalateError, match="sales must be a number, but row 1 has 'lots'"):
        coerce(SHOPS, pd.DataFrame({"shop_id": [1], "sales": ["lots"]}))


def test_a_pattern_finds_files_in_natural_order_under_any_folder_name(tmp_path):
    (root := tmp_path / "exports [old]").mkdir()
    for name in ("week-10.csv", "week-9.csv", "~$week-9.csv"):
        (root / name).write_text("x")
    assert [file.path.rpartition("/")[2] for file in matching("*week-*.csv", root)] == ["week-9.csv", "week-10.csv"]


words = st.text(st.characters(categories=["L", "N", "P"]), min_size=1, max_size=8)


@given(st.lists(st.tuples(words, st.floats(-1e12, 1e12)), min_size=1, max_size=6), st.sampled_from(",\t"))
def test_what_was_written_is_what_is_read(pairs, separator):
    frame = pd.DataFrame(pairs, columns=["name", "sales"]).assign(shop_id="1", note="x")
    rows = read(frame.to_csv(index=False, sep=separator)).rows
    assert rows[["name", "sales"]].equals(frame[["name", "sales"]])


@given(st.lists(words, max_size=4), st.sampled_from([repr, json.dumps]))
def test_lists_survive_as_python_or_json(items, write):
    assert values.lists(pd.Series([write(items)])).values.tolist() == [items]


@given(st.text('0123456789,;."\n\t[]{}:/- aZ\x00é', max_size=60), st.sampled_from(["csv", "jsonl"]))
def test_any_text_is_read_or_refused_but_never_crashes(noise, ending):
    try:
        draft = read("shop_id,sales,opened,tags\n" * (ending == "csv") + noise, f"noise.{ending}")
    except PalateError as error:
        assert f"noise.{ending}" in str(error)
    else:
        assert list(draft.rows)[:5] == SHOPS.names


@given(st.lists(st.text("0123456789,./-: eETZ+$()Mar", max_size=14), max_size=8))
def test_every_cell_is_typed_blank_or_reported(cells):
    cells = pd.Series(cells, dtype="str")
    for typed in (values.numbers(cells, "."), dates(cells, "day-first")):
        lost = cells[typed.values.isna()].drop(typed.unreadable.index)
        assert set(lost.str.strip()) <= {"", "-", "--"}


@pytest.mark.parametrize(
    ("written", "day"), [("5/25/68", "1968-05-25"), ("5/25/24", "2024-05-25"), ("881250949", "1997-12-04")]
)
def test_short_years_and_unix_times(written, day):
    assert read(f"shop_id,opened\n1,{written}").rows.opened.item().floor("D") == pd.Timestamp(day)


def test_a_stated_encoding_is_not_second_guessed():
    with pytest.raises(PalateError, match=r"shops\.csv cannot be read: .*position 22"):
        read("shop_id,name\n1,Café\n".encode() + b"2\xc3,x", encoding="utf-8")


def test_an_id_comes_back_from_our_own_csv():
    assert read(to_csv(pd.DataFrame({"shop_id": ["-6tv_q", "=1"]}))).rows.shop_id.tolist() == ["-6tv_q", "=1"]


def test_a_file_that_changes_after_it_was_fingerprinted_is_refused(tmp_path):
    (tmp_path / "shops.csv").write_text(TEXT)
    files = fetch(matching("shops.csv", tmp_path), tmp_path)
    (tmp_path / "shops.csv").write_text(TEXT + "13,More,1,,\n")
    with pytest.raises(PalateError, match="changed during the run"):
        read_table(SHOPS, files, Source())

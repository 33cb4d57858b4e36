"""What a query reads and writes: a file of questions, and its answer as a table, CSV or JSON."""

import sys
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from pydantic_core import to_json
from rich import box
from rich.table import Table

from palate.answers import as_json, whole_rows
from palate.cli.app import console, printable, say
from pipelines.finding import Finding
from pipelines.report.html import as_text
from pipelines.report.spreadsheet import to_csv
from pipelines.settings import PalateError, unknown
from pipelines.tables.source import File
from pipelines.tables.values import ids

FORMATS = ("table", "csv", "json")

_MOST_TABLE_ROWS = 1_000
_UNWRAPPED_WIDTH = 10_000
_NARROW_CELL = 14


def read_rows(path: str, headers: Collection[str]) -> pd.DataFrame:
    if path != "-" and not Path(path).is_file():
        raise PalateError(f"There is no file {path}.")
    return whole_rows(
        File.of("stdin", sys.stdin.buffer.read()) if path == "-" else File.of(path, Path(path).read_bytes()), headers
    )


def with_level(rows: pd.DataFrame, group: str) -> pd.DataFrame:
    """Add the column that `COLUMN=LEVEL` stands for."""
    column, equals, level = group.partition("=")
    if group in rows or not equals:
        return rows
    if column not in rows:
        raise PalateError(unknown("column", column, map(str, rows)))
    levels = ids(rows[column])
    if level not in set(levels):
        raise PalateError(unknown(column, level, levels.dropna().unique()))
    return rows.assign(**{group: (levels == level).astype(float).mask(levels.isna())})


def show_finding(finding: Finding, format: str) -> None:
    if format == "table":
        say(f"{finding.statement} p = {finding.p_value:.2g}, n = {finding.n:,}.")
    else:
        show(pd.DataFrame([{"verdict": finding.verdict, **asdict(finding)}]), format)


def show(answer: pd.DataFrame, format: str, output: Path | None = None) -> None:
    """A note goes to stderr, so that what is piped on is data alone."""
    if format == "table":
        _print_table(answer)
    else:
        text = (
            to_csv(answer)
            if format == "csv"
            else to_json(as_json(answer), indent=1, inf_nan_mode="null").decode() + "\n"
        )
        if output:
            output.write_text(text, "utf-8")
        else:
            sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
    if note := answer.attrs.get("note"):
        say(note, "yellow", stderr=True)


def _print_table(answer: pd.DataFrame) -> None:
    if answer.empty:
        return
    title = answer.attrs.get("title")
    table = Table(
        title=title and printable(title), title_justify="left", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False
    )
    shown = answer.head(_MOST_TABLE_ROWS)
    # Whole numbers go without separators, since some are years.
    plain = shown.astype(dict.fromkeys(shown.select_dtypes("integer"), "str"))
    columns = []
    for (name, dtype), cells in zip(shown.dtypes.items(), zip(*as_text(plain), strict=True), strict=True):
        if any(cells):
            table.add_column(
                printable(str(name)),
                justify="right" if dtype.kind in "iuf" else "left",
                no_wrap=max(map(len, cells)) <= _NARROW_CELL,
                overflow="fold",
            )
            columns.append(map(printable, cells))
    for row in zip(*columns, strict=True):
        table.add_row(*row)
    if not sys.stdout.isatty():  # One line for each row, for grep.
        console().width = _UNWRAPPED_WIDTH
    console().print(table)
    if len(answer) > _MOST_TABLE_ROWS:
        say(f"The first {_MOST_TABLE_ROWS:,} of {len(answer):,} rows. CSV and JSON have all.", "yellow", stderr=True)

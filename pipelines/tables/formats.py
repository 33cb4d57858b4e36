"""A file's bytes to a frame of untyped cells, indexed by row as a spreadsheet would number them."""

import csv
import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice
from pathlib import PurePath
from typing import Any, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from fsspec.compression import compr
from fsspec.utils import infer_compression

from pipelines.settings import PalateError
from pipelines.tables.columns import without
from pipelines.tables.source import File, Source
from pipelines.tables.values import DecimalMark, numbers

MOST_COLUMNS = 2_000
LONGEST_FIELD = 1_000_000
DEEPEST_NESTING = 50

_HEADER_WITHIN_ROWS = 30
_SAMPLE_CHARACTERS = 10_000
_DAMAGE = (OSError, EOFError, ValueError, csv.Error, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


@dataclass(frozen=True)
class Cells:
    frame: pd.DataFrame
    broken: dict[int, tuple[str, str]] = field(default_factory=dict)
    """The text of each row that could not be split into cells, and why."""
    delimiter: str = ""
    usual_decimal: DecimalMark | None = None


def plain(header: Any) -> str:
    """A header without its case and spacing, so that "Recipe ID" and "recipeId" both match recipe_id."""
    return re.sub(r"[\s_.\-\ufeff\u200b]", "", str(header).casefold())


def read_cells(file: File, source: Source, headers: Collection[str] = ()) -> Cells:
    """`headers` are the ones hoped for, which tell the header row from titles above it."""
    try:
        name = PurePath(file.name.lower())
        ending = (name.with_suffix("") if infer_compression(name.name) else name).suffix
        if ending == ".parquet":
            cells = _parquet(_unpacked(file))
        elif ending in (".xlsx", ".xlsm", ".xls", ".ods"):
            cells = _workbook(_unpacked(file), source.sheet, headers)
        elif ending in (".json", ".jsonl", ".ndjson"):
            cells = _json(_as_utf8(file, source).decode())
        else:
            cells = _delimited(_as_utf8(file, source), headers)
        _check_limits(cells.frame)
    except (*_DAMAGE, PalateError) as error:
        raise PalateError(f"{file.name} cannot be read: {error}") from error
    return replace(cells, frame=cells.frame.iloc[:-1]) if _ends_with_totals(cells.frame) else cells


def _unpacked(file: File) -> bytes:
    return compr[infer_compression(file.name.lower())](io.BytesIO(file.read()), mode="rb").read()


def _as_utf8(file: File, source: Source) -> bytes:
    from bs4 import UnicodeDammit

    if source.encoding:
        text = _unpacked(file).decode(source.encoding).removeprefix("\ufeff")
    else:
        text = UnicodeDammit(_unpacked(file), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.encode().replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _parquet(content: bytes) -> Cells:
    frame = pd.read_parquet(io.BytesIO(content), dtype_backend="numpy_nullable")
    frame = frame.reset_index(drop=not any(frame.index.names))
    return Cells(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)))


def _workbook(content: bytes, sheet: str | None, headers: Collection[str]) -> Cells:
    from python_calamine import CalamineError

    try:
        grid = pd.read_excel(
            io.BytesIO(content), sheet or 0, header=None, dtype=object, engine="calamine", na_filter=False
        )
    except CalamineError as error:
        raise PalateError(f"it is not a whole workbook ({error}).") from error
    top = grid.head(_HEADER_WITHIN_ROWS).astype(str).to_numpy().tolist()
    header = _header_row(top, headers)
    frame = grid.mask(grid == "").iloc[header + 1 :].set_axis(top[header], axis=1).dropna(how="all")
    return Cells(frame.set_axis(frame.index + 1).infer_objects())


def _json(text: str) -> Cells:
    lines = text.split("\n")
    if text.lstrip().startswith("["):
        _check_nesting(text)
        lines = [json.dumps(record) for record in json.loads(text)]
    records, broken = {}, {}
    for number, line in enumerate(lines, 1):
        if line.strip():
            _check_nesting(line)
            try:
                records[number] = {**json.loads(line)}
            except (ValueError, TypeError):
                broken[number] = line, "is not a JSON object"
    _check_width(len(set().union(*records.values())))
    return Cells(pd.DataFrame(list(records.values()), list(records), dtype=object), broken)


def _delimited(content: bytes, headers: Collection[str]) -> Cells:
    from clevercsv import Detector

    if b"\0" in content:
        raise PalateError("it is not text. If it is Parquet or a workbook, give it that ending.")
    text = content[: 4 * LONGEST_FIELD].decode(errors="ignore")  # The cut may fall inside a character.
    sample = text[: max(text.rfind("\n", 0, _SAMPLE_CHARACTERS), 0) or _SAMPLE_CHARACTERS]
    dialect = Detector().detect(
        sample.replace("'", "").replace("\\", ""), delimiters=[",", ";", "\t", "|"], method="consistency"
    )
    delimiter = (dialect and dialect.delimiter) or ","
    csv.field_size_limit(LONGEST_FIELD)
    lines = io.StringIO(text)
    top = [(row, lines.tell()) for row in islice(csv.reader(lines, delimiter=delimiter), _HEADER_WITHIN_ROWS)]
    header = _header_row([row for row, _ in top], headers)
    names, body_start = top[header]
    _check_width(len(names))

    ragged: dict[int, str] = {}

    def set_aside(row: pa.csv.InvalidRow) -> str:
        ragged[header + 1 + row.number] = row.text
        return "skip"

    places = [str(place) for place in range(len(names))]
    closing_row = delimiter * (len(names) - 1) + "\n"  # An open quote would swallow it.
    content += b"\n" * (not content.endswith(b"\n")) + closing_row.encode()
    frame = pa.csv.read_csv(
        pa.py_buffer(content)[len(text[:body_start].encode()) :],
        pa.csv.ReadOptions(column_names=places, use_threads=False, block_size=16 * LONGEST_FIELD),
        pa.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pa.csv.ConvertOptions(
            column_types=dict.fromkeys(places, pa.large_string()), null_values=[""], strings_can_be_null=True
        ),
    ).to_pandas()
    del content
    rows = pd.RangeIndex(header + 2, header + 2 + len(frame) + len(ragged))
    frame.index = rows.drop(list(ragged)) if ragged else rows
    run_on = [row for row, line in ragged.items() if line.count('"') % 2 and "\n" in line]
    if run_on or rows[-1] in ragged or frame.iloc[-1].notna().any():
        raise PalateError(f"a quote opened in row {min([*run_on, rows[-1]])} is never closed.")
    repeats_header = frame[frame["0"] == names[0]].eq(names).all(axis=1)
    frame = frame.iloc[:-1]
    unwanted = repeats_header.index[repeats_header].union(frame.index[frame.isna().all(axis=1)])
    frame = without(frame, unwanted)
    reason = f"does not have the header's {len(names)} cells"
    broken = {row: (line, reason) for row, line in ragged.items() if line.strip(f"{delimiter} \t\x1a")}
    return Cells(frame.set_axis(names, axis=1), broken, delimiter)


def _header_row(rows: Sequence[Sequence[str]], headers: Collection[str]) -> int:
    wanted = set(map(plain, headers))
    filled = [[plain(cell) for cell in row if cell.strip()] for row in rows]
    widest = max(map(len, filled), default=0)
    if not widest:
        raise PalateError("it is empty.")
    return max(range(len(rows)), key=lambda at: (len(wanted & set(filled[at])), len(filled[at]) > 0.6 * widest))


def _ends_with_totals(frame: pd.DataFrame) -> bool:
    """Whether the last row is labelled as a total, and one of its cells is indeed its column's sum."""
    if len(frame) < 2 or not any(re.fullmatch(r"(grand)?totals?:?|sum:?", plain(cell)) for cell in frame.iloc[-1]):
        return False
    columns = (numbers(cells, mark).values for _, cells in frame.items() for mark in get_args(DecimalMark))
    return any(np.isclose(column.iloc[-1], column.iloc[:-1].sum(min_count=1), rtol=1e-4) for column in columns)


def _check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise PalateError(f"it has {columns:,} columns, and the limit is {MOST_COLUMNS:,}.")


def _check_nesting(text: str) -> None:
    if text.count("[") + text.count("{") > DEEPEST_NESTING:
        brackets = re.findall(r"[\[\]{}]", re.sub(r'"(?:[^"\\]|\\.)*+"?', "", text))
        if any(depth > DEEPEST_NESTING for depth in accumulate(1 if mark in "[{" else -1 for mark in brackets)):
            raise PalateError(f"it nests deeper than the limit of {DEEPEST_NESTING} levels.")


def _check_limits(frame: pd.DataFrame) -> None:
    _check_width(frame.shape[1])
    for name, cells in frame.select_dtypes(["string", "str", np.object_]).items():
        too_long = cells.astype("str").str.len() > LONGEST_FIELD
        if too_long.any():
            raise PalateError(f"{name!r} in row {too_long.idxmax()} is over the limit of {LONGEST_FIELD:,} characters.")

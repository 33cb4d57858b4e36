"""Cells as files hold them, to typed values. Each reader looks at a column's distinct cells only."""

import ast
import json
import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from pipelines.settings import PalateError

DecimalMark = Literal[".", ","]

LIST = pd.ArrowDtype(pa.large_list(pa.large_string()))

NO_ID = ("NA", "N/A", "#N/A", "NULL", "NaN", "<NA>", "\\N")  # As R, SQL and spreadsheets write a blank.
_NO_VALUE = {"", "na", "n/a", "n.a.", "#n/a", "nan", "nat", "null", "none", "-", "--", "–", "—", "?", "\\n", "<na>"}
_FLAGS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], 1.0) | dict.fromkeys(
    ["false", "f", "no", "n", "0", "0.0"], 0.0
)

_FROM_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_DECORATION = str.maketrans({"−": "-", "’": "'", "\u00a0": " ", "\u202f": " "} | dict.fromkeys("$€£¥%"))
_NUMBER = {
    mark: re.compile(
        rf"""[+-]?[ ]?(?=[{mark}]?\d)
        (?: \d* | [1-9]\d{{0,2}} (?:[{group}' ]\d{{2,3}})* [{group}' ]\d{{3}} )  # Plain, or in groups.
        (?:[{mark}]\d*)? (?:[eE][+-]?\d+)?""",
        re.VERBOSE,
    )
    for mark, group in (".,", ",.")
}
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_CELLS_FOR_THE_MARK = 2000

_ITEM_SEPARATORS = [re.compile(mark) for mark in (r"[\r\n]+", r"\|", ";", r"(?:(?<!\d),|,(?!\d))(?![^()]{0,200}\))")]


@dataclass(frozen=True)
class Typed:
    values: pd.Series
    unreadable: pd.Series
    """The cells that held something else. They are blank in `values`."""

    @classmethod
    def whole(cls, values: pd.Series) -> Self:
        return cls(values, pd.Series([], pd.RangeIndex(0), "str"))

    def strictly(self, demand: str) -> pd.Series:
        if len(self.unreadable):
            raise PalateError(
                f"{demand}, but row {self.unreadable.index[0]} has {str(self.unreadable.iloc[0])[:80]!r}."
            )
        return self.values


def text(cells: pd.Series) -> pd.Series:
    """Trimmed text, blank where there is none."""
    trimmed = cells.astype("str").str.strip()
    return trimmed.mask(trimmed == "")


def ids(cells: pd.Series) -> pd.Series:
    """Ids as text. Zeros in front stay, and the apostrophe that keeps one from being a formula does not."""
    written = text(cells)
    if (absent := written.isin(NO_ID)).any():
        written = written.mask(absent)
    if written.str.startswith("'").any():
        written = written.str.replace(r"^'([-=+@])", r"\1", regex=True)
    return whole_ids(written)


def whole_ids(written: pd.Series) -> pd.Series:
    """Without the ".0" that a spreadsheet or a column with blanks adds."""
    suspect = written.str.endswith(".0")
    if not suspect.any():
        return written
    return written.mask(suspect, written[suspect].str.replace(r"^(-?\d+)\.0$", r"\1", regex=True))


def by_distinct(cells: pd.Series, parse: Callable[[str], Any], dtype: str) -> Typed:
    """Apply `parse`, which gives None for what it cannot read, to each distinct cell that holds a value."""
    codes, distinct = pd.factorize(cells.astype("str"))
    written = [(text if text.isascii() else text.translate(_FROM_FULL_WIDTH)).strip() for text in distinct.tolist()]
    is_blank = np.array([*(text.lower() in _NO_VALUE for text in written), True])  # The last is for code -1.
    parsed = pd.Series([*map(parse, written), None], dtype=dtype).to_numpy()
    return Typed(pd.Series(parsed[codes], cells.index, copy=False), cells[(pd.isna(parsed) & ~is_blank)[codes]])


def numbers(cells: pd.Series, decimal: DecimalMark | None = None) -> Typed:
    if types.is_numeric_dtype(cells):
        values = cells.astype(float)
        return Typed(values.mask(np.isinf(values)), cells[np.isinf(values)])
    mark = decimal or decimal_mark([cells])
    return by_distinct(cells, lambda written: _number(written, mark), "float64")


def _number(written: str, mark: DecimalMark) -> float | None:
    bare = written.translate(_DECORATION).strip()
    if bare.endswith("-") or (bare.startswith("(") and bare.endswith(")")):  # As accountants write a loss.
        bare = f"-{bare[:-1].removeprefix('(')}"
    if _NUMBER[mark].fullmatch(bare) and math.isfinite(value := float(bare.translate(_TO_PLAIN[mark]))):
        return value
    return None


def decimal_mark(
    columns: Iterable[pd.Series], commas_are_likely: bool = False, usual: DecimalMark | None = None
) -> DecimalMark:
    """The decimal mark under which most of these cells can be read, or else the `usual` one.

    `commas_are_likely` casts doubt even on 1.234.
    """
    lead, doubtful = 0, None
    for cells in columns:
        distinct = [] if types.is_numeric_dtype(cells) else cells.dropna().astype("str").unique().tolist()
        for written in islice((text for text in distinct if "." in text or "," in text), _CELLS_FOR_THE_MARK):
            with_point, with_comma = (_number(written, mark) is not None for mark in get_args(DecimalMark))
            lead += with_point - with_comma
            if with_point and with_comma and (commas_are_likely or "," in written):
                doubtful = doubtful or written
    if usual and not lead:
        return usual
    if doubtful and not lead:
        raise PalateError(
            f'{doubtful!r} could have a decimal or a thousands mark. Set decimal = "." or "," for this table.'
        )
    return "," if lead < 0 else "."


def flags(cells: pd.Series) -> Typed:
    if types.is_bool_dtype(cells):
        return Typed.whole(cells.astype(float))
    return by_distinct(cells, lambda written: _FLAGS.get(written.lower()), "float64")


def lists(cells: pd.Series) -> Typed:
    """Lists as stored, written as JSON or Python, or as text with line breaks, bars, semicolons or commas."""
    present = cells.notna()
    items = [_items(cell) for cell in cells[present].tolist()]
    values = pd.Series(pa.array(items, LIST.pyarrow_dtype), cells.index[present], LIST)
    return Typed(values.reindex(cells.index), cells[present][values.isna().to_numpy()])


def _items(cell: Any) -> list[str] | None:
    if isinstance(cell, str):
        cell = _split(cell.strip())
    if not isinstance(cell, list | tuple | np.ndarray) or any(isinstance(item, list | dict) for item in cell):
        return None
    return [written for item in cell if item is not None and (written := str(item).strip())]


def _split(written: str) -> Any:
    if written.startswith("[") and written.endswith("]"):
        # JSON reads the usual Python list too once its quotes are swapped, and twenty times as fast.
        as_json = written if '"' in written or "\\" in written else written.replace("'", '"')
        for load, source in ((json.loads, as_json), (ast.literal_eval, written)):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return load(source)
        return None
    return next((mark.split(written) for mark in _ITEM_SEPARATORS if mark.search(written)), [written])

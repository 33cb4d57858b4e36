"""Cells as files hold them, to typed values. Each reader looks at a column's distinct cells only."""

import ast
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from pipelines.settings import PalateError

DecimalMark = Literal[".", ","]

LIST = pd.ArrowDtype(pa.large_list(pa.large_string()))

_NO_VALUE = ["na", "n/a", "n.a.", "#n/a", "nan", "nat", "null", "none", "-", "--", "–", "—", "?", "\\n", "<na>"]
_FLAGS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], 1.0) | dict.fromkeys(
    ["false", "f", "no", "n", "0", "0.0"], 0.0
)
_PLAIN_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_DECORATION = "[$€£¥%'’ \u00a0\u202f]"
_EITHER_MARK = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_ITEM_SEPARATORS = [re.compile(mark) for mark in (r"[\r\n]+", r"\|", ";", r"(?:(?<!\d),|,(?!\d))(?![^()]{0,200}\))")]


@dataclass(frozen=True)
class Typed:
    values: pd.Series
    unreadable: pd.Series
    """The cells that held something else. They are blank in `values`."""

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
    """Ids as text. Zeros in front stay; the ".0" that a spreadsheet or a column with blanks adds does not."""
    written = text(cells)
    suspect = written.str.endswith(".0")
    return written.mask(suspect, written[suspect].str.replace(r"^(-?\d+)\.0$", r"\1", regex=True))


def by_distinct(cells: pd.Series, parse: Callable[[pd.Series], pd.Series]) -> Typed:
    """Apply `parse`, which leaves blank what it cannot read, to each distinct cell that holds a value."""
    codes, distinct = pd.factorize(cells.astype("str"))
    written = text(pd.Series(distinct))
    written = written[written.notna() & ~written.str.lower().isin(_NO_VALUE)]
    parsed = parse(written)
    values = parsed.reindex(range(len(distinct) + 1)).take(codes).set_axis(cells.index)
    return Typed(values, cells[np.isin(codes, parsed.index[parsed.isna()])])


def numbers(cells: pd.Series, decimal: DecimalMark | None = None) -> Typed:
    if types.is_numeric_dtype(cells):
        values = cells.astype(float)
        return Typed(values.mask(np.isinf(values)), cells[np.isinf(values)])
    mark = decimal or decimal_mark([cells])
    thousands = "," if mark == "." else "."

    def parse(written: pd.Series) -> pd.Series:
        bare = _undecorated(written)
        grouped = bare.str.fullmatch(
            rf"[+-]?[1-9]\d{{0,2}}(?:[{thousands}]\d{{2,3}})*[{thousands}]\d{{3}}(?:[{mark}]\d*)?"
        )
        bare = bare.mask(grouped, bare[grouped].str.replace(thousands, "")).str.replace(mark, ".")
        values = bare.where(bare.str.fullmatch(_PLAIN_NUMBER)).astype("float64[pyarrow]").astype(float)
        return values.mask(np.isinf(values))

    return by_distinct(cells, parse)


def decimal_mark(columns: Iterable[pd.Series], commas_are_likely: bool = False) -> DecimalMark:
    """The decimal mark that most of these cells show. `commas_are_likely` casts doubt even on a bare 1.234."""
    distinct = [pd.Series(cells.unique()).astype("str") for cells in columns if not types.is_numeric_dtype(cells)]
    written = _undecorated(pd.concat([pd.Series(dtype="str"), *distinct]).dropna())
    either = written.str.fullmatch(_EITHER_MARK)
    clear = written[~either]
    points = clear.str.fullmatch(r"[+-]?(?:[\d,]*\.\d+(?:[eE][+-]?\d+)?|\d+(?:,\d{3}){2,})").sum()
    commas = clear.str.fullmatch(
        r"[+-]?(?:[\d.]*,\d{1,2}|[\d.]*,\d{4,}|(?:0|\d{4,}|[\d.]+\.\d{3}),\d{3}|\d+(?:\.\d{3}){2,})"
    ).sum()
    doubtful = written[either & (commas_are_likely | written.str.contains(",", regex=False))]
    if points == commas and len(doubtful):
        raise PalateError(
            f'{doubtful.iloc[0]!r} could have a decimal or a thousands mark. Set decimal = "." or "," for this table.'
        )
    return "," if commas > points else "."


def _undecorated(written: pd.Series) -> pd.Series:
    signed = written.str.replace("−", "-").str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    spaced_apart = signed.str.contains(r"\d (?:\d{1,2}|\d{4,})(?:\D|$)")  # "1 2" is no number, unlike "1 200".
    return signed.mask(spaced_apart, "").str.replace(_DECORATION, "", regex=True)


def flags(cells: pd.Series) -> Typed:
    if types.is_bool_dtype(cells):
        return Typed(cells.astype(float), cells[:0])
    return by_distinct(cells, lambda written: written.str.lower().map(_FLAGS).astype(float))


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

"""The type of a column that no contract declares."""

import pandas as pd
from pandas.api import types

from pipelines.tables import values
from pipelines.tables.contract import ColumnType
from pipelines.tables.dates import dates

_CELLS_LOOKED_AT = 2000
_LEAST_SHARE = 0.8


def guess_type(cells: pd.Series) -> ColumnType:
    """A number or date if most cells are one, so that a stray word is reported and does not change the type."""
    if types.is_bool_dtype(cells):
        return "text"
    if types.is_numeric_dtype(cells):
        return "number"
    if types.is_datetime64_any_dtype(cells):
        return "date"
    given = cells.dropna()
    given = given.iloc[:: max(len(given) // _CELLS_LOOKED_AT, 1)]
    if given.map(types.is_list_like).any():
        return "list"
    written = values.text(given).dropna()
    if written.str.fullmatch(r"0\d+").any():
        return "id"
    if any(_mostly(values.numbers(written, mark)) for mark in (".", ",")):
        return "number"
    return "date" if _mostly(dates(written, "day-first")) else "text"


def _mostly(typed: values.Typed) -> bool:
    return bool(typed.values.count() > _LEAST_SHARE * (typed.values.count() + len(typed.unreadable)))

"""Dates as people write them. A time zone is dropped: the day and hour stay as they were written."""

import warnings
from typing import Literal

import pandas as pd
from pandas.api import types

from pipelines.settings import PalateError
from pipelines.tables.values import Typed, by_distinct, ids

DateOrder = Literal["day-first", "month-first"]

DATE = "datetime64[us]"

_YEAR_LAST = r"^(\d{1,2})[/.-](\d{1,2})[/.-](?:\d{4}|\d{2})(?:\D|$)"
_ZONE = r"(\d:\d\d(?:\.\d+)?) ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_SPREADSHEET_EPOCH = pd.Timestamp("1899-12-30")


def dates(cells: pd.Series, order: DateOrder | None = None) -> Typed:
    """Read ISO, YYYYMMDD, bare years, spelled-out dates, 31/12/2024 or 12/31/2024, and spreadsheets' day numbers."""
    if types.is_datetime64_any_dtype(cells):
        return Typed(cells.dt.tz_localize(None).astype(DATE), cells[:0])
    return by_distinct(cells, lambda written: _parse(ids(written).str.replace(_ZONE, r"\1", regex=True), order))


def _parse(written: pd.Series, order: DateOrder | None) -> pd.Series:
    year_first = written.str.fullmatch(r"\d{4}|\d{8}|\d{4}[-/.]\d.*")
    day_number = written.str.fullmatch(r"[2-6]\d{4}(?:\.\d+)?")
    year_last = written.str.match(_YEAR_LAST.replace(r"(\d{1,2})", r"\d{1,2}"))
    # A date without its year would be completed from the clock.
    spelled = ~year_first & written.str.contains("[A-Za-z]{3}") & written.str.contains(r"\d{4}|\d[ -]\w{3}[ -]\d\d")
    day_first = (order or _order_shown(written[year_last])) == "day-first"
    with warnings.catch_warnings(action="ignore"):
        parts = [
            pd.to_datetime(written[year_first], format="ISO8601", errors="coerce"),
            _SPREADSHEET_EPOCH + pd.to_timedelta(written[day_number].astype(float), unit="D").dt.round("s"),
            pd.to_datetime(written[year_last | spelled], format="mixed", dayfirst=day_first, errors="coerce", utc=True),
        ]
    parsed = pd.concat([part.dt.tz_localize(None).astype(DATE) for part in parts]).reindex(written.index)
    return parsed.where(parsed.dt.year.between(1800, 2200))


def _order_shown(written: pd.Series) -> DateOrder:
    first, second = (part.astype(int) for _, part in written.str.extract(_YEAR_LAST).items())
    day_first, month_first = written[(first > 12) & (second <= 12)], written[(second > 12) & (first <= 12)]
    either = written[(first <= 12) & (second <= 12) & (first != second)]
    if len(either) and bool(len(day_first)) == bool(len(month_first)):
        mixed = f" (other rows have both {day_first.iloc[0]!r} and {month_first.iloc[0]!r})" if len(day_first) else ""
        raise PalateError(
            f"{either.iloc[0]!r} could have the day or the month first{mixed}. "
            'Set date_order = "day-first" or "month-first" for this table.'
        )
    return "day-first" if len(day_first) else "month-first"

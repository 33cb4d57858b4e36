"""Dates as people write them. A time zone is dropped: the day and hour stay as they were written."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal

import dateutil.parser
import pandas as pd
from pandas.api import types

from pipelines.settings import PalateError
from pipelines.tables.values import Typed, by_distinct

DateOrder = Literal["day-first", "month-first"]

DATE = "datetime64[us]"

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?|\d{8}")
_YEAR_FIRST = re.compile(r"\d{4}(?:$|[-/.]\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})[/.-] ?(\d{1,2})[/.-] ?(?:\d{4}|\d{2})(?:\D|$)")
_SPELLED_WITH_YEAR = re.compile(r"(?=.*[A-Za-z]{3}).*(?:\d{4}|\d[ -]\w{3}[ -]\d\d)")
_DAY_NUMBER = re.compile(r"[2-6]\d{4}(?:\.\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_UNIX_TIME = re.compile(r"(?:[6-9]|[12]\d)\d{8}(?:\d{3})?")  # seconds or milliseconds, from 1989 to 2065
_LONGEST = 60


class _Years(dateutil.parser.parserinfo):  # type: ignore[misc]
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """As spreadsheets read two digits. dateutil's own rule moves with today's date."""
        return year if year >= 100 or century_specified else year + (2000 if year < 50 else 1900)


_YEARS = _Years()


def dates(cells: pd.Series, order: DateOrder | None = None) -> Typed:
    """Read ISO, YYYYMMDD, bare years, spelled-out dates, 31/12/2024 or 12/31/2024, day numbers and Unix times."""
    if types.is_datetime64_any_dtype(cells):
        return Typed.whole(cells.dt.tz_localize(None).astype(DATE))
    day_first = _order(_examples(cells.dropna().astype("str").unique().tolist()), order) == "day-first"

    def parse(written: str) -> datetime | None:
        try:
            date = _date(written.removesuffix(".0"), day_first) if len(written) <= _LONGEST else None
        except (ValueError, ArithmeticError):
            return None
        return date if date and 1800 <= date.year <= 2200 else None

    return by_distinct(cells, parse, DATE)


def _date(written: str, day_first: bool) -> datetime | None:
    if _ISO.fullmatch(written):
        return datetime.fromisoformat(written).replace(tzinfo=None)
    if _DAY_NUMBER.fullmatch(written):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(written) * 86_400))
    if _UNIX_TIME.fullmatch(written):
        return datetime(1970, 1, 1) + timedelta(seconds=int(written) / (1000 if len(written) > 10 else 1))
    year_last = bool(_YEAR_LAST.match(written))
    if year_last or _YEAR_FIRST.match(written) or _SPELLED_WITH_YEAR.match(written):
        return dateutil.parser.parse(
            written, _YEARS, default=datetime(1, 1, 1), dayfirst=day_first and year_last, ignoretz=True
        )
    return None


def _examples(written: Iterable[str]) -> dict[str, str]:
    """A date that must be read day-first, one that must be read month-first, and one that could go either way."""
    examples: dict[str, str] = {}
    for text in written:
        if numbers := _YEAR_LAST.match(text.strip()):
            first, second = int(numbers[1]), int(numbers[2])
            if first != second and min(first, second) <= 12:
                examples.setdefault("day-first" if first > 12 else "month-first" if second > 12 else "either", text)
    return examples


def _order(examples: dict[str, str], setting: DateOrder | None) -> DateOrder:
    """Dates that could go either way follow the setting, or else the others, if those agree."""
    either = examples.pop("either", None)
    if setting and either and examples and setting not in examples:
        raise PalateError(f'date_order is "{setting}", but {next(iter(examples.values()))!r} cannot be read that way.')
    if setting:
        return setting
    if either and len(examples) != 1:
        mixed = f" (other rows have both {' and '.join(map(repr, examples.values()))})" if examples else ""
        raise PalateError(
            f"{either!r} could have the day or the month first{mixed}. "
            'Set date_order = "day-first" or "month-first" for this table.'
        )
    return "day-first" if "day-first" in examples else "month-first"

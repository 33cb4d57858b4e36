"""A request's words as a method's arguments, within the limits of what one request may ask."""

import re
from collections.abc import Iterable, Mapping, Sized
from contextlib import suppress
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from palate.methods import ROWS, Method
from pipelines.settings import PalateError
from pipelines.tables.formats import plain

LARGEST_BODY = 2_000_000
MOST_ROWS = 10_000
MOST_ENTRIES = 1_000
MOST_QUESTIONS = 100

_KEYED = re.compile(r"(\w+)\[(.*)\]", re.DOTALL)
_WHOLE = TypeAdapter(int)
_ROWS = TypeAdapter(list[dict[str, str | bool | int | float | list[str] | None]])


def from_query(method: Method, query: Iterable[tuple[str, list[str]]]) -> dict[str, Any]:
    """A repeated name is a list, and `ratings[ID]=5` an entry of a map. A field left blank is not given."""
    given: dict[str, Any] = {}
    maps: dict[str, dict[str, str]] = {}
    for name, values in query:
        if name not in method.named and (keyed := _KEYED.fullmatch(name)):
            if values[-1]:
                maps.setdefault(keyed[1], {})[keyed[2]] = values[-1]
        elif any(values) or (name in method.named and method.named[name].required):
            given[name] = values if len(values) > 1 else values[0]
    return given | maps


def arguments(method: Method, given: Any) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise PalateError('Give the parameters as a JSON object, such as {"k": 5}.')
    if method.shaped("rows"):
        (cells,) = _checked([{name: value for name, value in given.items() if name != ROWS}])
        given = cells if given.get(ROWS) is None else cells | {ROWS: _frame(method, given[ROWS])}
    found = method.arguments(given)
    for name, value in found.items():
        if isinstance(value, list | dict) and len(value) > MOST_ENTRIES:
            raise PalateError(f"{name} has {len(value):,} entries, and the limit is {MOST_ENTRIES:,}.")
    return found


def check_size(method: Method, questions: Iterable[Mapping[str, Any]]) -> None:
    if (rows := sum(_rows_asked(method, one) for one in questions)) > MOST_ROWS:
        raise PalateError(
            f"This asks for {rows:,} rows, and the limit is {MOST_ROWS:,}. Ask in parts, or use the command."
        )


def _rows_asked(method: Method, arguments: Mapping[str, Any]) -> int:
    """A list of customers gets k rows for each. A k that the method will refuse counts as one."""
    many = [arguments.get(one.name) for one in method.parameters[:1] if one.shape in ("list", "rows")]
    subjects, k = max([1, *(len(one) for one in many if isinstance(one, Sized))]), 1
    if (parameter := method.named.get("k")) and parameter.shape == "value":
        with suppress(ValidationError):
            k = _WHOLE.validate_python(arguments.get("k", parameter.default))
        k = k if 1 <= k <= parameter.schema["maximum"] else 1
    return subjects * k


def _checked(rows: Any) -> list[dict[str, Any]]:
    try:
        return _ROWS.validate_python(rows)
    except ValidationError:
        raise PalateError(f"{ROWS} must be a list of objects, and a cell text, a number or a list of text.") from None


def _frame(method: Method, rows: Any) -> pd.DataFrame:
    """Keys are matched to columns as a file's headers are, and the others are ignored."""
    columns = [one.name for one in method.parameters if one.shape == "cell"]
    names = {plain(name): name for name in columns} | dict(zip(columns, columns, strict=True))
    records = [
        {name: cell for key, cell in row.items() if (name := names.get(key) or names.get(plain(key)))}
        for row in _checked(rows)
    ]
    return pd.DataFrame(records, range(len(records)), dtype=object)

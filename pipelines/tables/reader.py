"""Files to typed rows under a contract's names. It only types values: the validation suite judges them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from pipelines.settings import PalateError, unknown
from pipelines.tables import values
from pipelines.tables.columns import stacked
from pipelines.tables.contract import Column, Contract
from pipelines.tables.dates import DATE, DateOrder, dates
from pipelines.tables.formats import Cells, plain, read_cells
from pipelines.tables.guessing import guess_type
from pipelines.tables.layout import UsualFiles
from pipelines.tables.source import File, Source

FILE, ROW = "_file", "_row"
KINDS = {"number": "a number", "integer": "a whole number", "flag": "yes or no", "date": "a date", "list": "a list"}


@dataclass(frozen=True)
class Draft:
    """A table before validation."""

    contract: Contract
    """With every column's type settled."""
    rows: pd.DataFrame
    """The contract's columns, with FILE (a place in `files`) and ROW."""
    files: list[str]
    unreadable: dict[str, pd.Series]
    """By column, the cells that did not hold its type. They are blank in `rows`, whose index they share."""
    broken: pd.DataFrame
    """The file, row, value and reason of each row that could not be split into cells."""


def read_table(
    contract: Contract,
    files: Sequence[File],
    source: Source,
    layout: UsualFiles | None = None,
    lookups: Mapping[str, Sequence[File]] | None = None,
) -> Draft:
    for name in source.columns.keys() - set(contract.names):
        raise PalateError(f"tables.{contract.name}.columns: {unknown('column', name, contract.names)}")
    mapping = {**(layout.columns if layout else {}), **source.columns}
    others = {
        name: pd.concat([_tidy_headers(read_cells(file, source).frame) for file in found], ignore_index=True)
        for name, found in (lookups or {}).items()
    }
    files = list({file.digest: file for file in files}.values())  # The same export under two names counts once.
    if contract.keeps_extra_columns:
        contract = _settled(
            contract, read_cells(files[-1], source, [*contract.names, *mapping.values()]).frame, mapping
        )
    frames, unreadable, broken, start = [], [], [], 0
    for place, file in enumerate(files):
        cells = read_cells(file, source, [*contract.names, *mapping.values()])
        try:
            if layout and layout.reshape:
                cells = replace(cells, frame=layout.reshape(_tidy_headers(cells.frame), others))
            numbers = cells.frame.index.to_numpy(np.int32)
            cells.frame.index = pd.RangeIndex(start, start := start + len(numbers))
            typed = _type_cells(contract, cells, mapping, source)
        except KeyError as error:
            raise PalateError(f"{file.name}: this layout needs {error}, which is missing.") from error
        except PalateError as error:
            raise PalateError(f"{file.name}: {error}") from error
        unreadable.append({name: column.unreadable.astype("str") for name, column in typed.items()})
        columns = {name: typed.pop(name).values for name in contract.names}
        frames.append(pd.DataFrame(columns | {FILE: np.int32(place), ROW: numbers}, copy=False))
        del columns
        broken += [(file.name, row, line, reason) for row, (line, reason) in cells.broken.items()]
    by_column = {name: pd.concat([found[name] for found in unreadable]) for name in contract.names}
    broken_rows = pd.DataFrame(broken, columns=["file", "row", "value", "reason"])
    return Draft(contract, stacked(frames), [file.name for file in files], by_column, broken_rows)


def coerce(
    contract: Contract,
    frame: pd.DataFrame,
    decimal: values.DecimalMark | None = None,
    date_order: DateOrder | None = None,
) -> pd.DataFrame:
    """Type rows that a user passes in, as a file's would be. All are kept, in order, and a bad value is an error."""
    cells = Cells(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), usual_decimal=decimal)
    typed = _type_cells(contract, cells, {}, Source(date_order=date_order))
    rows = {}
    for column in contract.columns:
        given = typed[column.name].strictly(f"{column.name} must be {KINDS.get(column.type)}")
        if column.required and given.hasnans:
            raise PalateError(f"{column.name} is blank in row {given.isna().idxmax()}.")
        if column.low is not None or column.high is not None:  # Out of range is blank, as it was in training.
            given = given.where(given.to_numpy() == given.to_numpy().clip(column.low, column.high))
        rows[column.name] = given.array
    return with_defaults(contract, pd.DataFrame(rows))


def empty(contract: Contract) -> pd.DataFrame:
    return coerce(contract, pd.DataFrame(columns=contract.names))


def with_defaults(contract: Contract, rows: pd.DataFrame) -> pd.DataFrame:
    for column in contract.columns:
        if column.default is not None:
            rows[column.name] = rows[column.name].fillna(column.default)
    return rows


def _settled(contract: Contract, frame: pd.DataFrame, mapping: Mapping[str, str]) -> Contract:
    declared = {plain(mapping.get(column.name, column.name)): column for column in contract.columns}
    columns = {}
    for header, cells in frame.items():
        if name := str(header).strip():
            column = declared.get(plain(name), Column(name, "guessed", ""))
            columns[column.name] = replace(column, type=guess_type(cells)) if column.type == "guessed" else column
    absent = [column for column in contract.columns if column.name not in columns]
    return replace(contract, columns=(*columns.values(), *absent))


def _tidy_headers(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.rename(columns=lambda header: "_".join(str(header).lower().split()))


def _type_cells(
    contract: Contract, cells: Cells, mapping: Mapping[str, str], source: Source
) -> dict[str, values.Typed]:
    """The cells are used up, so that each column's text is freed once it is typed."""
    found = _match_columns(contract, cells.frame, mapping, source)
    for header in cells.frame.columns.unique():
        del cells.frame[header]
    numeric = (found[c.name] for c in contract.columns if c.name in found and c.type in ("number", "integer"))
    decimal = source.decimal or values.decimal_mark(numeric, cells.delimiter == ";", cells.usual_decimal)
    typed = {}
    for column in contract.columns:
        try:
            if column.name in found:
                typed[column.name] = _type_column(column, found.pop(column.name), decimal, source)
            else:
                typed[column.name] = values.Typed.whole(_blanks(column, cells.frame.index))
        except PalateError as error:
            raise PalateError(f"in {column.name}, {error}") from error
    return typed


def _blanks(column: Column, index: pd.Index) -> pd.Series:
    if column.type in ("id", "text", "list"):
        return pd.Series(None, index, values.LIST if column.type == "list" else "str")
    blank = np.array(None, DATE if column.type == "date" else float)
    return pd.Series(np.broadcast_to(blank, len(index)), index, copy=False)  # It takes no memory, and is read-only.


def _match_columns(
    contract: Contract, frame: pd.DataFrame, mapping: Mapping[str, str], source: Source
) -> dict[str, pd.Series]:
    headers = [str(header) for header in frame.columns]
    taken = set(map(plain, mapping.values()))
    found = {}
    for column in contract.columns:
        wanted = mapping.get(column.name, column.name)
        places = [place for place, header in enumerate(headers) if header == wanted] or [
            place for place, header in enumerate(headers) if plain(header) == plain(wanted)
        ]
        if len(places) > 1:
            raise PalateError(f"{len(places)} columns are called {wanted!r}. Rename or remove all but one.")
        is_mapped_elsewhere = column.name not in mapping and plain(wanted) in taken and not column.required
        if places and not is_mapped_elsewhere:
            found[column.name] = frame.iloc[:, places[0]]
        elif (column.required or column.must_exist or column.name in source.columns) and (headers or len(frame)):
            raise PalateError(f"there is no column {wanted!r}. {_advice(column, wanted, headers)}")
    if contract.one_of and not found.keys() & set(contract.one_of):
        raise PalateError(
            f"it needs one of the columns {', '.join(contract.one_of)}. It has: {', '.join(headers[:30])}."
        )
    return found


def nearest_header(names: Sequence[str], headers: Sequence[str], cutoff: float = 0.75) -> str | None:
    by_plain = {plain(header): header for header in headers}
    exact = [plain(name) for name in names if plain(name) in by_plain]
    close = exact or get_close_matches(plain(names[0]), by_plain, 1, cutoff)
    return by_plain[close[0]] if close else None


def _advice(column: Column, wanted: str, headers: Sequence[str]) -> str:
    if nearest := nearest_header([wanted, *column.aliases], headers):
        return f'If {nearest!r} is the one, map it with columns = {{ {column.name} = "{nearest}" }}.'
    return f'It has: {", ".join(headers[:30])}. Map one with columns = {{ {column.name} = "THEIRS" }}.'


def _type_column(column: Column, cells: pd.Series, decimal: values.DecimalMark, source: Source) -> values.Typed:
    match column.type:
        case "id":
            return values.Typed.whole(values.ids(cells))
        case "text":
            return values.Typed.whole(values.text(cells.mask(cells.isin(values.NO_ID)) if column.target else cells))
        case "flag":
            return values.flags(cells)
        case "date":
            return dates(cells, source.date_order)
        case "list":
            return values.lists(cells)
    typed = values.numbers(cells, decimal)
    if column.type == "number" and column.blank_when is None:
        return typed
    fractional = (typed.values.to_numpy() % 1 > 0) & (column.type == "integer")
    blank = fractional | (typed.values.to_numpy() == (np.nan if column.blank_when is None else column.blank_when))
    return values.Typed(typed.values.mask(blank), pd.concat([typed.unreadable, cells[fractional]]))

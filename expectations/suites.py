"""A contract as a Great Expectations suite, with the values that each expectation is run on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import great_expectations.expectations as gxe
import pandas as pd

from pipelines.finding import figure
from pipelines.tables.contract import Column, Contract
from pipelines.tables.reader import FILE, KINDS

Outcome = Literal["rejected", "blanked", "left out", "kept"]

_MARK = "float32"  # 1, 0 or blank
_STRAY_SHARE, _STRAY_GAP = 0.005, pd.Timedelta(days=180)


@dataclass(frozen=True)
class Rule:
    """An expectation, and what becomes of a row that it finds unexpected."""

    expectation: gxe.Expectation
    column: str
    reason: str
    outcome: Outcome


def rules(
    contract: Contract,
    rows: pd.DataFrame,
    unreadable: Mapping[str, pd.Series],
    keys: pd.Series,
    parents: Mapping[str, pd.DataFrame],
    max_rejected: float,
) -> Iterator[tuple[Rule, pd.Series]]:
    """Each rule with the values that it checks. `parents` are the tables that this one refers to."""
    for column in contract.columns:
        yield from _column_rules(column, rows[column.name], unreadable[column.name], 1 - max_rejected)
        if column.refers_to in parents and column.refers_to:
            yield _reference_rule(column, rows[column.name], parents[column.refers_to][column.name])
    if keys.notna().any() and not contract.adds_up:
        name = f"{' and '.join(contract.key)} within a file"
        in_file = keys * (rows[FILE].max() + 1) + rows[FILE]
        expectation = gxe.ExpectColumnValuesToBeUnique(column=name, mostly=1 - max_rejected)
        yield Rule(expectation, contract.key[0], "is repeated with other values", "rejected"), in_file


def _column_rules(
    column: Column, values: pd.Series, unreadable: pd.Series, mostly: float
) -> Iterator[tuple[Rule, pd.Series]]:
    name = column.name
    outcome: Outcome = "rejected" if column.required or column.target else "blanked"
    if column.required:
        expectation = gxe.ExpectColumnValuesToNotBeNull(column=f"{name} as written", mostly=mostly)
        written = pd.Series(1, values.index, _MARK).where(values.notna() | values.index.isin(unreadable.index))
        yield Rule(expectation, name, "is blank", outcome), written
    if len(unreadable):
        kind = KINDS[column.type]
        expectation = gxe.ExpectColumnValuesToBeInSet(column=f"{name} is {kind}", value_set=[1], mostly=mostly)
        readable = pd.Series(1, values.index, _MARK).where(values.notna()).mask(values.index.isin(unreadable.index), 0)
        yield Rule(expectation, name, f"is not {kind}", outcome), readable
    if (column.low is not None or column.high is not None) and values.notna().any():
        expectation = gxe.ExpectColumnValuesToBeBetween(
            column=name, min_value=column.low, max_value=column.high, mostly=mostly
        )
        yield Rule(expectation, name, _out_of_range(column), outcome), values
    if column.type == "date" and column.required and not column.may_be_future and (last := _before_strays(values)):
        expectation = gxe.ExpectColumnValuesToBeBetween(column=name, max_value=last.to_pydatetime(), mostly=mostly)
        yield Rule(expectation, name, f"is long after the other dates, which end on {last:%Y-%m-%d}", outcome), values


def _before_strays(dates: pd.Series) -> pd.Timestamp | None:
    """The last date before a few that lie far past the rest. A mistyped year would otherwise become "today"."""
    ordered = dates.dropna().sort_values(ignore_index=True)
    gaps, first_possible = ordered.diff(), len(ordered) - int(_STRAY_SHARE * len(ordered))
    wide = gaps[first_possible:] > max(_STRAY_GAP, 3 * gaps[len(gaps) // 2 : first_possible].max())
    return ordered[wide.idxmax() - 1] if wide.any() else None


def _out_of_range(column: Column) -> str:
    if column.low is None or column.high is None:
        return f"is under {figure(column.low)}" if column.low is not None else f"is over {figure(column.high or 0)}"
    return f"is outside {figure(column.low)} to {figure(column.high)}"


def _reference_rule(column: Column, ids: pd.Series, known: pd.Series) -> tuple[Rule, pd.Series]:
    # Users often hold more reviews than recipes. Only when no id matches are the two tables surely not a pair.
    least = 0.5 / max(len(ids), 1) if column.must_refer else 0
    name = f"{column.name} is in {column.refers_to}"
    expectation = gxe.ExpectColumnValuesToBeInSet(column=name, value_set=[1], mostly=least)
    is_known = ids.isin(known.dropna().unique()).astype(_MARK).where(ids.notna())
    reason = f"is not in {column.refers_to}"
    return Rule(expectation, column.name, reason, "left out" if column.must_refer else "kept"), is_known

"""A contract as a Great Expectations suite, with the narrow frame that it is run on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import great_expectations.expectations as gxe
import pandas as pd

from pipelines.finding import figure
from pipelines.tables.contract import Column, Contract
from pipelines.tables.reader import FILE, KINDS

Outcome = Literal["rejected", "blanked", "left out", "kept"]


@dataclass(frozen=True)
class Rule:
    """An expectation, and what becomes of a row that it finds unexpected."""

    expectation: gxe.Expectation
    checked: pd.Series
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
) -> list[Rule]:
    """`parents` are the tables that this one refers to."""
    found = []
    for column in contract.columns:
        found += _column_rules(column, rows[column.name], unreadable[column.name], 1 - max_rejected)
        if column.refers_to in parents and column.refers_to:
            found.append(_reference_rule(column, rows[column.name], parents[column.refers_to][column.name]))
    if keys.notna().any() and not contract.adds_up:
        name = f"{' and '.join(contract.key)} within a file"
        in_file = keys * (rows[FILE].max() + 1) + rows[FILE]
        expectation = gxe.ExpectColumnValuesToBeUnique(column=name, mostly=1 - max_rejected)
        found.append(Rule(expectation, in_file, contract.key[0], "is repeated with other values", "rejected"))
    return found


def _column_rules(column: Column, values: pd.Series, unreadable: pd.Series, mostly: float) -> list[Rule]:
    name, found = column.name, []
    outcome: Outcome = "rejected" if column.required or column.target else "blanked"
    if column.required:
        expectation = gxe.ExpectColumnValuesToNotBeNull(column=f"{name} as written", mostly=mostly)
        written = pd.Series(1.0, values.index).where(values.notna() | values.index.isin(unreadable.index))
        found.append(Rule(expectation, written, name, "is blank", outcome))
    if len(unreadable):
        kind = KINDS[column.type]
        expectation = gxe.ExpectColumnValuesToBeInSet(column=f"{name} is {kind}", value_set=[1], mostly=mostly)
        readable = pd.Series(1.0, values.index).where(values.notna()).mask(values.index.isin(unreadable.index), 0)
        found.append(Rule(expectation, readable, name, f"is not {kind}", outcome))
    if (column.low is not None or column.high is not None) and values.notna().any():
        expectation = gxe.ExpectColumnValuesToBeBetween(
            column=name, min_value=column.low, max_value=column.high, mostly=mostly
        )
        found.append(Rule(expectation, values, name, _out_of_range(column), outcome))
    return found


def _out_of_range(column: Column) -> str:
    if column.low is None or column.high is None:
        return f"is under {figure(column.low)}" if column.low is not None else f"is over {figure(column.high or 0)}"
    return f"is outside {figure(column.low)} to {figure(column.high)}"


def _reference_rule(column: Column, ids: pd.Series, known: pd.Series) -> Rule:
    # Users often hold more reviews than recipes. Only when no id matches are the two tables surely not a pair.
    least = 0.5 / max(len(ids), 1) if column.must_refer else 0
    name = f"{column.name} is in {column.refers_to}"
    expectation = gxe.ExpectColumnValuesToBeInSet(column=name, value_set=[1], mostly=least)
    is_known = ids.isin(known.dropna().unique()).astype(float).where(ids.notna())
    reason = f"is not in {column.refers_to}"
    return Rule(expectation, is_known, column.name, reason, "left out" if column.must_refer else "kept")

"""What became of every row that was read."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

ACCEPT_SHRINK = "If that is as it should be, run once with --accept-shrink (accept_shrink in the Launchpad)."
PROBLEM_COLUMNS = ["table", "file", "row", "column", "value", "reason", "outcome"]


@dataclass(frozen=True)
class Account:
    """read = kept + repeats + rejected."""

    table: str
    files: list[str]
    read: int
    kept: int
    repeats: int
    """Rows that repeated, corrected or added to another row of their key."""
    rejected: int
    blanked: dict[str, int]
    """By column, the bad optional values that became blank."""
    unknown_ids: dict[str, int]
    """By column, the rows whose id its table lacks."""
    profile: dict[str, dict[str, Any]]
    """By column, the shape of its values, for finding drift."""
    last_date: str | None
    data_hash: str
    """Of the rows kept, so that saving a file another way does not change it."""

    @property
    def notes(self) -> list[str]:
        return [
            f"Rows of {self.table} whose {column} is not in the table that lists them: {count:,}."
            for column, count in self.unknown_ids.items()
        ]


@dataclass(frozen=True)
class Audited:
    """The paperwork of a validated table, kept apart from its rows so that a release need not load those."""

    account: Account
    problems: pd.DataFrame
    """One row for each bad value, with PROBLEM_COLUMNS."""
    validation: dict[str, Any]
    """The suite and its result, for Data Docs."""


def examples(problems: pd.DataFrame, most: int = 5) -> list[str]:
    return [
        f"{one.file} row {one.row}: {one.column}{f' {one.value!r}' if one.value else ''} {one.reason}"
        for one in problems.head(most).itertuples()
    ]

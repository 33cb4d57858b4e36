"""A known export: which files hold a table, and how their columns become ours."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class UsualFiles:
    """One table of a layout. Names are glob patterns without the ending, so any format, gzipped or not, is found."""

    names: tuple[str, ...]
    columns: Mapping[str, str] = field(default_factory=dict)
    """Ours = theirs, applied after `reshape`."""
    lookups: tuple[str, ...] = ()
    """Other files that `reshape` needs. It gets those that exist."""
    reshape: Callable[["pd.DataFrame", Mapping[str, "pd.DataFrame"]], "pd.DataFrame"] | None = None
    """Turns one file's untyped rows into rows of the table. The index is the row's number in the file: keep it.

    Cells of a CSV file are text; those of JSON Lines and Parquet files are as stored. `values.ids` evens that out.
    """


Layout = Mapping[str, UsualFiles]

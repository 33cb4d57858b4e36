"""A table, declared once. Types, coercions, the validation suite and the docs all come from here."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd

# An `integer` is a number that must be whole. Both are float64, so that either can be blank; so is a `flag` (1 or 0).
ColumnType = Literal["id", "text", "number", "integer", "flag", "date", "list", "guessed"]


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    description: str
    required: bool = False
    """The source must have the column, and a row without a good value is rejected."""
    must_exist: bool = False
    """The source must have the column, though its values may be blank."""
    target: bool = False
    """The value may be blank, but a bad one rejects its row instead of becoming blank."""
    low: float | None = None
    high: float | None = None
    blank_when: float | None = None
    """A number that the sources write for "no value"."""
    default: float | None = None
    """What a blank stands for."""
    may_be_future: bool = False
    """A date that does not show how recent the data is."""
    aliases: tuple[str, ...] = ()
    """Other headers that `palate init` and error messages suggest for this column."""
    refers_to: str | None = None
    """A table whose key this column holds. Ids that it lacks are counted, and their rows kept."""
    must_refer: bool = False
    """Leave out the rows whose id that table lacks."""


@dataclass(frozen=True)
class Contract:
    name: str
    description: str
    """States the grain: what one row is."""
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()
    required: bool = False
    one_of: tuple[str, ...] = ()
    """Optional columns of which the source must have at least one."""
    adds_up: tuple[str, ...] = ()
    """Rows of one file that share a key become one, with these columns summed."""
    sample_by: tuple[str, ...] = ()
    """`--sample` keeps whole values of the first of these columns that the source has. With none, it keeps all."""
    keeps_extra_columns: bool = False
    """They, and any column declared as `guessed`, get the type that their cells in the latest file show."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


def has(frame: "pd.DataFrame", *columns: str) -> bool:
    """Whether each of these columns holds any value. A column that the source lacks is there, but all blank."""
    return all(frame[column].notna().any() for column in columns)

"""Blocks as HTML, in the design that the reports and the web app share."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from pandas.api import types

from pipelines.finding import foremost
from pipelines.report.part import Block, Chart


def cell(value: Any) -> str:
    """A table's cell as text."""
    if types.is_list_like(value):
        return ", ".join(map(str, value))
    if pd.isna(value):
        return ""
    if types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    if types.is_number(value):
        return f"{value:,.0f}" if abs(value) >= 1000 or float(value).is_integer() else f"{value:.4g}"
    return str(value)


def as_text(rows: pd.DataFrame) -> list[tuple[str, ...]]:
    """Each row's cells as text. The numbers of a column share their decimals, so that they line up."""

    def column(cells: pd.Series) -> list[str]:
        largest = cells.abs().max() if cells.dtype.kind == "f" and (cells % 1).any() else 0
        if not 0.001 < largest < 1000:
            return [cell(value) for value in cells]
        most = 3 - math.floor(math.log10(largest))
        decimals = next(places for places in range(most + 1) if cells.round(places).equals(cells.round(most)))
        return [f"{value:.{decimals}f}" if value == 0 or abs(value) >= 10**-most else cell(value) for value in cells]

    return list(zip(*(column(cells) for _, cells in rows.items()), strict=True))


def _figures(rows: pd.DataFrame) -> list[bool]:
    """Which columns hold numbers or percentages."""
    return [
        cells.dtype.kind in "iuf" or cells.astype("str").str.fullmatch(r"-?[\d.]+%").all() for _, cells in rows.items()
    ]


def _runs(blocks: Sequence[Block]) -> list[tuple[str, list[Block]]]:
    def kind(block: Block) -> str:
        return "Wide" if isinstance(block, Chart) and block.wide else type(block).__name__

    return [(name, list(run)) for name, run in groupby(blocks, kind)]


FILTERS = {
    "cell": cell,
    "as_text": as_text,
    "foremost": foremost,
    "runs": _runs,
    "figures": _figures,
}


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("pipelines.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(FILTERS)
    return templates

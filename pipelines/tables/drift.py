"""A small sketch of each column, and how far it moved between two releases."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pipelines.tables.contract import Contract

_SKETCH_ROWS = 100_000
_HASHED_AT_ONCE = 2**17
_MOST_LEVELS = 30
_QUANTILES = np.linspace(0.005, 0.995, 100)


def profile(contract: Contract, rows: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Each column's share of blanks, with quantiles of a number or the shares of a category's levels."""
    rows = rows[np.random.default_rng(0).random(len(rows)) * len(rows) < _SKETCH_ROWS]
    types = {column.name: column.type for column in contract.columns}
    sketches: dict[str, dict[str, Any]] = {}
    for name, column in rows.items():
        if (known := column.dropna()).empty:
            continue
        sketches[name] = {"blank": 1 - len(known) / len(column)}
        if types.get(name) in ("number", "integer", "flag"):
            sketches[name]["quantiles"] = known.quantile(_QUANTILES, interpolation="nearest").tolist()
        elif types.get(name, "text") == "text" and known.nunique() <= min(_MOST_LEVELS, len(known) / 10):
            sketches[name]["shares"] = known.value_counts(normalize=True).to_dict()
    return sketches


def data_hash(rows: pd.DataFrame) -> str:
    found = hashlib.sha256()
    for start in range(0, len(rows), _HASHED_AT_ONCE):
        content = pa.BufferOutputStream()
        table = pa.table(dict(rows.iloc[start : start + _HASHED_AT_ONCE].items())).combine_chunks()
        with pa.ipc.new_stream(content, table.schema) as stream:
            stream.write_table(table)
        found.update(content.getvalue())
    return found.hexdigest()


def shift(before: Mapping[str, Any], after: Mapping[str, Any]) -> float:
    """The largest change in the share of rows that are blank, of one level, or under some value: from 0 to 1."""
    changes = [abs(before["blank"] - after["blank"])]
    if "quantiles" in before and "quantiles" in after:
        cuts = before["quantiles"] + after["quantiles"]
        old, new = (np.searchsorted(sketch["quantiles"], cuts, "right") for sketch in (before, after))
        changes.append(np.abs(old - new).max() / len(_QUANTILES))
    if "shares" in before and "shares" in after:
        changes.append(pd.Series(before["shares"]).sub(pd.Series(after["shares"]), fill_value=0).abs().max())
    return float(max(changes))

"""Rows that share a key: repeats within a file, and corrections across files."""

import numpy as np
import pandas as pd

from pipelines.tables.columns import without
from pipelines.tables.contract import Contract
from pipelines.tables.reader import FILE, ROW


def key_codes(rows: pd.DataFrame, columns: list[str]) -> pd.Series:
    """One number for each distinct key, blank where a row lacks part of its key."""
    codes, whole = np.zeros(len(rows), np.int64), np.full(len(rows), bool(columns))
    for name in columns:
        part, distinct = pd.factorize(rows[name])
        if (int(codes.max(initial=0)) + 1) * len(distinct) >= 2**53:
            codes = pd.factorize(codes)[0]
        codes *= len(distinct)
        codes += part
        whole &= part >= 0
    return pd.Series(np.where(whole, codes, np.nan), rows.index, copy=False)


def _shared(keys: pd.Series) -> pd.Series:
    """The keys that several rows have. Sorting finds them in less memory than hashing."""
    ordered = np.sort(keys.to_numpy())
    return keys[keys.isin(ordered[1:][ordered[1:] == ordered[:-1]])]


def equal_repeats(rows: pd.DataFrame, keys: pd.Series) -> pd.Index:
    """The rows that say again what an earlier row of their file said."""
    shared = rows.loc[_shared(keys).index].drop(columns=ROW)
    return shared.index[shared.astype("str").duplicated()]


def one_row_for_each_key(contract: Contract, rows: pd.DataFrame, keys: pd.Series) -> pd.DataFrame:
    """The latest file with a key wins. Its rows of that key add up, where the contract says so. `rows` is used up."""
    shared = _shared(keys)
    files = rows[FILE][shared.index]
    latest = shared[files == files.groupby(shared).transform("max")]
    first = latest.index[~latest.duplicated()]
    for name in contract.adds_up:
        totals = rows[name][latest.index].groupby(latest, sort=False).sum(min_count=1)
        if totals.notna().any():
            rows.loc[first, name] = totals.to_numpy()
    return without(rows, shared.index.difference(first))


def sampled(contract: Contract, rows: pd.DataFrame, share: float) -> pd.DataFrame:
    """Keep whole ids by their hash, so that every table of a study keeps the same ones. A lookup table stays whole."""
    column = next((name for name in contract.sample_by if rows[name].notna().any()), None)
    if not contract.sample_by and not contract.keeps_extra_columns:
        return rows
    ids = rows[column] if column else rows.index.to_series()
    return rows[pd.util.hash_pandas_object(ids, index=False) / 2.0**64 < share].reset_index(drop=True)

"""Rows that share a key: repeats within a file, and corrections across files."""

import numpy as np
import pandas as pd

from pipelines.tables.contract import Contract
from pipelines.tables.reader import FILE, ROW


def key_codes(rows: pd.DataFrame, columns: list[str]) -> pd.Series:
    """One number for each distinct key, blank where a row lacks part of its key."""
    codes, whole = np.zeros(len(rows), np.int64), np.full(len(rows), bool(columns))
    for name in columns:
        part, distinct = pd.factorize(rows[name])
        if (int(codes.max(initial=0)) + 1) * len(distinct) >= 2**53:
            codes = pd.factorize(codes)[0]
        codes, whole = codes * len(distinct) + part, whole & (part >= 0)
    return pd.Series(codes, rows.index, float).where(whole)


def equal_repeats(rows: pd.DataFrame, keys: pd.Series) -> pd.Index:
    """The rows that say again what an earlier row of their file said."""
    shared = rows[keys.notna() & keys.duplicated(keep=False)].drop(columns=ROW)
    return shared.index[shared.astype("str").duplicated()]


def one_row_for_each_key(contract: Contract, rows: pd.DataFrame, keys: pd.Series) -> pd.DataFrame:
    """The latest file that has a key wins. Its rows of that key add up, where the contract says so."""
    keyed = keys.dropna()
    shared = keyed[keyed.duplicated(keep=False)]
    files = rows[FILE][shared.index]
    latest = shared[files == files.groupby(shared).transform("max")]
    first = latest.index[~latest.duplicated()]
    for name in contract.adds_up:
        rows.loc[first, name] = rows[name][latest.index].groupby(latest, sort=False).sum(min_count=1).to_numpy()
    return rows.drop(shared.index.difference(first))


def sampled(contract: Contract, rows: pd.DataFrame, share: float) -> pd.DataFrame:
    """Keep whole ids by their hash, so that every table of a study keeps the same ones. A lookup table stays whole."""
    column = next((name for name in contract.sample_by if rows[name].notna().any()), None)
    if not contract.sample_by and not contract.keeps_extra_columns:
        return rows
    ids = rows[column] if column else rows.index.to_series()
    return rows[pd.util.hash_pandas_object(ids, index=False) / 2.0**64 < share].reset_index(drop=True)

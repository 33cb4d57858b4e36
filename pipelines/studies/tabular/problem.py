"""A table, posed as a problem to learn."""

import numpy as np
import pandas as pd

from pipelines.learn.supervised import Problem
from pipelines.settings import PalateError
from pipelines.stats.gaps import codes
from pipelines.studies.tabular.columns import Columns, classes
from pipelines.studies.tabular.families import FAMILIES
from pipelines.studies.tabular.features import inputs


def pose(
    rows: pd.DataFrame, columns: Columns, target: str, time: str | None, cluster: str | None, key: tuple[str, ...]
) -> Problem:
    if not columns.roles:
        reasons = "; ".join(f"{name} {why}" for name, why in columns.left_out.items()) or "it is the only column"
        raise PalateError(f"There is no column to predict {target!r} from: {reasons}. List some in `features`.")
    content, used = (_hashes(table) for table in (rows, rows[[*columns.roles, target]]))
    # A copied row must not be both learned from and tested on. Among a few coarse columns, equal rows are chance.
    equal_rows_are_copies = used.nunique() > len(used) / 10
    example = rows[[*columns.roles, *filter(None, {time} - columns.roles.keys())]].head(2).astype("str")
    return Problem(
        inputs(rows, columns.roles, time),
        rows[target],
        FAMILIES,
        unit=codes(rows[cluster] if cluster else used if equal_rows_are_copies else rows.index),
        identity=(pd.util.hash_pandas_object(rows[list(key)], index=False) if key else content).to_numpy(),
        labels=rows[list(key)] if key else rows.drop(columns=target),
        example=example,
        classes=classes(rows[target]),
        bounds=(0, np.inf) if classes(rows[target]) or rows[target].min() >= 0 else (-np.inf, np.inf),
        split_by_time=time is not None,
    )


def _hashes(rows: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(rows.astype("str"), index=False)

"""Is a target missing more often for some kinds of row?"""

from typing import Any

import pandas as pd

from pipelines.finding import Finding, figure
from pipelines.stats.gaps import group_gap, negligible_gap

LEAST_ROWS = 10

LIMIT = (
    "The missingness tests see only recorded columns. No data can show whether a value is missing because of what it "
    "would have been; if it is, predictions for the rows that lack it are biased."
)


def missingness(
    columns: pd.DataFrame, target: pd.Series, *, cluster: Any = None, resamples: int = 9999, seed: int = 0
) -> dict[str, Finding]:
    """Compare the mean of each numeric column between the rows that lack the target and those that have it."""
    findings = {}
    for name, values in columns.items():
        known = values.notna()
        missing = target[known].isna()
        if min(missing.sum(), (~missing).sum()) < LEAST_ROWS or values.nunique() < 2:
            continue
        units = None if cluster is None else cluster[known]
        gap = group_gap(values[known], missing, cluster=units, resamples=resamples, seed=seed)
        findings[f"missing_{name}"] = gap.finding(
            f"Does a missing {target.name} depend on {name}?",
            f"Its mean is {figure(gap.inside)} where the {target.name} is missing and {figure(gap.rest)} where it is "
            f"not, a gap of {figure(gap.effect)} ({gap.interval}).",
            margin=negligible_gap(values),
        )
    return findings

"""`palate.compare`: the permutation test over the columns of a frame."""

from typing import get_args

import pandas as pd

from pipelines.finding import Finding, figure
from pipelines.settings import PalateError, unknown
from pipelines.stats.gaps import Statistic, group_gap
from pipelines.stats.permutation import Alternative
from pipelines.tables.values import flags, numbers

MOST_RESAMPLES = 10_000_000
_ASKED = {"two-sided": "different", "greater": "higher", "less": "lower"}


def compare(
    frame: pd.DataFrame,
    value: str,
    group: str,
    cluster: str | None = None,
    resamples: int = 9999,
    seed: int = 0,
    *,
    statistic: Statistic = "mean",
    alternative: Alternative = "two-sided",
    paired: str | None = None,
    strata: str | None = None,
    margin: float = 0,
) -> Finding:
    """Test whether `value` differs between the rows where `group` is true and false. The effect is True minus False.

    `cluster`, `paired` and `strata` name columns. Clusters are shuffled whole, the two rows of a pair trade places, and
    shuffles stay inside strata. With `statistic="rmse"` the values are errors. The verdict is "no" only if the interval
    lies within `margin`. Rows with a blank value or group are left out.

    >>> scores = pd.DataFrame({"score": [4.7, 4.8, 4.9, 4.1, 4.2, 4.3], "new": [True] * 3 + [False] * 3})
    >>> compare(scores, "score", "new").p_value
    0.1
    """
    for column in {value, group, cluster, paired, strata} - {None, *frame.columns}:
        raise PalateError(unknown("column", str(column), map(str, frame.columns)))
    for what, given, known in (("statistic", statistic, Statistic), ("alternative", alternative, Alternative)):
        if given not in get_args(known):
            raise PalateError(unknown(what, given, get_args(known)))
    if not 1 <= resamples <= MOST_RESAMPLES:
        raise PalateError(f"resamples must be from 1 to {MOST_RESAMPLES:,}.")

    frame = frame.reset_index(drop=True)
    values = numbers(frame[value]).strictly(f"Column {value!r} must hold numbers")
    sides = flags(frame[group]).strictly(f"Column {group!r} must hold true or false")
    used = values.notna() & sides.notna()
    for column in filter(None, (paired, strata)):  # Where one side is missing there is nothing to compare.
        used &= sides.where(used).groupby(frame[column]).transform("nunique") == 2
    if paired and (frame[paired][used].value_counts() > 2).any():
        raise PalateError(f"Column {paired!r} must give each pair two rows. For larger blocks use strata or cluster.")
    unit = cluster or paired
    gap = group_gap(
        values[used],
        sides[used],
        cluster=frame[unit][used] if unit else None,
        strata=frame[strata][used] if strata else None,
        statistic=statistic,
        alternative=alternative,
        resamples=resamples,
        seed=seed,
    )
    return gap.finding(
        f"Is the {'RMSE' if statistic == 'rmse' else 'mean'} of {value} {_ASKED[alternative]} where {group} is true?",
        f"It is {figure(gap.inside)} against {figure(gap.rest)}, a gap of {figure(gap.effect)} ({gap.interval}).",
        margin,
    )

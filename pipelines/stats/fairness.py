"""Does a model serve some groups worse than others?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pipelines.finding import Finding, figure
from pipelines.stats.gaps import Statistic, codes, level_gaps

LEAST_UNITS = 30
MOST_LEVELS = 40
_MOST_NUMERIC_LEVELS = 12


@dataclass(frozen=True)
class Audit:
    name: str
    measure: str
    levels: pd.DataFrame
    """By level: n, value, baseline (if given), and gap, low and high against the other levels."""
    set_aside: dict[str, int]
    """The levels too small to judge, with their rows."""
    finding: Finding | None
    """None where fewer than two levels are large enough."""


def audit(
    name: str,
    groups: Any,
    values: Any,
    baseline: Any = None,
    *,
    statistic: Statistic = "rmse",
    measure: str = "error",
    cluster: Any = None,
    margin: float = 0.05,
    resamples: int = 9999,
    seed: int = 0,
) -> Audit:
    """Compare `values` across the levels of `groups`: a model's errors, or with "mean" any measure, such as recall.

    `baseline` holds the baseline's values for the same rows. No gap found is not the same as fair, so the verdict is
    "no" only if every level's interval lies within `margin` of the overall figure.
    """
    rows = pd.DataFrame({"value": np.asarray(values, float)})
    rows["level"] = _levels(pd.Series(groups).reset_index(drop=True))
    rows["unit"] = rows.index if cluster is None else codes(cluster)
    sizes = rows.groupby("level").unit.agg(["nunique", "size"])
    judged = sizes[sizes["nunique"] >= LEAST_UNITS].nlargest(MOST_LEVELS, "size").sort_index().index
    set_aside = sizes["size"].drop(judged).sort_values(ascending=False).to_dict()
    if len(judged) < 2:
        return Audit(name, measure, pd.DataFrame(), set_aside, None)

    rows = rows[rows.level.isin(judged)]
    level = judged.get_indexer(rows.level)
    gaps = level_gaps(rows.value, level, cluster=rows.unit, statistic=statistic, resamples=resamples, seed=seed)
    power = 2 if statistic == "rmse" else 1
    levels = pd.DataFrame({"n": sizes["size"][judged], "value": [gap.inside for gap in gaps]})
    if baseline is not None:
        totals = np.bincount(level, np.asarray(baseline, float)[rows.index] ** power)
        levels["baseline"] = (totals / levels.n) ** (1 / power)
    levels[["gap", "low", "high"]] = [(gap.effect, gap.low, gap.high) for gap in gaps]

    clarity = (levels.gap.abs() / (levels.high - levels.low)).fillna(0)
    clearest = 1 if len(judged) == 2 else int(clarity.argmax())
    gap = gaps[clearest]
    others = repr(judged[0]) if len(judged) == 2 else "the rest"
    allowed = margin * abs((rows.value**power).mean() ** (1 / power))
    finding = gap.finding(
        f"Does the {measure} differ by {name}?",
        f"It is {figure(gap.inside)} for {judged[clearest]!r} against {figure(gap.rest)} for {others}, a gap of "
        f"{figure(gap.effect)} ({gap.interval}). "
        f"Gaps within {figure(allowed)}, {margin:.0%} of the whole, count as fair.",
    )
    is_fair = bool(levels[["low", "high"]].abs().max(axis=None) <= allowed)
    return Audit(name, measure, levels, set_aside, replace(finding, negligible=is_fair))


def _levels(groups: pd.Series) -> pd.Series:
    """A number or date with many values is cut into quarters."""
    if groups.dtype.kind in "fM" and groups.nunique() > _MOST_NUMERIC_LEVELS:
        groups = pd.qcut(groups, 4, duplicates="drop")
    return groups.astype("str").str.removesuffix(".0").fillna("(blank)")

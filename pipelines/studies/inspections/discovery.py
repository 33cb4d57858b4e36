"""How much sooner violations would have been found, had the same visits been made in order of risk."""

import numpy as np
import pandas as pd

from pipelines.report import charts
from pipelines.report.part import Part, Section
from pipelines.stats.gaps import paired_gap
from pipelines.studies.inspections.backtest import Holdout
from pipelines.studies.inspections.design import LEAST_TEST_VISITS
from pipelines.studies.inspections.families import OWN_MEAN
from pipelines.studies.inspections.records import REINSPECTION, Records

_MARGIN_DAYS = 1
_STEPS = np.linspace(0, 1, 51)


def reorder(visits: pd.DataFrame, risk: pd.Series, seed: int) -> pd.DataFrame:
    """Within each forecast, give the riskiest visit the earliest of the days on which visits were really made.

    Adds `turn`, the share of that forecast's visits made by then, and `new_day`. Ties are settled by lot.
    """
    rows = visits.assign(risk=risk).sample(frac=1, random_state=seed)
    rows = rows.sort_values(["cutoff", "risk"], ascending=[True, False], kind="stable")
    forecast = rows.groupby("cutoff")
    turn = (forecast.cumcount() + 1) / forecast["day"].transform("size")
    return rows.assign(turn=turn, new_day=np.sort(rows["day"]))


def share_found(reordered: pd.DataFrame) -> pd.Series:
    """The share of serious violations found, by the share of visits made."""
    rows = reordered.sort_values("turn")
    found = np.append(0, rows["serious"].cumsum() / rows["serious"].sum())
    return pd.Series(found[np.searchsorted(rows["turn"], _STEPS, side="right")], _STEPS)


def discovery_part(records: Records, holdout: Holdout | None, resamples: int, seed: int) -> Part:
    if holdout is None:
        return Part()
    # A re-inspection cannot move ahead of the visit that called for it.
    visits, serious = holdout.visits[holdout.visits["kind"] != REINSPECTION], records.serious
    if len(visits) < LEAST_TEST_VISITS or not visits["serious"].any():
        return Part(limits=[f"The backtest has too few routine visits or {serious} to test the order of visits."])
    ours = reorder(visits, holdout.served["risk"], seed)
    curves = {
        "in order of risk": share_found(ours),
        "by each restaurant's own average": share_found(reorder(visits, holdout.by_family[OWN_MEAN]["risk"], seed)),
        "in the actual order": share_found(reorder(visits, -visits["day"], seed)),
    }
    by_risk, by_average, actual = (curve[0.5] for curve in curves.values())

    weight = ours["serious"] / ours["serious"].mean()
    waits = [(ours[day] - ours["cutoff"]) * weight for day in ("day", "new_day")]
    gap = paired_gap(*waits, cluster=ours["place"], alternative="greater", resamples=resamples, seed=seed)
    sooner = f"{abs(gap.effect):.1f} days {'sooner' if gap.effect >= 0 else 'later'}"
    finding = gap.finding(
        f"Would visiting in order of risk find {serious} sooner?",
        f"Reordering {gap.n:,} past routine and first visits finds them {sooner} on average "
        f"(95% interval of the days gained: {gap.low:.1f} to {gap.high:.1f}).",
        _MARGIN_DAYS,
    )
    text = (
        "Suppose the inspectors had made the same routine visits on the same working days, but riskiest first. The "
        f"first half of the visits would have found {by_risk:.0%} of the {serious}, against {actual:.0%} in the actual "
        f"order and {by_average:.0%} going by each restaurant's own average. The average violation would have come "
        f"to light {sooner}."
    )
    chart = charts.lines(
        f"{serious.capitalize()} found against visits made",
        {name: curve.set_axis(100 * _STEPS) for name, curve in curves.items()},
        x="percent of visits made",
        y="share found",
        percent=True,
        caption="The higher the line, the sooner they are found. Re-inspections keep their dates and are left out.",
    )
    table = pd.DataFrame(dict(zip(["by_risk", "by_own_average", "actual"], curves.values(), strict=True)))
    return Part(
        findings={"sooner": finding},
        sections=[Section("What the order of visits gains", [text, chart])],
        tables={"discovery": table.rename_axis("visits_made").reset_index()},
        deliverables=["discovery"],
        metrics={"found_in_first_half": by_risk, "days_gained": gap.effect},
        summary=f"Had recent routine visits been made in order of risk, the first half would have found {by_risk:.0%} "
        f"of the {serious}, against {actual:.0%} in the actual order and {by_average:.0%} going by each "
        "restaurant's own average.",
    )

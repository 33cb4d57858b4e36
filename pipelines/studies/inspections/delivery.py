"""What the department takes away: the worklist with its map, and the competition's submission file."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pipelines.report.canvas import ACCENT, GREY, INK, MUTED, SERIES, WARM, chart
from pipelines.report.part import Block, Chart, Part, Section, Table
from pipelines.studies.inspections.design import Design
from pipelines.studies.inspections.model import Forecaster, forecast
from pipelines.studies.inspections.records import Records
from pipelines.studies.inspections.worklist import OVERDUE, RANDOM, RISK, Shares, fill_worklist

_SUBMISSION = {"inspection_id": "id", "business_id": "restaurant_id", "minor": "*", "major": "**", "severe": "***"}
_MARKS = {RISK: ("o", WARM), OVERDUE: ("s", ACCENT), RANDOM: ("^", SERIES[2])}
_MOST_DOTS, _MOST_LABELS, _NUMBERED = 2500, 14, 10
_KM_PER_DEGREE = 111.2


def worklist_part(records: Records, priorities: pd.DataFrame, capacity: int, shares: Shares) -> Part:
    worklist = fill_worklist(priorities, capacity, shares)
    tables = {"worklist": worklist, "priorities": priorities}
    if worklist.empty:
        return Part(tables=tables, deliverables=["worklist"], limits=["No business is open, so the worklist is empty."])
    sizes = worklist["chosen_for"].value_counts().reindex(list(_MARKS), fill_value=0)
    summary = (
        f"The worklist names {len(worklist):,} of {len(priorities):,} open businesses to visit after "
        f"{records.today:%d %B %Y}: {sizes[RISK]:,} for their risk, {sizes[OVERDUE]:,} overdue and {sizes[RANDOM]:,} "
        "at random."
    )
    text = (
        f"Risk is the number of {records.serious} that a visit can expect to find; it averages "
        f"{priorities['risk'].mean():.1f} over all open businesses. It is a reason to look, not a finding against "
        f"anyone. Overdue places ({priorities['overdue'].sum():,} in all) and random ones keep every business within "
        "reach, and keep next year's model from learning only about this year's suspects. Places just visited "
        f"({priorities['just_visited'].sum():,}) go to the back of the queue: add any re-inspections that you owe them."
    )
    shown = {
        "Rank": worklist["rank"],
        "Business": worklist["name"].fillna(worklist["business_id"]) + (", " + worklist["address"]).fillna(""),
        "Risk": worklist["risk"].round(1),
        "Why": worklist["reason"],
    }
    table = Table("Worklist", pd.DataFrame(shown), "worklist.csv has the whole list.", most_rows=15)
    located = worklist[["latitude", "longitude"]].notna().all(axis=1)
    blocks: list[Block] = [text, table, *([draw_map(priorities, worklist[located])] if located.any() else [])]
    return Part(
        sections=[Section("Where to go next", blocks)],
        tables=tables,
        deliverables=["worklist"],
        limits=[] if located.any() else ["There is no map, because no business on the worklist has coordinates."],
        summary=summary,
    )


def draw_map(businesses: pd.DataFrame, worklist: pd.DataFrame) -> Chart:
    """The businesses themselves trace the streets, so the map needs no tiles."""
    located = businesses.dropna(subset=["latitude", "longitude"])
    dots = located.sample(min(len(located), _MOST_DOTS), random_state=0)
    districts = located.groupby("neighbourhood")[["longitude", "latitude"]]
    centres = districts.median().loc[districts.size().nlargest(_MOST_LABELS).index]
    # A few wrong coordinates must not shrink the city to a dot.
    low, high = (located[["longitude", "latitude"]].quantile(share) for share in (0.02, 0.98))
    low, high = low - 0.35 * (high - low) - 1e-3, high + 0.35 * (high - low) + 1e-3

    def in_view(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[((rows[low.index] >= low) & (rows[high.index] <= high)).all(axis=1)]

    shown = in_view(worklist)
    squeeze = max(np.cos(np.radians(located["latitude"].median())), 0.05)

    def draw(axes: Axes) -> None:
        axes.plot("longitude", "latitude", ".", data=in_view(dots), color=GREY, ms=3, mew=0, alpha=0.5, label="others")
        for why, rows in shown.groupby("chosen_for", sort=False):
            marker, colour = _MARKS[why]
            axes.plot(rows["longitude"], rows["latitude"], marker, color=colour, ms=6, mew=0, label=why)
        for row in shown[shown["rank"] <= _NUMBERED].itertuples():
            axes.annotate(row.rank, (row.longitude, row.latitude), (4, 3), textcoords="offset points", color=INK)
        for name, centre in _apart(centres, high - low).iterrows():
            axes.text(
                centre["longitude"],
                centre["latitude"],
                name,
                color=MUTED,
                ha="center",
                va="center",
                size=8,
                clip_on=True,
            )
        axes.set_aspect(1 / squeeze)
        axes.set_axis_off()
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    width_km = np.ptp(in_view(located)["longitude"]) * _KM_PER_DEGREE * squeeze
    caption = f"North is up, and the dots span {width_km:.1f} km from west to east. Numbers are ranks."
    if len(shown) < len(worklist):
        caption += f" Off the map: {len(worklist) - len(shown)}."
    return chart("The worklist on the map", draw, caption=caption, wide=True, height_in=6)


def _apart(centres: pd.DataFrame, span: pd.Series) -> pd.DataFrame:
    """Drop each label that would be written over an earlier one."""
    points = (centres / span).to_numpy()
    close = (np.abs(points[:, None] - points) < [0.13, 0.03]).all(axis=2)
    return centres[~np.tril(close, -1).any(axis=1)]


def submission_part(planned: pd.DataFrame, design: Design, model: Forecaster) -> Part:
    if planned.empty:
        return Part()
    rows, forecasts = planned.reset_index(drop=True), forecast(model, design.evidence, planned)
    rows["inspection_id"] = rows["inspection_id"].fillna(pd.Series(rows.index + 1).astype("str"))
    rows["date"] = rows["date"].dt.strftime("%Y-%m-%d")
    rows = rows[["inspection_id", "date", "business_id"]].join(forecasts.drop(columns="risk").round(3))
    return Part(tables={"submission": rows.rename(columns=_SUBMISSION)}, deliverables=["submission"])


def model_part(design: Design, model: Forecaster) -> Part:
    records, strays = design.records, design.reviews.strays
    limits = [
        *records.notes,
        "Only inspected businesses have results, so the model inherits whatever chose those visits.",
    ]
    if strays:
        limits.append(f"Reviews left out because their business is unknown or out of scope: {strays:,}.")
    return Part(
        models={"violations": {"forecaster": model.state(), "evidence": design.evidence.state()}},
        tables={
            "inspections": records.visits[["business_id", "date", "kind", *records.weights]],
            "businesses": records.businesses,
        },
        limits=limits,
    )

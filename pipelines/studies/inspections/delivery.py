"""What the department takes away: the worklist with its map, and the competition's submission file."""

import pandas as pd

from pipelines.report.part import Block, Part, Section, Table
from pipelines.studies.inspections.design import Design
from pipelines.studies.inspections.maps import draw_maps
from pipelines.studies.inspections.model import Forecaster, forecast
from pipelines.studies.inspections.records import Records
from pipelines.studies.inspections.worklist import OVERDUE, RANDOM, RISK, Shares, fill_worklist

_SUBMISSION = {"inspection_id": "id", "business_id": "restaurant_id", "minor": "*", "major": "**", "severe": "***"}
_LEAST_CROWD = 5


def worklist_part(records: Records, priorities: pd.DataFrame, capacity: int, shares: Shares) -> Part:
    worklist = fill_worklist(priorities, capacity, shares)
    tables = {"worklist": worklist, "priorities": priorities}
    if worklist.empty:
        return Part(tables=tables, deliverables=["worklist"], limits=["No business is open, so the worklist is empty."])
    sizes = worklist["chosen_for"].value_counts().reindex([RISK, OVERDUE, RANDOM], fill_value=0)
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
    maps = draw_maps(priorities, worklist)
    blocks: list[Block] = [text, table, *_concentration(priorities, worklist), *maps]
    return Part(
        sections=[Section("Where to go next", blocks)],
        tables=tables,
        deliverables=["worklist"],
        limits=[] if maps else ["There is no map, because no business on the worklist has coordinates."],
        summary=summary,
    )


def _concentration(priorities: pd.DataFrame, worklist: pd.DataFrame) -> list[str]:
    """Leaving cuisine out of the model does not keep a list from falling on one community."""
    districts = worklist.loc[worklist["chosen_for"] == RISK, "neighbourhood"]
    if districts.isna().all():
        return []
    most = districts.mode().iloc[0]
    picked, share = (districts == most).sum(), (priorities["neighbourhood"] == most).mean()
    if picked < max(_LEAST_CROWD, 2 * share * len(districts)):
        return []
    return [
        f"Of the {len(districts):,} places chosen for their risk, {picked:,} are in {most}, which has {share:.0%} of "
        "the open businesses. Past results there may reflect its inspectors as well as its kitchens."
    ]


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

"""How the last release's forecasts and worklist fared against the visits made since."""

from pipelines.report.part import Part
from pipelines.studies.inspections.metric import rmsle, weighted_errors
from pipelines.studies.inspections.records import Records
from pipelines.studies.inspections.serve import InspectionsStudy
from pipelines.studies.study import Study


def hindsight_part(records: Records, previous: Study | None) -> Part:
    if not isinstance(previous, InspectionsStudy):
        return Part()
    since = records.visits[records.visits["date"] > previous.table("inspections")["date"].max()]
    forecasts = previous.predict(since[["business_id", "date"]])
    if since.empty or not records.weights.keys() <= set(forecasts):
        return Part()
    error = rmsle(weighted_errors(since, forecasts, records.weights))
    tested = previous.metrics.get("weighted_rmsle")
    expected = f", against {tested:.3f} in its backtest" if tested else ""
    sentences = [f"On the {len(since):,} visits made since, the last release's error was {error:.3f}{expected}."]
    listed = since["business_id"].isin(previous.table("worklist").query("chosen_for == 'risk'")["business_id"])
    if listed.any() and not listed.all():
        sentences.append(
            f"Visits to places that it listed for their risk ({listed.sum():,}) found "
            f"{since['serious'][listed].mean():.1f} {records.serious} each, and the others "
            f"{since['serious'][~listed].mean():.1f}."
        )
    return Part(hindsight=sentences)

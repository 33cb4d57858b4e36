"""The inspections that count, and the businesses that they belong to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipelines.settings import PalateError, unknown
from pipelines.studies.inspections.layouts import FOLLOW_UP
from pipelines.studies.inspections.running import day_numbers
from pipelines.tables.contract import has

SEVERITIES = ("minor", "major", "severe")
ROUTINE, REINSPECTION, NEW = "routine visit", "re-inspection", "new restaurant"

_BULK_LEAST_ROWS, _BULK_TIMES_USUAL, _BULK_CLEAN_SHARE = 50, 10, 0.95


@dataclass(frozen=True)
class Records:
    businesses: pd.DataFrame
    """Every business in scope. Its row number is its `place`."""
    visits: pd.DataFrame
    """In order of place and day, with the counts, `level` (the log that the metric compares) and `serious`."""
    weights: Mapping[str, float]
    """For each count that the data has: the three severities, some of them, or just `violations`."""
    notes: Sequence[str]
    """What was left out, and why."""

    @property
    def today(self) -> pd.Timestamp:
        return self.visits["date"].max()

    @property
    def serious(self) -> str:
        """What `risk` and the visits' column `serious` count, as a sentence names it."""
        return "severe violations" if _has_severe(self.visits) else "violations"


def select_records(
    inspections: pd.DataFrame,
    businesses: pd.DataFrame,
    weights: Sequence[float],
    scope: Sequence[str],
    reinspection_days: int,
    keep_bulk_entries: bool,
) -> Records:
    inspections = _with_the_rest_as_minor(inspections)
    counted = {name: weight for name, weight in zip(SEVERITIES, weights, strict=True) if has(inspections, name)}
    counted = counted or {"violations": 1.0}
    ids = pd.Index(businesses["business_id"]).union(inspections["business_id"].unique()).sort_values()
    roster = businesses.set_index("business_id").reindex(ids).rename_axis("business_id").reset_index()
    roster, notes = _in_scope(roster.assign(price=_price_numbers(roster["price"])), scope)

    visits = inspections[inspections["business_id"].isin(roster["business_id"])]
    blank = visits[list(counted)].isna().all(axis=1)
    if blank.any():
        notes.append(f"Inspections left out for having no count of violations: {blank.sum():,}.")
    visits = visits[~blank].fillna(dict.fromkeys(counted, 0))
    if visits.empty:
        raise PalateError("No inspection in scope has a count of violations. Fill in the counts, or widen `scope`.")
    visits = visits.assign(
        place=pd.Index(roster["business_id"]).get_indexer(visits["business_id"]),
        day=day_numbers(visits["date"]),
        level=np.log1p(visits[list(counted)] @ pd.Series(counted)),
        serious=visits["severe"] if _has_severe(visits) else visits[list(counted)].sum(axis=1),
    )
    if not keep_bulk_entries and (bulk := _bulk_entries(visits)).any():
        days = ", ".join(visits["date"][bulk].sort_values().dt.strftime("%Y-%m-%d").unique())
        notes.append(
            f"{bulk.sum():,} records dated {days} were left out as office entries: ten times a usual day's visits or "
            "more, nearly all without a violation. Set keep_bulk_entries = true if they were real visits."
        )
        visits = visits[~bulk]
    visits = visits.sort_values(["place", "date", "inspection_id", "level"], ignore_index=True)
    visits["kind"] = _kinds(visits, reinspection_days)
    columns = ["business_id", "date", "kind", *counted, "place", "day", "level", "serious"]
    return Records(roster, visits[columns], counted, notes)


def _with_the_rest_as_minor(inspections: pd.DataFrame) -> pd.DataFrame:
    """Beside a total, many departments count only their serious violations."""
    serious = inspections[["major", "severe"]].sum(axis=1, min_count=1)
    if has(inspections, "minor") or serious.isna().all():
        return inspections
    return inspections.assign(minor=(inspections["violations"] - serious.fillna(0)).clip(lower=0))


def _has_severe(visits: pd.DataFrame) -> bool:
    return "severe" in visits and bool(visits["severe"].any())


def _price_numbers(written: pd.Series) -> pd.Series:
    signs = written.str.len().where(written.str.fullmatch("[$€£¥]+"))
    return pd.to_numeric(written, errors="coerce").astype(float).fillna(signs)


def _in_scope(roster: pd.DataFrame, scope: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    if not scope:
        return roster, []
    types = roster["facility_type"].str.strip().str.casefold()
    if types.isna().all():
        raise PalateError("`scope` needs a businesses table with a facility_type column. Add it, or remove `scope`.")
    wanted = types.isin([name.strip().casefold() for name in scope])
    if not wanted.any():
        raise PalateError(f"scope: {unknown('facility type', scope[0], types.dropna().unique())}")
    note = (
        f"The study covers only these facility types: {', '.join(scope)}. Businesses left out: "
        f"{(~wanted & types.notna()).sum():,} out of scope and {types.isna().sum():,} of unknown type."
    )
    return roster[wanted].reset_index(drop=True), [note]


def _bulk_entries(visits: pd.DataFrame) -> pd.Series:
    """Rows of days on which an office, not an inspector, must have entered clean results."""
    days = (visits["level"] == 0).groupby(visits["day"]).agg(["size", "mean"])
    usual = days["size"].expanding().median().shift()
    crowded = days["size"] >= np.maximum(_BULK_LEAST_ROWS, _BULK_TIMES_USUAL * usual)
    return visits["day"].isin(days.index[crowded & (days["mean"] >= _BULK_CLEAN_SHARE)])


def _kinds(visits: pd.DataFrame, reinspection_days: int) -> np.ndarray:
    previous = visits.groupby("place")[["day", "level"]].shift()
    after_failure = (visits["day"] - previous["day"] <= reinspection_days) & (previous["level"] > 0)
    said_so = visits["type"].str.contains(FOLLOW_UP, case=False, na=False)
    again = said_so | (after_failure & visits["type"].isna())
    return np.select([again, previous["day"].isna()], [REINSPECTION, NEW], ROUTINE)

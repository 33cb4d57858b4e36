"""Every open business, ranked by what a visit next week would find, with the facts behind it in plain words."""

import numpy as np
import pandas as pd

from pipelines.studies.inspections.features import Evidence
from pipelines.studies.inspections.history import Moments
from pipelines.studies.inspections.model import Forecaster
from pipelines.studies.inspections.records import REINSPECTION, Records

_DAYS_AHEAD = 7
_RECENT_VISITS, _RECENT_REVIEW_DAYS = 4, 90
_NOTABLE = 1.25
_MOST_REASONS = 3
_DETAILS = ["business_id", "name", "address", "neighbourhood", "zip", "facility_type", "latitude", "longitude"]


def rank_businesses(
    records: Records, evidence: Evidence, model: Forecaster, reinspection_days: int, overdue_days: int, seed: int
) -> pd.DataFrame:
    """Those visited in the last few weeks come last: following up on them is a matter of rules, not of forecasts."""
    rows = records.businesses.loc[records.businesses["open"] != 0, _DETAILS]
    place, tomorrow = rows.index.to_numpy(), evidence.tomorrow
    days = np.tile(tomorrow + np.arange(_DAYS_AHEAD), len(place))
    week = Moments(place.repeat(_DAYS_AHEAD), days, np.full_like(days, tomorrow))
    features = evidence.features(week)
    rows["risk"] = np.median(model.risk.predict(features).clip(0).reshape(-1, _DAYS_AHEAD), axis=1).round(3)

    rows["last_visit"] = records.visits.groupby("place")["date"].max().reindex(place)
    days_since = (records.today - rows["last_visit"]).dt.days
    rows["just_visited"], rows["overdue"] = days_since < reinspection_days, ~(days_since <= overdue_days)
    months = _counted(days_since // 30.44, "months").where(days_since >= 61, _counted(days_since, "days"))
    rows["wait"] = ("No inspection for " + months + ".").where(days_since.notna(), "No inspection on record.")
    rows["lottery"] = np.random.default_rng([seed, abs(tomorrow)]).random(len(rows))

    first = slice(None, None, _DAYS_AHEAD)
    facts = _facts(records, evidence, model, features.iloc[first].set_axis(rows.index), week.take(first))
    facts["wait"] = rows["wait"].where(rows["overdue"])
    said = facts.where(facts.notna().cumsum(axis=1) <= _MOST_REASONS).astype("str").add(" ").fillna("")
    reason = said.iloc[:, 0].str.cat(said.iloc[:, 1:]).str.strip()
    rows["reason"] = reason.mask(reason == "", "Nothing in its record stands out.")
    if (nameless := rows["name"].isna()).mean() < 0.5:
        rows.loc[nameless, "reason"] += " The businesses table has no name for it, so check that it is still open."
    return rows.sort_values(["just_visited", "risk", "lottery"], ascending=[True, False, True], ignore_index=True)


def _facts(
    records: Records, evidence: Evidence, model: Forecaster, features: pd.DataFrame, moments: Moments
) -> pd.DataFrame:
    """A column for each kind of reason, weightiest first: blank where it does not apply, or the model ignores it."""
    city = pd.Series(evidence.history.city_average(moments.cutoff)["serious"], features.index)
    routine = records.visits[records.visits["kind"] != REINSPECTION]

    def above_typical(visits: pd.DataFrame, which: str) -> pd.Series:
        own = visits.groupby("place")["serious"].agg(["sum", "size"]).reindex(features.index)
        typical = own["size"] * city
        span = (f"its {which}" + _counted(own["size"], "routine visits")).mask(
            own["size"] == 1, "its one routine visit"
        )
        sentence = (
            _counted(own["sum"], records.serious)
            + " in "
            + span
            + ", where "
            + _decimals(typical)
            + " in all is typical."
        )
        return sentence.where(own["sum"] >= _NOTABLE * typical).where(own["sum"] > 0)

    lately = above_typical(routine.groupby("place").tail(_RECENT_VISITS), "last ")
    facts = {"record": lately.fillna(above_typical(routine, ""))}

    def above_city(column: str, who: str) -> pd.Series:
        ratio = features[column] / city.where(city > 0)
        sentence = f"{who} have had " + _decimals(ratio) + f" times the usual number of {records.serious}."
        return sentence.where((ratio >= _NOTABLE) & (column in model.risk.columns))

    if model.reads_reviews:
        complaints = pd.Series(evidence.recent_reviews(moments, _RECENT_REVIEW_DAYS)["hygiene"], features.index).round()
        sentence = "Words about dirt, pests or illness in " + _counted(complaints, "reviews")
        facts["reviews"] = (sentence + f" of the last {_RECENT_REVIEW_DAYS} days.").where(complaints > 0)
    chain = pd.Series(evidence.groups["chain"][:-1])
    has_branches = (chain.duplicated(keep=False) & (chain >= 0))[features.index]
    facts["nearby"] = above_city("nearby_year_serious", "Places nearby")
    facts["area"] = above_city("area_year_serious", "Places in its area").where(facts["nearby"].isna())
    facts["chain"] = above_city("chain_serious", "Its chain's branches").where(has_branches)
    return pd.DataFrame(facts)


def _decimals(values: pd.Series, places: int = 1) -> pd.Series:
    return values.map(f"{{:.{places}f}}".format).astype("str")


def _counted(numbers: pd.Series, things: str) -> pd.Series:
    return (_decimals(numbers, 0) + f" {things}").mask(numbers == 1, f"1 {things.removesuffix('s')}")

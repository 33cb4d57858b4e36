"""Known exports: DrivenData's Keeping it Fresh, and city feeds in the LIVES format."""

from collections.abc import Mapping

import pandas as pd

from pipelines.settings import PalateError
from pipelines.tables import values
from pipelines.tables.dates import dates
from pipelines.tables.layout import Layout, UsualFiles

FOLLOW_UP = r"(?:^|[^a-z])(?:follow|re[-_ ]?(?:insp|visit|check))"
"""How exports word the type of a re-inspection."""

Lookups = Mapping[str, pd.DataFrame]

_MAP = "restaurant_ids_to_yelp_ids"
_BUSINESS, _CHECKIN, _USER = (f"yelp_academic_dataset_{name}" for name in ("business", "checkin", "user"))
_VISIT = {"inspection_id": "id", "business_id": "restaurant_id"}


def _listings(id_map: pd.DataFrame) -> pd.DataFrame:
    """A row for each Yelp listing of each restaurant."""
    ids = id_map.filter(regex=r"^(restaurant_id|yelp_id_\d+)$").apply(values.ids)
    return ids.melt("restaurant_id", value_name="yelp_id")[["restaurant_id", "yelp_id"]].dropna().drop_duplicates()


def _restaurants(id_map: pd.DataFrame, lookups: Lookups) -> pd.DataFrame:
    """A restaurant is described by its most reviewed open listing, and is open if any of them is."""
    rows = pd.DataFrame({"business_id": values.ids(id_map["restaurant_id"])})
    if _BUSINESS not in lookups:
        return rows
    listings = _listings(id_map).merge(_describe(lookups[_BUSINESS]), on="yelp_id")
    if _CHECKIN in lookups:
        checkins = lookups[_CHECKIN]
        totals = checkins["checkin_info"].map(lambda hours: sum(filter(None, hours.values())), na_action="ignore")
        listings["checkins"] = listings["yelp_id"].map(totals.groupby(values.ids(checkins["business_id"])).sum())
    added_up = listings.columns.intersection(["review_count", "checkins"])
    listings[added_up] = listings.groupby("restaurant_id")[added_up].transform("sum").where(listings[added_up].notna())
    main = listings.sort_values(["open", "reviews_here"], ascending=False).drop_duplicates("restaurant_id")
    return rows.join(main.drop(columns=["yelp_id", "reviews_here"]).set_index("restaurant_id"), on="business_id")


def _describe(yelp: pd.DataFrame) -> pd.DataFrame:
    copied = ["name", "categories", "latitude", "longitude", "stars"]
    nested = ["full_address", "neighborhoods", "attributes", "open", "review_count"]
    yelp = yelp.reindex(columns=["business_id", *copied, *nested])
    address, attributes = values.text(yelp["full_address"]), yelp["attributes"].astype(object)
    review_count = values.numbers(yelp["review_count"]).values

    def attribute(name: str) -> pd.Series:
        return attributes.map(lambda given: given.get(name) if isinstance(given, dict) else None).astype(object)

    return yelp[copied].assign(
        yelp_id=values.ids(yelp["business_id"]),
        address=address.str.replace(r"(?s)\n.*", "", regex=True),
        zip=address.str.extract(r"(\d{5})(?:-\d{4})?$")[0],
        neighbourhood=yelp["neighborhoods"].explode().groupby(level=0).first(),
        price=attribute("Price Range"),
        noise=attribute("Noise Level"),
        ambience=attribute("Ambience").map(lambda moods: [mood for mood in moods if moods[mood]], na_action="ignore"),
        open=values.flags(yelp["open"]).values,
        review_count=review_count,
        reviews_here=review_count,
    )


def _reviews(yelp: pd.DataFrame, lookups: Lookups) -> pd.DataFrame:
    if _MAP not in lookups:
        raise PalateError(f"Yelp's reviews and tips need {_MAP}.csv beside them, to say whose they are.")
    yelp_ids = values.ids(yelp["business_id"])
    rows = yelp.assign(business_id=yelp_ids).join(_listings(lookups[_MAP]).set_index("yelp_id"), on="business_id")
    rows["business_id"] = rows.pop("restaurant_id").fillna(rows["business_id"])
    if _USER in lookups and "user_id" in rows:
        users = lookups[_USER].drop_duplicates("user_id")
        figures = users.set_index("user_id")[["review_count", "average_stars"]]
        rows = rows.join(figures.set_axis(["user_reviews", "user_stars"], axis=1), on="user_id")
    return rows


def _count_violations(inspections: pd.DataFrame, lookups: Lookups) -> pd.DataFrame:
    """LIVES lists a violation by business and day, and a clean visit has none."""
    if "violations" not in lookups:
        raise PalateError("A LIVES feed needs its violations.csv, from which each inspection's violations are counted.")

    def visit(rows: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"id": values.ids(rows["business_id"]), "day": dates(rows["date"]).values.dt.normalize()})

    visits, violations = visit(inspections), visit(lookups["violations"])
    if unplaced := violations.isna().any(axis=1).sum():  # Passing over them would make their visits look clean.
        raise PalateError(f"Correct the rows of violations.csv without a business_id or a readable date: {unplaced:,}.")
    counts = visits.join(violations.value_counts(), on=["id", "day"])["count"]
    # Two visits on one day cannot be told apart. The violations go to the one that led to the follow-up.
    kinds = values.text(inspections.reindex(columns=["type"])["type"])
    in_order = visits.assign(is_later=kinds.str.contains(FOLLOW_UP, case=False, na=False))
    is_repeat = in_order.sort_values("is_later", kind="stable").duplicated(["id", "day"]).reindex(visits.index)
    return inspections.assign(violations=counts.fillna(0).mask(is_repeat & counts.notna()))


KEEPING_IT_FRESH: Layout = {
    "inspections": UsualFiles(("train_labels",), _VISIT | {"minor": "*", "major": "**", "severe": "***"}),
    "businesses": UsualFiles((_MAP,), lookups=(_BUSINESS, _CHECKIN), reshape=_restaurants),
    "reviews": UsualFiles(
        ("yelp_academic_dataset_review", "yelp_academic_dataset_tip"), lookups=(_MAP, _USER), reshape=_reviews
    ),
    "planned": UsualFiles(("PhaseIISubmissionFormat",), _VISIT),
}
LIVES: Layout = {
    "inspections": UsualFiles(("inspections",), lookups=("violations",), reshape=_count_violations),
    "businesses": UsualFiles(("businesses",), {"zip": "postal_code"}),
}

"""A synthetic city. Kitchens have habits, one district's inspector is strict, and buffets do worse.

Kitchens also have bad spells, which diners notice before inspectors do. Cuisine has no effect.
"""

from pathlib import Path

import numpy as np
import pandas as pd

START, DAYS = pd.Timestamp("2021-01-04"), 4 * 364
DISTRICTS = {
    "Old Harbour": ("01001", 0.0, 0.3),
    "Mill Quarter": ("01002", 0.1, -1.2),
    "Orchard Hill": ("01003", 1.3, -0.4),
    "Station Side": ("01004", -1.2, -0.5),
    "East Bank": ("01005", 0.5, 1.6),
}
STRICT_DISTRICT = "Mill Quarter"
DISHES = {"Italian": "gnocchi", "Chinese": "dumplings", "Mexican": "tacos", "Indian": "dal", "American": "burger"}

_SPELL_DAYS = 364
_FORMATS = ["Restaurants", "Bars", "Cafes", "Buffets"]
_FIRST = [
    "Amber",
    "Blue",
    "Copper",
    "Golden",
    "Green",
    "Happy",
    "Iron",
    "Little",
    "Lucky",
    "Old",
    "Quiet",
    "Red",
    "Silver",
]
_SECOND = ["Anchor", "Barrel", "Fig", "Fork", "Garden", "Heron", "Kettle", "Ladle", "Lantern", "Olive", "Plum", "Stove"]
_THIRD = ["Kitchen", "House", "Table", "Grill", "Room", "Corner"]
_STREETS = ["Canal Street", "Market Lane", "Ferry Road", "Chapel Row", "Union Avenue"]
_PLEASED = ["was great", "was fresh and tasty", "came quickly", "was fine for the price", "was a little bland"]
_PUT_OFF = ["came on a dirty plate", "made me sick", "was cold and the tables were sticky", "was ok but we saw a mouse"]


def write(folder: Path, rng: np.random.Generator) -> str:
    tables = make_city(seed=rng)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    sources = [f'tables.{name} = "synthetic/inspections/{name}.csv"' for name in tables]
    return "\n".join(["[study.inspections]", 'kind = "inspections"', "capacity = 30", *sources])


def make_city(size: int = 400, effect: float = 1.0, seed: int | np.random.Generator = 0) -> dict[str, pd.DataFrame]:
    """The study's tables. With `effect` at 0 every routine visit is an equal throw of the dice."""
    random = np.random.default_rng(seed)
    businesses = _businesses(size, random)
    habit = random.normal(0, 0.45, size) + 0.5 * (businesses["neighbourhood"] == STRICT_DISTRICT).to_numpy()
    habit += 0.6 * businesses["categories"].str.contains("Buffets").to_numpy()
    bad_spell = random.random((size, DAYS // _SPELL_DAYS)) < 0.25
    inspections = _inspections(businesses, effect * (habit[:, None] + 1.3 * bad_spell), effect, random)
    next_week = businesses.head(20)[["business_id"]].assign(date=START + pd.Timedelta(days=DAYS + 21))
    reviews = _reviews(businesses, bad_spell, random)
    return {"businesses": businesses, "inspections": inspections, "reviews": reviews, "planned": next_week}


def _businesses(size: int, random: np.random.Generator) -> pd.DataFrame:
    def pick(options: list[str]) -> pd.Series:
        return pd.Series(random.choice(options, size), dtype="str")

    districts = pick(list(DISTRICTS))
    zips, north, east = zip(*districts.map(DISTRICTS), strict=True)
    return pd.DataFrame(
        {
            "business_id": [f"B{number:04}" for number in range(size)],
            "name": pick(_FIRST) + " " + pick(_SECOND) + " " + pick(_THIRD),
            "address": pd.Series(random.integers(1, 200, size)).astype("str") + " " + pick(_STREETS),
            "categories": pick(_FORMATS) + "|" + pick(list(DISHES)),
            "price": random.integers(1, 4, size),
            "zip": zips,
            "neighbourhood": districts,
            "latitude": (45 + random.normal(north, 0.33) / 100).round(5),
            "longitude": (-30 + random.normal(east, 0.4) / 60).round(5),
            "noise": pick(["quiet", "average", "loud"]),
            "open": random.random(size) > 0.04,
        }
    )


def _inspections(
    businesses: pd.DataFrame, log_rate: np.ndarray, effect: float, random: np.random.Generator
) -> pd.DataFrame:
    gaps = 35 + random.gamma(3, 40, (len(businesses), 24)).astype(int)
    days = gaps.cumsum(axis=1) - random.integers(35, 150, (len(businesses), 1))
    place, turn = np.nonzero((days >= 0) & (days < DAYS))
    day = days[place, turn]
    counts = random.poisson(np.exp(log_rate[place, day // _SPELL_DAYS])[:, None] * [1.8, 0.3, 0.35])
    routine = pd.DataFrame(counts, columns=["minor", "major", "severe"]).assign(place=place, day=day)
    failed = routine[(routine["severe"] >= 2) & (routine["day"] < DAYS - 7) & (effect > 0)]
    visits = pd.concat([routine, failed.assign(day=failed["day"] + 7)]).sort_values(["day", "place"])
    return _dated(visits, businesses)


def _reviews(businesses: pd.DataFrame, bad_spell: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    size = 50 * len(businesses)
    place, day = random.integers(len(businesses), size=size), random.integers(DAYS, size=size)
    put_off = random.random(size) < np.where(bad_spell[place, day // _SPELL_DAYS], 0.7, 0.02)
    dishes = businesses["categories"].str.split("|").str[1].map(DISHES).to_numpy()[place]
    verdicts = np.where(put_off, random.choice(_PUT_OFF, size), random.choice(_PLEASED, size))
    stars = np.where(put_off, random.integers(1, 4, size), random.integers(3, 6, size))
    rows = pd.DataFrame({"place": place, "day": day, "text": "The " + dishes + " " + verdicts + ".", "stars": stars})
    return _dated(rows, businesses)


def _dated(rows: pd.DataFrame, businesses: pd.DataFrame) -> pd.DataFrame:
    ids, dates = businesses["business_id"].to_numpy()[rows["place"]], START + pd.to_timedelta(rows["day"], unit="D")
    return rows.drop(columns=["place", "day"]).assign(business_id=ids, date=dates.to_numpy()).reset_index(drop=True)

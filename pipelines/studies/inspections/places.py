"""What is known of a business apart from its inspections: its attributes, its chain and its neighbours."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from pipelines.studies.inspections.cuisine import is_format, names_a_cuisine
from pipelines.studies.inspections.history import NEIGHBOURS
from pipelines.studies.inspections.running import NO_GROUP
from pipelines.text.tokens import count_items

SNAPSHOTS = ("stars", "review_count", "checkins")
_LEAST_BUSINESSES, _MOST_VALUES = 15, 60


def indicators(businesses: pd.DataFrame) -> pd.DataFrame:
    """A column of 0 and 1, named (attribute, value), for each value that enough businesses have. Commonest first."""
    lists = {"category": businesses["categories"], "ambience": businesses["ambience"]}
    single = {"price": price_bands(businesses), "type": businesses["facility_type"], **businesses[["noise", "zip"]]}
    lists |= {name: values.str.split("\n").astype(object) for name, values in single.items()}
    blocks = {}
    for name, values in lists.items():
        listed = count_items(values)
        common = listed.commonest(_MOST_VALUES, _LEAST_BUSINESSES)
        blocks[name] = pd.DataFrame(listed.of(common).sign().toarray(), columns=pd.Index(common, dtype="str"))
    return pd.concat(blocks, axis=1)


def price_bands(businesses: pd.DataFrame) -> pd.Series:
    return businesses["price"].map({band: "$" * band for band in range(1, 6)}).astype("str")


def attributes(businesses: pd.DataFrame) -> pd.DataFrame:
    """Model inputs for each place, and a last blank row for unknown ones. Prefixes mark those that need permission."""
    columns = {name: businesses[name] for name in ("price", "latitude", "longitude")}
    columns |= {f"snapshot_{name}": np.log1p(businesses[name]) for name in SNAPSHOTS}
    for (attribute, value), column in indicators(businesses).items():
        if attribute not in ("zip", "price"):  # An area enters through its results, and price as a number.
            is_cuisine = not is_format(value) if attribute == "category" else names_a_cuisine(value)
            columns[f"{'cuisine' if is_cuisine else attribute}_{value}"] = column
    return pd.DataFrame(columns).reindex(range(len(businesses) + 1)).astype(np.float32)


def groups(businesses: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each place's chain, area and nearest neighbours, as `History` takes them."""
    # Branches are often told apart by a number: "Dunkin' Donuts #12".
    names = businesses["name"].str.casefold().str.replace(r"#.*|[\s[:punct:]]", "", regex=True).replace("", None)
    areas = businesses["zip"].fillna(businesses["neighbourhood"])
    return {
        "chain": np.append(pd.factorize(names)[0], NO_GROUP),
        "area": np.append(pd.factorize(areas)[0], NO_GROUP),
        "nearby": _nearest(businesses),
    }


def _nearest(businesses: pd.DataFrame) -> np.ndarray:
    nearby = np.full((len(businesses) + 1, NEIGHBOURS), NO_GROUP, np.int32)
    located = businesses[["latitude", "longitude"]].dropna()
    if len(located) > 1:
        north, east = np.radians(located.to_numpy().T)
        points = np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
        found = np.append(located.index, NO_GROUP)[KDTree(points).query(points, NEIGHBOURS + 1)[1]]
        itself_last = np.argsort(found == located.index.to_numpy()[:, None], axis=1, kind="stable")
        nearby[located.index] = np.take_along_axis(found, itself_last, axis=1)[:, :NEIGHBOURS]
    return nearby

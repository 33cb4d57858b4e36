"""What pages look up in a release beside its methods' answers: names for ids, choices for fields, and the map."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any

import pandas as pd

from palate.answers import as_json
from pipelines.report.part import Chart
from pipelines.tables.values import ids

_MOST_CHOICES = 500
_MOST_MATCHES = 8
# For each kind: the table that lists its things, their id, and their name.
_CATALOGUES = {
    "grocery": ("products", "product_id", "name"),
    "media": ("titles", "item_id", "title"),
    "inspections": ("businesses", "business_id", "name"),
}

_drawing = Lock()  # Matplotlib's settings are global.


@dataclass(frozen=True)
class Lookups:
    study: Any

    @cached_property
    def choices(self) -> dict[str, list[str]]:
        """The values that a field may take, by the field's name."""
        match self.study.kind:
            case "grocery":
                return {"aisle": self.study.aisles}
            case "media":
                return {"type": self.study.types, "genre": self.study.genres}
            case "inspections":
                return _levels(self._priorities, ["neighbourhood", "zip", "facility_type"])
            case "tabular":
                return _levels(self.study.table("rows"), self.study.categories)
        return {}

    @cached_property
    def segments(self) -> list[dict[str, Any]]:
        return as_json(self.study.table("segments"))["results"] if "segments" in self.study.tables else []

    @cached_property
    def customers(self) -> pd.DataFrame:
        return self.study.table("customers").set_index("customer_id")

    @cached_property
    def at_risk(self) -> str:
        """What an inspections study's risk counts."""
        return "severe violations" if "severe" in self.study.table("inspections") else "violations"

    def things(self, wanted: Iterable[str]) -> list[dict[str, Any]]:
        """The catalogue's rows for those of the ids that it has."""
        places = self._ids.get_indexer(list(dict.fromkeys(wanted)))
        return as_json(self._catalogue.iloc[places[places >= 0]])["results"]

    def named(self, text: str) -> list[dict[str, Any]]:
        """The things whose name holds the text, or whose id it is."""
        names, wanted = self._catalogue[_CATALOGUES[self.study.kind][2]].fillna(""), text.strip()
        matches = names.str.lower().str.contains(wanted.lower(), regex=False) | (self._ids == wanted)
        return as_json(self._catalogue[matches].head(_MOST_MATCHES))["results"]

    def outlook(self, business_id: str) -> dict[str, Any] | None:
        """An open business's risk, with its place among the others."""
        ranked = self._priorities.assign(place=range(1, len(self._priorities) + 1), of=len(self._priorities))
        return next(iter(as_json(ranked[ranked.business_id == business_id])["results"]), None)

    def maps(self, worklist: pd.DataFrame, filters: Collection[str]) -> list[Chart]:
        from pipelines.studies.inspections.maps import draw_maps

        around = self._priorities
        for column in {"neighbourhood", "zip"} & set(filters):
            around = around[around[column].isin(around[column][around.business_id.isin(worklist.business_id)])]
        with _drawing:
            return draw_maps(around, worklist)

    @cached_property
    def _priorities(self) -> pd.DataFrame:
        return self.study.table("priorities")

    @cached_property
    def _catalogue(self) -> pd.DataFrame:
        return self.study.table(_CATALOGUES[self.study.kind][0])

    @cached_property
    def _ids(self) -> pd.Index:
        return pd.Index(self._catalogue[_CATALOGUES[self.study.kind][1]].to_numpy(object), object)


def _levels(rows: pd.DataFrame, columns: Iterable[str]) -> dict[str, list[str]]:
    found = {name: sorted(ids(rows[name]).dropna().unique()) for name in columns}
    return {name: levels for name, levels in found.items() if len(levels) <= _MOST_CHOICES}

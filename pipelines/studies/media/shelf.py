"""The published titles, as a query sees them: looked up by id, filtered, and listed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pipelines.recommend.histories import Indices, Mask
from pipelines.recommend.scorer import Texts
from pipelines.settings import PalateError, unknown
from pipelines.studies.media.lists import Variety
from pipelines.text.tokens import Counts, count_items

_SHOWN = ["item_id", "title", "type", "year", "mean_score"]


@dataclass(frozen=True)
class Shelf:
    titles: pd.DataFrame
    """Numbered as the models have them, with the blank last row that stands in for an unknown title."""

    @classmethod
    def of(cls, published: pd.DataFrame) -> "Shelf":
        return cls(published.reindex(range(len(published) + 1)).fillna(dict.fromkeys(["edition", "franchise"], "")))

    def __len__(self) -> int:
        return len(self.titles)

    def numbers(self, ids: Any) -> Indices:
        """-1 for an id that is not here."""
        return self._ids.get_indexer(ids)

    def number(self, item_id: str) -> int:
        (found,) = self.numbers([item_id])
        if found < 0:
            raise PalateError(f"There is no title with the id {item_id!r}. Use search to find a title's id.")
        return int(found)

    def is_named(self, text: str) -> Mask:
        """The titles with exactly this name, in any case."""
        return (self._plain_names == text.strip().lower()).to_numpy()

    def allowed(
        self,
        type: str | None = None,
        genre: str | None = None,
        since: int | None = None,
        until: int | None = None,
        least_score: float | None = None,
        exclude: Sequence[str] = (),
    ) -> Mask:
        """A title whose year or score is unknown does not pass a filter on it."""
        allowed = np.ones(len(self), bool)
        allowed[[-1, *self.numbers(exclude)]] = False
        for what, name, labels in (("type", type, self._types), ("genre", genre, self._genres)):
            if name:
                columns = np.flatnonzero(labels.terms.str.casefold() == name.strip().casefold())
                if not len(columns):
                    raise PalateError(unknown(what, name, labels.terms))
                allowed &= labels.matrix[:, columns].sum(axis=1) > 0
        for column, bound, sign in (("year", since, 1), ("year", until, -1), ("mean_score", least_score, 1)):
            if bound is not None:
                allowed &= sign * self.titles[column].to_numpy(float) >= sign * bound
        return allowed

    def listing(self, items: Indices, scores: Any, reasons: Any, note: str = "", **more: Any) -> pd.DataFrame:
        shown = self._shown.take(items).reset_index(drop=True)
        shown = shown.assign(score=np.asarray(scores, float), reason=pd.array(reasons, "str"), **more)
        if note:
            shown.attrs["note"] = note
        return shown

    @cached_property
    def names(self) -> Texts:
        return self.titles.title.fillna("").to_numpy(object)

    @cached_property
    def variety(self) -> Variety:
        return Variety.of(self.titles)

    @property
    def types(self) -> list[str]:
        return sorted(self._types.terms)

    @property
    def genres(self) -> list[str]:
        return sorted(self._genres.terms)

    @cached_property
    def _shown(self) -> pd.DataFrame:
        return self.titles[_SHOWN].astype({"year": "Int64"}).round({"mean_score": 2})

    @cached_property
    def _plain_names(self) -> pd.Series:
        return self.titles.title.str.lower()

    @cached_property
    def _ids(self) -> pd.Index:
        return pd.Index(self.titles.item_id.iloc[:-1], dtype=object)

    @cached_property
    def _types(self) -> Counts:
        return count_items([[kind] if isinstance(kind, str) else [] for kind in self.titles.type.tolist()])

    @cached_property
    def _genres(self) -> Counts:
        return count_items(self.titles.genres)

"""What users ask of a published blend study."""

from functools import cached_property
from typing import Annotated, Literal

import pandas as pd
from pydantic import Field

from pipelines.settings import PalateError
from pipelines.studies.blend.cards import card_notes, measure_out, whole_egg_batch
from pipelines.studies.blend.settings import Batch
from pipelines.studies.study import Study, method


class BlendStudy(Study):
    @property
    def menu(self) -> dict[str, str]:
        return {"styles": "Styles", "card": "Recipe cards", "outliers": "Outliers"}

    @method
    def styles(self) -> pd.DataFrame:
        """The blends, largest first, each with its name, its usual oven and its nearest real recipe."""
        return self._blends["styles"].copy()

    @method
    def card(
        self,
        blend: Annotated[int, Field(ge=1, description="Which blend. 1 is the commonest style.")] = 1,
        batch: Batch | None = None,
        units: Annotated[Literal["cups", "grams"], Field(description="How amounts are written.")] = "cups",
    ) -> pd.DataFrame:
        """One blend as a recipe: a row for each ingredient, rounded to what can be measured."""
        frames = (self._blends[name] for name in ("styles", "items", "ranges"))
        styles, items, ranges = (frame[frame.blend == blend] for frame in frames)
        if styles.empty:
            raise PalateError(f"There is no blend {blend}. The last is {len(self._blends['styles'])}.")
        style, batch = styles.iloc[0], batch or self.settings["batch"]
        measured = measure_out(items, batch).reset_index(drop=True)
        made = whole_egg_batch(items, batch)
        resized = [f"This is {made:.3g} times the usual batch, to keep the eggs whole."] * (
            abs(made / batch - 1) > 0.01
        )
        card = measured.assign(text=measured.metric if units == "grams" else measured.text)
        card = card[["text", "ingredient", "grams", "optional", "used_by"]]
        card.attrs = {"title": style["name"], "note": " ".join([*resized, *card_notes(style, measured, ranges)])}
        return card

    @method
    def outliers(self) -> pd.DataFrame:
        """The recipes that were set aside, each with its reason."""
        return self._outliers.copy()

    @cached_property
    def dendrogram(self) -> str | None:
        """The recipes' family tree as SVG, if there were enough of them."""
        return self.model("dendrogram")["svg"].decode() if self.has_model("dendrogram") else None

    @cached_property
    def _blends(self) -> dict[str, pd.DataFrame]:
        return self.model("blends")

    @cached_property
    def _outliers(self) -> pd.DataFrame:
        return self.table("outliers")

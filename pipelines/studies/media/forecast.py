"""The served prediction of a score: a collaborative model, and boosted trees that correct it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pipelines.recommend.histories import Floats, Histories, Indices
from pipelines.recommend.hybrid import SIGNALS
from pipelines.recommend.predictors import Predictor
from pipelines.recommend.scorer import restored, saved


@dataclass(frozen=True)
class Forecaster:
    base: Predictor
    people: pd.DataFrame
    """Statistics of each person's scores."""
    items: pd.DataFrame
    trees: bytes = b""
    """LightGBM's text. Empty where trees did not help."""

    def features(self, histories: Histories, people: Indices, items: Indices, is_critic: Any) -> pd.DataFrame:
        parts = (self.people.take(people).add_prefix("person_"), self.items.take(items).add_prefix("item_"))
        details = pd.DataFrame(self.base.details(histories, people, items))
        table = pd.concat([details, *(part.reset_index(drop=True) for part in parts)], axis=1)
        days_apart = table.person_median_day - table.item_median_day
        return table.assign(is_critic=np.asarray(is_critic), days_apart=days_apart).astype(np.float32)

    def predict(self, histories: Histories, people: Indices, items: Indices, is_critic: Any) -> Floats:
        return corrected(self.features(histories, people, items, is_critic), self.trees)

    def state(self) -> dict[str, Any]:
        return vars(self) | {"base": saved(self.base)}

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        return cls(restored(state["base"], SIGNALS), state["people"], state["items"], state["trees"])


def corrected(features: pd.DataFrame, trees: bytes, rounds: int | None = None) -> Floats:
    predicted = features.predicted.to_numpy(float)
    if not trees or features.empty:
        return predicted
    from lightgbm import Booster

    return predicted + Booster(model_str=trees.decode()).predict(features.to_numpy(), num_iteration=rounds)

"""A supervised model as it is served: encoder, predictor and intervals. It needs none of the training code."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from pipelines.learn.conformal import Intervals
from pipelines.learn.encoding import Encoder
from pipelines.learn.inputs import Inputs
from pipelines.learn.predictors import PREDICTORS, Predictor

_DRIVERS_SHOWN = 3


@dataclass(frozen=True)
class Model:
    encoder: Encoder
    predictor: Predictor
    typical: np.ndarray
    """Each feature's median."""
    bounds: tuple[float, float]
    classes: list[Any]
    """Empty for a number."""
    intervals: Intervals | None = None
    least_plausible: float = 0

    def estimate(self, features: np.ndarray) -> np.ndarray:
        if not len(features):
            return np.zeros((0, len(self.encoder.outputs)))
        return np.clip(self.predictor.predict(features), *self.bounds)

    def predict(self, inputs: Inputs, drivers: bool = False) -> pd.DataFrame:
        features = self.encoder.transform(inputs)
        answer = self.answer(self.estimate(features))
        return answer.assign(drivers=_in_words(self.effects(features))) if drivers else answer

    def answer(self, estimates: np.ndarray) -> pd.DataFrame:
        """predicted, low and high. For classes, low and high are the first and last of those that are plausible."""
        if self.intervals:
            low, high = self.intervals.around(estimates[:, 0]).T
            return pd.DataFrame({"predicted": estimates[:, 0], "low": low, "high": high})
        classes = np.array(self.classes)
        plausible = estimates >= np.minimum(self.least_plausible, estimates.max(axis=1, keepdims=True))
        picks = {
            "predicted": estimates.argmax(axis=1),
            "low": plausible.argmax(axis=1),
            "high": -1 - plausible[:, ::-1].argmax(axis=1),
        }
        chances = {f"p_{output}": estimates[:, place] for place, output in enumerate(self.encoder.outputs)}
        return pd.DataFrame({name: classes[picked] for name, picked in picks.items()} | chances)

    def effects(self, features: np.ndarray) -> pd.DataFrame:
        """How far each feature moves each prediction (or its class's probability), against a typical value of it."""
        estimates = self.estimate(features)
        rows, shown = np.arange(len(features)), estimates.argmax(axis=1)
        moved = {}
        for place, name in enumerate(self.encoder.names):
            usual = features.copy()
            usual[:, place] = self.typical[place]
            moved[name] = (estimates - self.estimate(usual))[rows, shown]
        return pd.DataFrame(moved, rows).mask(np.isnan(features), 0)

    def state(self) -> dict[str, Any]:
        predictor: Any = self.predictor
        return vars(self) | {
            "encoder": self.encoder.state(),
            "predictor": [
                type(predictor).__name__,
                {field.name: getattr(predictor, field.name) for field in fields(predictor)},
            ],
            "intervals": self.intervals and vars(self.intervals),
        }

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> "Model":
        form, arrays = state["predictor"]
        intervals = state["intervals"] and Intervals(**state["intervals"])
        parts: dict[str, Any] = {"encoder": Encoder.restore(state["encoder"]), "predictor": PREDICTORS[form](**arrays)}
        return cls(**{**state, **parts, "intervals": intervals})


def _in_words(effects: pd.DataFrame) -> list[str]:
    values, names = effects.to_numpy(), effects.columns.to_numpy()
    largest = np.argsort(-np.abs(values), axis=1)[:, :_DRIVERS_SHOWN]
    return [
        "; ".join(f"{name} {value:+.2g}" for name, value in zip(names[top], row[top], strict=True) if abs(value) > 1e-9)
        for row, top in zip(values, largest, strict=True)
    ]

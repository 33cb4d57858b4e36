"""A weighted sum of other scorers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pipelines.recommend.bayesian import BayesianFactorization
from pipelines.recommend.correlation import Correlation
from pipelines.recommend.histories import Floats, Histories, Indices
from pipelines.recommend.likeness import Likeness
from pipelines.recommend.predictors import Biases, Mean, TruncatedSvd
from pipelines.recommend.scorer import Scorer, Texts, restored, saved

_WORTH_NAMING = 0.1  # A smaller personal push, in log odds, is not why an item is on the list.


@dataclass(frozen=True)
class Fame(Scorer):
    """Popularity on a log scale, which is how it adds to log odds."""

    standing: Floats

    @classmethod
    def fit(cls, histories: Histories, groups: Indices) -> Self:
        """Each item is measured against its own group, so that a group which nobody has reviewed is not buried."""
        logs = np.log1p(np.bincount(histories.matrix.indices, minlength=histories.n_items))
        return cls((logs - np.bincount(groups, logs)[groups] / np.bincount(groups)[groups]).astype(np.float32))

    def score(self, histories: Histories) -> Floats:
        return np.tile(self.standing, (len(histories), 1))

    def explain(self, histories: Histories, people: Indices, items: Indices, names: Texts) -> Texts:
        return np.where(self.standing[items] > 0, "Widely reviewed", "No closer match is left").astype(object)


SIGNALS = (Fame, Mean, Biases, TruncatedSvd, Correlation, BayesianFactorization, Likeness)


def weighted(scores: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    return np.asarray(sum(weights[name] * values for name, values in scores.items() if name in weights), np.float32)


@dataclass(frozen=True)
class Hybrid(Scorer):
    """Its scores are log odds, up to a constant for each person, that an item is the next one that they like."""

    signals: Mapping[str, Scorer]
    weights: Mapping[str, float]

    def score(self, histories: Histories) -> Floats:
        return weighted(self.parts(histories), self.weights)

    def parts(self, histories: Histories) -> dict[str, Floats]:
        """The scores of the first signal, and of each other that has any weight."""
        used = [name for place, name in enumerate(self.signals) if self.weights.get(name) or not place]
        return {name: self.signals[name].score(histories) for name in used}

    def explain(self, histories: Histories, people: Indices, items: Indices, names: Texts) -> Texts:
        return self.reasons(self.parts(histories), histories, people, items, names)

    def reasons(
        self, parts: Mapping[str, Floats], histories: Histories, people: Indices, items: Indices, names: Texts
    ) -> Texts:
        """The reason of the signal that the history raised most over an empty one, or else of the first signal."""
        nobody = Histories.of_scores([], [], [], (1, histories.n_items))
        gains = {name: scores - self.signals[name].score(nobody) for name, scores in parts.items()}
        pushes = np.array(
            [
                self.weights.get(name, 0) * (gain[people, items] - gain.mean(axis=1)[people])
                for name, gain in gains.items()
            ]
        )
        winners = np.where(pushes.max(axis=0) > _WORTH_NAMING, pushes.argmax(axis=0), 0)
        reasons = np.empty(len(items), object)
        for place, name in enumerate(parts):
            if (wins := winners == place).any():
                reasons[wins] = self.signals[name].explain(histories, people[wins], items[wins], names)
        return reasons

    def state(self) -> dict[str, Any]:
        signals = [{"name": name, **saved(signal)} for name, signal in self.signals.items()]
        return {"signals": signals, "weights": dict(self.weights)}

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        return cls({signal["name"]: restored(signal, SIGNALS) for signal in state["signals"]}, state["weights"])

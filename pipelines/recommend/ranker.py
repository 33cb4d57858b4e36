"""Boosted trees that rank each customer's candidates by the chance of being in the next basket."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from pipelines.recommend.candidates import Evidence
from pipelines.recommend.features import habits
from pipelines.recommend.histories import Floats, Histories, Indices
from pipelines.recommend.scorer import Scorer, Texts, as_text


@dataclass(frozen=True)
class Ranker(Scorer):
    evidence: Evidence
    trees: str  # LightGBM's text form

    def score(self, histories: Histories) -> Floats:
        scores = self.evidence.neighbours.score(histories)
        candidates = self.evidence.candidates(histories, scores)
        if len(candidates.items):
            chances = self._booster.predict(candidates.table(), num_threads=1)
            # The rest of the catalogue follows the candidates, in the neighbours' order, so filters never run dry.
            least = np.ones(len(histories))
            np.minimum.at(least, candidates.people, chances)
            scores *= least.astype(np.float32)[:, None]
            scores[candidates.people, candidates.items] = chances
        return scores

    def explain(self, histories: Histories, people: Indices, items: Indices, names: Texts) -> Texts:
        reasons = self.evidence.neighbours.explain(histories, people, items, names)
        habit = habits(histories).at(people, items)
        cycle = np.rint(np.nan_to_num(habit["cycle_days"]))
        regular = (habit["times"] >= 3) & (cycle >= 2)
        reasons[(habit["orders_since_last"] == 0) & (histories.n_visits[people] > 1)] += ", including the last"
        reasons[regular] += "; about every " + as_text(cycle[regular]) + " days"
        return reasons

    def state(self) -> dict[str, Any]:
        return {"evidence": self.evidence.state(), "trees": self.trees}

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        return cls(Evidence.restore(state["evidence"]), state["trees"])

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.trees)

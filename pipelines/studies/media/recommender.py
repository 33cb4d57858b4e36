"""Answers from a release's models: predicted scores, a visitor's list, and a title's neighbours."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from pipelines.recommend.correlation import LEAST_SHARED, CoScores
from pipelines.recommend.histories import Floats, Histories, Indices, Mask
from pipelines.recommend.hybrid import Hybrid, weighted
from pipelines.recommend.likeness import Likeness
from pipelines.recommend.ranking import shortfall
from pipelines.studies.media.forecast import Forecaster
from pipelines.studies.media.scales import ROLES, Role, Scale
from pipelines.studies.media.shelf import Shelf

By = Literal["hybrid", "summary", "critics", "correlation"]

MOST_REVIEWED = "most_reviewed"  # The signal `popularity` compares titles within their type. The baseline must not.
_LEAST_LIKENESS = 1e-6


@dataclass(frozen=True)
class Recommender:
    shelf: Shelf
    model: Callable[[str], Mapping[str, Any]]
    """Loads one of the release's models by name."""

    @cached_property
    def options(self) -> Mapping[str, Any]:
        return self.model("options")

    def scale(self, role: Role | None = None) -> Scale:
        return Scale(**self.options["scales"][role or self.options["role"]])

    def predict(self, reviewer_ids: Any, item_ids: Any, roles: pd.Series) -> pd.DataFrame:
        people, is_critic = self.find(reviewer_ids, roles)
        items = self.shelf.numbers(item_ids)
        common = self._forecaster.predict(
            self._histories, people % len(self._histories), items % len(self.shelf), is_critic
        )
        predicted = np.where(
            is_critic, self.scale("critic").from_common(common), self.scale("user").from_common(common)
        )
        role = np.where(is_critic, "critic", "user")
        return pd.DataFrame(
            {"predicted": predicted, "role": role, "known_reviewer": people >= 0, "known_item": items >= 0}
        )

    def find(self, reviewer_ids: Any, roles: pd.Series) -> tuple[Indices, Mask]:
        """Each reviewer's number (-1 for a stranger) and whether they are a critic. Without a role, users win."""
        users, critics = (self._reviewers[role].get_indexer(reviewer_ids) for role in ROLES)
        seems_critic = (users < 0) & ((critics >= 0) | (self.options["role"] == "critic"))
        is_critic = np.where(roles.isna(), seems_critic, roles == "critic")
        return np.where(is_critic, np.where(critics < 0, -1, critics + len(self._reviewers["user"])), users), is_critic

    def history_of(self, reviewer_id: str, role: Role | None) -> dict[int, float]:
        people, _ = self.find([reviewer_id], pd.Series([role], dtype="str"))
        scores = self._histories.take(people % len(self._histories)).matrix
        return dict(zip(scores.indices.tolist(), scores.data.tolist(), strict=True))

    def recommend(
        self, known: Mapping[int, float], k: int, allowed: Mask, per_franchise: int | None, popularity: float
    ) -> pd.DataFrame:
        """`known` holds scores on the common scale, by title number."""
        history = self._history(known)
        hybrid = Hybrid(self._hybrid.signals, self._weights(list(known), popularity))
        parts = hybrid.parts(history)
        items, scores, note = self._top(weighted(parts, hybrid.weights), k, allowed, history, per_franchise)
        if not self.options["is_personal"]:
            note = f"A fallback list of widely reviewed titles: personal lists did no better in testing. {note}"
        elif not known:
            note = f"A fallback list, the same for everyone: there are no scores to go on. {note}"
        reasons = hybrid.reasons(parts, history, np.zeros(len(items), int), items, self.shelf.names)
        return self.shelf.listing(items, scores, reasons, note.strip())

    def similar(self, item: int, by: By, k: int, allowed: Mask, per_franchise: int | None) -> pd.DataFrame:
        history, name = self._history({item: self.scale().high}), self.shelf.names[item]
        if by == "correlation":
            pearson = self._co_scores.pearson(np.array([item]))
            likeness, lack = pearson.shrunk[0], f"shares {LEAST_SHARED} reviewers and a trend with no other title"
        elif by == "hybrid":
            likeness, lack = (
                self._by_likeness.score(history)[0],
                "has no text, genre or fans in common with another title",
            )
        else:
            likeness = self._likenesses[by].like(item) if by in self._likenesses else np.zeros(len(self.shelf))
            lack = f"has no {'summary' if by == 'summary' else 'text by critics'} with known words to compare"
        alike = likeness > _LEAST_LIKENESS
        items, scores, note = self._top(likeness[None], k, allowed & alike, history, per_franchise)
        if not np.delete(alike, item).any():
            note = f"No match: {name} {lack}."
        if by == "correlation":
            raw, shared = pearson.raw[0, items].astype(float), pearson.shared[0, items].astype(int)
            overlaps = [
                f"Correlation {r:.2f} with {name}, over {n} reviewers" for r, n in zip(raw, shared, strict=True)
            ]
            return self.shelf.listing(items, scores, overlaps, note, correlation=raw, shared_reviewers=shared)
        scorer = self._by_likeness if by == "hybrid" else self._likenesses.get(by, self._by_likeness)
        reasons = scorer.explain(history, np.zeros(len(items), int), items, self.shelf.names)
        return self.shelf.listing(items, scores, reasons, note)

    def _weights(self, items: list[int], popularity: float) -> dict[str, float]:
        """The more of the rated titles that nobody has reviewed, the more the list goes by content alone."""
        if not self.options["is_personal"]:
            return {MOST_REVIEWED: 1}
        content = self.options["content_weights"]
        unscored = self.shelf.titles.mean_score.isna().to_numpy()[items].mean() if items and content else 0
        weights = {
            name: (1 - unscored) * weight + unscored * content.get(name, 0)
            for name, weight in self._hybrid.weights.items()
        }
        return weights | {"popularity": weights["popularity"] * popularity}

    def _top(
        self, scores: Floats, k: int, allowed: Mask, history: Histories, per_franchise: int | None
    ) -> tuple[Indices, Floats, str]:
        variety = self.shelf.variety
        lists = variety.top(
            scores, k, allowed & variety.new_to(history), per_franchise or self.options["per_franchise"]
        )
        _, _, items, values = lists.entries()
        return items, values, shortfall(lists, k)

    def _history(self, known: Mapping[int, float]) -> Histories:
        return Histories.of_scores([0] * len(known), list(known), list(known.values()), (1, len(self.shelf)))

    @cached_property
    def _reviewers(self) -> dict[Role, pd.Index]:
        reviewers = self.model("scores")["reviewers"]
        return {role: pd.Index(reviewers.reviewer_id[reviewers.role == role]) for role in ROLES}

    @cached_property
    def _histories(self) -> Histories:
        matrix = self.model("scores")["matrix"].tocoo()
        return Histories.of_scores(matrix.row, matrix.col, matrix.data, matrix.shape)

    @cached_property
    def _co_scores(self) -> CoScores:
        return CoScores.of(self._histories)

    @cached_property
    def _forecaster(self) -> Forecaster:
        return Forecaster.restore(self.model("forecaster"))

    @cached_property
    def _hybrid(self) -> Hybrid:
        return Hybrid.restore(self.model("hybrid"))

    @cached_property
    def _likenesses(self) -> dict[str, Likeness]:
        return {name: signal for name, signal in self._hybrid.signals.items() if isinstance(signal, Likeness)}

    @cached_property
    def _by_likeness(self) -> Hybrid:
        return Hybrid(self._likenesses, {**self._hybrid.weights, **self.options["content_weights"]})

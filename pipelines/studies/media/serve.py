"""What users ask of a published media study."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat

from pipelines.recommend.ranking import top_k
from pipelines.settings import PalateError, unknown
from pipelines.studies.media.recommender import By, Recommender
from pipelines.studies.media.scales import ROLES, Role
from pipelines.studies.media.sentiment.serve import SentimentMethods
from pipelines.studies.media.shelf import Shelf
from pipelines.studies.media.tables import PAIRS
from pipelines.studies.study import MOST_RESULTS, Id, K, Text, method, noted
from pipelines.tables.contract import Contract

if TYPE_CHECKING:
    from pipelines.text.doc2vec import Doc2Vec
    from pipelines.text.search import SearchIndex

Source = Literal["summary", "critics"]
Type = Annotated[Text | None, Field(description="Only this type, such as game, movie or tv.")]
Genre = Annotated[Text | None, Field(description="Only this genre.")]
Since = Annotated[int | None, Field(ge=0, le=9999, description="Only titles released in this year or later.")]
Until = Annotated[int | None, Field(ge=0, le=9999, description="Only titles released in this year or earlier.")]
LeastScore = Annotated[FiniteFloat | None, Field(description="Only titles whose mean_score is at least this.")]
Exclude = Annotated[Sequence[Id], Field(description="Titles to leave out, by id.")]
PerFranchise = Annotated[int | None, Field(ge=1, le=MOST_RESULTS, description="The most titles from one franchise.")]


class MediaStudy(SentimentMethods):
    @property
    def menu(self) -> dict[str, str]:
        reading = {"sentiment": "Check a review", "mismatches": "Mismatches"} if self.has_model("sentiment") else {}
        return {
            "search": "Find a title",
            "recommend": "For you",
            **reading,
            "similar_words": "Words",
            "predict": "Predict a score",
        }

    @property
    def inputs(self) -> Contract:
        return PAIRS

    @property
    def scale(self) -> tuple[float, float]:
        """The range of a visitor's ratings and of mean_score: the users', or the critics' if they are alone."""
        scale = self._recommender.scale()
        return scale.low, scale.high

    @property
    def types(self) -> list[str]:
        return self._shelf.types

    @property
    def genres(self) -> list[str]:
        return self._shelf.genres

    @method
    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The score that each reviewer would give each title, on that reviewer's scale."""
        rows = self._typed(PAIRS, frame)
        if len(rows) and (missing := [name for name in ("reviewer_id", "item_id") if _lacks(frame, rows, name)]):
            raise PalateError(f"predict needs the columns reviewer_id and item_id, and there is no {missing[0]}.")
        roles = rows.role.str.lower()
        for role in set(roles.dropna()) - set(ROLES):
            raise PalateError(unknown("role", role, ROLES))
        return self._recommender.predict(rows.reviewer_id, rows.item_id, roles).set_axis(frame.index)

    @method
    def recommend(
        self,
        ratings: Annotated[dict[Id, FiniteFloat] | None, Field(description="A visitor's scores, by id.")] = None,
        k: K = 10,
        type: Type = None,
        genre: Genre = None,
        since: Since = None,
        until: Until = None,
        least_score: LeastScore = None,
        exclude: Exclude = (),
        reviewer: Annotated[Id | None, Field(description="Start from this reviewer's scores.")] = None,
        role: Annotated[Role | None, Field(description="Whose scale: by default the users', if any scored.")] = None,
        per_franchise: PerFranchise = None,
        popularity: Annotated[float, Field(ge=0, le=1, description="Lower it to find lesser-known titles.")] = 1,
    ) -> pd.DataFrame:
        """Titles for someone who has rated a few, with a reason for each."""
        recommender, ratings = self._recommender, ratings or {}
        scale = recommender.scale(role)
        for item_id, score in ratings.items():
            if not scale.low <= score <= scale.high:
                raise PalateError(f"The score for {item_id!r} must be from {scale.low:g} to {scale.high:g}.")
        known = recommender.history_of(reviewer, role) if reviewer else {}
        notes = [f"No scores are on record for {reviewer!r}."] if reviewer and not known else []
        items = self._shelf.numbers(list(ratings))
        known |= {
            item: scale.to_common(score) for item, score in zip(items, ratings.values(), strict=True) if item >= 0
        }
        if strangers := [repr(item_id) for item_id, item in zip(ratings, items, strict=True) if item < 0]:
            notes.append(f"Ratings of unknown titles are left out: {', '.join(strangers[:5])}.")
        allowed = self._shelf.allowed(type, genre, since, until, least_score, exclude)
        found = recommender.recommend(known, k, allowed, per_franchise, popularity)
        return noted(found, *notes, found.attrs.get("note", ""))

    @method
    def similar(
        self,
        item_id: Id,
        by: Annotated[By, Field(description="What makes titles alike.")] = "hybrid",
        k: K = 10,
        type: Type = None,
        genre: Genre = None,
        since: Since = None,
        until: Until = None,
        least_score: LeastScore = None,
        exclude: Exclude = (),
        per_franchise: PerFranchise = None,
    ) -> pd.DataFrame:
        """Titles like this one: by summary, by what critics wrote, by correlated scores, or by the hybrid."""
        allowed = self._shelf.allowed(type, genre, since, until, least_score, exclude)
        return self._recommender.similar(self._shelf.number(item_id), by, k, allowed, per_franchise)

    @method
    def search(
        self,
        text: Annotated[Text, Field(description="Part of a title, or words from its summary.")],
        k: K = 10,
        type: Type = None,
        genre: Genre = None,
    ) -> pd.DataFrame:
        """Find titles. Typing slips and unfinished words are forgiven."""
        allowed = self._shelf.allowed(type, genre)
        by_name, by_anything = (index.search(text, MOST_RESULTS, allowed[:-1]) for index in self._indexes)
        # A title whose name has the words outranks one that only mentions them, and the very name outranks both.
        scores = np.zeros(len(allowed))
        for found in (by_name, by_anything):
            scores[found.rows] += found.scores
        scores += scores.max() * self._shelf.is_named(text)
        _, _, items, best = top_k(scores[None], k, allowed & (scores > 0)).entries()
        reasons = np.where(np.isin(items, by_name.rows), "Its title matches", "Its summary or genres match")
        return self._shelf.listing(items, best, reasons, "" if len(best) else "No match.")

    @method
    def to_rate(self, k: K = 10, type: Type = None, genre: Genre = None) -> pd.DataFrame:
        """Well-known titles for a new visitor to rate, no two from one franchise. The score counts their reviews."""
        titles = self._shelf.titles
        counts = (titles.n_user_reviews + titles.n_critic_reviews).fillna(0).to_numpy(float)
        _, _, items, scores = self._shelf.variety.top(counts[None], k, self._shelf.allowed(type, genre), 1).entries()
        return self._shelf.listing(items, scores, [f"{count:,.0f} reviews" for count in scores])

    @method
    def similar_words(
        self,
        word: Text,
        k: K = 10,
        by: Annotated[Source | None, Field(description="Whose wording. By default, whichever uses the word.")] = None,
    ) -> pd.DataFrame:
        """Words that are used like this one, in summaries or by critics."""
        for source in [by] if by else get_args(Source):
            if source in self._words and len(found := self._words[source].similar_words(word, k)):
                return found
        nothing = pd.DataFrame({"word": pd.Series(dtype="str"), "score": pd.Series(dtype=float)})
        return noted(nothing, "No match: no known words." if self._words else "There is no text to learn words from.")

    @cached_property
    def _shelf(self) -> Shelf:
        return Shelf.of(self.table("titles"))

    @cached_property
    def _recommender(self) -> Recommender:
        return Recommender(self._shelf, self.model)

    @cached_property
    def _indexes(self) -> list["SearchIndex"]:
        from pipelines.text.search import SearchIndex

        saved = self.model("search")
        return [SearchIndex.restore(saved[name]) for name in ("names", "everything")]

    @cached_property
    def _words(self) -> dict[str, "Doc2Vec"]:
        from pipelines.text.doc2vec import Doc2Vec

        return {source: Doc2Vec.from_state(saved) for source, saved in self.model("words").items()}


def _lacks(frame: pd.DataFrame, rows: pd.DataFrame, column: str) -> bool:
    return column not in frame and bool(rows[column].isna().all())

"""What users ask of a published media study about the text of reviews."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from pipelines.settings import PalateError
from pipelines.studies.media.scales import Role
from pipelines.studies.study import LONGEST_TEXT, Id, K, Study, method
from pipelines.text.sentiment.scale import disagrees, share_of

if TYPE_CHECKING:
    from pipelines.text.sentiment.model import SentimentModel


def _listed(given: Any) -> Any:
    """One value, or a column of a frame, as a list with None for each blank."""
    if not pd.api.types.is_list_like(given):
        return None if given is None else [given]
    return [None if pd.isna(value) is True or value == "" else value for value in given]


def _shortened(text: Any) -> Any:
    half = LONGEST_TEXT // 2
    return f"{text[:half]} {text[-half:]}" if isinstance(text, str) and len(text) > LONGEST_TEXT else text


Review = Annotated[str | None, BeforeValidator(_shortened)]


class SentimentMethods(Study):
    @method
    def sentiment(
        self,
        texts: Annotated[Sequence[Review], BeforeValidator(_listed), Field(description="The reviews' texts.")],
        scores: Annotated[
            Sequence[float | None] | None, BeforeValidator(_listed), Field(description="The score given with each.")
        ] = None,
        role: Annotated[
            Role | None, Field(description="Whose scale: by default the users', if they wrote any.")
        ] = None,
    ) -> pd.DataFrame:
        """How positive each review reads, the score that it suggests and why, and whether the given score agrees."""
        from pipelines.text.doc2vec import NO_KNOWN_WORDS

        model, default_role = self._sentiment
        role = role or default_role
        low, high = self.settings[f"{role}_scale"]
        read = model.read(texts, role)
        answers = read.assign(share=low + read.share * (high - low)).rename(columns={"share": "score"})
        unread, is_blind = read.positive.isna(), not model.blend.weights
        if scores is not None:
            given = np.array(scores, float)
            if len(given) != len(texts):
                raise PalateError(
                    f"Give one score for each text: there are {len(texts)} texts and {len(given)} scores."
                )
            for score in given[(given < low) | (given > high)]:
                raise PalateError(
                    f"A score of {score:g} is off the {role}s' scale, which runs from {low:g} to {high:g}."
                )
            agrees = pd.Series(~disagrees(read.positive, read.share, share_of(given, (low, high))), dtype="boolean")
            answers.insert(2, "agrees", agrees.mask(unread | np.isnan(given) | is_blind))
        answers["note"] = pd.Series(np.where(unread, NO_KNOWN_WORDS, ""), dtype="str")
        if is_blind:
            answers.attrs["note"] = "No model read these reviews better than chance, so every text gets the average."
        elif unread.any():
            answers.attrs["note"] = f"No score for {unread.sum():,} of {len(texts):,}: {NO_KNOWN_WORDS}."
        return answers

    @method
    def mismatches(
        self,
        k: K = 20,
        role: Annotated[Role | None, Field(description="Only users' reviews, or critics'.")] = None,
        item_id: Annotated[Id | None, Field(description="Only reviews of this title.")] = None,
    ) -> pd.DataFrame:
        """Reviews whose text and score disagree, the clearest first."""
        queue = self._mismatches
        for column, wanted in {"role": role, "item_id": item_id}.items():
            if wanted:
                queue = queue[queue[column] == wanted]
        queue = queue.head(k).reset_index(drop=True)
        if queue.empty:
            was_read = self.has_model("sentiment")
            queue.attrs["note"] = "No such review was found." if was_read else "There is too little text to read."
        return queue

    @cached_property
    def _sentiment(self) -> tuple["SentimentModel", Role]:
        from pipelines.text.sentiment.model import SentimentModel

        saved = self.model("sentiment")
        return SentimentModel.from_state(saved["model"]), saved["role"]

    @cached_property
    def _mismatches(self) -> pd.DataFrame:
        return self.table("mismatches")

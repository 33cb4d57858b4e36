"""The settings of a media study."""

from typing import Self

from pydantic import Field, FiniteFloat, field_validator, model_validator

from pipelines.studies.media.sentiment.settings import SentimentSettings
from pipelines.studies.settings import StudySettings

Range = tuple[FiniteFloat, FiniteFloat]


class MediaSettings(StudySettings, SentimentSettings):
    user_scale: Range = Field((0.0, 10.0), description="The lowest and highest score that a user can give.")
    critic_scale: Range = Field((0.0, 100.0), description="The lowest and highest score that a critic can give.")
    per_franchise: int = Field(2, ge=1, description="The most titles from one franchise in a list.")

    @field_validator("user_scale", "critic_scale")
    @classmethod
    def _ascends(cls, scale: Range) -> Range:
        if scale[0] >= scale[1]:
            raise ValueError("give the lowest score and then the highest, such as [1, 5]")
        return scale

    @model_validator(mode="after")
    def _has_reviews(self) -> Self:
        if not self.tables.keys() & {"user_reviews", "critic_reviews"}:
            raise ValueError('It needs user_reviews or critic_reviews, such as tables.user_reviews = "reviews.csv".')
        return self

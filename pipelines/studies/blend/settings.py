"""The settings of a blend study."""

from typing import Annotated

from pydantic import Field, field_validator

from pipelines.recipes.locales import read_locale
from pipelines.settings import PalateError
from pipelines.studies.settings import StudySettings

Batch = Annotated[float, Field(ge=0.1, le=1000, description="A multiple of the usual batch, moved to take whole eggs.")]
Name = Annotated[str, Field(pattern=r"\w")]
Grams = Annotated[float, Field(gt=0, le=100_000)]


class BlendSettings(StudySettings):
    match: str | None = Field(None, description="Blend only the recipes with this in their name, in any case.")
    locale: str | None = Field(
        None, description="Such as en-US, en-GB or de. It settles what 1,250 means, and the size of cups and pints."
    )
    k: int | None = Field(None, ge=1, le=30, description="How many blends. By default the data decide.")
    max_k: int = Field(6, ge=1, le=30, description="The most blends that the data may decide on.")
    batch: Batch = 1
    merges: dict[Name, Name] = Field(
        {},
        description='Names to count as another: `merges.margarine = "butter"`. Map a name to itself to keep it apart.',
    )
    weights: dict[Name, dict[str, Grams]] = Field(
        {}, description='Grams in one unit of an ingredient: `weights."teff flour".cup = 150`. A plain count is `each`.'
    )

    @field_validator("locale")
    @classmethod
    def _known_locale(cls, locale: str | None) -> str | None:
        try:
            read_locale(locale)
        except PalateError as error:
            raise ValueError(error) from None
        return locale

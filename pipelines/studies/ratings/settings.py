from pydantic import Field

from pipelines.studies.settings import StudySettings


class RatingsSettings(StudySettings):
    groups: tuple[str, ...] = Field(
        (), description="More groupings to audit for fairness: columns of the published recipes, or tags."
    )

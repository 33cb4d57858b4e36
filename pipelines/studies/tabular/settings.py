from typing import Literal

from pydantic import Field

from pipelines.studies.settings import StudySettings


class TabularSettings(StudySettings):
    target: str = Field(
        description="The column to predict: a number, or a class. Rows where it is blank get predictions."
    )
    features: tuple[str, ...] | None = Field(
        None, description="The columns to predict from. By default all, except ids and any that leak the target."
    )
    groups: tuple[str, ...] = Field((), description="Columns to audit for fairness.")
    time: str | None = Field(
        None, description="A date column. Models are then tested on later rows than they learn from."
    )
    cluster: str | None = Field(
        None, description="A column, such as a customer, whose rows are split and tested together."
    )
    key: tuple[str, ...] = Field(
        (), description="The columns that identify a row, so that a later file can correct it."
    )
    types: dict[str, Literal["number", "date", "text", "list"]] = Field(
        {}, description="Types in place of the guessed ones. A target of type text is a class."
    )

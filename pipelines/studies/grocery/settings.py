"""The settings of a grocery study."""

from pydantic import Field

from pipelines.studies.settings import StudySettings


class GrocerySettings(StudySettings):
    min_support: float = Field(
        0.001, ge=0, le=1, description="The least share of orders that a rule's pair must be in."
    )
    min_count: int = Field(10, ge=1, description="The least number of orders that a rule's pair must be in.")
    n_segments: int | None = Field(None, ge=1, le=30, description="How many segments. By default the data decide.")
    list_length: int = Field(10, ge=1, le=100, description="Products in each delivered buy-again and discovery list.")
    long_tail: float = Field(0, ge=0, le=1, description="The least share of a delivered discovery list from the tail.")
    sample_customers: int = Field(
        20_000, ge=100, description="The most customers that scorers are chosen and tested on. Everyone gets lists."
    )
    training_orders: int = Field(12_000, ge=100, description="About how many recent orders the ranker learns from.")

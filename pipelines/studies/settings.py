"""The settings that every kind of study has."""

from typing import Annotated, Any

from pydantic import Discriminator, Field, Tag

from pipelines.settings import Settings
from pipelines.tables.crawl import Crawl
from pipelines.tables.source import Source


def _form(given: Any) -> str:
    return "<crawl>" if isinstance(given, Crawl) or (isinstance(given, dict) and "crawl" in given) else "<source>"


TableSource = Annotated[Annotated[Source, Tag("<source>")] | Annotated[Crawl, Tag("<crawl>")], Discriminator(_form)]


class StudySettings(Settings):
    kind: str = Field(description="ratings, blend, inspections, grocery, media or tabular.")
    tables: dict[str, TableSource] = Field({}, description="Each table's source: files, a database or a crawl.")
    layout: str | None = Field(None, description="A known export, whose files are found by their usual names.")
    folder: str = Field(".", description="Where the layout's files are.")
    schedule: str | None = Field(None, description="When to refresh, as a cron expression.")
    timezone: str = Field("UTC", description="The schedule's time zone, such as Europe/Paris.")
    watch: bool = Field(True, description="Under `palate ui`, refresh when the files have changed and stopped growing.")
    stale_after_days: float = Field(8, gt=0, description="Warn when the study has not been refreshed for this long.")
    notice: str = Field("", description="A line for the top of the report, such as a caution about the data.")
    seed: int = Field(0, ge=0, lt=2**31, description="Fixes every split, shuffle and model.")
    resamples: int = Field(9999, ge=99, le=1_000_000, description="Shuffles in each permutation test.")
    grid: dict[str, dict[str, Annotated[list[Any], Field(min_length=1)]]] = Field(
        {}, description="Values to try in place of the built-in ones: `grid.tree.max_depth = [2, 4]`."
    )
    fairness_margin: float = Field(
        0.05, gt=0, description="A gap within this share of the overall error counts as fair."
    )
    max_rejected: float = Field(0.05, ge=0, le=1, description="The share of bad rows or values that fails a run.")
    keep_releases: int = Field(10, ge=1, description="How many releases to keep. The current one always stays.")

    @property
    def notation(self) -> dict[str, str]:
        """The decimal mark and the order of dates, where a table sets them."""
        sources = [source for source in self.tables.values() if isinstance(source, Source)]
        return {name: value for one in sources for name in ("decimal", "date_order") if (value := getattr(one, name))}

"""What one step adds to a study's release and report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from pipelines.finding import Finding
from pipelines.learn.choice import Search


@dataclass(frozen=True)
class Chart:
    title: str
    svg: str
    caption: str = ""
    wide: bool = False


@dataclass(frozen=True)
class Table:
    """A frame as the report shows it: its columns are the headings, and long ones are cut."""

    title: str
    rows: pd.DataFrame
    caption: str = ""
    most_rows: int = 25


@dataclass(frozen=True)
class Card:
    """A small printable sheet, such as a recipe."""

    title: str
    blocks: Sequence["Block"]


Block = str | Chart | Table | Card
"""A string is a paragraph of plain text. Neighbouring charts, and neighbouring cards, share a row."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Part:
    findings: Mapping[str, Finding] = field(default_factory=dict)
    """The study's first finding is its headline."""
    sections: Sequence[Section] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    deliverables: Sequence[str] = ()
    """The tables that are also written as CSV beside the report."""
    models: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Each a nested dict (or list) of arrays, sparse matrices, frames, bytes and JSON values."""
    searches: Mapping[str, Search] = field(default_factory=dict)
    """Shown as leaderboards, and logged to MLflow with a run for each candidate."""
    metrics: Mapping[str, float] = field(default_factory=dict)
    """Holdout scores, logged to MLflow and compared with the last release's."""
    limits: Sequence[str] = ()
    """What the results cannot show, and what was left out for want of data."""
    hindsight: Sequence[str] = ()
    """How the last release's predictions fared against what then happened."""
    summary: str = ""
    """A sentence or two for the top of the report and the terminal."""


def merge(parts: Sequence[Part]) -> Part:
    return Part(
        findings={name: finding for part in parts for name, finding in part.findings.items()},
        sections=[section for part in parts for section in part.sections],
        tables={name: table for part in parts for name, table in part.tables.items()},
        deliverables=[name for part in parts for name in part.deliverables],
        models={name: model for part in parts for name, model in part.models.items()},
        searches={name: search for part in parts for name, search in part.searches.items()},
        metrics={name: value for part in parts for name, value in part.metrics.items()},
        limits=[limit for part in parts for limit in part.limits],
        hindsight=[sentence for part in parts for sentence in part.hindsight],
        summary=" ".join(part.summary for part in parts if part.summary),
    )

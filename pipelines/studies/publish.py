"""A study's parts, put together as the files of a release."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import pandas as pd

from pipelines.finding import ALPHA
from pipelines.report.changes import changes
from pipelines.report.html import environment
from pipelines.report.part import Chart, Part, merge
from pipelines.report.sections import leaderboards, row_accounts
from pipelines.stats.corrections import holm
from pipelines.store.cache import digest
from pipelines.store.models import pack, to_parquet
from pipelines.studies.settings import StudySettings
from pipelines.tables.account import PROBLEM_COLUMNS, Audited

REPORT = "report.html"
_MODEL_LIBRARIES = ("palate", "scikit-learn", "lightgbm", "numpy", "pandas")


def compose(
    name: str,
    settings: StudySettings,
    parts: Sequence[Part],
    tables: Sequence[Audited],
    provenance: Mapping[str, str],
    previous: Mapping[str, Any] | None,
    notice: str = "",
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """The release's files by path, and its manifest. `previous` is the last release's manifest."""
    whole = merge(parts)
    findings = holm(whole.findings)
    accounts = [table.account for table in tables]
    problems = (
        pd.concat([pd.DataFrame(columns=PROBLEM_COLUMNS), *(table.problems for table in tables)], ignore_index=True)
        .astype("str")
        .astype({"row": int})
    )
    described = {
        "study": name,
        "kind": settings.kind,
        **provenance,
        "data_hash": digest("".join(account.data_hash for account in accounts).encode())[:16],
        "versions": {library: version(library) for library in _MODEL_LIBRARIES},
        "settings": settings.model_dump(mode="json", exclude={"tables", "folder"}),
        "notation": settings.notation,
        "summary": whole.summary,
        "last_date": max((account.last_date for account in accounts if account.last_date), default=None),
        "findings": {key: asdict(finding) for key, finding in findings.items()},
        "searches": {key: asdict(search) for key, search in whole.searches.items()},
        "metrics": {key: value for key, value in whole.metrics.items() if math.isfinite(value)},
        "limits": [*whole.limits, *_too_few_resamples(len(findings), settings.resamples)],
        "deliverables": [*whole.deliverables, *["rejections"] * bool(len(problems))],
        "accounts": [asdict(account) for account in accounts],
    }
    manifest = json.loads(json.dumps(described, default=lambda number: number.item()))
    shared = [leaderboards(whole.searches), row_accounts(accounts, problems)]
    report = (
        environment()
        .get_template(REPORT)
        .render(
            manifest,
            notice=notice or settings.notice,
            findings=list(findings.values()),
            changes=changes(previous, manifest, whole.hindsight) if previous else [],
            sections=[section for section in [*whole.sections, *shared] if section.blocks],
        )
    )
    files = {REPORT: report.encode(), **dict(_chart_files(whole))}
    files |= {
        f"tables/{key}.parquet": to_parquet(table) for key, table in {**whole.tables, "rejections": problems}.items()
    }
    files |= {
        f"models/{key}/{file}": content for key, model in whole.models.items() for file, content in pack(model).items()
    }
    return files, manifest


def _too_few_resamples(tests: int, resamples: int) -> list[str]:
    warning = f"With {tests} tests, {resamples:,} resamples are too few for any verdict to be yes. Raise `resamples`."
    return [warning] * (tests / (resamples + 1) > ALPHA)


def _chart_files(whole: Part) -> Iterator[tuple[str, bytes]]:
    drawn = [block for section in whole.sections for block in section.blocks if isinstance(block, Chart)]
    for number, chart in enumerate(drawn, 1):
        words = re.findall(r"[a-z0-9]+", chart.title.lower())[:8]
        yield f"charts/{number:02}-{'-'.join(words)}.svg", chart.svg.encode()

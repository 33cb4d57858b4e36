"""What Dagster shows about an asset's result."""

import re
from typing import TYPE_CHECKING, Any

import dagster as dg

from pipelines.tables.contract import Contract

if TYPE_CHECKING:
    import pandas as pd

_PREVIEW_ROWS = 5
_PREVIEW_CHARACTERS = 60


def contract_schema(contract: Contract) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(one.name, one.type, one.description, dg.TableColumnConstraints(nullable=not one.required))
            for one in contract.columns
        ]
    )


def describe(value: Any) -> dict[str, Any]:
    import pandas as pd

    from pipelines.report.part import Part

    if isinstance(value, pd.DataFrame):
        columns = [dg.TableColumn(str(name), str(dtype)) for name, dtype in value.dtypes.items()]
        return {"dagster/column_schema": dg.TableSchema(columns)} | rows(value)
    if not isinstance(value, Part):
        return {}
    shown: dict[str, Any] = {name: float(score) for name, score in value.metrics.items() if pd.notna(score)}
    shown |= {name: f"{one.question} {one.evidence} p = {one.p_value:.2g}" for name, one in value.findings.items()}
    shown |= {f"{name} model": f"{one.chosen.label}. {one.reason}" for name, one in value.searches.items()}
    shown |= {f"{name} rows": len(table) for name, table in value.tables.items()}
    return shown | next((describe(table) for table in value.tables.values()), {})


def rows(frame: "pd.DataFrame") -> dict[str, Any]:
    from pipelines.report.html import cell

    def line(cells: Any) -> str:
        # Markdown takes any punctuation literally after a backslash, so scraped text cannot become a link or an image.
        texts = (" ".join(cell(value).split())[:_PREVIEW_CHARACTERS] for value in cells)
        return "| " + " | ".join(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text) for text in texts) + " |"

    head = frame.head(_PREVIEW_ROWS).dropna(axis=1, how="all")
    lines = [line(head.columns), "|" + "---|" * head.shape[1], *map(line, head.itertuples(index=False))]
    return {"dagster/row_count": len(frame), "preview": dg.MetadataValue.md("\n".join(lines))}

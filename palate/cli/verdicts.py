"""A release's verdicts in the terminal."""

from collections.abc import Mapping
from typing import Any

from rich.table import Table
from rich.text import Text

from palate.cli.app import console, printable
from pipelines.finding import Finding, foremost

_VERDICT_STYLES = {"yes": "green", "no": "blue", "inconclusive": "yellow"}


def show_verdicts(manifest: Mapping[str, Any]) -> None:
    for line in filter(None, (manifest["settings"]["notice"], manifest["summary"])):
        console().print(printable(line))
    rows = Table.grid(padding=(0, 2))
    shown, folded = foremost([Finding(**saved) for saved in manifest["findings"].values()])
    for finding in shown:
        rows.add_row(Text(f"  {finding.verdict}", _VERDICT_STYLES[finding.verdict]), Text(printable(finding.question)))
    if folded:
        rows.add_row("", Text(f"and {len(folded)} more, none of them a yes", "dim"))
    if rows.row_count:
        console().print(rows)

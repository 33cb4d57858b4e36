"""A command for each method of a published study, and for `compare` and `serve`."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

import typer

from palate.cli.app import app, say

# The signatures give each command its options. Reading them takes a second, so `palate --help` has only this list.
QUERIES = {
    "predict": "Predict ratings, violations, scores or a column.",
    "recommend": "List products or titles for someone.",
    "search": "Find products or titles.",
    "similar": "List products or titles like one.",
    "goes_with": "List what to add to a basket.",
    "to_rate": "List what a newcomer might rate.",
    "rules": "List what is bought together.",
    "sentiment": "Read reviews, and check their scores.",
    "mismatches": "List reviews whose text and score disagree.",
    "similar_words": "List words that are used alike.",
    "worklist": "List the businesses to inspect next.",
    "history": "List a business's inspections.",
    "styles": "List the blends of a dish.",
    "card": "Write one blend as a recipe.",
    "outliers": "List the recipes that fit no blend.",
}


@app.command()
def serve(
    context: typer.Context,
    host: Annotated[str, typer.Option(help="The address to listen on. Any other needs PALATE_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that the app is reached by. May be repeated.")
    ] = None,
) -> None:
    """Start the web app and the JSON API, until Ctrl-C."""
    # A request is too small to share out: pools of threads would double its cost. Libraries read these on import.
    for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(pool, "1")

    from palate.web.server import run_server

    run_server(context.obj, host, port, allow_host or [], say)


@app.command()
def compare(
    file: Annotated[str, typer.Argument(help="A table in any format that a study reads, or - for CSV on stdin.")],
    value: Annotated[str, typer.Argument(help="The column of numbers.")],
    group: Annotated[str, typer.Argument(help="A column of true and false, or COLUMN=LEVEL against the rest.")],
    cluster: Annotated[str | None, typer.Option(help="A column whose clusters are shuffled whole.")] = None,
    paired: Annotated[str | None, typer.Option(help="A column that pairs the rows.")] = None,
    strata: Annotated[str | None, typer.Option(help="A column that shuffles stay inside.")] = None,
    statistic: Annotated[str, typer.Option(help="mean, or rmse where the values are errors.")] = "mean",
    alternative: Annotated[str, typer.Option(help="two-sided, greater or less.")] = "two-sided",
    margin: Annotated[float, typer.Option(min=0, help="A gap too small to matter.")] = 0,
    resamples: int = 9999,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    format: Literal["table", "csv", "json"] = "table",
) -> None:
    """Test whether two groups of rows differ."""
    from palate.cli.files import read_rows, show_finding, with_level
    from pipelines.stats import compare as comparing

    options = {"statistic": statistic, "alternative": alternative, "paired": paired, "strata": strata, "margin": margin}
    rows = with_level(read_rows(file, [value, group]), group)
    show_finding(comparing.compare(rows, value, group, cluster, resamples, seed, **options), format)  # type: ignore[arg-type]


@contextmanager
def _quick_imports() -> Iterator[None]:
    """Most of a query's time goes on imports, and on collecting garbage during them.

    LightGBM also imports scikit-learn if it can, which would double the time. No served model needs it.
    """
    sys.modules.setdefault("sklearn", None)  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        if sys.modules["sklearn"] is None:
            del sys.modules["sklearn"]


def _add_query(name: str, summary: str) -> None:
    def query(context: typer.Context) -> None:
        with _quick_imports():
            from palate.cli.asking import ask

            ask(context.obj, name, context.args)

    passing_on = {"allow_extra_args": True, "ignore_unknown_options": True}
    for command in dict.fromkeys([name.replace("_", "-"), name]):
        app.command(command, help=summary, context_settings=passing_on, add_help_option=False, hidden="_" in command)(
            query
        )


for _name, _summary in QUERIES.items():
    _add_query(_name, _summary)

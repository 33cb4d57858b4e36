"""Commands for starting out: the demo, a first palate.toml, and checks without training."""

import json
from pathlib import Path
from typing import Annotated

import typer

from palate.cli.app import StudyNames, app, chosen, say


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(help="Where to write it.")] = Path("palate-demo"),
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind of study. May be repeated.")] = None,
) -> None:
    """Write a project of synthetic data, and run it."""
    from palate.cli.progress import run_study
    from palate.demo import write_demo

    project = write_demo(folder, kind)
    say(f"Wrote {project.root}. Its data is synthetic, with effects planted on purpose.\n")
    succeeded = [run_study(study, {}) for study in project.studies.values()]
    say(f"Next, see it in Dagster, MLflow and the web app: palate -C {folder} ui")
    raise typer.Exit(not all(succeeded))


@app.command()
def init(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Your exports, or their folder.")],
    kind: Annotated[str | None, typer.Option(help="The kind of study, if the guess is wrong.")] = None,
) -> None:
    """Draft a palate.toml for your files."""
    from palate.drafting import draft
    from pipelines.project import SETTINGS_FILE

    root = Path(context.obj)
    text = draft([file if file.exists() else root / file for file in files], root, kind)
    say(text)
    if (root / SETTINGS_FILE).exists():
        say(f"{root / SETTINGS_FILE} exists, and was left alone. Copy the block above into it.", "yellow", stderr=True)
        raise typer.Exit(1)
    root.mkdir(parents=True, exist_ok=True)
    (root / SETTINGS_FILE).write_text(text, "utf-8")
    say(f"Wrote {root / SETTINGS_FILE}.")


@app.command()
def check(context: typer.Context, studies: StudyNames = None) -> None:
    """Validate the settings and the data, without training or crawling."""
    configs = chosen(context.obj, studies)

    from palate.cli.progress import check_study

    succeeded = [check_study(study) for study in configs]
    raise typer.Exit(not all(succeeded))


@app.command()
def extract(
    page: Annotated[str, typer.Argument(help="A saved page, or a URL.")],
    url: Annotated[str | None, typer.Option(help="Where a saved page came from.")] = None,
) -> None:
    """Show what a crawl would take from one recipe page."""
    from scrapers.extract import extract_page

    say(json.dumps(extract_page(page, url), indent=2, ensure_ascii=False))

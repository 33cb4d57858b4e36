"""The command's root, and the way that it speaks."""

import re
from functools import cache
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rich.console import Console

    from pipelines.project import StudyConfig

app = typer.Typer(
    help="Tested predictions and recommendations from ratings, reviews, inspections and shopping baskets.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

StudyNames = Annotated[list[str] | None, typer.Argument(metavar="[STUDY]...", help="By default, every study.")]


@app.callback()
def _root(
    context: typer.Context,
    project: Annotated[
        str, typer.Option("--project", "-C", envvar="PALATE_PROJECT", metavar="FOLDER", help="The project's folder.")
    ] = ".",
) -> None:
    context.obj = project


def chosen(folder: str, names: list[str] | None) -> list["StudyConfig"]:
    from pipelines.project import Project

    project = Project.load(folder)
    return [project.study(name) for name in names or project.studies]


@cache
def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def printable(text: str) -> str:
    """Text from data cannot move the cursor or recolour the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def say(text: str = "", style: str | None = None, stderr: bool = False) -> None:
    console(stderr).print(printable(text), style=style, soft_wrap=True)

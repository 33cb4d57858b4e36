"""Commands for going beyond one machine."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from palate.cli.app import StudyNames, app, chosen, say

if TYPE_CHECKING:
    from pipelines.project import Project, StudyConfig


@app.command()
def export(
    context: typer.Context,
    target: Annotated[str, typer.Argument(help="A database's URL, a bucket's URL or a folder. It may hold ${NAME}.")],
    studies: StudyNames = None,
    crawls: Annotated[bool, typer.Option("--crawls", help="Copy the SQLite crawl store instead.")] = False,
) -> None:
    """Copy the current releases' tables to a database or a bucket."""
    from pipelines.secrets import with_secrets
    from pipelines.settings import PalateError

    if crawls and studies:
        raise PalateError("--crawls copies the whole crawl store, which studies share. Name no study.")
    configs, target = chosen(context.obj, studies), with_secrets(target)
    if crawls:
        _show("The crawl store", _export_crawls(configs[0].project, target))
        return
    for study in configs:
        if not study.releases.pointer():
            raise PalateError(f"{study.name} has no release yet. Publish one with `palate run {study.name}`.")
    for study in configs:
        _export_release(study, target)


@app.command()
def worker(
    context: typer.Context,
    processes: Annotated[int, typer.Option(min=1, help="How many steps to run at once.")] = 1,
) -> None:
    """Run the steps that come through the project's broker, until Ctrl-C."""
    from pipelines.extras import require
    from pipelines.project import Project
    from pipelines.settings import PalateError

    project = Project.load(context.obj)
    if not project.settings.broker:
        raise PalateError('A worker needs a broker in palate.toml, such as broker = "redis://host:6379/0".')
    require("celery", "`broker`")

    from assets_defs.workers.worker import work

    work(project, processes, say)


def _export_release(study: "StudyConfig", target: str) -> None:
    from pipelines.store.export import release_tables, to_database, to_folder
    from pipelines.store.folder import Folder
    from pipelines.tables.database import connect, database_url, is_database

    release = study.releases.current()
    assert release
    if is_database(target):
        with connect(database_url(target)) as db:
            counts = to_database(release_tables(release), release.id, study.name, db)
    else:
        counts = to_folder(release_tables(release), release.id, Folder.at(target) / study.name)
    _show(f"{study.name}, release {release.id}", counts)


def _export_crawls(project: "Project", target: str) -> dict[str, int]:
    from pipelines.secrets import with_secrets
    from pipelines.settings import PalateError
    from pipelines.store.folder import Folder
    from pipelines.tables.database import database_url, is_database
    from scrapers.export import crawls_to_database, crawls_to_folder
    from scrapers.store import configured_store, default_store

    # `crawl_store` may already name the database that the embedded store is moving to.
    named = with_secrets(project.settings.crawl_store or "")
    store = configured_store(named, project.root) if named.startswith("sqlite") else default_store(project.state)
    if not Path(file := database_url(store).database or "").is_file():
        raise PalateError(f"There is no crawl store at {file}: nothing has been crawled there.")
    if is_database(target):
        return crawls_to_database(store, target)
    return crawls_to_folder(store, Folder.at(target) / "crawl-store")


def _show(what: str, counts: Mapping[str, int]) -> None:
    say(f"{what}: copied and counted", "bold")
    for name, count in counts.items():
        say(f"  {name:<36} {count:>12,} rows")

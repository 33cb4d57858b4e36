"""Commands for the weekly round: run, look, and go back."""

from typing import Annotated

import typer

from palate.cli.app import StudyNames, app, chosen, say


@app.command()
def run(
    context: typer.Context,
    studies: StudyNames = None,
    force: Annotated[bool, typer.Option("--force", help="Redo work that has not changed.")] = False,
    accept_shrink: Annotated[bool, typer.Option("--accept-shrink", help="Accept lost rows or columns.")] = False,
    sample: Annotated[float | None, typer.Option(help="Try this share of the data, and publish nothing.")] = None,
) -> None:
    """Refresh the studies, skipping what has not changed."""
    configs = chosen(context.obj, studies)

    from palate.cli.progress import run_study

    options = {"force": force, "accept_shrink": accept_shrink, "sample": sample}
    succeeded = [run_study(study, options) for study in configs]
    raise typer.Exit(not all(succeeded))


@app.command()
def status(context: typer.Context, studies: StudyNames = None) -> None:
    """Show what each study serves, and why."""
    from palate.cli.verdicts import show_verdicts
    from pipelines.learn.choice import Search

    for study in chosen(context.obj, studies):
        say(f"{study.name} ({study.settings.kind})", "bold")
        pointer, release = study.releases.pointer(), study.releases.current()
        if not pointer or not release:
            say(f"No release yet. Publish one with `palate run {study.name}`.\n")
            continue
        manifest = release.manifest
        rolled_back = f", rolled back from {pointer.history[-1]}" if pointer.current != pointer.history[-1] else ""
        say(f"Release {release.id}{rolled_back} ({len(pointer.history)} kept)")
        rows = ", ".join(f"{account['kept']:,} {account['table']}" for account in manifest["accounts"])
        say(f"Data: {rows}" + (f", up to {manifest['last_date']}" if manifest["last_date"] else ""))
        for name, saved in manifest["searches"].items():
            search = Search.from_json(saved)
            say(f"Serving for {name}: {search.chosen.label}. {search.reason}")
        show_verdicts(manifest)
        say(f"Report: {study.reports / 'report.html'}\n")


@app.command()
def rollback(
    context: typer.Context,
    study: Annotated[str | None, typer.Argument(help="Needed where the project has several.")] = None,
    to: Annotated[str | None, typer.Option(help="A release's id. By default, the one before the current.")] = None,
) -> None:
    """Serve an earlier release, in MLflow too."""
    from pipelines.settings import PalateError
    from pipelines.studies.deliver import deliver

    config, *others = chosen(context.obj, [study] if study else None)
    if others:
        raise PalateError(f"Say which study: {', '.join(config.project.studies)}.")
    release = config.releases.roll_back(to)
    deliver(release, config.reports)
    say(f"{config.name} now serves release {release.id}, until its data or settings change.")

    from assets_defs.tracking import Tracker

    Tracker(config).follow_current_release()


@app.command()
def ui(
    context: typer.Context,
    dagster_port: int = 3000,
    mlflow_port: int = 5000,
    port: Annotated[int, typer.Option(help="The web app's port.")] = 8000,
) -> None:
    """Start Dagster, MLflow and the web app, until Ctrl-C."""
    from palate.demo import project_or_demo
    from palate.servers import run_servers

    run_servers(project_or_demo(context.obj), {"Dagster": dagster_port, "MLflow": mlflow_port, "Palate": port}, say)

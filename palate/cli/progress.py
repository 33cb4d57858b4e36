"""A run in the terminal: a line for each asset, then the verdicts."""

import signal
import time
from collections.abc import Mapping
from typing import Any

from rich.text import Text

from assets_defs.release import SAMPLE_REPORT
from assets_defs.runs import Progress, materialize, stored_paperwork
from palate.cli.app import console, printable, say
from palate.cli.verdicts import show_verdicts
from pipelines.project import StudyConfig
from pipelines.studies.kinds import check_grid
from pipelines.tables.account import examples

_QUIET_S = 10


def run_study(study: StudyConfig, options: Mapping[str, Any], job: str = "refresh") -> bool:
    say(f"{study.name} ({study.settings.kind})", "bold")
    # A shell's & leaves SIGINT ignored, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    unchanged, done, interrupted = [], [], False
    started: dict[str, float] = {}
    spoke = time.monotonic()
    with console().status("starting") as status:

        def follow(progress: Progress) -> None:
            nonlocal spoke, interrupted
            now = time.monotonic()
            status.update(Text(printable(f"{progress.asset}  {progress.text}")))
            match progress.state:
                case "started":
                    started[progress.asset] = spoke = now
                case "unchanged":
                    unchanged.append(progress.asset)
                case "done":
                    done.append(progress.asset)
                    say(f"  ✓ {progress.asset:<22} {now - started[progress.asset]:5.1f} s")
                case "failed":
                    say(f"  ✗ {progress.asset}: {progress.text.strip()}", "red")
                case "interrupted":
                    interrupted = True
                case "warning":
                    say(f"  ! {progress.text}", "yellow")
                case "note" if progress.asset.startswith("crawl") or now - spoke > _QUIET_S:
                    spoke = now
                    say(f"    {progress.text}", "dim")

        succeeded = materialize(study, options, follow, job=job)
    if interrupted:
        raise KeyboardInterrupt  # Or the next study would start.
    if unchanged:
        say(f"  {len(unchanged)} unchanged, and skipped", "dim")
    if "release" in done and options.get("sample"):
        say(f"\nNothing was published. Report: {study.reports / SAMPLE_REPORT}\n")
    elif release := study.releases.current():
        if "release" in done:
            say()
            show_verdicts(release.manifest)
            say(f"Report: {study.reports / 'report.html'}\n")
        elif not succeeded:
            say(f"Release {release.id} still serves.\n")
    return succeeded


def check_study(study: StudyConfig) -> bool:
    """Materialize the tables alone, so that the next run finds them validated."""
    check_grid(study.settings)
    if not study.uncrawled:
        say(f"{study.name}: the settings are valid. Crawled tables are checked when they are crawled.")
        return True
    if not run_study(study, {}, "check"):
        return False
    for table in stored_paperwork(study, study.uncrawled):
        account = table.account
        say(
            f"  {account.table}: {account.read:,} read, {account.kept:,} kept, "
            f"{account.repeats:,} repeats, {account.rejected:,} rejected"
        )
        say(f"    columns: {', '.join(account.profile)}", "dim")
        for line in (*account.notes, *examples(table.problems)):
            say(f"    {line}", "yellow")
    return True

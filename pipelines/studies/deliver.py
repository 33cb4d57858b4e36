"""Keep reports/STUDY in step with the current release."""

from pathlib import Path

from pipelines.store.folder import Folder
from pipelines.store.releases import Release

_STAMP = ".release"


def deliver(release: Release, reports: Path) -> Path:
    """Write the report and the CSV deliverables, unless they are there already, and return the report's path."""
    folder = Folder.at(reports)
    names = ["report.html", *(f"{table}.csv" for table in release.manifest["deliverables"])]
    delivered = folder.read(_STAMP).decode().splitlines() if folder.has(_STAMP) else []
    if delivered != [release.id, *names] or not all(map(folder.has, names)):
        from pipelines.report.spreadsheet import rounded, to_csv
        from pipelines.store.models import from_parquet

        folder.write(names[0], release.read(names[0]))
        for table in release.manifest["deliverables"]:
            rows = from_parquet(release.read(f"tables/{table}.parquet"))
            folder.write(f"{table}.csv", to_csv(rounded(rows)).encode())
        for outdated in set(delivered[1:]) - set(names):
            folder.remove(outdated)
        folder.write(_STAMP, "\n".join([release.id, *names]).encode())
    return reports / names[0]

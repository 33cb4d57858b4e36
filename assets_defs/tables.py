"""An asset for each table: read, validate, and only then store."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

import dagster as dg

from assets_defs import metadata
from assets_defs.build import Outcome, Run, Work, build_asset
from pipelines.project import StudyConfig
from pipelines.settings import PalateError
from pipelines.store.releases import Damaged
from pipelines.tables.contract import Contract
from pipelines.tables.source import File, Origin, Source, fetch

if TYPE_CHECKING:
    from pipelines.tables.account import Account

log = logging.getLogger("palate")

_CHECK = "Great Expectations: the row count, required values, types, ranges, keys and references to other tables."


def table_asset(study: StudyConfig, name: str, crawl: str | None = None) -> dg.AssetsDefinition:
    """`crawl` names the asset that a crawled table comes from. Its value holds JSON Lines by table."""
    contract = study.contracts[name]
    parents = [
        column.refers_to for column in contract.columns if column.refers_to in study.origins and column.refers_to
    ]

    def plan(run: Run) -> Work:
        origin = study.origins[name]
        if isinstance(origin, Origin):
            files = own_files(contract, origin)
            lookups = {lookup: fetch(found, origin.root) for lookup, found in origin.lookups().items()}
        else:
            content = run.inputs[crawl or ""].load()[name]
            files, lookups = [File.of(f"{crawl}.jsonl", content)] if content or contract.required else [], {}
            origin = Origin(Source(), study.project.root)
        everything = [*files, *(file for found in lookups.values() for file in found)]
        contents = [(file.name, file.digest) for file in everything]
        depends_on = (
            contract,
            contents,
            origin.source,
            run.settings.layout,
            run.settings.max_rejected,
            run.options.sample,
        )
        return Work(lambda: _outcome(run, contract, origin, files, lookups), depends_on)

    return build_asset(
        study,
        name,
        plan,
        description=contract.description,
        upstream=[*parents, *filter(None, [crawl])],
        check=_CHECK,
        kinds={"pandas", "greatexpectations"},
        metadata={"dagster/column_schema": metadata.contract_schema(contract)},
    )


def own_files(contract: Contract, origin: Origin) -> list[File]:
    """None are found only where a layout's optional table is absent."""
    if origin.source.url:
        from pipelines.tables.database import read_source

        return [read_source(origin.source, origin.root)]
    files = fetch(origin.files(), origin.root)
    if not files and (contract.required or not origin.layout):
        raise PalateError(f"{contract.name}: no file matches {origin}. Paths are relative to {origin.root}.")
    return files


def _outcome(
    run: Run, contract: Contract, origin: Origin, files: list[File], lookups: Mapping[str, list[File]]
) -> Outcome:
    from pipelines.tables.account import ACCEPT_SHRINK
    from pipelines.tables.keys import sampled
    from pipelines.tables.reader import empty, read_table

    before = _last_account(run, contract.name)
    if not files:
        if before:
            raise PalateError(
                f"{contract.name} is gone, and the last release had {before.kept:,} rows. {ACCEPT_SHRINK}"
            )
        return Outcome(empty(contract), {"dagster/row_count": 0, "note": "The source has no such table."})
    parents = {name: stored.load() for name, stored in run.inputs.items() if name in run.study.contracts}
    parents = {name: rows for name, rows in parents.items() if len(rows)}
    draft = read_table(contract, files, origin.source, origin.layout, lookups)

    from expectations.validation import validate  # Only now: it is slow to import, and the reading may have failed.

    validated = validate(draft, parents, max_rejected=run.settings.max_rejected, before=before)
    account = validated.audited.account
    counts = {"read": account.read, "repeats": account.repeats, "rejected": account.rejected}
    if not validated.refusal and (account.rejected or account.blanked):
        log.warning(
            "%s: %d rows rejected and %d values blanked.",
            contract.name,
            account.rejected,
            sum(account.blanked.values()),
        )
    rows = sampled(contract, validated.rows, run.options.sample) if run.options.sample else validated.rows
    return Outcome(rows, counts | metadata.rows(rows), validated.audited, validated.refusal)


def _last_account(run: Run, table: str) -> "Account | None":
    """What the table must not fall far short of."""
    from pipelines.studies.study import Study

    release = None if run.options.accept_shrink or run.options.sample else run.study.releases.current()
    with suppress(Damaged):  # It must not stop the run that replaces it.
        return Study(release).accounts.get(table) if release else None
    return None

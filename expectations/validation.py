"""Judge a draft table: the suite's unexpected rows are the rejections, and its outcome decides if the run goes on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import great_expectations as gx
import great_expectations.expectations as gxe
import numpy as np
import pandas as pd
from great_expectations.data_context.types.base import DataContextConfig, InMemoryStoreBackendDefaults
from great_expectations.execution_engine import pandas_execution_engine

from expectations.suites import Rule, rules
from pipelines.tables.account import PROBLEM_COLUMNS, Account, Audited, examples
from pipelines.tables.contract import Contract
from pipelines.tables.drift import data_hash, profile
from pipelines.tables.keys import equal_repeats, key_codes, one_row_for_each_key
from pipelines.tables.reader import FILE, ROW, Draft, with_defaults

pandas_execution_engine.HASH_THRESHOLD = (
    0  # Hashing the frame, for a fingerprint that we never use, is 85% of the time.
)

_LONGEST_VALUE = 120


@dataclass(frozen=True)
class Validated:
    rows: pd.DataFrame
    audited: Audited
    refusal: str | None
    """Why the table may not be used, if so."""


def validate(
    draft: Draft,
    parents: Mapping[str, pd.DataFrame],
    *,
    max_rejected: float,
    rows_before: int = 0,
) -> Validated:
    """`rows_before` is how many rows the last release kept: half of that or fewer is refused."""
    contract, rows = draft.contract, draft.rows
    keys = key_codes(rows, list(contract.key))
    if not contract.adds_up:
        repeats = equal_repeats(rows, keys)
        rows, keys = rows.drop(repeats), keys.drop(repeats)
    table_rules = rules(contract, rows, draft.unreadable, keys, parents, max_rejected)
    suite, result, unexpected = _run_suite(contract, rows, table_rules)
    counted = [(rule, found) for rule, found in zip(table_rules, unexpected, strict=True) if len(found)]
    listed = [_problems(draft, rule, found) for rule, found in counted if rule.outcome != "kept"]
    problems = pd.concat([draft.broken.assign(column="the row", outcome="rejected"), *listed], ignore_index=True)
    problems = problems.assign(table=contract.name, value=problems.value.astype("str").str[:_LONGEST_VALUE])

    def rows_that_are(*outcomes: str) -> np.ndarray:
        return np.unique(np.concatenate([np.zeros(0, int)] + [at for rule, at in counted if rule.outcome in outcomes]))

    values_given = {name: rows[name].count() + len(draft.unreadable[name]) for name in contract.names}
    for rule, found in counted:
        if rule.outcome == "blanked":
            rows.loc[found, rule.column] = None
    dropped = rows_that_are("rejected", "left out")
    rows = one_row_for_each_key(contract, with_defaults(contract, rows.drop(dropped)), keys.drop(dropped))
    rows = rows.drop(columns=[FILE, ROW]).reset_index(drop=True)

    read, rejected = len(draft.rows) + len(draft.broken), len(dropped) + len(draft.broken)
    last_date = rows[[one.name for one in contract.columns if one.type == "date" and not one.may_be_future]].max().max()
    account = Account(
        table=contract.name,
        files=draft.files,
        read=read,
        kept=len(rows),
        repeats=read - rejected - len(rows),
        rejected=rejected,
        blanked=problems.column[problems.outcome == "blanked"].value_counts().to_dict(),
        unknown_ids={rule.column: len(found) for rule, found in counted if rule.outcome in ("kept", "left out")},
        profile=profile(contract, rows),
        data_hash=data_hash(rows),
        last_date=None if pd.isna(last_date) else f"{last_date:%Y-%m-%d}",
    )
    bad_rows = len(rows_that_are("rejected")) + len(draft.broken)
    faults = _faults(account, problems, bad_rows, values_given, max_rejected, rows_before)
    if not faults and not result["success"]:
        failed = [one["expectation_config"]["kwargs"]["column"] for one in result["results"] if not one["success"]]
        faults = [f"too many rows fail the rule on {', '.join(failed)}.{_examples(problems)}"]
    refusal = f"{contract.name} ({', '.join(draft.files)}) is refused: {' '.join(faults)}" if faults else None
    return Validated(rows, Audited(account, problems[PROBLEM_COLUMNS], {"suite": suite, "result": result}), refusal)


def quiet_context(**config: Any) -> Any:
    """A context of its own for each use, since processes that share one on disk trip over each other."""
    settings = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars={"globally": False},
        **config,
    )
    return gx.get_context(project_config=settings, mode="ephemeral")


def _run_suite(
    contract: Contract, rows: pd.DataFrame, table_rules: Sequence[Rule]
) -> tuple[dict[str, Any], dict[str, Any], list[np.ndarray]]:
    frame = pd.DataFrame({rule.expectation.column: rule.checked for rule in table_rules}, rows.index, copy=False)
    asset = quiet_context().data_sources.add_pandas("palate").add_dataframe_asset(contract.name)
    batch = asset.add_batch_definition_whole_dataframe("rows").get_batch({"dataframe": frame})
    some_rows = gxe.ExpectTableRowCountToBeBetween(min_value=1)
    suite = gx.ExpectationSuite(contract.name, [some_rows, *(rule.expectation for rule in table_rules)])
    result = batch.validate(suite, result_format={"result_format": "COMPLETE", "return_unexpected_index_query": False})
    unexpected = {}
    for one in result.results:
        for details in one.exception_info.values():
            if hasattr(details, "exception_message"):
                raise RuntimeError(f"{one.expectation_config.type} could not be run: {details.exception_message}")
        found = one.result.pop("unexpected_index_list", None) or []
        unexpected[one.expectation_config.kwargs.get("column")] = np.array(found, int)
        one.result.pop("unexpected_list", None)
    return suite.to_json_dict(), result.to_json_dict(), [unexpected[rule.expectation.column] for rule in table_rules]


def _problems(draft: Draft, rule: Rule, found: np.ndarray) -> pd.DataFrame:
    rows = draft.rows.loc[found]
    shown = rows[rule.column].astype("str").str.removesuffix(".0")
    value = draft.unreadable[rule.column].reindex(found).fillna(shown).fillna("")
    place = {"file": np.array(draft.files)[rows[FILE]], "row": rows[ROW], "column": rule.column}
    return pd.DataFrame(place | {"value": value, "reason": rule.reason, "outcome": rule.outcome})


def _faults(
    account: Account,
    problems: pd.DataFrame,
    bad_rows: int,
    values_given: Mapping[str, int],
    max_rejected: float,
    rows_before: int,
) -> list[str]:
    limit = f"The limit is {max_rejected:.0%} (max_rejected)."
    if not account.read:
        return ["it has no rows."]
    faults = []
    if bad_rows > max_rejected * account.read:
        examples = _examples(problems[problems.outcome == "rejected"])
        faults.append(f"{bad_rows:,} of {account.read:,} rows are bad. {limit}{examples}")
    for name, count in account.blanked.items():
        if count > max_rejected * values_given[name]:
            examples = _examples(problems[(problems.outcome == "blanked") & (problems.column == name)])
            faults.append(f"{count:,} of {values_given[name]:,} values of {name} are bad. {limit}{examples}")
    if not faults and not account.kept:
        faults.append(f"none of its {account.read:,} rows can be used.{_examples(problems)}")
    if not faults and account.kept <= rows_before / 2:
        faults.append(
            f"it has {account.kept:,} rows, and the last release had {rows_before:,}. If the export is whole, "
            "run once with --accept-shrink (accept_shrink in the Launchpad)."
        )
    return faults


def _examples(problems: pd.DataFrame) -> str:
    return "\n  ".join(["", *examples(problems), "Correct these values, or map the right column with `columns`.\n"])

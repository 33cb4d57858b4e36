"""Judge a draft table: the suite's unexpected rows are the rejections, and its outcome decides if the run goes on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import great_expectations as gx
import great_expectations.expectations as gxe
import numpy as np
import pandas as pd
from great_expectations.core import ExpectationSuiteValidationResult
from great_expectations.data_context.types.base import DataContextConfig, InMemoryStoreBackendDefaults
from great_expectations.execution_engine import pandas_execution_engine
from great_expectations.validator.validation_statistics import calc_validation_statistics

from expectations.suites import Rule, rules
from pipelines.tables.account import ACCEPT_SHRINK, PROBLEM_COLUMNS, Account, Audited, examples
from pipelines.tables.columns import without
from pipelines.tables.drift import data_hash, profile
from pipelines.tables.keys import equal_repeats, key_codes, one_row_for_each_key
from pipelines.tables.reader import FILE, ROW, Draft, with_defaults

# Hashing the frame, for a fingerprint that we never use, is 85% of the time.
pandas_execution_engine.HASH_THRESHOLD = 0

_LONGEST_VALUE = 120
_EVERY_UNEXPECTED_ROW = {"result_format": "COMPLETE", "return_unexpected_index_query": False}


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
    before: Account | None = None,
) -> Validated:
    """`before` is the last release's account: to lose half its rows or a column is refused. The draft is used up."""
    contract, rows = draft.contract, draft.rows
    read = len(rows) + len(draft.broken)
    keys = key_codes(rows, list(contract.key))
    if not contract.adds_up:
        repeats = equal_repeats(rows, keys)
        rows, keys = without(rows, repeats), keys.drop(repeats)
    validation, counted = _judge(draft, rows, keys, parents, max_rejected)
    listed = [_problems(draft, rows.loc[found], rule) for rule, found in counted if rule.outcome != "kept"]
    problems = pd.concat([draft.broken.assign(column="the row", outcome="rejected"), *listed], ignore_index=True)
    problems = problems.assign(table=contract.name, value=problems.value.astype("str").str[:_LONGEST_VALUE])

    def rows_that_are(*outcomes: str) -> np.ndarray:
        return np.unique(np.concatenate([np.zeros(0, int)] + [at for rule, at in counted if rule.outcome in outcomes]))

    values_given = {name: rows[name].count() + len(draft.unreadable[name]) for name in contract.names}
    for rule, found in counted:
        if rule.outcome == "blanked":
            rows.loc[found, rule.column] = None
    dropped = rows_that_are("rejected", "left out")
    rows = one_row_for_each_key(contract, with_defaults(contract, without(rows, dropped)), keys.drop(dropped))
    rows = rows.drop(columns=[FILE, ROW]).reset_index(drop=True)

    rejected = len(dropped) + len(draft.broken)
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
    faults = _faults(account, problems, bad_rows, values_given, max_rejected) or _losses(account, before)
    if not faults and (failed := [one for one in validation["result"]["results"] if not one["success"]]):
        columns = ", ".join(one["expectation_config"]["kwargs"]["column"] for one in failed)
        faults = [f"too many rows fail the rule on {columns}.{_examples(problems)}"]
    refusal = f"{contract.name} ({', '.join(draft.files)}) is refused: {' '.join(faults)}" if faults else None
    return Validated(rows, Audited(account, problems[PROBLEM_COLUMNS], validation), refusal)


def quiet_context(**config: Any) -> Any:
    """A context of its own for each use, since processes that share one on disk trip over each other."""
    settings = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars={"globally": False},
        **config,
    )
    return gx.get_context(project_config=settings, mode="ephemeral")


def _judge(
    draft: Draft, rows: pd.DataFrame, keys: pd.Series, parents: Mapping[str, pd.DataFrame], max_rejected: float
) -> tuple[dict[str, Any], list[tuple[Rule, np.ndarray]]]:
    """The suite with its result, and each rule that found unexpected rows with their labels."""
    asset = quiet_context().data_sources.add_pandas("palate").add_dataframe_asset(draft.contract.name)
    batches = asset.add_batch_definition_whole_dataframe("rows")
    suite, results = gx.ExpectationSuite(draft.contract.name), []

    def unexpected(expectation: gxe.Expectation, frame: pd.DataFrame) -> np.ndarray:
        batch = batches.get_batch({"dataframe": frame})
        result = batch.validate(suite.add_expectation(expectation), result_format=_EVERY_UNEXPECTED_ROW)
        for details in result.exception_info.values():
            if hasattr(details, "exception_message"):
                raise RuntimeError(f"{expectation.expectation_type} could not be run: {details.exception_message}")
        results.append(result)
        result.result.pop("unexpected_list", None)
        return np.array(result.result.pop("unexpected_index_list", None) or [], int)

    unexpected(gxe.ExpectTableRowCountToBeBetween(min_value=1), rows)
    # A batch for each rule, because an expectation copies every column of its batch to leave out the blanks.
    found = [
        (rule, unexpected(rule.expectation, checked.to_frame(rule.expectation.column)))
        for rule, checked in rules(draft.contract, rows, draft.unreadable, keys, parents, max_rejected)
    ]
    statistics = calc_validation_statistics(results)._asdict()
    result = ExpectationSuiteValidationResult(statistics.pop("success"), results, suite.name, statistics=statistics)
    validation = {"suite": suite.to_json_dict(), "result": result.to_json_dict()}
    return validation, [(rule, labels) for rule, labels in found if len(labels)]


def _problems(draft: Draft, rows: pd.DataFrame, rule: Rule) -> pd.DataFrame:
    shown = rows[rule.column].astype("str").str.removesuffix(".0")
    value = draft.unreadable[rule.column].reindex(rows.index).fillna(shown).fillna("")
    place = {"file": np.array(draft.files)[rows[FILE]], "row": rows[ROW], "column": rule.column}
    return pd.DataFrame(place | {"value": value, "reason": rule.reason, "outcome": rule.outcome})


def _faults(
    account: Account,
    problems: pd.DataFrame,
    bad_rows: int,
    values_given: Mapping[str, int],
    max_rejected: float,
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
    return faults


def _losses(account: Account, before: Account | None) -> list[str]:
    if before is None:
        return []
    if account.kept <= before.kept / 2:
        return [f"it has {account.kept:,} rows, and the last release had {before.kept:,}. {ACCEPT_SHRINK}"]
    lost = [name for name, sketch in before.profile.items() if sketch["blank"] < 0.5 and name not in account.profile]
    return [f"it has no {' or '.join(lost)}, which the last release had. {ACCEPT_SHRINK}"] * bool(lost)


def _examples(problems: pd.DataFrame) -> str:
    return "\n  ".join(["", *examples(problems), "Correct these values, or map the right column with `columns`.\n"])

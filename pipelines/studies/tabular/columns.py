"""Which columns to learn from: their roles, and any that give the target away."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipelines.report.part import Part, Section, Table
from pipelines.settings import PalateError
from pipelines.studies.tabular.features import Role

MOST_CLASSES = 30
LEAKS_OVER = 0.98

_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|index)$|^unnamed)|[a-z]Id$|ID$")
_LEAK_ROWS = 20_000


@dataclass(frozen=True)
class Columns:
    roles: dict[str, Role]
    """Of the columns that are used."""
    left_out: dict[str, str]
    leaks: list[str]


def classes(target: pd.Series) -> list[object]:
    """The target's values if it is a class: text, or a number with just two values."""
    found = sorted(target.dropna().unique()) if target.dtype.kind == "f" or target.dtype == "str" else None
    if found is None or (target.dtype == "str" and len(found) > MOST_CLASSES):
        raise PalateError(
            f"The target {target.name!r} must be a number, or a class with at most {MOST_CLASSES} values."
        )
    if len(found) == 1:
        raise PalateError(f"The target {target.name!r} is always {found[0]}, so there is nothing to predict.")
    return found if target.dtype == "str" or len(found) == 2 else []


def choose(rows: pd.DataFrame, target: str, features: tuple[str, ...] | None, ids: list[str]) -> Columns:
    """A column that the user lists in `features` is used whatever it looks like."""
    roles: dict[str, Role] = {}
    left_out, leaks = dict.fromkeys(ids, "identifies rows or clusters"), []
    known = rows[rows[target].notna()]
    known = known.sample(min(len(known), _LEAK_ROWS), random_state=0)
    # Ranks, because a few huge values of a skewed target would hide that the rest are given away.
    outputs = pd.get_dummies(known[target], dtype=float) if classes(rows[target]) else known[[target]].rank()
    for name in features or rows.columns.difference(ids, sort=False):
        if name == target:
            continue
        role, column = _role(rows[name]), rows[name]
        is_unique = role in ("number", "category") and column.dropna().is_unique
        if role in ("number", "date", "category") and _explained(known[name], outputs) > LEAKS_OVER:
            leaks.append(name)
            left_out[name] = "leaks the target"
        elif role != "list" and column.nunique(dropna=False) < 2:
            left_out[name] = "never varies"
        elif is_unique and (role == "category" or _ID_NAME.search(name)):
            left_out[name] = "looks like an id"
        if features or name not in left_out:
            roles[name] = role
    return Columns(roles, {name: why for name, why in left_out.items() if name not in roles}, leaks)


def _role(column: pd.Series) -> Role:
    if column.dtype != "str":
        return "number" if column.dtype.kind == "f" else "date" if column.dtype.kind == "M" else "list"
    is_prose = column.nunique() > MOST_CLASSES and column.dropna().head(1000).str.count(" ").mean() >= 2
    return "text" if is_prose else "category"


def _explained(column: pd.Series, outputs: pd.DataFrame) -> float:
    """The share of the target's variance that this column alone explains on rows that it has not seen."""
    if column.dtype == "str":
        bins = column
    else:
        bins = np.ceil(column.rank(pct=True, method="min") * min(len(column) // 8, 400))
    bins = pd.Series(pd.factorize(bins)[0], column.index)
    grouped = outputs.groupby(bins)
    others = grouped.transform("size") - 1
    guess = (grouped.transform("sum") - outputs).div(others.where(others > 0), axis=0).fillna(outputs.mean())
    spread = ((outputs - outputs.mean()) ** 2).sum(axis=None)
    return float(1 - ((outputs - guess) ** 2).sum(axis=None) / spread) if spread else 0


def report(rows: pd.DataFrame, columns: Columns) -> Part:
    uses = {name: f"used as a {role}" for name, role in columns.roles.items()}
    uses |= {name: f"left out: {why}" for name, why in columns.left_out.items()}
    table = pd.DataFrame({"column": list(uses), "use": list(uses.values())})
    warnings = [
        f"{name!r} alone explains over {LEAKS_OVER:.0%} of the target, so it probably leaks it. "
        + (
            "It is used, as `features` lists it."
            if name in columns.roles
            else "It is left out: list it in `features` to use it."
        )
        for name in columns.leaks
    ]
    section = Section("The columns", [*warnings, Table("", table, most_rows=100)])
    return Part(
        sections=[section],
        tables={"rows": rows, "columns": table},
        summary=" ".join(warnings),
        models={"columns": {"roles": columns.roles}},
    )

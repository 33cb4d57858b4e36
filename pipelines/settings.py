"""What every block of palate.toml has in common, and the error that users are meant to read."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator


class PalateError(Exception):
    """A fault in the settings, the data or a request. It is shown as its message, without a traceback."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is unknown, and offer the nearest known one.

    >>> unknown("setting", "sead", ["seed", "grid"])
    "There is no setting 'sead'. Did you mean 'seed'?"
    """
    names = sorted(known)
    if nearest := get_close_matches(name, names, n=1):
        return f"There is no {what} {name!r}. Did you mean {nearest[0]!r}?"
    return f"There is no {what} {name!r}." + (f" Choose from: {', '.join(names[:30])}." if names else "")


def describe(error: ValidationError, positions: Sequence[str] = ()) -> str:
    """Pydantic's complaints in plain lines. `positions` names the arguments of a call that were given by place."""
    lines = []
    for problem in error.errors()[:5]:
        path = [str(step) for step in problem["loc"] if not str(step).startswith("<")]
        if positions and isinstance(first := problem["loc"][0], int) and first < len(positions):
            path[0] = positions[first]
        message = problem["msg"].removeprefix("Value error, ")
        lines.append(f"{'.'.join(path)}: {message}" if path else message)
    return "\n".join(lines)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given.keys() - set(known):
                raise ValueError(unknown("setting", key, known))
        return given

"""A published study, as users call it. Each kind adds its own methods in its serve.py."""

from collections.abc import Callable
from functools import cached_property, wraps
from pathlib import PurePosixPath
from typing import Annotated, Any

import pandas as pd
from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, validate_call

from pipelines.finding import Finding
from pipelines.learn.choice import Candidate, Search
from pipelines.settings import PalateError, describe, unknown
from pipelines.store.models import from_parquet, unpack
from pipelines.store.releases import Release
from pipelines.tables.account import Account
from pipelines.tables.contract import Contract

MOST_RESULTS = 1_000
LONGEST_TEXT = 20_000


def _as_id(given: Any) -> Any:
    return str(given).removesuffix(".0") if pd.api.types.is_number(given) else given


K = Annotated[int, Field(ge=1, le=MOST_RESULTS, description="How many results.")]
Id = Annotated[str, BeforeValidator(_as_id), Field(max_length=1_000)]
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]


def method[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Mark a method for users. Its signature checks the arguments, and gives its command, page and JSON route.

    It returns a frame. Anything else that the caller should know, such as a shortfall, goes in `frame.attrs["note"]`.
    """
    checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True, defer_build=True))(function)

    @wraps(function)
    def call(*args: P.args, **options: P.kwargs) -> R:
        try:
            return checked(*args, **options)
        except ValidationError as error:
            raise PalateError(describe(error, function.__code__.co_varnames)) from None

    call.is_method = True  # type: ignore[attr-defined]
    return call


def noted(frame: pd.DataFrame, *notes: str) -> pd.DataFrame:
    if any(notes):
        frame.attrs["note"] = " ".join(filter(None, notes))
    return frame


class Study:
    def __init__(self, release: Release) -> None:
        self.release = release
        self.name: str = release.manifest["study"]
        self.kind: str = release.manifest["kind"]
        self.settings: dict[str, Any] = release.manifest["settings"]
        self.metrics: dict[str, float] = release.manifest["metrics"]

    @cached_property
    def findings(self) -> dict[str, Finding]:
        return {name: Finding(**saved) for name, saved in self.release.manifest["findings"].items()}

    @cached_property
    def searches(self) -> dict[str, Search]:
        return {name: Search.from_json(saved) for name, saved in self.release.manifest["searches"].items()}

    @cached_property
    def accounts(self) -> dict[str, Account]:
        return {saved["table"]: Account(**saved) for saved in self.release.manifest["accounts"]}

    @property
    def headline(self) -> str:
        return self.release.manifest["summary"] or next((one.statement for one in self.findings.values()), "")

    @property
    def tables(self) -> list[str]:
        return [PurePosixPath(name).stem for name in self.release.names("tables/")]

    @property
    def menu(self) -> dict[str, str]:
        """The titles of the pages in the web app's menu. Every method has a page, listed here or not."""
        raise NotImplementedError

    @property
    def inputs(self) -> Contract | None:
        """The columns that `predict` takes, for the kinds that have it."""
        return None

    def _typed(self, contract: Contract, frame: pd.DataFrame) -> pd.DataFrame:
        """Rows to predict, read with the study's own settings for dates and decimals."""
        from pipelines.tables.reader import coerce

        return coerce(contract, frame, **self.release.manifest["notation"])

    def table(self, name: str) -> pd.DataFrame:
        if name not in self.tables:
            raise PalateError(unknown("table", name, self.tables))
        return from_parquet(self.release.read(f"tables/{name}.parquet"))

    def has_model(self, name: str) -> bool:
        return bool(self.release.names(f"models/{name}/"))

    def model(self, name: str) -> dict[str, Any]:
        """A saved model. It is read anew each time, so keep what you build from it in a `cached_property`."""
        if not self.has_model(name):
            raise PalateError(f"{self.name} has no {name} model, for want of data. Its report says what is missing.")
        return unpack(lambda file: self.release.read(f"models/{name}/{file}"))

    def __repr__(self) -> str:
        return f"<{self.kind} study {self.name!r}, release {self.release.id}>"


def incumbent(previous: Study | None, search: str) -> Candidate | None:
    """The choice that the last release made in one of its searches."""
    return previous.searches[search].chosen if previous and search in previous.searches else None

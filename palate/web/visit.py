"""One view of a study's page: what was asked, and the means for its template to answer."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

import pandas as pd
from flask import url_for
from werkzeug.datastructures import MultiDict

from palate.answers import as_json
from palate.methods import Method, Parameter
from palate.web.questions import arguments, check_size, from_query
from palate.web.served import Served
from pipelines.settings import PalateError


@dataclass(frozen=True)
class Answer:
    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    error: str = ""

    @property
    def rows(self) -> list[dict[str, Any]]:
        return as_json(self.frame)["results"]

    @property
    def note(self) -> str:
        return self.frame.attrs.get("note", "")


@dataclass
class Visit:
    served: Served
    page: str
    query: MultiDict[str, str]
    was_refused: bool = False

    def parameter(self, method: str, name: str) -> Parameter:
        return self.served.methods[method].named[name]

    def values(self, parameter: Parameter) -> list[str]:
        return [
            one
            for name in dict.fromkeys([parameter.singular, parameter.name])
            for one in self.query.getlist(name)
            if one
        ]

    def given(self, method: str) -> dict[str, Any]:
        """What the address says for this method. A page may put several methods to use, so the rest is ignored."""
        known = self.served.methods[method]
        return {name: one for name, one in from_query(known, self.query.lists()).items() if name in known.named and one}

    def ask(self, method: str, **fixed: Any) -> Answer | None:
        """None until the question is complete. `fixed` overrides the address."""
        known, given = self.served.methods[method], self.given(method) | fixed
        if not _is_complete(known, given):
            return None
        try:
            question = arguments(known, given)
            check_size(known, [question])
            return Answer(known.call(self.served.study, question))
        except PalateError as error:
            self.was_refused = True
            return Answer(error=str(error))

    def link(self, page: str, **query: Any) -> str:
        return _with_query(url_for("pages.page", study=self.served.name, name=page), query.items())

    def again(self, **changes: Any) -> str:
        """This page, with some of its parameters changed."""
        return self.link(self.page, **(self.query.to_dict(flat=False) | changes))

    def export(self, method: str, route: str, **fixed: Any) -> str:
        """The same question, put to the API."""
        query: dict[str, Any] = {}
        for name, value in (self.given(method) | fixed).items():
            query |= {f"{name}[{key}]": one for key, one in value.items()} if isinstance(value, dict) else {name: value}
        return _with_query(url_for(f"api.{route}", study=self.served.name, name=method), query.items())


def _is_complete(method: Method, given: dict[str, Any]) -> bool:
    named = {method.named[name].name for name in given}
    has_cells = not method.shaped("rows") or any(one.name in named for one in method.shaped("cell"))
    return has_cells and all(one.name in named for one in method.shaped("value", "list") if one.required)


def _with_query(path: str, query: Iterable[tuple[str, Any]]) -> str:
    return f"{path}?{urlencode([pair for pair in query if pair[1] not in (None, '')], doseq=True)}".removesuffix("?")

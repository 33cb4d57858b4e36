"""A study's methods, described from their signatures. Commands, pages and JSON routes are all built from this."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Annotated, Any, Literal, get_args, get_origin

import pandas as pd
from pydantic import TypeAdapter
from pydantic.fields import FieldInfo

from pipelines.settings import PalateError, unknown
from pipelines.studies.kinds import study_class
from pipelines.studies.study import Study
from pipelines.tables.contract import Column

ROWS = "rows"
"""What a method's frame is called outside Python."""

Shape = Literal["value", "list", "map", "rows", "cell"]

_SHAPES: dict[str, Shape] = {"array": "list", "object": "map"}
_TYPES = {"string": "text", "array": "list", "object": "id to score"}
_BOUNDS = {"from": "minimum", "to": "maximum"}
_CELLS: dict[str, dict[str, Any]] = {
    "number": {"type": "number"},
    "integer": {"type": "integer"},
    "flag": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
    "list": {"type": "array", "items": {"type": "string"}},
}


@dataclass(frozen=True)
class Parameter:
    name: str
    shape: Shape
    """A `cell` is a column of the method's frame, given on its own to ask about one row."""
    description: str
    schema: dict[str, Any]
    """JSON Schema for a value that is given."""
    default: Any = None
    required: bool = False

    @property
    def singular(self) -> str:
        """`customer` may stand for `customers`."""
        return self.name.removesuffix("s") if self.shape in ("list", "map") else self.name

    @property
    def takes(self) -> str:
        """The schema in a few words, such as "integer from 1 to 1000"."""
        bounds = [f"{word} {self.schema[key]:g}" for word, key in _BOUNDS.items() if key in self.schema]
        kind = ", ".join(self.schema.get("enum", ())) or _TYPES.get(self.schema["type"], self.schema["type"])
        return " ".join(["rows" if self.shape == "rows" else kind, *bounds])


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    parameters: tuple[Parameter, ...]

    @cached_property
    def named(self) -> dict[str, Parameter]:
        """The method's own parameters come first, so they win over a column of the same name."""
        return {name: one for one in reversed(self.parameters) for name in (one.singular, one.name)}

    def shaped(self, *shapes: Shape) -> list[Parameter]:
        return [one for one in self.parameters if one.shape in shapes and self.named[one.name] is one]

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Arguments under their full names, with lone values listed and cells gathered into a frame."""
        arguments, cells = {}, {}
        for name, value in given.items():
            if name not in self.named:
                raise PalateError(unknown("parameter", name, {one.name for one in self.parameters}))
            parameter = self.named[name]
            if parameter.shape == "cell":
                cells[name] = value
            elif value is not None:
                is_lone = parameter.shape == "list" and not isinstance(value, list)
                arguments[parameter.name] = [value] if is_lone else value
        if ROWS in arguments and cells:
            raise PalateError(f"Give either {ROWS} or the columns of one row, not both.")
        if self.shaped("rows") and ROWS not in arguments:
            columns = [one.name for one in self.parameters if one.shape == "cell"]
            if not cells:
                raise PalateError(f"There is nothing to predict from. Give {ROWS}, or some of: {', '.join(columns)}.")
            arguments[ROWS] = pd.DataFrame([dict.fromkeys(columns) | cells], dtype=object)
        return arguments

    def call(self, study: Study, arguments: Mapping[str, Any]) -> pd.DataFrame:
        """The method's own signature checks the arguments."""
        return getattr(study, self.name)(**{"frame" if name == ROWS else name: one for name, one in arguments.items()})


@cache
def declared(kind: str) -> dict[str, Method]:
    """The methods of a kind of study, in the order written."""
    members = {name: member for base in study_class(kind).__mro__ for name, member in vars(base).items()}
    marked = [name for name, member in members.items() if getattr(member, "is_method", False)]
    return {name: _method(name, getattr(study_class(kind), name)) for name in marked}


def methods_of(study: Study) -> dict[str, Method]:
    """The methods of one release, which knows the columns that its `predict` takes."""
    cells = tuple(map(_cell, study.inputs.columns)) if study.inputs else ()
    return {
        name: replace(method, parameters=method.parameters + cells) if method.shaped("rows") else method
        for name, method in declared(study.kind).items()
    }


def _method(name: str, function: Any) -> Method:
    _, *parameters = inspect.signature(function).parameters.values()
    summary = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
    return Method(name, summary, tuple(map(_parameter, parameters)))


def _parameter(written: inspect.Parameter) -> Parameter:
    if written.annotation is pd.DataFrame:
        return Parameter(ROWS, "rows", "The rows to predict: in Python, a frame.", {"type": "array"}, required=True)
    schema = TypeAdapter(written.annotation).json_schema()
    schema = next((one for one in schema.get("anyOf", ()) if one.get("type") != "null"), schema)
    notes = get_args(written.annotation) if get_origin(written.annotation) is Annotated else ()
    description = next((one.description for one in notes if isinstance(one, FieldInfo) and one.description), "")
    required = written.default is written.empty
    default = None if required or written.default == () else written.default
    return Parameter(written.name, _SHAPES.get(schema.get("type", ""), "value"), description, schema, default, required)


def _cell(column: Column) -> Parameter:
    bounds = {name: bound for name, bound in (("minimum", column.low), ("maximum", column.high)) if bound is not None}
    schema = _CELLS.get(column.type, {"type": "string"}) | bounds
    return Parameter(column.name, "cell", column.description, schema, required=column.required)

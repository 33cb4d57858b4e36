"""Write the reference pages from the settings, the contracts and the methods: `make docs`."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path

from pydantic import BaseModel

from palate.methods import Parameter, declared
from pipelines.finding import figure
from pipelines.project import ProjectSettings
from pipelines.studies import kinds
from pipelines.studies.settings import StudySettings
from pipelines.tables.contract import Column
from pipelines.tables.crawl import Crawl
from pipelines.tables.source import Source

NOTE = "<!-- Written by `make docs` from the code. -->"


def settings_page() -> Iterator[str]:
    yield f"# Settings\n\n{NOTE}\n"
    yield "A project is a folder with a `palate.toml`. Paths are relative to it, and unknown keys are errors."
    yield from _fields("The project", ProjectSettings)
    yield from _fields("Every study", StudySettings)
    yield from _fields("A table from files or a database", Source)
    yield from _fields("A table from a crawl", Crawl)
    for kind in kinds.KINDS:
        yield from _fields(kind.capitalize(), kinds.settings_class(kind), without=StudySettings.model_fields)
        if families := [family for family in kinds.families(kind) if family.parameters]:
            yield "\n| `grid.FAMILY` | model | built-in values |\n|---|---|---|"
            for family in families:
                values = ", ".join(f"`{name} = {json.dumps(one)}`" for name, one in family.parameters.items())
                yield f"| `{family.name}` | {family.title} | {values} |"


def _fields(title: str, model: type[BaseModel], without: Collection[str] = ()) -> Iterator[str]:
    yield f"\n## {title}\n\n| key | default | meaning |\n|---|---|---|"
    for name, field in model.model_fields.items():
        if name not in without:
            default = (
                "required"
                if field.is_required()
                else ""
                if field.default in (None, {}, (), "")
                else f"`{json.dumps(field.default)}`"
            )
            yield f"| `{name}` | {default} | {field.description} |"


def tables_page() -> Iterator[str]:
    yield f"# Tables\n\n{NOTE}\n"
    yield "Bold is required. A [tabular](tabular.md) study's one table, `rows`, may have any columns."
    for kind in (kind for kind in kinds.KINDS if kind != "tabular"):
        yield f"\n## {kind.capitalize()}"
        for name, layout in kinds.layouts(kind).items():
            files = dict.fromkeys(file for usual in layout.values() for file in (*usual.names, *usual.lookups))
            yield f'\n`layout = "{name}"` reads {", ".join(f"`{file}`" for file in files)}.'
        for contract in kinds.default_contracts(kind).values():
            key = f" Key: {', '.join(contract.key)}." if contract.key else ""
            one_of = f" It needs one of: {', '.join(contract.one_of)}." if contract.one_of else ""
            yield f"\n### {contract.name}{' (required)' * contract.required}\n\n{contract.description}{key}{one_of}\n"
            yield "| column | type | meaning |\n|---|---|---|"
            yield from map(_column, contract.columns)


def _column(column: Column) -> str:
    name = f"**{column.name}**" if column.required or column.must_exist else column.name
    bounds = [
        f" {word} {figure(bound)}" for word, bound in (("from", column.low), ("to", column.high)) if bound is not None
    ]
    return f"| {name} | {column.type}{''.join(bounds)} | {column.description} |"


def methods_page() -> Iterator[str]:
    yield f"# Methods\n\n{NOTE}\n"
    yield "Each is a Python method, a command, a JSON route and a page: see [the API](api.md). Bold is required."
    for kind in kinds.KINDS:
        yield f"\n## {kind.capitalize()}"
        for method in declared(kind).values():
            yield f"\n### {method.name}\n\n{method.summary}"
            if method.parameters:
                yield "\n| parameter | takes | default | meaning |\n|---|---|---|---|"
                yield from map(_parameter, method.parameters)


def _parameter(one: Parameter) -> str:
    default = "" if one.default is None else one.default
    return f"| {f'**{one.name}**' if one.required else one.name} | {one.takes} | {default} | {one.description} |"


def pages() -> dict[Path, str]:
    made = {"settings.md": settings_page(), "tables.md": tables_page(), "methods.md": methods_page()}
    return {Path(__file__).with_name(name): "\n".join(lines) + "\n" for name, lines in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")

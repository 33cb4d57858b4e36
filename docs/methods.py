"""Write methods.md from the methods' signatures."""

from collections.abc import Iterator
from pathlib import Path

from palate.methods import Parameter, declared
from pipelines.studies.kinds import KINDS

PAGE = Path(__file__).with_name("methods.md")


def methods_page() -> Iterator[str]:
    yield "# Methods\n\n<!-- Written by `make docs` from the code. -->\n"
    yield "Each is a Python method, a command, a JSON route and a page: see [the API](api.md). Bold is required."
    for kind in KINDS:
        yield f"\n## {kind.capitalize()}"
        for method in declared(kind).values():
            yield f"\n### {method.name}\n\n{method.summary}"
            if method.parameters:
                yield "\n| parameter | takes | default | meaning |\n|---|---|---|---|"
                yield from map(_row, method.parameters)


def _row(one: Parameter) -> str:
    default = "" if one.default is None else one.default
    return f"| {f'**{one.name}**' if one.required else one.name} | {one.takes} | {default} | {one.description} |"


if __name__ == "__main__":
    PAGE.write_text("\n".join(methods_page()) + "\n", "utf-8")

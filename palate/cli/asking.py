"""Run one method from the command line. Its options depend on the study, so they are parsed once that is known."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from palate.answers import answer_file
from palate.api import load
from palate.cli.files import FORMATS, read_rows, show
from palate.methods import Method, Parameter, declared, methods_of
from pipelines.settings import PalateError
from pipelines.studies.kinds import KINDS
from pipelines.studies.study import Study

_OWN_OPTIONS = ("--file", "--format", "--output", "--help")


def ask(project: str, name: str, words: Sequence[str]) -> None:
    try:
        study, words = _choose(project, name, words)
    except PalateError:
        if not {"--help", "-h"} & set(words):
            raise
        for kind in KINDS:
            if method := declared(kind).get(name):
                print(f"For a study of kind {kind}:\n\n{_parser(method).format_help()}")
        return
    method = methods_of(study)[name]
    options = vars(_parser(method).parse_intermixed_args(words))
    file, format, output, loose = (options.pop(f" {own}", None) for own in ("file", "format", "output", "words"))
    if loose and method.shaped("rows"):
        file = " ".join(loose)
    elif loose:
        first = method.parameters[0]
        options[first.name] = " ".join(loose) if first.shape == "value" else loose + options.get(first.name, [])
    given = options | {one.name: _pairs(options[one.name]) for one in method.shaped("map") if one.name in options}
    if file:
        answer = answer_file(study, method, read_rows(file, method.named), given)
    else:
        answer = method.call(study, method.arguments(given))
    if output and format in (None, "table"):
        format = "json" if output.suffix == ".json" else "csv"
    show(answer, format or "table", output)


def _choose(project: str, name: str, words: Sequence[str]) -> tuple[Study, Sequence[str]]:
    """The study that the first word names, or else the only one with this method."""
    studies = load(project)
    published = list(studies)
    if words and words[0] in (studies.configured or published) and name in declared(studies[words[0]].kind):
        return studies[words[0]], words[1:]
    able = [one for one in published if name in declared(studies[one].kind)]
    if not able:
        raise PalateError(
            f"No published study has `{name}`. `palate status` lists the studies; `palate run` publishes."
        )
    if len(able) > 1:
        raise PalateError(f"Say which study, as in `palate {name} {able[0]}`. Choose from: {', '.join(able)}.")
    return studies[able[0]], words


def _parser(method: Method) -> argparse.ArgumentParser:
    command, first = f"palate {method.name.replace('_', '-')}", next(iter(method.parameters), None)
    loose = "" if first is None else "FILE" if first.shape == "rows" else _placeholder(first)
    parser = argparse.ArgumentParser(
        command,
        usage=f"{command} [STUDY] {f'[{loose}] ' if loose else ''}[OPTIONS]",
        description=method.summary,
        epilog="STUDY may be left out where only one has this command.",
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
        conflict_handler="resolve",
    )
    # A space keeps these names apart from any column's.
    if loose:
        parser.add_argument(" words", nargs="*", help=argparse.SUPPRESS)
    for one in method.shaped("value", "list", "map", "cell"):
        names = dict.fromkeys([one.singular, one.name])
        flags = [f"{'-' if len(name) == 1 else '--'}{name.replace('_', '-').replace(' ', '-')}" for name in names]
        flags += ["--k"] * (one.name == "k")
        if set(flags) & set(_OWN_OPTIONS):
            continue  # A column of such a name can still be given in a file.
        kept: dict[str, Any] = {"metavar": _placeholder(one)}
        if one.shape == "value" and one.schema.get("type") == "boolean":
            kept = {"action": "store_true"}
        elif one.shape in ("list", "map"):
            kept["action"] = "append"
        parser.add_argument(*flags, dest=one.name, help=_help(one).replace("%", "%%"), **kept)
    parser.add_argument("--file", dest=" file", metavar="FILE", help="Questions, a column for each option. - is stdin.")
    parser.add_argument("--format", dest=" format", choices=FORMATS, help="By default, a table.")
    parser.add_argument("--output", dest=" output", metavar="FILE", type=Path, help="Write CSV, or JSON for .json.")
    return parser


def _placeholder(parameter: Parameter) -> str:
    if parameter.shape == "map":
        return "ID=SCORE"
    return (
        "|".join(parameter.schema.get("enum", ()))
        or "".join(filter(str.isidentifier, parameter.singular.upper()))
        or "VALUE"
    )


def _help(parameter: Parameter) -> str:
    repeats = "May be repeated." if parameter.shape in ("list", "map") else ""
    default = f"By default, {parameter.default}." if parameter.default else ""
    return " ".join(filter(None, (parameter.description, repeats, default)))


def _pairs(words: Sequence[str]) -> dict[str, str]:
    for word in words:
        if "=" not in word:
            raise PalateError(f"Write a rating as ID=SCORE, not {word!r}.")
    return {name: score for name, _, score in (word.rpartition("=") for word in words)}

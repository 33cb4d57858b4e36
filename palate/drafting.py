"""`palate init`: a first palate.toml, from a look at the user's files."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.settings import PalateError
from pipelines.studies import kinds
from pipelines.studies.settings import StudySettings
from pipelines.tables.contract import Contract
from pipelines.tables.formats import plain, read_cells
from pipelines.tables.reader import nearest_header
from pipelines.tables.source import File, Source, usual

_LEAST_COLUMNS = 2
_SCHEDULE = '# schedule = "0 6 * * 1"  # Refresh on Mondays at 06:00 UTC, while `palate ui` runs.'
_PATTERNS = '# A path may be a pattern, such as "exports/reviews-*.csv". Where files share a key, the later name wins.'


@dataclass(frozen=True)
class Match:
    """A file taken for a table."""

    path: str
    contract: Contract
    columns: dict[str, str]
    """Ours = theirs."""

    @property
    def score(self) -> float:
        needed = [column.name for column in self.contract.columns if column.required or column.must_exist]
        has_enough = len(self.columns) >= _LEAST_COLUMNS and set(needed) <= self.columns.keys()
        if not has_enough or (self.contract.one_of and not self.columns.keys() & set(self.contract.one_of)):
            return 0
        exact = sum(plain(ours) == plain(theirs) for ours, theirs in self.columns.items())
        return len(self.columns) + exact / 2 + 2 * (plain(self.contract.name) in plain(Path(self.path).name))


def draft(paths: Sequence[Path], root: Path, kind: str | None = None) -> str:
    """`paths` are files, or one folder."""
    for path in paths:
        if not path.exists():
            raise PalateError(f"There is no file {path}.")
    if kind:
        kinds.settings_class(kind)
    folder = paths[0] if paths[0].is_dir() else paths[0].parent
    candidates = [one for one in kinds.KINDS if one != "tabular" and kind in (None, one)]
    if layout := _layout(candidates, paths, folder, root):
        return layout
    files = [Path(file.path) for file in usual(("*",), str(folder.resolve()), root)] if paths[0].is_dir() else paths
    if not files:
        raise PalateError(f"{folder} holds no CSV, JSON Lines, Parquet or Excel file.")
    headers = {_relative(path, root): _headers(path) for path in files}
    best = {one: _assign(one, headers) for one in candidates}
    kind, matches = max(best.items(), key=lambda pair: sum(match.score for match in pair[1]), default=("", []))
    if not matches:
        return _tabular(*next(iter(headers.items())))
    lines = [_table(match, headers[match.path]) for match in matches]
    lines += [f"# Not used: {_quoted(path)}" for path in headers.keys() - {match.path for match in matches}]
    return _block(kind, [*lines, _PATTERNS])


def _layout(candidates: Sequence[str], paths: Sequence[Path], folder: Path, root: Path) -> str | None:
    given = {path.resolve() for path in paths}
    for kind in candidates:
        contracts = kinds.default_contracts(kind)
        for name, layout in kinds.layouts(kind).items():
            needed = [files for table, files in layout.items() if contracts[table].required]
            names = [(one,) for files in needed for one in files.lookups[:1]] + [files.names for files in needed]
            found = [usual(one, str(folder.resolve()), root) for one in names]
            if found and all(found) and (paths[0].is_dir() or any(Path(file.path) in given for file in found[-1])):
                return _block(kind, [f"layout = {_quoted(name)}", f"folder = {_quoted(_relative(folder, root))}"])
    return None


def _headers(path: Path) -> list[str]:
    return [str(header).strip() for header in read_cells(File.of(path.name, path.read_bytes()), Source()).frame.columns]


def _assign(kind: str, headers: Mapping[str, list[str]]) -> list[Match]:
    """The best file for each table, or none unless every required table has one."""
    contracts = kinds.default_contracts(kind).values()
    offers = [Match(path, contract, _map(contract, found)) for path, found in headers.items() for contract in contracts]
    taken: list[Match] = []
    for offer in sorted(offers, key=lambda offer: -offer.score):
        if offer.score and not any(offer.path == one.path or offer.contract is one.contract for one in taken):
            taken.append(offer)
    is_whole = all(any(one.contract is contract for one in taken) for contract in contracts if contract.required)
    targets = {column.name for contract in contracts for column in contract.columns if column.target}
    is_whole &= not targets or any(targets & one.columns.keys() for one in taken)
    covers_enough = any(len(one.columns) > min(len(headers[one.path]) / 3, 4) for one in taken)
    return taken if is_whole and covers_enough else []


def _map(contract: Contract, headers: Sequence[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for by_alias in (False, True):
        for column in contract.columns:
            free = [header for header in headers if header not in columns.values()]
            names = [column.name, *column.aliases] if by_alias else [column.name]
            if column.name not in columns and (header := nearest_header(names, free, 0.88 if by_alias else 1)):
                columns[column.name] = header
    return columns


def _table(match: Match, headers: Sequence[str]) -> str:
    renamed = [f"{ours} = {_quoted(theirs)}" for ours, theirs in match.columns.items() if plain(ours) != plain(theirs)]
    source = (
        f"{{ path = {_quoted(match.path)}, columns = {{ {', '.join(renamed)} }} }}" if renamed else _quoted(match.path)
    )
    notes = {
        "Its columns that are not used": [
            _quoted(header) for header in headers if header not in match.columns.values()
        ],
        "Optional columns that were not found": [name for name in match.contract.names if name not in match.columns],
    }
    comments = [
        f"# {match.contract.description}",
        *(f"# {note}: {', '.join(names)}" for note, names in notes.items() if names),
    ]
    return "\n".join(["", *comments, f"tables.{match.contract.name} = {source}"])


def _tabular(path: str, headers: Sequence[str]) -> str:
    named = nearest_header(["target", "label", "outcome", "class", "y"], headers, 1)
    return _block(
        "tabular",
        [
            f"tables.rows = {_quoted(path)}",
            f"# Its columns: {', '.join(map(_quoted, headers))}",
            f"target = {_quoted(named or headers[-1])}  # A guess: name the column to predict.",
            '# groups = ["region"]  # Columns to audit for fairness.',
            '# time = "date"  # Test on later rows than the model learns from.',
            '# cluster = "customer"  # Keep these rows together.',
            _PATTERNS,
        ],
    )


def _options(kind: str) -> list[str]:
    """The kind's own settings, commented out, at their defaults."""
    settings = kinds.settings_class(kind)
    lines = [
        f"# {name} = {'...' if field.default in (None, {}) else json.dumps(field.default)}  # {field.description}"
        for name, field in settings.model_fields.items()
        if name not in StudySettings.model_fields and kind != "tabular"  # Its draft has hints of its own.
    ]
    grids = [
        f"# grid.{family.name}.{name} = {json.dumps(values)}"
        for family in kinds.families(kind)
        for name, values in family.parameters.items()
    ]
    return ["", *lines, _SCHEDULE, *(["", "# The values that the search tries.", *grids] if grids else [])]


def _block(kind: str, lines: Sequence[str]) -> str:
    opening = '# A draft. Correct the guesses, then run `palate check` and `palate run`. Mappings read ours = "theirs".'
    return "\n".join(
        [opening, f"[study.{kind}]  # The name is yours to choose.", f'kind = "{kind}"', *lines, *_options(kind), ""]
    )


def _relative(path: Path, root: Path) -> str:
    """Relative to the project if inside it, so that the two can move together."""
    path, root = path.resolve(), root.resolve()
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")

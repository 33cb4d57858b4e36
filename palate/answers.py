"""A method's answer as JSON, and the answers to a whole file of questions."""

from collections.abc import Collection
from typing import Any

import pandas as pd
import pyarrow as pa

from palate.methods import ROWS, Method, Parameter
from pipelines.settings import PalateError
from pipelines.studies.study import Study
from pipelines.tables.formats import plain, read_cells
from pipelines.tables.source import File, Source

_ID_COLUMNS, _SCORE_COLUMNS = ("productid", "itemid", "id"), ("rating", "score")


def as_json(answer: pd.DataFrame) -> dict[str, Any]:
    """`results`, with None for a blank and dates as text, beside the frame's `note` and other attributes."""
    columns = [
        pa.array(cells.dt.strftime("%Y-%m-%d") if cells.dtype.kind == "M" else cells, from_pandas=True).to_pylist()
        for _, cells in answer.items()
    ]
    names = list(map(str, answer.columns))
    return {"results": [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)], **answer.attrs}


def whole_rows(file: File, headers: Collection[str]) -> pd.DataFrame:
    """A study sets a broken row aside and accounts for it. Here that would leave a question unanswered in silence."""
    cells = read_cells(file, Source(), headers)
    for row, (_, reason) in cells.broken.items():
        raise PalateError(f"Row {row} of {file.name} {reason}.")
    if cells.frame.columns.has_duplicates:
        raise PalateError(f"{file.name} has two columns of the same name. Rename or remove one.")
    return cells.frame


def answer_file(study: Study, method: Method, rows: pd.DataFrame, given: dict[str, Any]) -> pd.DataFrame:
    """Columns are matched to parameters by name. Where they hold single values, each row is a question of its own."""
    rows = rows.reset_index(drop=True)

    def ask(more: dict[str, Any]) -> pd.DataFrame:
        return method.call(study, method.arguments(given | more))

    if method.shaped("rows"):
        return _beside(rows, ask({ROWS: rows}))
    headers = {plain(header): header for header in rows}
    cells = rows.astype(object).where(rows.notna(), None)

    def columns(parameters: list[Parameter]) -> dict[str, Any]:
        names = {plain(name): one.name for one in parameters for name in (one.name, one.singular, f"{one.singular}_id")}
        return {name: headers[key] for key, name in names.items() if key in headers}

    ids, scores = ([headers[name] for name in names if name in headers] for names in (_ID_COLUMNS, _SCORE_COLUMNS))
    if (maps := method.shaped("map")) and ids and scores:
        return ask({maps[0].name: dict(zip(cells[ids[0]], cells[scores[0]], strict=True))})
    if lists := columns(method.shaped("list")):
        answer = ask({name: cells[header].tolist() for name, header in lists.items()})
        return _beside(rows, answer) if "texts" in lists else answer
    if not (values := columns(method.shaped("value"))) or rows.empty:
        wanted = ", ".join(one.singular for one in method.parameters)
        raise PalateError(f"The file needs rows, and a column for a parameter of {method.name}: {wanted}.")
    answers = {}
    for place, question in enumerate(cells[list(values.values())].itertuples(index=False)):
        try:
            answers[place] = ask(dict(zip(values, question, strict=True)))
        except PalateError as error:
            raise PalateError(f"Question {place + 1} of the file: {error}") from None
    joined = pd.concat(answers).droplevel(1)
    notes = [f"Question {place + 1}: {one.attrs['note']}" for place, one in answers.items() if "note" in one.attrs]
    joined.attrs = {"note": " ".join(notes)} if notes else {}
    return _beside(rows.loc[joined.index, list(values.values())], joined)


def _beside(asked: pd.DataFrame, answer: pd.DataFrame) -> pd.DataFrame:
    asked = asked.astype("str").rename(columns=lambda name: f"given_{name}" if name in answer else name)
    both = pd.concat([asked.reset_index(drop=True), answer.reset_index(drop=True)], axis=1)
    both.attrs = answer.attrs
    return both

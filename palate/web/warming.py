"""Load a release's models before anyone waits for them, by asking it a question of each sort."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from inspect import getmembers
from typing import Any

import pandas as pd

from palate.web.drafts import read_draft
from pipelines.settings import PalateError
from pipelines.studies.study import Study

Questions = Iterator[Callable[[], object]]


def warm(study: Study) -> None:
    for name, _ in getmembers(type(study), lambda member: isinstance(member, cached_property)):
        with suppress(PalateError):  # A part that had too little data has no model.
            getattr(study, name)
    for question in _QUESTIONS.get(study.kind, _predicting)(study):
        with suppress(PalateError):
            question()


def _predicting(study: Any) -> Questions:
    def example() -> pd.DataFrame:
        return pd.DataFrame([{one.name: "2000-01-01" if one.type == "date" else "1" for one in study.inputs.columns}])

    yield lambda: study.predict(example())


def _ratings(study: Any) -> Questions:
    yield from _predicting(study)
    yield lambda: read_draft("1 cup oats")


def _blend(study: Any) -> Questions:
    yield study.card


def _grocery(study: Any) -> Questions:
    product = next(iter(study.to_rate(k=1).product_id), "")
    yield lambda: study.search("milk")
    yield lambda: study.recommend(study.table("customers").customer_id[:1].tolist())
    yield lambda: study.recommend(ratings={product: 5})
    yield lambda: study.similar(product)
    yield lambda: study.goes_with([product])


def _media(study: Any) -> Questions:
    title = next(iter(study.to_rate(k=1).item_id), "")
    yield lambda: study.search("story")
    yield lambda: study.recommend({title: study.scale[1]})
    yield lambda: study.predict(pd.DataFrame({"reviewer_id": ["1"], "item_id": [title]}))
    yield lambda: [study.similar(title, by) for by in ("hybrid", "summary", "critics", "correlation")]
    yield lambda: study.sentiment("A good story.")


_QUESTIONS = {"ratings": _ratings, "blend": _blend, "grocery": _grocery, "media": _media}

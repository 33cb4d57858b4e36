"""The models of a release, split so that a query loads only what it needs."""

from collections.abc import Mapping
from dataclasses import asdict

import pandas as pd

from pipelines.report.part import Part
from pipelines.studies.media.collaborative import Collaborative
from pipelines.studies.media.content import Space
from pipelines.studies.media.mixing import Mix
from pipelines.studies.media.scores import Scores
from pipelines.text.search import SearchIndex


def served_models(
    catalogue: pd.DataFrame,
    scores: Scores,
    collaborative: Collaborative,
    mix: Mix,
    spaces: Mapping[str, Space | None],
) -> Part:
    titles = catalogue.iloc[:-1]
    genres = [" ".join(names) if isinstance(names, list) else "" for names in titles.genres.tolist()]
    name = (titles.title.tolist(), 1.0)
    searched = {"names": [name], "everything": [name, (genres, 0.5), (titles.summary.tolist(), 0.5)]}
    popularity = scores.rows.item.value_counts().reindex(titles.index, fill_value=0)
    options = {
        "role": scores.role,
        "scales": {role: asdict(scale) for role, scale in scores.scales.items()},
        "per_franchise": mix.per_franchise,
        "content_weights": mix.content_weights,
        "is_personal": mix.is_personal,
    }
    return Part(
        models={
            "options": options,
            "scores": {"matrix": scores.histories.matrix, "reviewers": scores.reviewers},
            "forecaster": collaborative.served.state(),
            "hybrid": mix.hybrid.state(),
            "search": {name: SearchIndex.build(some, popularity).state() for name, some in searched.items()},
            "words": {name: space.words.state() for name, space in spaces.items() if space},
        }
    )

"""How the last release fared on the scores that have come in since."""

import numpy as np
import pandas as pd

from pipelines.report.part import Part
from pipelines.studies.media.scores import Scores
from pipelines.studies.media.serve import MediaStudy
from pipelines.studies.study import Study

_KEY = ["role", "reviewer_id", "item_id"]


def hindsight(scores: Scores, catalogue: pd.DataFrame, previous: Study | None) -> Part:
    if not isinstance(previous, MediaStudy):
        return Part()
    saved = previous.model("scores")
    cells = saved["matrix"].tocoo()
    seen = _named(saved["reviewers"], cells.row, previous.table("titles"), cells.col)
    now = _named(scores.reviewers, scores.rows.person, catalogue, scores.rows.item)
    now = now.assign(score=scores.rows.given).merge(seen, how="left", indicator="found")

    lines = []
    for role, rows in now.groupby("role"):
        new, earlier = rows[rows.found == "left_only"], rows.score[rows.found == "both"]
        scale = scores.scales[role]
        if len(new) and len(earlier) and list(previous.settings[f"{role}_scale"]) == [scale.low, scale.high]:
            guesses = (previous.predict(new[_KEY]).predicted, earlier.mean())
            model, mean = (np.sqrt(np.mean((new.score - guess) ** 2)) for guess in guesses)
            lines.append(
                f"On {len(new):,} {role}s' scores that it never saw, the last release had an RMSE of {model:.4g}, "
                f"against {mean:.4g} for the mean." + _against_its_claim(model, previous.metrics.get(f"rmse_{role}s"))
            )
    return Part(hindsight=lines)


def _against_its_claim(error: float, claimed: float | None) -> str:
    if claimed is None:
        return ""
    why = " A random holdout flatters a model where new scores come from new reviewers or titles." * (
        error > 1.05 * claimed
    )
    return f" Its own holdout had given {claimed:.4g}.{why}"


def _named(reviewers: pd.DataFrame, people: np.ndarray, titles: pd.DataFrame, items: np.ndarray) -> pd.DataFrame:
    return reviewers.take(people).reset_index(drop=True).assign(item_id=titles.item_id.take(items).array)

"""Would the recommender do better if each score were moved towards what its text says?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from pipelines.report import charts
from pipelines.report.part import Block, Part, Section
from pipelines.studies.media.accuracy import lower_error
from pipelines.studies.media.catalogue import side_information
from pipelines.studies.media.collaborative import Collaborative, errors_of, fit_base
from pipelines.studies.media.scores import HOLDOUT, LEAST_SCORES, VALIDATION, Scores

_TEXT_WEIGHTS = (0.15, 0.3, 0.5)


def text_adjustment(
    scores: Scores,
    catalogue: pd.DataFrame,
    collaborative: Collaborative,
    text_scores: pd.DataFrame,
    resamples: int,
    seed: int,
) -> Part:
    """Only training scores are moved, because a held-out review's text gives its score away."""
    if len(text_scores) < LEAST_SCORES or not collaborative.searches:
        return Part(
            limits=[f"Text-adjusted scores are not tested: that needs {LEAST_SCORES} reviews with scored text."]
        )
    read = scores.locate(text_scores[["role", "reviewer_id", "item_id", "text_score"]], catalogue).set_index("row")
    said = pd.concat(scores.scales[role].to_common(rows.text_score) for role, rows in read.groupby("role"))
    shift = (said - scores.rows.score[said.index]).dropna()
    shift = (shift - shift[read.part != HOLDOUT].mean()).reindex(scores.rows.index, fill_value=0)
    search = collaborative.searches["scores"]
    side, candidate = side_information(catalogue), search.challenger

    def errors(weight: float, part: int) -> np.ndarray:
        moved = replace(scores, rows=scores.rows.assign(score=scores.rows.score + weight * shift))
        known = moved.without(part, HOLDOUT)
        fitted = not weight and candidate == collaborative.chosen
        model = collaborative.bases[part] if fitted else fit_base(candidate, known.histories, side, seed)
        return errors_of(model, known, scores.only(part))

    curve = pd.Series({weight: np.sqrt(np.mean(errors(weight, VALIDATION) ** 2)) for weight in (0, *_TEXT_WEIGHTS)})
    weight = float(curve.drop(0).idxmin())
    finding = lower_error(
        "Do text-adjusted scores improve the recommender?",
        errors(weight, HOLDOUT),
        errors(0, HOLDOUT),
        (f"{search.titles[candidate.family]} on scores moved {weight:.0%} of the way to their text", "scores as given"),
        scores.only(HOLDOUT).rows,
        resamples,
        seed,
    )
    blocks: list[Block] = [
        f"{len(read):,} of {len(scores.rows):,} reviews have a score read from their text, by a model that never saw "
        f"their title. {finding.evidence} The served model learns from the scores as given.",
        charts.lines("Validation error by weight on the text", {"RMSE": curve}, x="weight on the text", y="RMSE"),
    ]
    return Part({"text_adjustment": finding}, [Section("Text-adjusted scores", blocks)])

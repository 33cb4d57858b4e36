"""Chooses among candidates from their readings of unseen titles, and scores the holdout."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import parallel_config

from pipelines.learn.choice import Candidate, Params, Search
from pipelines.learn.family import Family, Grids
from pipelines.learn.search import Metric, search
from pipelines.studies.media.sentiment.reviews import HOLDOUT
from pipelines.text.sentiment.calibration import fit_blend, fit_score_curve, log_loss
from pipelines.text.sentiment.model import Blend, ScoreCurve
from pipelines.text.sentiment.scale import is_polar, is_positive

_LEAST_FOR_OWN_CURVE = 100


@dataclass(frozen=True)
class Contest:
    search: Search
    holdout: pd.DataFrame
    """The holdout's reviews: item_id, share, and the share that the chosen candidate and the mean predict."""
    log_odds: pd.DataFrame
    """For the same reviews, a column for the best of each family."""

    @property
    def is_confirmed(self) -> bool:
        """Whether the chosen candidate did better than the baseline on the holdout too."""
        polar = is_polar(self.holdout.share)
        chosen, baseline = (
            log_loss(self.log_odds[one.family][polar], is_positive(self.holdout.share[polar])).mean()
            for one in (self.search.chosen, self.search.baseline)
        )
        return bool(chosen < baseline)


def choose(
    families: Sequence[Family],
    readings: Callable[[Candidate], pd.DataFrame],
    reviews: pd.DataFrame,
    *,
    split: str,
    grid: Grids | None = None,
    incumbent: Candidate | None = None,
) -> Search:
    """Judge each candidate by its log loss on the negative and positive reviews of each part but the holdout."""

    def losses(family: Family, part: int, points: Sequence[Params]) -> Iterator[np.ndarray]:
        tested = (reviews.part == part).to_numpy() & is_polar(reviews.share)
        for point in points:
            read = readings(Candidate(family.name, point))
            yield log_loss(blend_for(part, read, reviews).log_odds(read[tested]), is_positive(reviews.share[tested]))

    parts = sorted(set(reviews.part) - {HOLDOUT})
    with parallel_config("sequential"):  # The folds share their readings, which other processes would each refit.
        return search(families, parts, int, losses, Metric("log_loss"), split=split, grid=grid, incumbent=incumbent)


def score_holdout(found: Search, readings: Callable[[Candidate], pd.DataFrame], reviews: pd.DataFrame) -> Contest:
    log_odds = pd.DataFrame(
        {family: unseen_log_odds(readings(one), reviews) for family, one in found.finalists.items()}
    )
    held = reviews.part == HOLDOUT
    chosen, known = log_odds[found.chosen.family], reviews[~held]
    curves = fit_curves(chosen[~held], known, reviews.role.unique())
    holdout = reviews.loc[held, ["item_id", "share"]].assign(
        predicted=predicted_share(curves, chosen[held], reviews.role[held]),
        mean=reviews.role[held].map(known.groupby("role").share.mean()).fillna(known.share.mean()),
    )
    return Contest(found, holdout, log_odds[held])


def blend_for(part: int, readings: pd.DataFrame, reviews: pd.DataFrame) -> Blend:
    """The blend that may be applied to a part: it is fitted on neither that part nor the holdout."""
    others = ~reviews.part.isin([HOLDOUT, part]).to_numpy()
    return fit_blend(readings[others], reviews.share.to_numpy()[others])


def unseen_log_odds(readings: pd.DataFrame, reviews: pd.DataFrame) -> pd.Series:
    log_odds = pd.Series(np.nan, reviews.index)
    for part, rows in reviews.groupby("part").indices.items():
        log_odds.iloc[rows] = blend_for(part, readings, reviews).log_odds(readings.iloc[rows])
    return log_odds


def fit_curves(log_odds: pd.Series, reviews: pd.DataFrame, roles: Sequence[str]) -> dict[str, ScoreCurve]:
    """Critics and users put the same words at different scores. A role with few reviews takes everyone's curve."""
    curves = {}
    for role in roles:
        own = reviews.role == role
        rows = own | (own.sum() < _LEAST_FOR_OWN_CURVE)
        curves[role] = fit_score_curve(log_odds[rows].to_numpy(), reviews.share[rows].to_numpy())
    return curves


def predicted_share(curves: Mapping[str, ScoreCurve], log_odds: pd.Series, roles: pd.Series) -> np.ndarray:
    return np.select(
        [roles == role for role in curves], [curve.share(log_odds.to_numpy()) for curve in curves.values()]
    )

"""Users' and critics' scores as one table, on one scale, split at random."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from pipelines.recommend.histories import Histories
from pipelines.settings import PalateError
from pipelines.studies.media.scales import ROLES, Role, Scale

FOLDS = range(5)
HOLDOUT = len(FOLDS)
VALIDATION = FOLDS[0]
LEAST_SCORES = 200  # With fewer, a holdout of a tenth can show nothing.
_PARTS = np.repeat([*FOLDS, HOLDOUT], [9, 9, 9, 9, 9, 5])
_ONE_FOLD_IS_ENOUGH = 20_000
_ENOUGH_TO_SHOW_A_SCALE = 20


@dataclass(frozen=True)
class Scores:
    rows: pd.DataFrame
    """person, item, is_critic, given (as written), score (on the common scale), share (of the scale), day, part."""
    reviewers: pd.DataFrame
    """role and reviewer_id by person. One more person, with no scores, stands in for any stranger."""
    n_items: int
    scales: dict[Role, Scale]
    role: Role
    """Whose scale is the common one."""

    @property
    def histories(self) -> Histories:
        shape = (len(self.reviewers) + 1, self.n_items)
        return Histories.of_scores(self.rows.person, self.rows.item, self.rows.score, shape)

    @property
    def validation_folds(self) -> Sequence[int]:
        return [VALIDATION] if len(self.rows) >= _ONE_FOLD_IS_ENOUGH else FOLDS

    @property
    def training(self) -> Self:
        return self.without(HOLDOUT)

    def only(self, part: int) -> Self:
        return replace(self, rows=self.rows[self.rows.part == part])

    def without(self, *parts: int) -> Self:
        return replace(self, rows=self.rows[~self.rows.part.isin(parts)])

    def errors(self, predicted: np.ndarray) -> np.ndarray:
        """On the common scale, with each prediction first held to its reviewer's range."""
        user, critic = (self.scales[role].to_common(self.scales[role].from_common(predicted)) for role in ROLES)
        return np.where(self.rows.is_critic, critic, user) - self.rows.score.to_numpy()

    def locate(self, reviews: pd.DataFrame, catalogue: pd.DataFrame) -> pd.DataFrame:
        """Reviews (role, reviewer_id, item_id and more) with their `row` here, `item` and `part`."""
        people = self.reviewers.reset_index(names="person")
        numbered = reviews.merge(people).assign(item=lambda rows: pd.Index(catalogue.item_id).get_indexer(rows.item_id))
        return numbered.merge(self.rows[["person", "item", "part"]].reset_index(names="row"))


def _check_scale(role: str, given: pd.Series, low: float, high: float) -> None:
    if len(given) >= _ENOUGH_TO_SHOW_A_SCALE and given.max() <= (low + high) / 2:
        raise PalateError(
            f"{role}_scale is [{low:g}, {high:g}], but the {role}s' scores only go from {given.min():g} to "
            f"{given.max():g}. Set {role}_scale to the lowest and highest score that a {role} can give."
        )


def gather_scores(
    catalogue: pd.DataFrame, reviews: Mapping[str, pd.DataFrame], ranges: Mapping[str, tuple[float, float]], seed: int
) -> Scores:
    for role in ROLES:
        _check_scale(role, reviews[role].score, *ranges[role])
    columns = ["reviewer_id", "item_id", "score", "date"]
    given = pd.concat([reviews[role][columns].assign(role=role) for role in ROLES], ignore_index=True)
    given = given.sort_values(["role", "reviewer_id", "item_id"], ascending=[False, True, True], ignore_index=True)
    first = ~given.duplicated(["role", "reviewer_id"])
    part = np.random.default_rng(seed).permutation(np.resize(_PARTS, len(given)))

    leading: Role = "user" if len(reviews["user"]) else "critic"
    training = {role: given.score[(given.role == role) & (part != HOLDOUT)].to_numpy() for role in ROLES}
    common = Scale(*ranges[leading])
    scales = {role: Scale(*ranges[role]).matched(training[role], common, training[leading]) for role in ROLES}

    is_critic = (given.role == "critic").to_numpy()
    user, critic = (scales[role] for role in ROLES)
    rows = pd.DataFrame(
        {
            "person": first.cumsum() - 1,
            "item": pd.Index(catalogue.item_id).get_indexer(given.item_id),
            "is_critic": is_critic,
            "given": given.score,
            "score": np.where(is_critic, critic.to_common(given.score), user.to_common(given.score)),
            "share": np.where(is_critic, critic.share(given.score), user.share(given.score)),
            "day": (given.date - pd.Timestamp(0)).dt.days.astype(float),
            "part": part,
        }
    )
    return Scores(
        rows, given.loc[first, ["role", "reviewer_id"]].reset_index(drop=True), len(catalogue), scales, leading
    )

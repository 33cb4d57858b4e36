"""Users and critics score on different scales. The models see one: the users', or the critics' if they are alone."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

Role = Literal["user", "critic"]
ROLES: tuple[Role, ...] = ("user", "critic")

_ENOUGH_TO_MATCH = 30


@dataclass(frozen=True)
class Scale:
    """One role's range, and the line that takes its scores to the common scale."""

    low: float
    high: float
    slope: float = 1.0
    offset: float = 0.0

    def matched(self, ours: np.ndarray, common: "Scale", theirs: np.ndarray) -> Self:
        """Give our scores the mean and spread of theirs or, with too few to tell, the same ends."""
        if min(len(ours), len(theirs)) >= _ENOUGH_TO_MATCH and ours.std() and theirs.std():
            slope = float(theirs.std() / ours.std())
            return type(self)(self.low, self.high, slope, float(theirs.mean() - slope * ours.mean()))
        slope = (common.high - common.low) / (self.high - self.low)
        return type(self)(self.low, self.high, slope, common.low - slope * self.low)

    def to_common(self, scores: Any) -> Any:
        return scores * self.slope + self.offset

    def from_common(self, values: Any) -> Any:
        return np.clip((values - self.offset) / self.slope, self.low, self.high)

    def share(self, scores: Any) -> Any:
        """From 0 at the bottom of the scale to 1 at the top."""
        return (scores - self.low) / (self.high - self.low)

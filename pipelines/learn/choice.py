"""What a model search found. Light, so that reports and tracking can read it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Params = Mapping[str, Any]
Tag = Literal["baseline", "classic", "reference"]


@dataclass(frozen=True)
class Candidate:
    family: str
    params: Params

    @property
    def settings(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.params.items())

    @property
    def label(self) -> str:
        return f"{self.family} ({self.settings})" if self.params else self.family


@dataclass(frozen=True)
class Trial:
    """A candidate's cross-validated score, overall and on each fold."""

    candidate: Candidate
    score: float
    fold_scores: tuple[float, ...] = ()
    tags: tuple[Tag, ...] = ()


@dataclass(frozen=True)
class Search:
    metric: str
    split: str
    """How the rows were split, in words."""
    trials: tuple[Trial, ...]
    """Best first."""
    chosen: Candidate
    """The one to serve."""
    reason: str
    titles: Mapping[str, str]
    """By family."""

    def best(self, family: str) -> Trial:
        return next(trial for trial in self.trials if trial.candidate.family == family)

    @property
    def finalists(self) -> dict[str, Candidate]:
        """The candidate that stands for each family on the holdout: the one that serves, or else its best."""
        families = dict.fromkeys(trial.candidate.family for trial in self.trials)
        best = {family: self.best(family).candidate for family in families}
        return best | {self.chosen.family: self.chosen}

    @property
    def baseline(self) -> Candidate:
        return next(trial.candidate for trial in self.trials if "baseline" in trial.tags)

    @property
    def challenger(self) -> Candidate:
        """The candidate to test against the baseline: the one that serves, or else the best that could have."""
        others = [trial.candidate for trial in self.trials if not {"baseline", "reference"} & set(trial.tags)]
        return self.chosen if self.chosen in others or not others else others[0]

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Search":
        trials = tuple(
            Trial(Candidate(**trial["candidate"]), trial["score"], tuple(trial["fold_scores"]), tuple(trial["tags"]))
            for trial in saved["trials"]
        )
        return cls(
            saved["metric"], saved["split"], trials, Candidate(**saved["chosen"]), saved["reason"], saved["titles"]
        )

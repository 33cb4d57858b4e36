"""Inputs to one matrix of features, by what was learned from the training rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pipelines.learn.inputs import Inputs
from pipelines.text.tokens import Tfidf

WORDING = "wording"
_RECORD_PRIOR_ROWS = 5


@dataclass(frozen=True)
class Record:
    """What the target has been for each level of a category, day by day."""

    totals: pd.DataFrame
    """level and day, then running totals: rows, and the target's distance from its mean for each output."""

    @classmethod
    def fit(cls, levels: pd.Series, day: np.ndarray, centred: np.ndarray) -> "Record":
        rows = pd.DataFrame(np.column_stack([np.ones(len(day)), centred])).rename(columns=str)
        daily = rows.groupby([levels.array, np.nan_to_num(day, nan=-np.inf)]).sum().rename_axis(["level", "day"])
        return cls(daily.groupby("level").cumsum().reset_index().sort_values("day", kind="stable", ignore_index=True))

    def before(self, levels: pd.Series, day: np.ndarray) -> np.ndarray:
        """The number of earlier rows, and their shrunk mean for each output."""
        asked = pd.DataFrame({"level": levels.array, "day": np.nan_to_num(day, nan=np.inf)}).sort_values("day")
        known = self.totals.astype({"level": asked.level.dtype})
        found = pd.merge_asof(asked, known, on="day", by="level", allow_exact_matches=False).set_axis(asked.index)
        totals = found.sort_index().drop(columns=["level", "day"]).fillna(0).to_numpy()
        return np.column_stack([totals[:, 0], totals[:, 1:] / (totals[:, :1] + _RECORD_PRIOR_ROWS)])


@dataclass(frozen=True)
class Encoder:
    numbers: dict[str, float]
    """What stands in for each one's blanks: its median if it had none to learn from, else NaN."""
    levels: dict[str, list[str]]
    """Categories with few levels get a column for each."""
    records: dict[str, Record]
    """Those with many get their record."""
    vocabularies: dict[str, Tfidf]
    term_weights: np.ndarray
    """A ridge regression of each output on the terms. Its prediction is one feature."""
    outputs: list[str]

    @property
    def names(self) -> list[str]:
        suffixes = [f" ({output})" for output in self.outputs] if len(self.outputs) > 1 else [""]
        return [
            *self.numbers,
            *(f"{name} = {level}" for name, levels in self.levels.items() for level in levels),
            *(
                f"{name}'s {part}"
                for name in self.records
                for part in ["earlier rows", *(f"record{end}" for end in suffixes)]
            ),
            *(f"{WORDING}{end}" for end in suffixes if self.vocabularies),
        ]

    def plain(self, inputs: Inputs) -> list[np.ndarray]:
        """The features that owe nothing to the target."""
        flags = [
            (inputs.categories[name] == level).to_numpy() for name, levels in self.levels.items() for level in levels
        ]
        given = inputs.numbers[list(self.numbers)].to_numpy(np.float32)
        return [np.where(np.isnan(given), np.array(list(self.numbers.values()), np.float32), given), *flags]

    def weighted_terms(self, inputs: Inputs) -> sparse.csr_array:
        blocks = [vocabulary.transform(inputs.terms[name]) for name, vocabulary in self.vocabularies.items()]
        return sparse.hstack(blocks, format="csr")

    def transform(self, inputs: Inputs) -> np.ndarray:
        learned = [record.before(inputs.categories[name], inputs.day) for name, record in self.records.items()]
        if self.vocabularies:
            learned.append(self.weighted_terms(inputs) @ self.term_weights)
        return np.column_stack([*self.plain(inputs), *learned]).astype(np.float32)

    def state(self) -> dict[str, Any]:
        records = {name: record.totals for name, record in self.records.items()}
        return vars(self) | {
            "records": records,
            "vocabularies": {name: vars(one) for name, one in self.vocabularies.items()},
        }

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> "Encoder":
        records = {name: Record(totals) for name, totals in state["records"].items()}
        vocabularies = {name: Tfidf(**saved) for name, saved in state["vocabularies"].items()}
        parts: dict[str, Any] = {**state, "records": records, "vocabularies": vocabularies}
        return cls(**parts)

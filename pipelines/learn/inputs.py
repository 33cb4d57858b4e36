"""A table's columns as numbers, categories and counts of terms. Nothing here is fitted, so it is done once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pipelines.text.tokens import Counts


@dataclass(frozen=True)
class Inputs:
    numbers: pd.DataFrame
    categories: pd.DataFrame
    terms: dict[str, Counts]
    day: np.ndarray
    """When each row came about, or NaN. A category's record counts earlier days only."""

    def __len__(self) -> int:
        return len(self.day)

    def take(self, rows: Any) -> "Inputs":
        terms = {name: counts.take(rows) for name, counts in self.terms.items()}
        return Inputs(self.numbers.iloc[rows], self.categories.iloc[rows], terms, self.day[rows])


def days(dates: pd.Series) -> pd.Series:
    return (dates - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)

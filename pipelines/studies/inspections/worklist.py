"""Fills the inspectors' days from the ranked businesses. Light, so that a page can redo it for another capacity."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

RISK, OVERDUE, RANDOM = "risk", "overdue", "random"
_COLUMNS = ["business_id", "name", "address", "neighbourhood", "zip", "chosen_for", "risk", "last_visit", "reason"]


@dataclass(frozen=True)
class Shares:
    """The parts of the capacity that go to the longest overdue businesses and to a lottery. Risk gets the rest."""

    overdue: float
    random: float


def fill_worklist(priorities: pd.DataFrame, capacity: int, shares: Shares) -> pd.DataFrame:
    """`priorities` is in order of priority. Places kept for overdue businesses go to risk when there are too few."""
    size = min(capacity, len(priorities))
    for_lottery, for_overdue = int(size * shares.random + 1e-9), int(size * shares.overdue + 1e-9)
    chosen_for = pd.Series(None, priorities.index, dtype="str")
    chosen_for.iloc[: size - for_lottery - for_overdue] = RISK

    waiting = priorities[chosen_for.isna() & priorities["overdue"]]
    chosen_for[waiting.sort_values(["last_visit", "lottery"], na_position="first").index[:for_overdue]] = OVERDUE
    chosen_for[chosen_for.index[chosen_for.isna()][: size - for_lottery - chosen_for.count()]] = RISK
    drawn = priorities[chosen_for.isna()].sort_values(["just_visited", "lottery"])
    chosen_for[drawn.index[:for_lottery]] = RANDOM

    rows = priorities.assign(chosen_for=chosen_for)
    rows = pd.concat([rows[chosen_for == why] for why in (RISK, OVERDUE, RANDOM)], ignore_index=True)
    rows["reason"] = rows["reason"].mask(rows["chosen_for"] == OVERDUE, rows["wait"])
    rows["reason"] = rows["reason"].mask(
        rows["chosen_for"] == RANDOM, "Drawn at random, so that any place can be visited."
    )
    return rows.assign(rank=np.arange(1, len(rows) + 1))[["rank", *_COLUMNS, "latitude", "longitude"]]

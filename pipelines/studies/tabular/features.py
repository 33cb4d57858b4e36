"""Each column as the models take it, by its role."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd

from pipelines.learn.inputs import Inputs, days
from pipelines.tables.values import whole_ids
from pipelines.text.tokens import count_items, count_words

Role = Literal["number", "date", "category", "text", "list"]


def inputs(rows: pd.DataFrame, roles: Mapping[str, Role], time: str | None) -> Inputs:
    def having(role: Role) -> list[str]:
        return [name for name in roles if roles[name] == role]

    numbers = {name: rows[name] for name in having("number")}
    for name in having("date"):
        when = rows[name].dt
        numbers |= {
            name: days(rows[name]),
            f"{name} weekday": when.day_of_week,
            f"{name} month": when.month,
            f"{name} hour": when.hour,
        }
    terms = {name: count_words(rows[name]) for name in having("text")}
    terms |= {name: count_items(rows[name]) for name in having("list")}
    day = days(rows[time]).to_numpy() if time else np.full(len(rows), np.nan)
    categories = pd.DataFrame({name: whole_ids(rows[name]) for name in having("category")}, rows.index)  # 7.0 is 7.
    return Inputs(pd.DataFrame(numbers, rows.index, dtype=np.float32), categories, terms, day)

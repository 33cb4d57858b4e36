"""Names for the blends, made from the recipes' own titles."""

from collections.abc import Sequence

import pandas as pd

_LONGEST_DISH = 4  # words


def listed(items: Sequence[str], joiner: str = "and") -> str:
    """
    >>> listed(["oats", "pecans", "raisins"])
    'oats, pecans and raisins'
    """
    return f" {joiner} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def dish_name(titles: pd.Series, match: str | None) -> str:
    """The longest phrase that is in half of the titles, such as "chocolate chip cookies"."""
    words = titles.str.lower().str.findall(r"[^\W\d_][\w'’]*")
    asked = (match or "").strip().lower()
    for length in range(_LONGEST_DISH, 0, -1):
        counts = words.apply(_phrases, length=length).explode().value_counts()
        if len(counts) and counts.iloc[0] >= len(titles) / 2:
            phrase = min(counts.index[counts == counts.iloc[0]])
            return phrase if asked in phrase else asked if phrase in asked else f"{asked} {phrase}"
    return asked or "blend"


def _phrases(words: list[str], length: int) -> list[str]:
    return list({" ".join(words[start : start + length]) for start in range(len(words) - length + 1)})

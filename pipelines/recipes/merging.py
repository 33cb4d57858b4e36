"""Decides which written names are one ingredient: the user's word first, then the table, then spelling."""

from collections.abc import Mapping

import pandas as pd
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from pipelines.recipes import words
from pipelines.recipes.pantry import INGREDIENTS, KNOWN_NAMES, find_ingredient, name_key, without_descriptors
from pipelines.settings import PalateError

_TABLE_WORDS = sorted({word for key in KNOWN_NAMES for word in key} | words.DESCRIPTORS)
_NEVER_MERGED = {"baking soda", "baking powder"}


def merge_names(names: pd.DataFrame, overrides: Mapping[str, str]) -> pd.DataFrame:
    """Add `merged` and `how` to distinct rows of `name`, `ingredient` (as parsed) and `lines` (how often it occurs).

    `how` is override, table, spelling or unknown. An override's key is a written name or a whole ingredient.
    """
    chosen = {name_key(name): _table_name(target) for name, target in overrides.items()}
    unknown: dict[str, str] = {}  # bare name: its commonest spelling

    def merge(name: str, ingredient: str) -> tuple[str, str]:
        merged, how = (ingredient, "table") if ingredient in INGREDIENTS else _respell(name, unknown)
        target = chosen.get(name_key(name)) or chosen.get(name_key(merged))
        if target is None:
            return merged, how
        if {merged, target} == _NEVER_MERGED:
            raise PalateError(f"`merges` turns {merged} into {target}, but one cannot replace the other. Remove it.")
        return target, "override"

    names = names.sort_values(["lines", "name"], ascending=[False, True], ignore_index=True)
    merges = list(map(merge, names["name"], names["ingredient"]))
    return names.join(pd.DataFrame(merges, columns=["merged", "how"], dtype="str"))


def _table_name(name: str) -> str:
    """The table's spelling of one of its own names. An alias is left alone, so that it can be kept apart."""
    known = KNOWN_NAMES.get(name_key(name))
    return known.name if known and name_key(known.name) == name_key(name) else name.strip().lower()


def _respell(name: str, unknown: dict[str, str]) -> tuple[str, str]:
    key = name_key(name)
    if known := find_ingredient(" ".join(_nearest(word, _TABLE_WORDS) or word for word in key)):
        return known.name, "spelling"
    bare = " ".join(without_descriptors(key) or key)
    if commoner := bare if bare in unknown else _nearest(bare, list(unknown)):
        return unknown[commoner], "spelling"
    unknown[bare] = name.lower()
    return name.lower(), "unknown"


def _nearest(text: str, choices: list[str]) -> str | None:
    """The choice that `text` is a slip for. A new first letter makes a new word: custard is not mustard."""
    if len(text) < 5 or text in words.NOT_SLIPS:
        return None
    edits = 2 if len(text) >= 9 and " " not in text else 1
    near = extract(text, choices, scorer=OSA.distance, score_cutoff=edits)
    return next((choice for choice, _, _ in near if choice[0] == text[0]), None)

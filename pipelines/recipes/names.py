"""Reads the food's name from what follows the amounts of an ingredient line."""

import re
from functools import lru_cache

from pipelines.recipes import words
from pipelines.recipes.units import SPELLINGS

_ASIDE = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_BREAK = re.compile(r"[,;:(\[]")
_LIST = re.compile(r",((?: [^\s\d,;]+){1,3}(?:,(?: [^\s\d,;]+){1,3}){0,4}),? (?:and/)?or(?= [^\W\d])")
_NOT_NAME = words.SIZES | words.PREPARATIONS | words.ADVERBS
_NOT_LISTED = _NOT_NAME | words.NAME_ENDS | words.ADJECTIVES | {"or", "either", "in", "with", "any", "more", "homemade"}
_LOOSE_ENDS = frozenset({"or", "and", "and/or", "&", "in", "with", "of", "a"})
_MID_NAME = _LOOSE_ENDS | words.DESCRIPTORS | {"hard"}
_TRAILING_UNITS = frozenset({"clove", "stalk", "sprig", "rib", "bulb", "spear", "slice", "loaf"})
_NO_UNIT_AFTER = _LOOSE_ENDS | {"beef", "pork", "lamb", "short", "back", "spare", "whole", "ground", "dried"}


def read_name(text: str) -> tuple[str, tuple[str, ...]]:
    """The name, and the notes round it."""
    pieces = _ASIDE.split(text)
    text = "".join(pieces[::2])
    end = _end_of_phrase(text)
    name, dropped, rest = _read_phrase(text[:end])
    tail = (rest + text[end:]).strip(",;:-( ")
    return name, (*dropped, *pieces[1::2], tail) if tail else (*dropped, *pieces[1::2])


def split_unit(name: str) -> tuple[str, str | None]:
    """Take off a unit that is written after the food, as in "2 garlic cloves"."""
    food, _, last = name.rpartition(" ")
    unit = SPELLINGS.get(last.lower())
    if food and unit in _TRAILING_UNITS and food.rpartition(" ")[2].lower() not in _NO_UNIT_AFTER:
        return food, unit
    return name, None


def _end_of_phrase(text: str) -> int:
    """The first punctuation, but for the commas of "boneless, skinless chicken" and "basil, mint, or parsley"."""
    start = 0
    while mark := _BREAK.search(text, start):
        end = mark.start()
        if mark[0] == "," and text[text.rfind(" ", 0, end) + 1 : end].lower() in words.ADJECTIVES:
            start = end + 1
        elif "or " in text and (listed := _LIST.match(text, end)) and _are_foods(listed[1]):
            start = listed.end()
        else:
            return end
    return len(text)


def _are_foods(listed: str) -> bool:
    return _NOT_LISTED.isdisjoint(listed.replace(",", "").lower().split())


@lru_cache(maxsize=1 << 16)
def _read_phrase(phrase: str) -> tuple[str, tuple[str, ...], str]:
    """The name, the sizes and preparations inside it, and what follows it."""
    written = phrase.replace(",", " ").replace("*", "").split()
    kept: list[str] = []
    dropped = []
    rest = ""
    for position, word in enumerate(map(str.lower, written)):
        if word in _NOT_NAME and (not kept or kept[-1].lower() in _MID_NAME):
            dropped.append(word)
        elif kept and (word in _NOT_NAME or word in words.NAME_ENDS or _is_amount(word)):
            rest = " ".join(written[position:])
            break
        elif kept or word not in _LOOSE_ENDS:
            kept.append(written[position])
    while kept and kept[-1].lower() in _LOOSE_ENDS:
        kept.pop()
    return " ".join(kept).rstrip("."), tuple(dropped), rest


def _is_amount(word: str) -> bool:
    return word[0].isdigit() and "%" not in word and word != "00"

"""Reads the amounts that open an ingredient line, up to where the food's name starts."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from pipelines.recipes import words
from pipelines.recipes.numbers import NUMBER, read_number
from pipelines.recipes.units import CONTAINERS, LENGTHS, MEASURED, SPELLINGS

Relation = Literal["same", "each", "plus", "minus", "upto"]


class Measure(NamedTuple):
    """A number or range with its unit, and how it relates to the measure before it. An ambiguous number is None."""

    low: float | None
    high: float | None
    unit: str | None = None
    relation: Relation = "same"

    @property
    def middle(self) -> float | None:
        return None if self.low is None or self.high is None else (self.low + self.high) / 2


class Opening(NamedTuple):
    """What stands before the name: "2 (14 oz) cans drained" holds two measures and one qualifier."""

    measures: tuple[Measure, ...]
    qualifiers: tuple[str, ...]
    end: int


_TOKEN = re.compile(
    rf" ?(?:(?P<low>{NUMBER})(?:(?: ?- ?|-? ?to[ -]?| or )(?P<high>{NUMBER}))?(?![\d%])[ -]{{0,2}}"
    r"""(?P<inches>"|in\b\.?|inch-\w+)?"""
    r"|(?P<fluid>(?i:fl\.? ?oz|fluid[ -]ounces?)\b)\.?"
    r"|(?P<word>[^\W\d_]+(?:['’-][^\W\d_]+)*['’]?)(?:\(s\))?\.?"
    r"|[(\[](?P<aside>[^()\[\]]*)[)\]]"
    r"|(?P<mark>[^\w\s]))"
)
_PART_OF = re.compile(r",? (?:of|from|and|or|only|zest|juice|pulp)\b| \d")
_JOINERS: dict[str, Relation] = {
    **dict.fromkeys(("plus", "+", "and"), "plus"),
    **dict.fromkeys(("minus", "less"), "minus"),
    **dict.fromkeys(("/", "|", "or"), "same"),
    **dict.fromkeys(("to", "-"), "upto"),
    "x": "each",
}
_COMPOUNDS = {("lb", "oz"), ("kg", "g"), ("cup", "tbsp"), ("tbsp", "tsp"), ("pint", "fl oz")}
_QUALIFIERS = words.SIZES | words.PREPARATIONS | words.ADVERBS | {"optional"}
_VAGUE = words.FILLERS | {"little", "half", "bit", "good"}
_VOCABULARY = frozenset().union(
    SPELLINGS, _JOINERS, _QUALIFIERS, _VAGUE, words.NUMBERS, words.PARTS, words.UNIT_ADJECTIVES,
    ("a", "an", "dozen", "fl", "fluid", "ground", "in", "only", "spice"),
)  # fmt: skip


def read_opening(text: str, decimal_mark: str | None) -> Opening:
    """Lines that differ still open alike, so what stands before the first word of food is read once and cached."""
    end = 0
    for chunk in text.split(" "):
        if _is_food(chunk) and text.rfind("(", 0, end) <= text.rfind(")", 0, end):
            return _read_opening(text[:end] + "food", decimal_mark)
        end += len(chunk) + 1
    return _read_opening(text, decimal_mark)


def read_note(note: str, decimal_mark: str | None, each: bool = False) -> tuple[Measure, ...]:
    """The weight or volume that a note such as "about 6 oz each" opens with."""
    found = read_opening(note.partition("(")[0], decimal_mark).measures
    if note.startswith(("or ", "plus ")) or not found or found[0].unit is None or found[0].unit in LENGTHS:
        return ()
    relation: Relation = "each" if (each or "each" in note) and "total" not in note else "same"
    return (found[0]._replace(relation=relation), *found[1:])


@lru_cache(maxsize=1 << 16)
def _is_food(chunk: str) -> bool:
    word = chunk.rstrip(".,:").lower()
    return word.replace("-", "").isalpha() and word not in _VOCABULARY and not word.startswith(("inch-", "fluid-", "-"))


@lru_cache(maxsize=1 << 14)
def _read_opening(text: str, decimal_mark: str | None) -> Opening:
    measures: list[Measure] = []
    qualifiers: list[str] = []
    joiner: Relation | None = None
    end = 0
    while token := _TOKEN.match(text, end):
        kind, after = token.lastgroup, token.end()
        if kind == "word" or kind == "mark" or kind == "fluid":
            word = "floz" if kind == "fluid" else "tbsp" if token[kind] == "T" else token[kind].lower()
            if word in SPELLINGS:
                if not _take_unit(measures, SPELLINGS[word], text, after):
                    break
            elif word in _JOINERS:
                joiner = _JOINERS[word] if measures else None
            elif _qualifies(word, qualifiers, bool(measures), text, after):
                qualifiers.append(word)
            elif kind != "mark" and word not in words.FILLERS and not _take_number_word(measures, word, text, after):
                break
        elif kind == "aside":
            each = len(measures) == 1 and (measures[0].unit is None or measures[0].unit in CONTAINERS)
            if found := read_note(token[kind], decimal_mark, each):
                measures += found
            else:
                qualifiers.append(token[kind])
        else:
            unit = "inch" if kind == "inches" else None
            if measures and not unit and not joiner and not _next_unit(text, after):
                break  # "300g 00 flour", "1 tsp 5-spice"
            written = token["low"], token["high"] or token["low"]
            low, high = (read_number(number, decimal_mark, _next_unit(text, after)) for number in written)
            measures.append(Measure(low, high, unit, joiner or _implied_relation(measures, text, after)))
            joiner = None
        end = after
    return Opening(tuple(measures), tuple(qualifiers), end)


def _implied_relation(before: list[Measure], text: str, after: int) -> Relation:
    """With no word between them, "1 lb 4 oz" adds up, "2 6-ounce cans" multiplies and "1 cup 240 ml" repeats."""
    if not before:
        return "same"
    if before[-1].unit is None:
        return "each"
    return "plus" if (before[-1].unit, _next_unit(text, after)) in _COMPOUNDS else "same"


def _take_unit(measures: list[Measure], unit: str, text: str, after: int) -> bool:
    """Give the unit to the measure that lacks one. False if the word is really part of the name."""
    if unit == "clove" and _next_word(text, after) in ("", ",", "(", "or"):
        return False  # the spice
    if not measures:
        measures.append(Measure(1.0, 1.0, unit))
        return True
    for position in (-1, 0):
        if measures[position].unit is None:
            measures[position] = measures[position]._replace(unit=unit)
            return True
    # "400g tin tomatoes" and "2cm piece ginger", but "1 lb rib steak"
    return unit in CONTAINERS or unit in MEASURED or unit in ("piece", "bunch") or _next_word(text, after) == "of"


def _qualifies(word: str, qualifiers: list[str], measured: bool, text: str, after: int) -> bool:
    """Whether the word describes the amount or the preparation, which for some words depends on their neighbours."""
    if word in words.PARTS:
        return word in _QUALIFIERS or (not measured and _PART_OF.match(text, after) is not None)
    if word in words.UNIT_ADJECTIVES:
        return _next_unit(text, after) not in (None, "clove") or _next_word(text, after) in words.SIZES
    if word == "ground":  # "freshly ground pepper" is a preparation, "ground beef" a food
        return bool(qualifiers) and qualifiers[-1] in words.ADVERBS
    return word in _QUALIFIERS


def _take_number_word(measures: list[Measure], word: str, text: str, after: int) -> bool:
    """False if the word is not a number, and so starts the name."""
    if word in words.NUMBERS and not measures and not text.startswith((" and half", " & half", " spice"), after):
        measures.append(Measure(words.NUMBERS[word], words.NUMBERS[word]))
    elif word in ("a", "an"):
        if not measures and _next_word(text, after) not in _VAGUE:
            measures.append(Measure(1.0, 1.0))
    elif word == "half" and len(measures) == 1 and text.endswith("and a half", 0, after):
        whole = (measures[0].low or 0) + 0.5
        measures[0] = measures[0]._replace(low=whole, high=whole)
    elif word == "dozen" and len(measures) <= 1:
        count = measures[0] if measures else Measure(1, 1)
        measures[:] = [Measure(min(12 * (count.low or 1), 1e7), min(12 * (count.high or 1), 1e7))]
    else:
        return False
    return True


def _next_word(text: str, after: int) -> str:
    token = _TOKEN.match(text, after)
    if token is None:
        return ""
    return "(" if token["aside"] else "floz" if token["fluid"] else token[0].strip(" .").lower()


def _next_unit(text: str, after: int) -> str | None:
    return SPELLINGS.get(_next_word(text, after))

"""Removes the scores that reviewers quote in their text, which would give the answer away."""

from collections.abc import Iterable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_DIGITS = r"\d{1,3}(?:[.,]\d{1,2})?"
_SPELLED = "zero|one|two|three|four|five|six|seven|eight|nine|ten"
_NUMBER = rf"(?:{_DIGITS}|{_SPELLED})(?:[ -]and[ -]a[ -]half| ?½| 1/2)?"
_OUT_OF = r" ?(?:/|out of|outta) ?(?:100|10|20|5|4|four|five|ten)"
_UNIT = rf"(?:{_OUT_OF}\b| ?%)?(?: stars?\b)?"
_QUOTED = "|".join(
    [
        rf"\b{_NUMBER}\+?(?: stars?)?{_OUT_OF}\b(?: stars?\b)?",
        rf"\b{_DIGITS} (?:of|von|sur|su|de|из) 10\b",
        rf"\b{_NUMBER}[ -]?stars?\b",
        rf"\b(?:score|rating|grade|verdict|overall|nota|note) ?(?:[:=-]|of|is)? ?(?:an? )?{_DIGITS}\b{_UNIT}",
        r"\b(?:grade|rating) ?: ?[a-f]\b[+-]?",
        rf"\b(?:giv(?:e|es|ing)|gave|rat(?:e|ed|ing)|deserves?)(?: it| (?:this|the)(?: \w+)?)? (?:an? )?(?:solid )?"
        rf"{_DIGITS}\b{_UNIT}",
        rf"\b(?:an?|solid|perfect) {_DIGITS}(?:[.!]+(?:\s|$)|$)",
        "[★☆⭐]+",
    ]
)


def strip_scores(texts: Iterable[str | None]) -> pd.Series:
    """The texts without quoted scores, and with single spaces. A missing text becomes an empty one.

    >>> strip_scores(["Tense and clever. 9/10", "Open 24/7, I give it a 3"]).tolist()
    ['Tense and clever.', 'Open 24/7, I']
    """
    column = pd.Series(texts, dtype="str").fillna("")
    stripped = pc.replace_substring_regex(pa.array(column), f"(?i){_QUOTED}", " ")
    spaced = pc.utf8_trim_whitespace(pc.replace_substring_regex(stripped, r"\s{2,}|[\t\n\r]", " "))
    return pd.Series(spaced, column.index, dtype="str")

"""Finds the oven's temperature and the baking time in a recipe's directions."""

import re
from dataclasses import dataclass

from pipelines.recipes.numbers import NUMBER, plain_text, read_number

_TEMPERATURE = re.compile(r"(?<![\d.])(\d{3}) ?(?:(?:°|º|degrees?) ?(?:([fc])(?:ahrenheit|elsius)?\b)?|([fc])\b)")
_TIME = re.compile(
    rf"(?<![\d/.])({NUMBER})(?:(?: ?- ?| to | or )({NUMBER}))?(?: more)? ?(hour|hr|min)\w*(?:,? (?:and )?(\d\d?) min)?"
)
_OVEN = re.compile(r"\b(?:oven|preheat|bake|roast)\b")
_BAKE = re.compile(r"\b(?:bake|roast|in the (?:preheated )?oven)\b")
_SENTENCE_END = re.compile(r"[.!;] ")
_HOTTEST_C = 260  # A bare number above this is Fahrenheit.


@dataclass(frozen=True)
class Baking:
    oven_f: float | None
    minutes: float | None


def read_baking(directions: str) -> Baking:
    """The first oven temperature, and the longest time given for baking (the shorter ones toast nuts and the like).

    >>> read_baking("Heat the oven to 180°C. Chill for 2 hours. Bake for 10 to 12 minutes.")
    Baking(oven_f=356.0, minutes=11.0)
    """
    sentences = _SENTENCE_END.split(plain_text(directions).lower())
    temperatures = (_fahrenheit(sentence) for sentence in sentences if _OVEN.search(sentence))
    times = (_minutes(sentence[bake.end() :]) for sentence in sentences if (bake := _BAKE.search(sentence)))
    return Baking(next(filter(None, temperatures), None), max(filter(None, times), default=None))


def _fahrenheit(sentence: str) -> float | None:
    if not (match := _TEMPERATURE.search(sentence)):
        return None
    degrees = float(match[1])
    scale = match[2] or match[3] or ("f" if degrees > _HOTTEST_C else None)
    fahrenheit = {"f": degrees, "c": degrees * 9 / 5 + 32, None: 0.0}[scale]
    return fahrenheit if 200 <= fahrenheit <= 550 else None


def _minutes(text: str) -> float | None:
    if not (match := _TIME.search(text)):
        return None
    low, high = (read_number(number, ".") or 0.0 for number in (match[1], match[2] or match[1]))
    middle = (low + high) / 2
    return middle if match[3] == "min" else 60 * middle + float(match[4] or 0)

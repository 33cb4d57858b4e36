"""Rounds a weight to what a cook can measure: real spoons and American cups, whole pieces, or ounces."""

import math
from dataclasses import dataclass
from fractions import Fraction

TSP_PER_CUP = 48
TBSP_PER_CUP = 16
OZ_PER_LB = 16
CLOSE_ENOUGH = 0.06  # Below this error, "3/4 cup" is preferred to a closer "2/3 cup plus 1 tbsp".

_SPOONS = [(Fraction(eighths, 8), "tsp") for eighths in (1, 2, 4, 6, 8, 10, 12, 14, 16, 20, 32)] + [
    (Fraction(halves, 2), "tbsp") for halves in (2, 3, 4, 5, 6, 12)
]
_CUP_PARTS = [Fraction(twelfths, 12) for twelfths in (0, 3, 4, 6, 8, 9, 12)]


@dataclass(frozen=True)
class Portion:
    text: str
    grams: float


def portion(ingredient: str, grams: float, unit: str, unit_grams: float) -> Portion:
    """The nearest measurable amount. `unit` is cup, oz, each, or a piece such as clove; one weighs `unit_grams`.

    >>> portion("butter", 168, "cup", 227).text, portion("egg", 90, "each", 50).text
    ('3/4 cup butter', '2 eggs')
    """
    wanted = grams / unit_grams
    if unit == "cup":
        amount, words = _volume(wanted)
    elif unit == "oz":
        amount, words = _weight(wanted)
    else:
        halves = unit == "each" and wanted < 1.75 and not ingredient.startswith("egg")
        count = max(Fraction(1, 2), Fraction(round(2 * wanted), 2)) if halves else Fraction(max(1, round(wanted)))
        amount, words = float(count), _mixed(count) if unit == "each" else _counted(count, unit)
        if unit == "each" and count > 1:
            ingredient = _plural(ingredient)
    return Portion(f"{words} {ingredient}", amount * unit_grams)


def in_grams(grams: float) -> str:
    """As precise as a kitchen scale, and no more.

    >>> in_grams(281.25), in_grams(42.6), in_grams(4.62)
    ('280 g', '43 g', '4.6 g')
    """
    if grams < 10:
        return f"{max(round(grams, 1), 0.1):g} g"
    return f"{round(grams) if grams < 100 else 5 * round(grams / 5)} g"


def _volume(cups: float) -> tuple[float, str]:
    if cups * TSP_PER_CUP < 0.09:
        return 1 / 16 / TSP_PER_CUP, "1 pinch"
    levels = [level for part in _CUP_PARTS if (level := math.floor(cups) + part)]
    simple = [(float(level), _counted(level, "cup")) for level in levels] + [
        (float(count / (TSP_PER_CUP if spoon == "tsp" else TBSP_PER_CUP)), f"{_mixed(count)} {spoon}")
        for count, spoon in _SPOONS
    ]
    topped_up = [
        (float(level) + spoons / TBSP_PER_CUP, f"{_counted(level, 'cup')} plus {spoons} tbsp")
        for level in levels
        for spoons in (1, 2)
        if level >= 0.5
    ]

    def error(option: tuple[float, str]) -> float:
        return abs(option[0] / cups - 1)

    best = min(simple, key=error)
    return best if error(best) <= CLOSE_ENOUGH else min([best, *topped_up], key=error)


def _weight(ounces: float) -> tuple[float, str]:
    if ounces >= OZ_PER_LB - 0.5:
        pounds = Fraction(round(4 * ounces / OZ_PER_LB), 4)
        return float(pounds * OZ_PER_LB), f"{_mixed(pounds)} lb"
    steps = 1 if ounces >= 4 else 4
    rounded = Fraction(max(1, round(steps * ounces)), steps)
    return float(rounded), f"{_mixed(rounded)} oz"


def _counted(count: Fraction, unit: str) -> str:
    return f"{_mixed(count)} {_plural(unit) if count > 1 else unit}"


def _mixed(number: Fraction) -> str:
    whole, part = divmod(number, 1)
    return " ".join(str(piece) for piece in (whole, part) if piece)


def _plural(noun: str) -> str:
    if noun.endswith("leaf"):
        return noun[:-1] + "ves"
    return noun if noun.endswith("s") else noun + ("es" if noun.endswith(("ato", "ch", "sh", "x")) else "s")

"""Parses an ingredient line, and weighs it."""

import html
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from pipelines.recipes import words
from pipelines.recipes.amounts import Measure, read_note, read_opening
from pipelines.recipes.locales import read_locale
from pipelines.recipes.names import read_name, split_unit
from pipelines.recipes.numbers import plain_text
from pipelines.recipes.pantry import Ingredient, find_ingredient
from pipelines.recipes.units import Sizes, sizes
from pipelines.settings import PalateError

MAX_LINE_LENGTH = 1000

# "2 peaches (about 1 lb)" and "Butter, 100 g" give an amount after the name. "plus 1 tbsp for the pan" is not it.
_AMOUNT_NOTE = re.compile(r"(?:(?:about|approx\.?|approximately|around|each|weighing) ){0,3}\d")
_NO_MEASURE = Measure(None, None)


class IngredientLine(NamedTuple):  # A frozen dataclass takes five times as long to make.
    """One line of a recipe. `problem` says why, whenever `grams` is None."""

    quantity: float | None = None
    """The first amount given. For a range, the midpoint of `low` and `high`."""
    unit: str | None = None
    """cup, tbsp, tsp, fl oz, oz, lb, g, kg, ml, l, can, clove and so on, or None for a count."""
    name: str = ""
    """The food as written, without size or preparation."""
    ingredient: str = ""
    """The table's name for the food, or else `name` in lower case."""
    grams: float | None = None
    problem: str | None = None
    measures: tuple[Measure, ...] = ()
    """Every amount in the line, so that it can be weighed again as another ingredient."""
    remarks: tuple[str, ...] = ()

    @property
    def low(self) -> float | None:
        return self.measures[0].low if self.measures else None

    @property
    def high(self) -> float | None:
        return self.measures[0].high if self.measures else None

    @property
    def note(self) -> str:
        """Size, preparation and comments."""
        return ", ".join(self.remarks)

    @property
    def optional(self) -> bool:
        return "optional" in self.note.lower()

    @property
    def ambiguous(self) -> bool:
        """True for an amount such as 1,250 when no locale says what the comma means."""
        return bool(self.measures) and self.quantity is None


def parse_ingredient(line: str, locale: str | None = None) -> IngredientLine:
    """Parse a line of up to 1,000 characters. `locale` (en-US, en-GB, de) settles decimal commas, cups and pints.

    >>> parsed = parse_ingredient("1 1/2 cups chopped walnuts")
    >>> parsed.quantity, parsed.unit, parsed.name, round(parsed.grams)
    (1.5, 'cup', 'walnuts', 175)
    """
    if not isinstance(line, str):
        raise PalateError(f"An ingredient line must be text, not {type(line).__name__}.")
    place = read_locale(locale)
    mark = place.decimal_mark
    if len(line) > MAX_LINE_LENGTH:
        return IngredientLine(problem=f"longer than {MAX_LINE_LENGTH} characters")
    text = plain_text(html.unescape(line))
    measures, qualifiers, end = read_opening(text, mark)
    name, notes = read_name(text[end:])
    if measures and measures[0].unit is None:
        name, unit = split_unit(name)
        measures = (measures[0]._replace(unit=unit), *measures[1:]) if unit else measures
    for note in filter(_AMOUNT_NOTE.match, notes):
        measures += read_note(note, mark) if measures else read_opening(note, mark).measures

    first = measures[0] if measures else _NO_MEASURE
    remarks = qualifiers + notes
    known = _identify(name, first.unit, remarks)
    grams, problem = weigh(measures, known, sizes(place.region))
    ingredient = known.name if known else name.lower()
    return IngredientLine(first.middle, first.unit, name, ingredient, grams, problem, measures, remarks)


def weigh(measures: Sequence[Measure], known: Ingredient | None, units: Sizes) -> tuple[float | None, str | None]:
    """Grams, or the reason why there are none. A weight that the line states beats one worked out from the table."""
    for weights in (units.grams, unit_weights(known, units) if known else {}):
        if grams := _total(measures, weights):
            return grams, None
    if measures and measures[0].middle is None:
        return None, "ambiguous comma: set a locale"
    if not measures or not measures[0].middle:
        return None, "no amount"
    if known is None:
        return None, "not in the ingredient table"
    unit = measures[0].unit
    return None, "no density" if unit in units.millilitres else f"no weight for one {unit or 'piece'}"


def _total(measures: Sequence[Measure], weights: dict[str, float]) -> float | None:
    """The first complete way of stating the amount: "1 cup plus 2 tbsp (225 g)" has two ways."""
    total: float | None = None
    count = 1.0
    for measure in measures:
        weight = weights.get(measure.unit or "each")
        grams = None if weight is None or (amount := measure.middle) is None else weight * amount
        if measure.relation == "each":
            count = measures[0].middle or 0.0
            total = count * grams if grams is not None else total
        elif measure.relation == "same":
            if total is not None:
                break
            total = None if grams is None else count * grams
        elif total is None or grams is None:
            total = None
        else:
            total = {"plus": total + grams, "minus": max(total - grams, 0), "upto": (total + grams) / 2}[
                measure.relation
            ]
    return total


@lru_cache(maxsize=4096)
def unit_weights(known: Ingredient, units: Sizes) -> dict[str, float]:
    """Grams in one of each unit that the ingredient can be weighed from."""
    by_volume = {unit: ml * known.g_per_ml for unit, ml in units.millilitres.items()} if known.g_per_ml else {}
    return units.grams | by_volume | known.piece_grams


def _identify(name: str, unit: str | None, remarks: tuple[str, ...]) -> Ingredient | None:
    """What stands round a name can change the food: cooked rice, a can of tomatoes, the juice of a lemon."""
    for remark in remarks:
        part = words.PARTS.get(remark.partition(" ")[0].rstrip(","))
        if part and (known := find_ingredient(f"{name} {part}")):
            return known
        if remark in words.FORMS:
            name = f"{remark} {name}"
    return find_ingredient(f"canned {name}" if unit == "can" else name)

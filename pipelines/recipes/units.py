"""Units as recipes spell them, and their sizes in grams and millilitres."""

from dataclasses import dataclass
from functools import cache

import pint

from pipelines.recipes.words import word_set

# Our name: (its definition for pint, other spellings). Plurals in -s and -es are added below.
_MEASURED = {
    "cup": ("cup", "c cupful"),
    "tbsp": ("tablespoon", "tablespoon tablespoonful tbs tb tbl tblsp"),
    "dessertspoon": ("10 ml", "dsp dstspn"),
    "tsp": ("teaspoon", "teaspoon teaspoonful t ts"),
    "fl oz": ("fluid_ounce", "floz"),
    "pint": ("pint", "pt"),
    "quart": ("quart", "qt"),
    "gallon": ("gallon", "gal"),
    "ml": ("ml", "millilitre milliliter cc"),
    "cl": ("cl", "centilitre centiliter"),
    "dl": ("dl", "decilitre deciliter"),
    "l": ("l", "litre liter ltr"),
    "pinch": ("teaspoon / 16", ""),
    "dash": ("teaspoon / 8", ""),
    "drop": ("0.05 ml", ""),
    "oz": ("ounce", "ounce"),
    "lb": ("pound", "pound"),
    "mg": ("mg", "milligram"),
    "g": ("g", "gram gramme gr gm"),
    "kg": ("kg", "kilogram kilo"),
}
_METRIC = {"cup": "250 ml", "tbsp": "15 ml", "tsp": "5 ml"}
_IMPERIAL = _METRIC | {
    "fl oz": "imperial_fluid_ounce",
    "pint": "imperial_pint",
    "quart": "imperial_quart",
    "gallon": "imperial_gallon",
}
_BY_REGION = {"US": {}, "AU": _IMPERIAL | {"tbsp": "20 ml"}} | dict.fromkeys(("GB", "IE", "NZ", "CA", "ZA"), _IMPERIAL)

LENGTHS = frozenset({"inch", "cm", "mm"})
CONTAINERS = word_set("bag bar block bottle box can carton container envelope jar package pot pouch punnet tub tube")
PIECES = word_set(
    """ball batch branch bulb bunch chunk clove cube dollop drizzle ear glass glug handful head knob leaf link loaf
    piece rack rasher recipe rib scoop shake sheet shot slice spear splash sprig sprinkle square stalk stem stick
    strip wedge"""
)
_ALSO = {
    "package": "pack packet pkg pkt",
    "envelope": "sachet",
    "can": "tin",
    "leaf": "leaves",
    "loaf": "loaves",
    "cm": "centimetre centimeter",
} | {unit: spellings for unit, (_, spellings) in _MEASURED.items()}

MEASURED = frozenset(_MEASURED)
SPELLINGS = {
    spelling + plural: unit
    for unit in sorted(MEASURED | LENGTHS | CONTAINERS | PIECES)
    for spelling in (unit, *_ALSO.get(unit, "").split())
    for plural in ("", "es" if spelling.endswith(("ch", "sh", "x", "ss")) else "s")
}


@dataclass(frozen=True, eq=False)
class Sizes:
    grams: dict[str, float]
    millilitres: dict[str, float]


@cache
def sizes(region: str = "US") -> Sizes:
    """The size of one of each measured unit. pint is asked once, because it takes longer than parsing a line."""
    registry = pint.get_application_registry()  # type: ignore[no-untyped-call]
    definitions = {unit: definition for unit, (definition, _) in _MEASURED.items()} | _BY_REGION.get(region, _METRIC)
    quantities = {unit: registry.Quantity(definition) for unit, definition in definitions.items()}
    return Sizes(
        grams={unit: float(size.m_as("g")) for unit, size in quantities.items() if size.check("[mass]")},
        millilitres={unit: float(size.m_as("ml")) for unit, size in quantities.items() if size.check("[volume]")},
    )

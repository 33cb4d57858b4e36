"""A page's nutrition facts, in the units of the recipes table."""

import re
from collections.abc import Mapping

# Grams a day, by column and schema.org property. These are the values behind the percentages of food.com's export.
DAILY_GRAMS = {
    ("total_fat_pdv", "fatContent"): 65.0,
    ("sugar_pdv", "sugarContent"): 25.0,
    ("sodium_pdv", "sodiumContent"): 2.4,
    ("protein_pdv", "proteinContent"): 50.0,
    ("saturated_fat_pdv", "saturatedFatContent"): 20.0,
    ("carbohydrates_pdv", "carbohydrateContent"): 300.0,
}
KILOJOULES_PER_CALORIE = 4.184
# By how the unit begins.
_GRAMS = {"g": 1.0, "mg": 1e-3, "millig": 1e-3, "mcg": 1e-6, "microg": 1e-6, "μg": 1e-6, "kg": 1e3, "oz": 28.35}
_GROUP_SPACE = re.compile(r"(?<=\d)\s(?=\d{3}(?!\d))")
_AMOUNT = re.compile(r"(\d+(?:[.,]\d+)*|\.\d+)\s*(%|[^\W\d]*)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def nutrition_columns(nutrients: Mapping[str, str]) -> dict[str, float | None]:
    """Calories and percent of daily value. A bare number is in grams, or for sodium in milligrams.

    >>> columns = nutrition_columns({"calories": "418.4 kJ", "fatContent": "6,5 g", "sodiumContent": "1,200"})
    >>> columns["calories"], columns["total_fat_pdv"], columns["sodium_pdv"], columns["sugar_pdv"]
    (100.0, 10.0, 50.0, None)
    """
    columns = {"calories": _calories(nutrients.get("calories", ""))}
    for (column, name), daily_grams in DAILY_GRAMS.items():
        bare_unit = "mg" if column == "sodium_pdv" else "g"
        columns[column] = _percent(nutrients.get(name, ""), bare_unit, daily_grams)
    return {column: None if value is None else round(value, 2) for column, value in columns.items()}


def _amounts(text: str) -> list[tuple[float, str]]:
    amounts = []
    for digits, unit in _AMOUNT.findall(_GROUP_SPACE.sub("", text.casefold())):
        number = digits.replace(",", "" if _THOUSANDS.fullmatch(digits) else ".")
        if number.count(".") <= 1:
            amounts.append((float(number), unit))
    return amounts


def _calories(text: str) -> float | None:
    amounts = _amounts(text)
    for units, per_calorie in (("kcal", "cal", "kal", "kiloc"), 1.0), (("kj", "kiloj"), KILOJOULES_PER_CALORIE):
        for amount, unit in amounts:
            if unit.startswith(units):
                return amount / per_calorie
    return amounts[0][0] if amounts else None


def _percent(text: str, bare_unit: str, daily_grams: float) -> float | None:
    if not (amounts := _amounts(text)):
        return None
    amount, unit = amounts[0]
    if unit == "%":
        return amount
    grams = next((grams for start, grams in _GRAMS.items() if unit.startswith(start)), _GRAMS[bare_unit])
    return 100 * amount * grams / daily_grams

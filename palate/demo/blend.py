"""A synthetic site of cookie recipes, with three planted styles, three oddities, and better ratings with coffee."""

from pathlib import Path
from typing import Any

import numpy as np

from palate.demo.site import write_site
from pipelines.recipes.kitchen import portion
from pipelines.recipes.lines import parse_ingredient

_BASE = {"all-purpose flour": 280, "baking soda": 4.6, "salt": 4.5, "butter": 225, "brown sugar": 190}
_BASE |= {"white sugar": 130, "chocolate chips": 320, "vanilla extract": 6}
STYLES = {
    "": (22, _BASE),
    "Oatmeal ": (14, _BASE | {"all-purpose flour": 170, "oats": 220, "chocolate chips": 240, "cinnamon": 2.6}),
    "Double ": (10, _BASE | {"all-purpose flour": 230, "cocoa powder": 65, "white sugar": 230, "brown sugar": 110}),
}
ODDITIES = {
    "Chocolate Chip Meringue Cookies": ["3 egg whites", "¾ cup sugar", "1 tsp vanilla", "1 cup chocolate chips"],
    "Shortcut Chocolate Chip Cookies": [
        "1 (15 oz) package yellow cake mix",
        "2 eggs",
        "½ cup oil",
        "1 cup chocolate chips",
    ],
    "Teff Chocolate Chip Cookies": ["2 cups teff flour", "1 cup date syrup", "1 egg", "1 cup chocolate chips"],
}
LIKED = "instant coffee"

_SETTINGS = """
[study.cookies]
kind = "blend"
match = "chocolate chip"
tables.recipes = { crawl = "synthetic/blend/sitemap.xml" }
"""
_SPELLINGS = {
    "all-purpose flour": ("all-purpose flour", "flour", "plain flour, sifted"),
    "butter": ("butter", "unsalted butter, softened", "butter or margarine"),
    "brown sugar": ("packed brown sugar", "light brown sugar"),
    "white sugar": ("sugar", "granulated sugar"),
    "chocolate chips": ("semisweet chocolate chips", "chocolate chips", "chocolate chips", "choclate chips"),
    "baking soda": ("baking soda", "bicarbonate of soda"),
    "oats": ("rolled oats", "quick-cooking oats"),
}
_PRAISE = (
    "Best",
    "Easy",
    "Chewy",
    "Weekend",
    "Bake Sale",
    "Lunchbox",
    "Rainy Day",
    "Midnight",
    "Picnic",
    "Soft",
    "Big",
)
_OCCASIONS = ("", " for a Crowd")


def recipes(rng: np.random.Generator) -> list[dict[str, Any]]:
    usual = [
        _recipe(rng, f"{_PRAISE[n % len(_PRAISE)]} {style}Chocolate Chip Cookies{_OCCASIONS[n // len(_PRAISE)]}", grams)
        for style, (count, grams) in STYLES.items()
        for n in range(count)
    ]
    odd = [{"name": name, "ingredients": lines, "rating": 4.0} for name, lines in ODDITIES.items()]
    return [*usual, *odd, {"name": "Lemonade", "ingredients": ["juice of 4 lemons", "1 cup sugar", "1 quart water"]}]


def write(folder: Path, rng: np.random.Generator) -> str:
    write_site(folder, recipes(rng))
    return _SETTINGS


def _recipe(rng: np.random.Generator, name: str, usual: dict[str, float]) -> dict[str, Any]:
    eggs, in_grams, liked = int(rng.choice([1, 2, 2, 2, 4])), rng.random() < 0.25, rng.random() < 0.35
    lines = [f"{eggs} large egg{'s' * (eggs > 1)}"]
    for ingredient, grams in (usual | ({LIKED: 1} if liked else {})).items():
        amount = grams * eggs / 2 * rng.lognormal(0, 0.1)
        written = str(rng.choice(_SPELLINGS.get(ingredient, (ingredient,))))
        per_cup = parse_ingredient(f"1 cup {ingredient}").grams
        assert per_cup
        lines.append(
            f"{amount:.0f}g {written}" if in_grams and amount > 20 else portion(written, amount, "cup", per_cup).text
        )
    if rng.random() < 0.25:
        lines.append("1 cup chopped walnuts (optional)")
    minutes = rng.integers(9, 12)
    return {
        "name": name,
        "ingredients": lines,
        "rating": round(min(5.0, rng.normal(4.1 + 0.5 * liked, 0.2)), 1),
        "steps": [
            f"Heat the oven to {rng.choice([350, 350, 350, 350, 375])}°F.",
            "Cream the butter and sugars, beat in the egg, and stir in everything else.",
            f"Bake spoonfuls for {minutes} to {minutes + 2} minutes.",
        ],
    }

"""Writes a small saved recipe site, for the demo to crawl."""

import json
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any

from scrapers.nutrition import DAILY_GRAMS

LABEL = "Synthetic data: this recipe and its reviews were generated for Palate's demo."


def write_site(folder: Path, recipes: Iterable[Mapping[str, Any]]) -> Path:
    """Write a page for each recipe, a robots.txt and a sitemap, whose path is returned.

    A recipe has the columns of the recipes table, of which `name` and `ingredients` are required, and may have
    `reviews`: a list with the columns of the reviews table. Crawling the site gives those rows back.
    """
    (folder / "recipes").mkdir(parents=True, exist_ok=True)
    entries = []
    for number, recipe in enumerate(recipes, start=1):
        path = f"recipes/{number}.html"
        (folder / path).write_text(recipe_page({"recipe_id": number, **recipe}), encoding="utf-8")
        entries.append(f"<url><loc>{path}</loc></url>\n")
    (folder / "robots.txt").write_text("# A synthetic site.\nUser-agent: *\nDisallow: /private/\n")
    sitemap = folder / "sitemap.xml"
    sitemap.write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n<!-- A synthetic site. -->\n'
        f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{"".join(entries)}</urlset>\n'
    )
    return sitemap


def recipe_page(recipe: Mapping[str, Any]) -> str:
    given = _known(recipe)
    steps = given.get("steps", given.get("directions", []))
    steps = steps.splitlines() if isinstance(steps, str) else list(steps)
    markup = json.dumps(_markup(given, steps), default=str).replace("<", r"\u003c")
    ingredients = "".join(f"<li>{escape(line)}</li>" for line in given["ingredients"])
    method = "".join(f"<li>{escape(step)}</li>" for step in steps)
    name = escape(given["name"])
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>{name} (synthetic)</title>\n'
        f'<script type="application/ld+json">{markup}</script></head>\n'
        f"<body><p><strong>{LABEL}</strong></p><h1>{name}</h1><ul>{ingredients}</ul><ol>{method}</ol></body></html>\n"
    )


def _known(values: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out None, NaN and NaT, as rows of a frame hold them."""
    return {
        name: value
        for name, value in values.items()
        if value is not None and (isinstance(value, str) or str(value) not in ("nan", "NaT", "<NA>"))
    }


def _markup(recipe: Mapping[str, Any], steps: list[str]) -> dict[str, Any]:
    nutrition = {
        name: f"{recipe[column] * grams / 100:.5f} g"
        for (column, name), grams in DAILY_GRAMS.items()
        if column in recipe
    }
    if "calories" in recipe:
        nutrition["calories"] = f"{recipe['calories']:.2f} kcal"
    markup = {
        "@context": "https://schema.org",
        "@type": "Recipe",
        "identifier": str(recipe["recipe_id"]) if "recipe_id" in recipe else None,
        "name": recipe["name"],
        "description": recipe.get("description"),
        "author": _person(recipe.get("author_id")),
        "datePublished": recipe.get("submitted"),
        "totalTime": f"PT{round(recipe['minutes'])}M" if "minutes" in recipe else None,
        "keywords": ", ".join(recipe.get("tags", [])) or None,
        "recipeIngredient": list(recipe["ingredients"]),
        "recipeInstructions": [{"@type": "HowToStep", "text": step} for step in steps],
        "nutrition": {"@type": "NutritionInformation", **nutrition} if nutrition else None,
        "aggregateRating": _rating("AggregateRating", recipe.get("rating")),
        "review": [_review(_known(review)) for review in recipe.get("reviews", [])],
    }
    return _known(markup)


def _review(review: Mapping[str, Any]) -> dict[str, Any]:
    markup = {
        "@type": "Review",
        "author": _person(review.get("user_id")),
        "datePublished": review.get("date"),
        "reviewBody": review.get("text"),
        "reviewRating": _rating("Rating", review.get("rating")),
    }
    return _known(markup)


def _person(name: object) -> dict[str, str] | None:
    return None if name is None else {"@type": "Person", "name": str(name)}


def _rating(kind: str, stars: float | None) -> dict[str, Any] | None:
    return {"@type": kind, "ratingValue": float(stars), "bestRating": 5} if stars else None

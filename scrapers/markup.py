"""schema.org allows a value several forms, and recipe-scrapers reads the usual one. These give it that one."""

from collections.abc import Iterator, Mapping
from html import unescape
from typing import Any

from scrapers.pages import Json

Nodes = Mapping[str, Json]  # A page's JSON-LD nodes, by `@id`.
TIMES = ("totalTime", "prepTime", "cookTime")
_SINGLE = ("name", "identifier", "author", "datePublished", "aggregateRating", "nutrition", *TIMES)


def every(value: Any, nodes: Nodes) -> list[Any]:
    """A property's values. It may hold one or a list, and each may refer to a node elsewhere on the page."""
    values = value if isinstance(value, list) else [value]
    return [
        nodes.get(str(one.get("@id")), {}) | one if isinstance(one, dict) else one for one in values if one is not None
    ]


def first(value: Any, nodes: Nodes) -> Any:
    return next(iter(every(value, nodes)), None)


def usual_forms(recipe: Json, nodes: Nodes) -> Json:
    """The properties to replace in a recipe's markup."""
    forms = {key: first(recipe[key], nodes) for key in _SINGLE if key in recipe}
    if isinstance(identifier := forms.get("identifier"), dict):
        forms["identifier"] = identifier.get("value")
    if isinstance(nutrition := forms.get("nutrition"), dict):
        forms["nutrition"] = {name: _quantity(first(value, nodes)) for name, value in nutrition.items()}
    lines = first(recipe.get("recipeIngredient"), nodes)
    if isinstance(lines, dict) and "itemListElement" in lines:
        forms["recipeIngredient"] = list(_list_items(recipe["recipeIngredient"], nodes))
    steps = recipe.get("recipeInstructions")
    if isinstance(steps, dict) and steps.get("@type") == "HowToStep":
        forms["recipeInstructions"] = [steps]
    return forms


def headings(instructions: Any) -> Iterator[str]:
    """The titles of sections and of steps, which recipe-scrapers gives as lines among the steps."""
    for node in every(instructions, {}):
        if isinstance(node, dict):
            name, text, parts = node.get("name"), node.get("text"), node.get("itemListElement")
            if isinstance(name, str) and (parts or text) and not str(text).strip().startswith(name.strip()):
                yield " ".join(unescape(name).split())
            yield from headings(parts)


def _quantity(value: Any) -> str:
    """As text, since recipe-scrapers takes the number zero for a missing value."""
    if isinstance(value, dict):
        return f"{value.get('value', '')} {value.get('unitText', '')}"
    return str(value) if isinstance(value, str | int | float) else ""


def _list_items(value: Any, nodes: Nodes) -> Iterator[Any]:
    for entry in every(value, nodes):
        if isinstance(entry, dict) and "itemListElement" in entry:
            yield from _list_items(entry["itemListElement"], {})
        elif isinstance(entry, dict) and entry.get("@type") != "PropertyValue":
            yield entry.get("item") or entry.get("name")
        else:
            yield entry

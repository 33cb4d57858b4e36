"""One recipe page as rows of the recipes and reviews tables. recipe-scrapers does the extraction."""

import json
import re
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from html import unescape
from itertools import islice
from typing import Any

from scrapers.markup import TIMES, Nodes, every, first, headings, usual_forms
from scrapers.nutrition import nutrition_columns
from scrapers.pages import SAVED_ORIGIN, Json, Parsed, Row

STARS = 5
_JSON_LD = re.compile(r"(<script\b[^<>]*ld\+json[^<>]*>)(.*?)(?=</script|\Z)", re.DOTALL | re.IGNORECASE)
_OWN_ADDRESS = "link[rel=canonical]::attr(href), meta[property='og:url']::attr(content)"
_HAS_NUMBER = re.compile(r"[\d¼-¾⅐-⅞]")
_LONGEST_AMOUNT = 20  # characters
_NOBODY = {"anonymous", "guest", "unknown", "allrecipes member"}


def parse_recipe(html: str, url: str, recipe_id: str | None = None) -> Parsed:
    """The page's recipe and the reviews in its markup, or nothing when it holds no recipe."""
    from recipe_scrapers import NoSchemaFoundInWildMode, scrape_html

    oddities: Counter[str] = Counter()
    nodes: dict[str, Json] = {}
    html = _JSON_LD.sub(lambda script: script[1] + _without_stray_entries(script[2], oddities, nodes), html)
    url = url.removeprefix(f"{SAVED_ORIGIN}/")
    address = url if url.startswith(("http://", "https://")) else _stated_address(html)
    try:
        scraper: Any = scrape_html(html, address or SAVED_ORIGIN, supported_only=False, best_image=False)
    except NoSchemaFoundInWildMode:
        return Parsed()
    markup: Json = scraper.schema.data
    markup.update(usual_forms(markup, nodes))

    def read(field: str) -> Any:
        # A site's own scraper breaks when the site is redesigned. Its schema.org markup may still be right.
        return _attempt(getattr(scraper, field)) or _attempt(getattr(scraper.schema, field))

    name, ingredients = read("title"), read("ingredients") or []
    if not name or not (markup or ingredients):
        return Parsed()
    ingredients = _as_written(ingredients, _attempt(scraper.schema.ingredients) or [])
    if not any(map(_HAS_NUMBER.search, ingredients)):
        ingredients = _with_amounts(ingredients, scraper.soup)
    minutes = read("total_time")
    if not minutes and any(re.search(r"[^PTDHMS0\s]", str(markup.get(key) or "")) for key in TIMES):
        oddities["unreadable times"] += 1
    directions = [line.strip() for line in str(read("instructions") or "").splitlines() if line.strip()]
    titles = set(headings(markup.get("recipeInstructions")))
    steps = [line for line in directions if line not in titles]
    categories = str(read("category") or "").split(",") + str(read("cuisine") or "").split(",")
    tags = dict.fromkeys(tag.strip().lower() for tag in [*categories, *(read("keywords") or [])] if tag.strip())
    recipe_id = recipe_id or _plain(markup.get("identifier")) or url
    recipe = {
        "recipe_id": recipe_id,
        "name": name,
        "url": address or url,
        "minutes": minutes or None,
        "submitted": day(markup.get("datePublished")),
        "author_id": _plain(read("author")),
        "n_steps": len(steps) or None,
        "n_ingredients": len(ingredients) or None,
        **nutrition_columns(read("nutrients") or {}),
        "tags": list(tags),
        "ingredients": ingredients,
        "steps": steps,
        "directions": "\n".join(directions) or None,
        "description": _plain(read("description")),
        "rating": _stars(markup.get("aggregateRating"), read("ratings")),
    }
    reviews = _reviews(markup, nodes, recipe_id)
    if repeats := len(reviews) - len({review.key for review in reviews}):
        oddities["reviews left out for repeating an author"] += repeats
    return Parsed([Row("recipes", recipe_id, recipe), *reviews], oddities=oddities)


def review_row(
    recipe_id: str, review_id: object, user_id: str | None, rating: float | None, date: str | None, text: str | None
) -> Row:
    """A review. A user counts once for a recipe, with a rated review before an unrated one."""
    values = {"recipe_id": recipe_id, "rating": rating, "user_id": user_id, "date": date, "text": text}
    return Row("reviews", f"{recipe_id}\t{user_id or f'#{review_id}'}", values, rank=int(rating is None))


def day(value: Any) -> str | None:
    """The date of an ISO time. Other spellings are left for the table's reader."""
    text = _plain(value)
    return text[:10] if text and re.match(r"\d{4}-\d\d-\d\d", text) else text


def _attempt(field: Callable[[], Any]) -> Any:
    # Hundreds of site scrapers each report a missing field in a way of their own.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return field()
    return None


def _as_written(lines: list[str], marked_up: list[str]) -> list[str]:
    """Keep the page's own wording where a site's scraper has only moved the words about."""
    is_reordered = [sorted(line.split()) for line in lines] == [sorted(line.split()) for line in marked_up]
    return marked_up if is_reordered else lines


def _with_amounts(names: list[str], page: Any) -> list[str]:
    """Some sites mark up the bare names, and show each amount in an element just before its name."""
    lines: dict[str, str] = {}
    for text in page.find_all(string=lambda text: text.strip() in names):
        name = text.strip()
        wrappers = [element for element in islice(text.parents, 3) if element.get_text(strip=True) == name]
        before = wrappers[-1].find_previous_sibling() if wrappers else None
        amount = before.get_text(" ", strip=True) if before else ""
        if _HAS_NUMBER.match(amount) and len(amount) <= _LONGEST_AMOUNT and not any(one in amount for one in names):
            lines.setdefault(name, f"{amount} {name}")
    return [lines.get(name, name) for name in names]


def _plain(value: Any) -> str | None:
    return (str(value).strip() or None) if isinstance(value, str | int) else None


def _without_stray_entries(script: str, oddities: Counter[str], by_id: dict[str, Json]) -> str:
    """Drop what is not an object from a list of JSON-LD nodes, where it would cost the page its recipe.

    The nodes that others can refer to are added to `by_id`.
    """
    stray = 0

    def prune(node: Any) -> Any:
        nonlocal stray
        if isinstance(node, list):
            kept = [prune(entry) for entry in node if isinstance(entry, dict | list)]
            stray += len(node) - len(kept)
            return kept
        if isinstance(node, dict) and "@graph" in node:
            graph = node["@graph"]
            return node | {"@graph": prune(graph if isinstance(graph, list) else [graph])}
        if isinstance(node, dict) and "@id" in node:
            by_id.setdefault(str(node["@id"]), node)
        return node

    try:
        data = prune(json.loads(script, strict=False))
    except (ValueError, RecursionError):
        return script
    if stray:
        oddities["stray entries in JSON-LD"] += stray
    nodes = [node for node in (data if isinstance(data, list) else [data]) if isinstance(node, dict)]
    # The extractor also passes over nodes whose context is missing, or is an object.
    return json.dumps([node | {"@context": "https://schema.org"} for node in nodes]).replace("</", r"<\/")


def _stated_address(html: str) -> str | None:
    """A saved page lacks the host that picks its site's scraper, but usually states it."""
    from parsel import Selector

    return Selector(text=html, type="html").css(_OWN_ADDRESS).re_first(r"^https?://[\w.-]+(?:/.*)?$")


def _stars(rating: Any, value: Any = None) -> float | None:
    """A Rating, or a `value` on its scale, as one to five stars. Zero means unrated."""
    given = rating if isinstance(rating, dict) else {"ratingValue": rating}
    value, best = value or given.get("ratingValue"), given.get("bestRating")
    try:
        stars = STARS * float(str(value).replace(",", ".")) / float(best or STARS)
    except (TypeError, ValueError, ZeroDivisionError):
        return None
    return round(max(stars, 1.0), 2) if 0 < stars < float("inf") else None


def _reviews(markup: Json, nodes: Nodes, recipe_id: str) -> list[Row]:
    rows = []
    for number, review in enumerate(every(markup.get("review") or markup.get("reviews"), nodes)):
        if not isinstance(review, dict):
            continue
        author, rating = first(review.get("author"), nodes), first(review.get("reviewRating"), nodes)
        user = _plain(author.get("name") if isinstance(author, dict) else author)
        user = None if user is None or user.lower() in _NOBODY else user
        text = _plain(first(review.get("reviewBody") or review.get("description"), nodes))
        date = day(first(review.get("datePublished"), nodes))
        rows.append(review_row(recipe_id, number, user, _stars(rating), date, text and unescape(text)))
    return rows

"""Values as the pages word them."""

import re
from datetime import UTC, datetime
from typing import Any

from pipelines.finding import figure

_SPANS = (("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))
_LABELS = {
    "k": "How many",
    "n_steps": "Number of steps",
    "n_ingredients": "Number of ingredients",
    "per_franchise": "Per franchise",
    "since": "From year",
    "until": "To year",
    "zip": "Postal code",
}


def label(name: str) -> str:
    """
    >>> label("total_fat_pdv"), label("business_id")
    ('Total fat, % daily', 'Business id')
    """
    words = re.sub(r"_pdv$", ", % daily", name).replace("_", " ")
    return _LABELS.get(name, words[:1].upper() + words[1:])


def ago(moment: datetime | str) -> str:
    if isinstance(moment, str):
        moment = datetime.fromisoformat(moment).replace(tzinfo=UTC)
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for unit, length in _SPANS:
        if (count := int(abs(seconds) // length)) >= (2 if unit in ("year", "month") else 1):
            span = f"{count} {unit}{'s' * (count > 1)}"
            return f"{span} ago" if seconds > 0 else f"in {span}"
    return "just now"


def published_at(release_id: str) -> datetime:
    return datetime.strptime(release_id[:15], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)


def web_link(url: Any) -> str:
    """The address if it is http or https, so that data cannot make a link that runs a script."""
    return url if isinstance(url, str) and re.match(r"https?://[^\s/]", url, re.IGNORECASE) else ""


def drivers(words: str) -> list[tuple[str, float]]:
    """
    >>> drivers("minutes -0.12; words of name +0.3")
    [('minutes', -0.12), ('words of name', 0.3)]
    """
    return [(name, float(effect)) for name, effect in re.findall(r"(.+?) ([+-]\d[\d.e+-]*)(?:; |$)", words)]


def steps(scale: tuple[float, float]) -> list[float]:
    """Five scores to choose from.

    >>> steps((1, 5)), steps((0, 10))
    ([1.0, 2.0, 3.0, 4.0, 5.0], [2.0, 4.0, 6.0, 8.0, 10.0])
    """
    low, high = scale
    first = high / 5 if low == 0 else low
    return [round(first + (high - first) * step / 4, 1) for step in range(5)]


FILTERS = {function.__name__: function for function in (label, ago, published_at, web_link, drivers, steps, figure)}

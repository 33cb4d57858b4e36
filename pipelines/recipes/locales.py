"""What a locale such as `en-GB` or `de` settles: the decimal mark, and whose cups and pints are meant."""

import re
from dataclasses import dataclass
from functools import lru_cache

from pipelines.recipes.words import word_set
from pipelines.settings import PalateError

_POINT_LANGUAGES = word_set("en ga he hi ja ko ms mt ta th tl zh")
_COMMA_LANGUAGES = word_set(
    """af bg ca cs da de el es et fi fr hr hu id is it lt lv nb nl no pl pt ro ru sk sl sr sv tr uk vi"""
)
_POINT_REGIONS = word_set("CH DO GT HN LI MX NI PA PE PR SV US")


@dataclass(frozen=True)
class Locale:
    decimal_mark: str | None
    region: str


@lru_cache(maxsize=64)
def read_locale(tag: str | None) -> Locale:
    """With no tag, measures are American and the decimal mark is unknown."""
    if tag is None:
        return Locale(None, "US")
    match = re.fullmatch(r"([a-z]{2})(?:[-_]([a-z]{2}))?", tag.lower())
    if not match or match[1] not in _POINT_LANGUAGES | _COMMA_LANGUAGES:
        raise PalateError(
            f"Unknown locale {tag!r}. Give a language and optionally a region, such as en-US, en-GB or de."
        )
    language, region = match[1], (match[2] or "").upper()
    point = language in _POINT_LANGUAGES or region in _POINT_REGIONS
    return Locale("." if point else ",", region or ("US" if language == "en" else ""))

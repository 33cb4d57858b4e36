"""Which titles are editions of one work, and which belong to one series, judged from their names alone."""

import re
import unicodedata
from collections import Counter

import pandas as pd

_EDITION = re.compile(
    r"\((?:19|20)\d\d\)|\bseason \d+\b|\bgame of the year\b|\b(?:the )?(?:director'?s|final|extended) cut\b"
    r"|(?:[:(]| - )[^:(-]*\bedition\b\)?|\b(?:\S+ )?edition\b|\bfor (?:nintendo |playstation |xbox |wii).*"
    r"|(?<=\S)[ :-]+(?:hd|3d|4k|vr|dx|goty|redux|deluxe|anniversary|remaster(?:ed)?|remake|enhanced)\b(?! [a-z]{2})"
    r"|\bhd\b"
)
_SUBTITLE = re.compile(r"[:(/]| [-–—] |(?<=\w\w\w) and the (?=\S+ \S)")
_SEQUEL = re.compile(
    r" (?:(?:part|vol|volume|episode|chapter) \w+|\d+|2k\d+|[ivx]+|returns|forever|begins|rises|reloaded|revolutions"
    r"|resurrection|trilogy|collection|origins)\b.*"
)
_SMALL_WORDS = frozenset({"a", "an", "and", "at", "for", "i", "in", "my", "of", "on", "the", "to"})
_LARGEST_SHARE, _LARGEST_ANYWAY = 0.2, 12


def editions(titles: pd.Series, types: pd.Series) -> pd.Series:
    """A key that remasters, special editions and seasons share with the original, within one type."""
    return titles.map(lambda title: _words(_EDITION.sub(" ", _plain(title))) or title) + "|" + types.fillna("")


def franchises(titles: pd.Series) -> pd.Series:
    """A key that a series shares, across types.

    >>> list(franchises(pd.Series(["Halo 2", "Halo: Reach", "Halo Wars", "Star", "Star Wars", "The Star Wars Show"])))
    ['halo', 'halo', 'halo', 'star', 'star wars', 'star wars']
    """
    stems = titles.map(_stem)
    works = editions(titles, pd.Series("", titles.index)).groupby(stems).nunique()
    # One word claims longer titles only if it is a series already, and a name ("Sonic"), not a common word ("Love").
    leading = Counter(stem.partition(" ")[0] for stem in stems)
    elsewhere = Counter(word for stem in stems for word in stem.split()[1:])
    roots = {
        stem
        for stem, n in works.items()
        if len(set(stem.split()) - _SMALL_WORDS) > 1
        or (n > 2 and " " not in stem and leading[stem] > 3 * elsewhere[stem])
    }

    def root(stem: str) -> str:
        words = stem.split()
        return next((start for n in range(1, len(words)) if (start := " ".join(words[:n])) in roots), stem)

    keys = stems.map(root)
    # "Title 1" to "Title 900" is a way of numbering, not a series.
    too_large = keys.groupby(keys).transform("size") > max(_LARGEST_ANYWAY, _LARGEST_SHARE * len(keys))
    return keys.mask(too_large, titles)


def _stem(title: str) -> str:
    name = _words(_SUBTITLE.split(_EDITION.sub(" ", _plain(title)))[0])
    return _SEQUEL.sub("", name) or title


def _plain(title: str) -> str:
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", re.sub("[™®]", "", title))).lower()


def _words(text: str) -> str:
    unsorted = re.sub(r", (?:the|an?)\s*(?=$|[:(])", " ", text)  # Catalogues file "The Mask" as "Mask, The".
    return re.sub(r"^(?:the|an?) ", "", " ".join(re.findall(r"[^\W_]+", re.sub("['’]", "", unsorted))))

"""The table of known ingredients (ingredients.csv), and finding a written name in it."""

import csv
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

from pipelines.recipes import words

Key = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Ingredient:
    name: str
    role: str
    g_per_ml: float | None
    piece_grams: dict[str, float]
    """By unit, such as `stick` or `clove`. A plain count is `each`."""
    aliases: tuple[str, ...] = ()


def name_key(name: str) -> Key:
    """A name's words, without case, accents, apostrophes or plurals.

    >>> name_key("Confectioners' Sugar"), name_key("jalapeño chillies")
    (('confectioner', 'sugar'), ('jalapeno', 'chilli'))
    """
    return tuple(map(_stem, _WORD.findall(name.lower())))


_WORD = re.compile(r"[^\W\d_][\w'’]*")
_IRREGULAR = {"leaves": "leaf", "halves": "half", "loaves": "loaf", "molasses": "molasses"}
_PLURAL = re.compile(r"(?<=cooki)es$|(?<=browni)es$|(?<=\bpi)es$|(?<=chili|hilli)es$|(?<=ch|sh|to|go)es$|(?<![su])s$")


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    word = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word)))
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word.endswith(("rries", "ovies", "ndies")):
        return word[:-3] + "y"
    return _PLURAL.sub("", word)


def _read_table() -> dict[str, Ingredient]:
    table = {}
    for row in csv.DictReader(files(__package__).joinpath("ingredients.csv").read_text("utf-8").splitlines()):
        pieces = (piece.split("=") for piece in row["piece_grams"].split(";") if piece)
        table[row["name"]] = Ingredient(
            name=row["name"],
            role=row["role"],
            g_per_ml=float(row["g_per_ml"]) if row["g_per_ml"] else None,
            piece_grams={unit: float(grams) for unit, grams in pieces},
            aliases=tuple(filter(None, row["aliases"].split(";"))),
        )
    return table


INGREDIENTS = _read_table()
KNOWN_NAMES = {name_key(name): one for one in INGREDIENTS.values() for name in (one.name, *one.aliases)}
_FIRST_WORDS = frozenset(key[0] for key in KNOWN_NAMES)
_DESCRIPTORS = frozenset(name_key(" ".join(words.DESCRIPTORS | words.SIZES | words.PREPARATIONS | words.ADVERBS)))
_FOODS = frozenset(key[0] for key in KNOWN_NAMES if len(key) == 1) | frozenset(name_key(" ".join(words.OTHER_FOODS)))


@lru_cache(maxsize=1 << 16)
def find_ingredient(name: str) -> Ingredient | None:
    """The table's entry for a name as written. Of alternatives, the first counts.

    >>> [find_ingredient(name).name for name in ("unsalted butter", "beef or chicken stock", "Fuji apples")]
    ['butter', 'beef broth', 'apple']
    >>> find_ingredient("apple butter")
    """
    key = name_key(name)
    if "or" not in key:
        return _find(key)
    first = key[: key.index("or")]
    # Alternatives may share their last words. "butter or coconut oil" does not: no entry is called "butter oil".
    for shared in (key[-2:], key[-1:]):
        if known := KNOWN_NAMES.get(without_descriptors(first) + shared):
            return known
    return _find(first) or (_find(key[len(first) + 1 :]) if _FOODS.isdisjoint(first) else None)


def without_descriptors(key: Key) -> Key:
    return tuple([word for word in key if word not in _DESCRIPTORS])


def _find(key: Key) -> Ingredient | None:
    """Drop words from the front until an entry is left, but only words that do not make it another food."""
    variety = False
    for start, word in enumerate(key):
        if word in _FIRST_WORDS:
            known = KNOWN_NAMES.get(key[start:]) or KNOWN_NAMES.get((word, *without_descriptors(key[start + 1 :])))
            if known:
                another_base = variety and word in words.BASES and start == len(key) - 1
                dried_produce = "dried" in key[:start] and known.role in ("fruit", "vegetable", "tomato", "onion")
                return None if another_base or dried_produce else known
        if word in _FOODS:
            return None
        variety = variety or word not in _DESCRIPTORS
    return None

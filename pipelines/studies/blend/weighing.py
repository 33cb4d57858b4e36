"""Turns each recipe's lines into grams of named ingredients."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from pipelines.recipes import words
from pipelines.recipes.lines import IngredientLine, parse_ingredient, unit_weights, weigh
from pipelines.recipes.locales import read_locale
from pipelines.recipes.merging import merge_names
from pipelines.recipes.pantry import INGREDIENTS, Ingredient
from pipelines.recipes.units import CONTAINERS, SPELLINGS, sizes
from pipelines.settings import PalateError

NO_AMOUNT = "no amount"
MOST_INGREDIENTS = 500  # Recipes are compared in a dense table, with a column for each ingredient.
_REMARK_OPENERS = words.PREPARATIONS | words.ADVERBS | words.NAME_ENDS | {"or", "and", "room", "with"}
_REMARK = f"(?:{'|'.join(sorted(_REMARK_OPENERS - {'about', 'approximately', 'optional', '+', '-'}))})\\b"
_EXTRA_YOLK = r"(eggs?),? (?:plus|\+|and) (\d (?:\w+ ){0,2}(?:yolk|white))"  # two ingredients in one line
_ROLE_OF_HEAD = {role: role for role in ("flour", "sugar", "cheese", "mix")} | {"oil": "fat", "milk": "liquid"}
_BY_WEIGHT = ("meat", "legume", "vegetable", "tomato", "sauce", "cream", "cocoa", "grain", "mix")

Weights = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class Weighed:
    lines: pd.DataFrame
    """recipe (its row in the recipes), line, name, ingredient, quantity, unit, grams, optional, problem."""
    merges: pd.DataFrame
    """Each written name, with the ingredient that it became, how, and its number of lines."""
    ingredients: pd.DataFrame
    """Indexed by ingredient: its role, the unit that its card uses, and unit_grams."""


def select_recipes(recipes: pd.DataFrame, match: str | None) -> pd.DataFrame:
    matching = recipes[recipes["name"].str.contains(match or "", case=False, regex=False)]
    if matching.empty:
        raise PalateError(
            f"None of the {len(recipes):,} recipes has {match!r} in its name. Shorten `match`, or remove it."
        )
    return matching.reset_index(drop=True)


def weigh_recipes(recipes: pd.DataFrame, locale: str | None, merges: Mapping[str, str], weights: Weights) -> Weighed:
    written = _lines_of(recipes["ingredients"])
    counts = written.value_counts(sort=False)
    parsed = [parse_ingredient(line, locale) for line in counts.index]
    distinct = pd.DataFrame(parsed, columns=IngredientLine._fields).assign(
        line=counts.index, lines=counts.to_numpy(), optional=[line.optional for line in parsed]
    )
    distinct = distinct[(distinct["name"] != "") | (distinct.problem != NO_AMOUNT)]

    names = merge_names(distinct.groupby(["name", "ingredient"], as_index=False).lines.sum(), merges)
    # A name that the user keeps apart ("sultanas") still weighs what the table says that it does.
    entries = {
        merged: _entry(merged, INGREDIENTS.get(merged) or INGREDIENTS.get(listed), weights, locale)
        for merged, listed in names.drop_duplicates("merged")[["merged", "ingredient"]].to_numpy()
    }
    distinct = distinct.merge(names.drop(columns="lines")).assign(ingredient=lambda frame: frame.merged)
    units = sizes(read_locale(locale).region)
    reweighed = [weigh(*line, units) for line in zip(distinct.measures, map(entries.get, distinct.merged), strict=True)]
    outcome = pd.DataFrame(reweighed, columns=["grams", "problem"]).astype({"grams": float, "problem": "str"})
    distinct["problem"] = outcome.problem.mask(distinct["name"] == "", distinct.problem.fillna("no name"))
    commonest = distinct[distinct.problem.isna()].groupby("ingredient").lines.sum().nlargest(MOST_INGREDIENTS).index
    too_rare = distinct.problem.isna() & ~distinct.ingredient.isin(commonest)
    distinct["problem"] = distinct.problem.mask(too_rare, f"not among the {MOST_INGREDIENTS} commonest ingredients")
    distinct["grams"] = outcome.grams.where(distinct.problem.isna())

    columns = ["line", "name", "ingredient", "quantity", "unit", "grams", "optional", "problem"]
    lines = written.rename("line").rename_axis("recipe").reset_index().merge(distinct[columns], on="line")
    return Weighed(
        lines=lines.astype({"quantity": float, "unit": "str", "optional": bool, "problem": "str"}),
        merges=names.drop(columns="ingredient").rename(columns={"merged": "ingredient"}),
        ingredients=_describe(lines[lines.grams.notna()], entries),
    )


def _lines_of(lists: pd.Series) -> pd.Series:
    """One row for each line. An export that joins lines with commas gets cut at every comma, so mend those cuts."""
    pieces = lists.explode().dropna().astype("str")
    text = pieces.reset_index(drop=True)
    after_adjective = text.str.replace(r"^.* ", "", regex=True).isin(words.ADJECTIVES).shift(fill_value=False)
    continues = text.str.match(_REMARK) & ~text.str.contains(" of ") | after_adjective & text.str.match("[a-z]")
    starts = ~(continues & pieces.index.duplicated())
    mended = (text.where(starts, ", " + text)).groupby(starts.cumsum()).sum()
    lines = mended.set_axis(pieces.index[starts]).str.replace(_EXTRA_YOLK, "\\1\n\\2", regex=True)
    return lines.str.split("\n").explode().astype("str")


def _entry(name: str, listed: Ingredient | None, weights: Weights, locale: str | None) -> Ingredient | None:
    """The table's entry, with the user's own weights laid over it."""
    own = next((weights[key] for key in weights if key.lower() == name), None)
    if own is None:
        return listed
    millilitres = sizes(read_locale(locale).region).millilitres
    grams = {SPELLINGS.get(unit, unit): weight for unit, weight in own.items()}
    base = listed or _unlisted(name)
    density = next((grams[unit] / millilitres[unit] for unit in grams if unit in millilitres), base.g_per_ml)
    return Ingredient(name, base.role, density, base.piece_grams | grams)


def _unlisted(name: str) -> Ingredient:
    """Teff flour has no known density, but it is a flour. Anything else is a role of its own."""
    head = name.partition(" with ")[0].rpartition(" ")[2]
    return Ingredient(name, _ROLE_OF_HEAD.get(head, name), None, {})


def _describe(lines: pd.DataFrame, entries: Mapping[str, Ingredient | None]) -> pd.DataFrame:
    """A card measures each ingredient as most of its recipes do: by the cup, by the piece or by weight."""
    american = sizes("US")
    measures = dict.fromkeys([*american.millilitres, "stick"], "cup") | dict.fromkeys(
        [*american.grams, *CONTAINERS], "oz"
    )
    usual = (
        lines.unit.fillna("each").replace(measures).groupby(lines.ingredient).agg(lambda units: units.mode().iloc[0])
    )
    rows = []
    for name, unit in usual.items():
        entry = entries[name] or _unlisted(name)
        grams = unit_weights(entry, american)
        # Cards come in grams too, so the other column prefers cups, but for what is sold by weight.
        if (unit == "oz" and entry.role not in _BY_WEIGHT) or name.endswith((" juice", " zest")):
            unit = "cup"
        unit = next(option for option in ("each" if entry.role == "egg" else unit, "cup", "oz") if option in grams)
        rows.append((name, entry.role, unit, grams[unit]))
    return pd.DataFrame(rows, columns=["ingredient", "role", "unit", "unit_grams"]).set_index("ingredient")

"""Turns a cluster's centre into a list of ingredients.

The plain mean of a cluster has a little of everything: some butter, some margarine and a teaspoon of oil. A cook picks
one, so each role keeps its amount and gives it to the ingredients that most of the recipes chose.
"""

import numpy as np
import pandas as pd

from pipelines.studies.blend.cards import whole_egg_batch
from pipelines.studies.blend.vectors import by_role, shares

MOST = 0.5
ROLE_USE = 0.4  # Under a half, because roles stand in for each other too: brownies take cocoa or chocolate.
OPTIONAL_USE = 0.1
MOST_OPTIONAL = 4
RANGE = (0.1, 0.9)

# One of these does not stand in for another gram for gram, so it never gets more than its own recipes give it.
_NOT_SWAPPABLE = {"leaven", "spice", "herb", "flavoring", "sauce", "vegetable"}
_ADD_INS = {"nuts", "seeds", "chocolate", "candy", "dried fruit", "cheese", "spice", "herb", "flavoring"}
_ORDER = ("meat", "flour", "grain", "cocoa", "starch", "leaven", "salt", "fat", "nut butter", "sugar", "egg")


def compose(grams: pd.DataFrame, weight: pd.Series, lines: pd.DataFrame, ingredients: pd.DataFrame) -> pd.DataFrame:
    """Exact amounts for a usual batch: ingredient, grams, optional, used_by, role, unit, unit_grams."""
    parts = shares(grams.loc[:, grams.any()])
    use = _use(parts, weight)
    own = _amount_when_used(parts, weight)
    role_parts = by_role(parts, ingredients.role)
    role_use, role_amount = _use(role_parts, weight), _amount_when_used(role_parts, weight)

    amounts = []
    for role in role_use.index[role_use >= min(ROLE_USE, role_use.max())]:
        claims = (own * use)[ingredients.role[use.index] == role]
        popular = use[claims.index] >= MOST
        chosen = claims.index[popular] if popular.any() else [claims.idxmax()]
        pooled = role_amount[role] * claims[chosen] / claims[chosen].sum()
        amounts.append(pooled.clip(upper=own[chosen]) if role in _NOT_SWAPPABLE else pooled)
    totals = grams.sum(axis="columns")
    core = pd.DataFrame({"grams": pd.concat(amounts) * totals.median(), "used_by": use, "optional": False}).dropna()

    extras = _add_ins(lines, totals, ingredients.role, core.index)
    items = (
        pd.concat([core, extras]).astype({"optional": bool}).join(ingredients).rename_axis("ingredient").reset_index()
    )
    items["grams"] *= whole_egg_batch(items, 1)
    place = items.role.map({role: place for place, role in enumerate(_ORDER)}).fillna(len(_ORDER))
    return items.loc[np.lexsort([-items.grams, place, items.optional])]


def ratio_ranges(grams: pd.DataFrame, items: pd.DataFrame, roles: pd.Series) -> pd.DataFrame:
    """Each main role's mass over the base's, as a range over the source recipes. Bakers take flour as the base."""
    on_card = items[~items.optional].groupby("role").grams.sum().sort_values(ascending=False)
    base = "flour" if on_card.get("flour", 0) >= 0.1 * on_card.sum() else on_card.index[0]
    main = on_card.index[(on_card >= 0.03 * on_card.sum()) | on_card.index.isin(["leaven", "salt"])].drop(base)
    amounts = by_role(grams, roles).where(lambda frame: frame > 0)
    ratios = amounts[main].div(amounts[base], axis="index")
    low, high = (ratios.quantile(share).to_numpy() for share in RANGE)
    return pd.DataFrame({"role": main, "base": base, "low": low, "high": high}).dropna()


def _use(parts: pd.DataFrame, weight: pd.Series) -> pd.Series:
    return weight @ (parts > 0).astype(float) / weight.sum()


def _amount_when_used(parts: pd.DataFrame, weight: pd.Series) -> pd.Series:
    """The weighted mean of the roots, as in the clustering, so that one lavish recipe does not set the amount."""
    return (weight @ parts**0.5 / (weight @ (parts > 0).astype(float))) ** 2


def _add_ins(lines: pd.DataFrame, totals: pd.Series, roles: pd.Series, core: pd.Index) -> pd.DataFrame:
    """What a minority adds, or marks as optional, in the amount that those recipes use."""
    swapped = set(roles[core]) - _NOT_SWAPPABLE
    lines = lines[lines.ingredient.map(roles).isin(_ADD_INS - swapped) & ~lines.ingredient.isin(core)].dropna(
        subset="grams"
    )
    share = (lines.grams / lines.recipe.map(totals)).groupby([lines.ingredient, lines.recipe]).sum()
    found = share.groupby("ingredient").agg(["median", "size"])
    found = found[found["size"] >= max(2, OPTIONAL_USE * len(totals))].nlargest(MOST_OPTIONAL, "size")
    return pd.DataFrame(
        {"grams": found["median"] * totals.median(), "used_by": found["size"] / len(totals), "optional": True}
    )

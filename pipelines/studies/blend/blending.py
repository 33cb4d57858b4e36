"""One named blend for each style, with its nearest real recipe and its usual oven."""

from dataclasses import asdict, dataclass

import pandas as pd

from pipelines.recipes.kitchen import in_grams
from pipelines.recipes.oven import read_baking
from pipelines.recipes.pantry import find_ingredient
from pipelines.studies.blend.cards import measure_out
from pipelines.studies.blend.centres import MOST, compose, ratio_ranges
from pipelines.studies.blend.styles import Styles
from pipelines.studies.blend.vectors import Space, by_role, shares
from pipelines.studies.blend.weighing import NO_AMOUNT, Weighed
from pipelines.studies.blend.wording import dish_name, listed

DISTINCTIVE = 0.35  # How much more often than elsewhere a style must use something, to be named for it.
NOTICEABLE = 0.2
OFTEN = 0.3


@dataclass(frozen=True)
class Blends:
    styles: pd.DataFrame
    """blend, name, recipes, oven_f, minutes, nearest, nearest_url, difference, method, unweighed."""
    items: pd.DataFrame
    ranges: pd.DataFrame


def make_blends(styles: Styles, weighed: Weighed, match: str | None) -> Blends | None:
    if styles.space is None:
        return None
    sources = styles.recipes[styles.recipes.cluster.notna() & ~styles.recipes.is_copy]
    dish = dish_name(sources["name"], match)
    roles = weighed.ingredients.role
    rows, items, ranges = [], [], []
    for blend, members in sources.groupby("cluster"):
        grams = styles.grams.loc[members.index]
        lines = weighed.lines[weighed.lines.recipe.isin(members.index)]
        exact = compose(grams, members.weight, lines, weighed.ingredients).assign(blend=int(blend))
        card = measure_out(exact, 1).query("~optional").set_index("ingredient").grams
        others = styles.grams.loc[sources.index.difference(members.index)]
        methods = pd.Series({row: _prose(steps) for row, steps in members.directions.dropna().items()})
        # A recipe may owe its character to a line that could not be weighed, such as a hundred mint wafers.
        whole = grams.drop(lines.recipe[lines.grams.isna() & (lines.problem != NO_AMOUNT)], errors="ignore")
        nearest = _nearest(card, whole if len(whole) else grams, styles.space)
        rows.append(
            {
                "blend": int(blend),
                "name": _name(dish, card, grams, others, roles, largest=blend == 1),
                "recipes": int((styles.recipes.cluster == blend).sum()),
                **_usual_baking(methods),
                "nearest": members.at[nearest, "name"],
                "nearest_url": members.at[nearest, "url"],
                "difference": _difference(card, grams.loc[nearest]),
                "method": methods.get(nearest, ""),
                "unweighed": _often_unweighed(lines, card.index),
            }
        )
        items.append(exact)
        ranges.append(ratio_ranges(grams, exact, roles).assign(blend=int(blend)))
    described = pd.DataFrame(rows).astype({"nearest_url": "str", "oven_f": float, "minutes": float})
    repeated = described["name"].duplicated()
    described["name"] = described["name"].mask(repeated, described["name"] + " no. " + described.blend.astype("str"))
    return Blends(described, pd.concat(items, ignore_index=True), pd.concat(ranges, ignore_index=True))


def _name(
    dish: str, card: pd.Series, grams: pd.DataFrame, others: pd.DataFrame, roles: pd.Series, largest: bool
) -> str:
    """Name a style for what its card has and the other styles' recipes mostly lack, or else for what it has more of."""
    if others.empty:
        return f"Classic {dish}"
    heaviest = card.sort_values(ascending=False).groupby(roles).head(1).index
    heaviest = heaviest[[name.rstrip("s") not in dish for name in heaviest]]
    inside, outside = (
        by_role(shares(frame), roles)[roles[heaviest]].set_axis(heaviest, axis=1) for frame in (grams, others)
    )
    lead = ((inside > 0).mean() - (outside > 0).mean()).combine(
        ((grams > 0).mean() - (others > 0).mean())[heaviest], max
    )
    marks = ["added liquid" if name == "water" else name for name in lead[lead >= DISTINCTIVE].nlargest(2).index]
    if largest and (not marks or len(grams) > len(others)):
        return f"Classic {dish}"
    lacked = (by_role(others, roles) > 0).mean() - (by_role(grams, roles) > 0).mean()
    if not marks and lacked.max() >= 2 * DISTINCTIVE:
        return f"{dish.capitalize()} without {lacked.idxmax()}"
    if not marks and len(heaviest):
        marks = [f"more {(inside.mean() - outside.mean()).idxmax()}"]
    return f"{dish.capitalize()} with {listed(marks)}" if marks else dish.capitalize()


def _nearest(card: pd.Series, grams: pd.DataFrame, space: Space) -> int:
    point = space.place(card.to_frame().T).iloc[0]
    return int(((space.place(grams) - point) ** 2).sum(axis="columns").idxmin())


def _difference(card: pd.Series, recipe: pd.Series) -> str:
    """The largest differences of a real recipe from the card, with both at the card's weight."""
    ours, theirs = card.align(recipe[recipe > 0] * card.sum() / recipe.sum(), fill_value=0.0)
    change = (theirs / ours - 1)[lambda change: change.abs() >= NOTICEABLE]
    largest = (theirs**0.5 - ours**0.5).abs()[change.index].nlargest(4).index

    def describe(name: str) -> str:
        if not ours[name]:
            return f"an added {in_grams(theirs[name])} of {name}"
        return (
            f"{abs(change[name]):.0%} {'more' if change[name] > 0 else 'less'} {name}" if theirs[name] else f"no {name}"
        )

    if largest.empty:
        return f"Weight for weight, each of its ingredients is within {NOTICEABLE:.0%} of this card's."
    return f"Scaled to this card's weight, that recipe has {listed([describe(name) for name in largest])}."


def _usual_baking(directions: pd.Series) -> dict[str, float | None]:
    """The commonest temperature, to 25 °F, and the median time at it. Blank unless the style is often baked."""
    found = pd.DataFrame(
        [asdict(read_baking(steps)) for steps in directions], columns=["oven_f", "minutes"], dtype=float
    )
    oven = (found.oven_f / 25).round() * 25
    if not oven.notna().mean() >= OFTEN:
        return {"oven_f": None, "minutes": None}
    usual = oven.mode().iloc[0]
    times = found.minutes[oven == usual].dropna()
    return {"oven_f": usual, "minutes": round(times.median()) if len(times) else None}


def _prose(steps: list[str]) -> str:
    """Directions come as a list of steps, or as one text that was cut at its commas."""
    return "".join(step + ("\n" if step.endswith((".", "!", ")")) else ", ") for step in steps).rstrip(",\n ")


def _often_unweighed(lines: pd.DataFrame, on_card: pd.Index) -> str:
    """What the card would have had, if the recipes gave a weight for it: "salt and pepper to taste"."""
    lines = lines[~lines.optional]
    named = lines.assign(ingredient=lines.ingredient.str.split(" and ")).explode("ingredient")
    named["ingredient"] = named.ingredient.map(lambda name: known.name if (known := find_ingredient(name)) else name)
    unweighed = named.ingredient[named.grams.isna() & ~named.ingredient.isin(on_card)]
    use = named[named.ingredient.isin(unweighed)].groupby("ingredient").recipe.nunique().sort_values(ascending=False)
    return listed(list(use.index[use >= max(2, MOST * lines.recipe.nunique())]))

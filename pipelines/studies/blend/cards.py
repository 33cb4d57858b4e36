"""A blend as a recipe that can be measured out, at any batch size."""

import pandas as pd

from pipelines.recipes.kitchen import in_grams, portion


def measure_out(items: pd.DataFrame, batch: float) -> pd.DataFrame:
    """Round one blend's exact amounts. Both `text` and `metric` describe the rounded `grams`."""
    scale = whole_egg_batch(items, batch)
    portions = list(map(portion, items.ingredient, items.grams * scale, items.unit, items.unit_grams))
    card = items.assign(grams=[one.grams for one in portions], text=[one.text for one in portions])
    by_weight = card.grams.map(in_grams) + " " + card.ingredient
    card["metric"] = by_weight.mask(card.role == "egg", card.text)
    return card[["blend", "ingredient", "grams", "text", "metric", "optional", "role", "used_by"]]


def whole_egg_batch(items: pd.DataFrame, batch: float) -> float:
    """The nearest batch size that takes whole eggs. Rounding the eggs alone would change the recipe."""
    eggs = items[(items.role == "egg") & (items.unit == "each") & ~items.optional]
    if eggs.empty:
        return batch
    count = float((eggs.grams / eggs.unit_grams)[eggs.grams.idxmax()])
    return max(1, round(count * batch)) / count


def check_ratios(card: pd.DataFrame, ranges: pd.DataFrame) -> pd.DataFrame:
    """Add the card's own ratios to `ranges` (role, base, low, high), and whether each is inside its range."""
    grams = card[~card.optional].groupby("role").grams.sum()
    ratio = ranges.role.map(grams).astype(float) / ranges.base.map(grams).astype(float)
    # A range can be a single value, which rounding to spoons would always miss.
    return ranges.assign(ratio=ratio, in_range=ratio.between(0.95 * ranges.low, 1.05 * ranges.high))


def card_notes(style: pd.Series, card: pd.DataFrame, ranges: pd.DataFrame) -> list[str]:
    """The sentences under a card's ingredients."""
    notes = []
    if style["unweighed"]:
        notes.append(f"Most of its recipes also use {style['unweighed']}, often with no amount that can be weighed.")
    if pd.notna(style["oven_f"]):
        celsius = 5 * round((style["oven_f"] - 32) / 9)
        time = f", for about {style['minutes']:.0f} minutes" if pd.notna(style["minutes"]) else ""
        notes.append(f"The commonest oven among its recipes is {style['oven_f']:.0f} °F ({celsius} °C){time}.")
    notes.append(f"For a method, see the nearest real recipe, “{style['nearest']}”. {style['difference']}")
    ratios = check_ratios(card, ranges)
    outside = ratios[~ratios.in_range]
    notes += [
        f"Take care: its {row.role} is {row.ratio:.2g} of its {row.base}, "
        f"where its recipes have {row.low:.2g} to {row.high:.2g}."
        for row in outside.itertuples()
    ]
    if len(ratios) and outside.empty:
        notes.append("Its main ratios all lie within the usual range of its recipes.")
    return [*notes, f"This blend of {style['recipes']:,} recipes was calculated. It has not been baked or cooked."]

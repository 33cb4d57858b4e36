"""Sets aside the recipes that would spoil a blend, each with its reason."""

import pandas as pd
from sklearn.neighbors import NearestNeighbors

from pipelines.studies.blend.vectors import by_role, fit_space, shares
from pipelines.studies.blend.weighing import NO_AMOUNT, Weighed
from pipelines.studies.blend.wording import listed

MAX_UNWEIGHED = 0.25
STAPLE_USE = 0.85
STAPLE_SHARE = 0.05
MIX_SHARE = 0.2
NEIGHBOUR = 4
ENOUGH_TO_COMPARE = 10

RULE = (
    f"A recipe is set aside if over {MAX_UNWEIGHED:.0%} of its measured lines could not be weighed; if it rests on a "
    f"packaged mix and most do not; if it lacks a staple, which is a kind of ingredient that {STAPLE_USE:.0%} of the "
    f"recipes use for {STAPLE_SHARE:.0%} of their mass or more; or if its {NEIGHBOUR}th nearest neighbour is unusually "
    "far away (beyond the upper quartile by 1.5 times the interquartile range, and twice the median). "
    "Unless k is set, so is a whole cluster whose recipes vary more than all the recipes together do."
)


def unweighable(weighed: Weighed, recipes: pd.Index) -> pd.Series:
    """A reason for each recipe whose mass is too little known to compare."""
    lines = weighed.lines[(weighed.lines.problem != NO_AMOUNT) & ~weighed.lines.optional]
    counts = lines.groupby("recipe").grams.agg(["size", "count"]).reindex(recipes, fill_value=0)
    missed = counts["size"] - counts["count"]
    reasons = missed.astype("str") + " of its " + counts["size"].astype("str") + " measured lines could not be weighed"
    reasons = reasons.mask(counts["size"] == 0, "none of its lines gives an amount")
    return reasons[(missed > MAX_UNWEIGHED * counts["size"]) | (counts["size"] == 0)]


def unusual(grams: pd.DataFrame, weighed: Weighed) -> pd.Series:
    """A reason for each recipe that is unlike the rest."""
    if len(grams) < ENOUGH_TO_COMPARE:
        return pd.Series(index=grams.index[:0], dtype="str")
    roles = weighed.ingredients.role
    role_shares = by_role(shares(grams), roles)
    lacks = _without_staples(role_shares)
    unweighed = weighed.lines.recipe[weighed.lines.grams.isna() & (weighed.lines.problem != NO_AMOUNT)]
    lacks = lacks.mask(lacks.index.isin(unweighed), lacks + ", in the lines that could be weighed")
    reasons = _on_a_mix(role_shares).combine_first(lacks)
    return pd.concat([reasons, _isolated(grams.drop(reasons.index), roles)])


def leftovers(points: pd.DataFrame, labels: pd.Series) -> pd.Series:
    """k-means gathers what fits nowhere into a cluster, whose centre is like none of its recipes."""
    variance = points.groupby(labels).var().sum(axis="columns")
    is_loose = (variance > points.var().sum()) & (variance > variance.min())
    return pd.Series("it fits no style", labels.index[labels.map(is_loose)], dtype="str")


def _on_a_mix(role_shares: pd.DataFrame) -> pd.Series:
    mix = role_shares.reindex(columns=["mix"], fill_value=0.0)["mix"]
    on_mix = mix[(mix >= MIX_SHARE) & (mix.median() == 0)]
    return on_mix.map("{:.0%} of it is a packaged mix".format).astype("str")


def _without_staples(role_shares: pd.DataFrame) -> pd.Series:
    staples = role_shares.loc[:, ((role_shares > 0).mean() >= STAPLE_USE) & (role_shares.median() >= STAPLE_SHARE)]
    lacking = (staples == 0).stack()
    lacked = lacking[lacking].index.to_frame(index=False, name=["recipe", "role"])
    return lacked.groupby("recipe").role.agg(lambda roles: f"it has no {listed(list(roles), 'or')}").astype("str")


def _isolated(grams: pd.DataFrame, roles: pd.Series) -> pd.Series:
    if len(grams) <= NEIGHBOUR:
        return pd.Series(index=grams.index[:0], dtype="str")
    points = fit_space(grams, roles).place(grams)
    gaps = pd.Series(NearestNeighbors(n_neighbors=NEIGHBOUR).fit(points).kneighbors()[0][:, -1], grams.index)
    low, median, high = gaps.quantile([0.25, 0.5, 0.75])
    far = gaps > max(high + 1.5 * (high - low), 2 * median)
    parts = shares(grams)
    usual = parts.median()

    def explain(recipe: int) -> str:
        largest = (parts.loc[recipe] ** 0.5 - usual**0.5).abs().nlargest(2).index
        gaps = [f"{parts.at[recipe, name]:.0%} {name} (usually {usual[name]:.0%})" for name in largest]
        return f"it is far from every other recipe, with {listed(gaps)}"

    return pd.Series(map(explain, grams.index[far]), grams.index[far], dtype="str")

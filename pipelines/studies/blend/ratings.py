"""Tests which ingredients go with higher ratings."""

import pandas as pd

from pipelines.finding import Finding, figure
from pipelines.report import charts
from pipelines.report.part import Part, Section
from pipelines.stats.gaps import group_gap
from pipelines.studies.blend.styles import Styles
from pipelines.studies.blend.vectors import shares

MIN_GROUP = 8
MOST_TESTS = 20  # Each further test costs all the others power, so only the commonest ingredients are tried.
MARGIN_SD = 0.25


def rate_ingredients(styles: Styles, resamples: int, seed: int) -> Part:
    """A finding for each common ingredient: with it against without, or, for a staple, more of it against less."""
    recipes = styles.recipes
    rating = recipes.rating[~recipes.is_outlier & ~recipes.is_copy].dropna()
    if rating.empty:
        return Part(limits=["The recipes have no ratings, so all count alike and no ingredient was tested."])
    parts = shares(styles.grams.loc[rating.index])
    splits = {name: split for name in (parts > 0).sum().nlargest(MOST_TESTS).index if (split := _split(parts[name]))}
    if not splits or rating.nunique() == 1:
        return Part(limits=[f"The {len(rating)} rated recipes are too few or too alike to test any ingredient."])

    findings: dict[str, Finding] = {}
    rows = []
    for name, (label, group) in splits.items():
        gap = group_gap(rating, group, resamples=resamples, seed=seed)
        findings[f"rating_{'_'.join(name.split())}"] = gap.finding(
            f"Are recipes with {label} rated differently?",
            f"Those {group.sum()} average {figure(gap.inside)} and the other {(~group).sum()} {figure(gap.rest)}, "
            f"a gap of {figure(gap.effect)} ({gap.interval}).",
            MARGIN_SD * rating.std(),
        )
        rows.append((label, gap.effect, gap.low, gap.high))
    gaps = pd.DataFrame(rows, columns=["with", "value", "low", "high"]).sort_values("value", ascending=False)
    chart = charts.intervals(
        "Rating with an ingredient, against the other recipes",
        gaps.set_index("with"),
        x="gap in mean rating",
        mark=0,
        caption=f"Each 95% interval stands alone. The verdicts allow for all {len(gaps)} tests (Holm).",
    )
    return Part(
        findings=dict(sorted(findings.items(), key=lambda named: named[1].p_value)),
        sections=[Section("Ingredients and ratings", [chart])],
        limits=[
            "An ingredient that goes with higher ratings need not cause them: its recipes differ in other ways too."
        ],
    )


def _split(share: pd.Series) -> tuple[str, pd.Series] | None:
    for label, group in ((str(share.name), share > 0), (f"more {share.name}", share > share.median())):
        if MIN_GROUP <= group.sum() <= len(group) - MIN_GROUP:
            return label, group
    return None

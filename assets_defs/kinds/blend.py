"""The blend study's assets."""

from typing import TYPE_CHECKING

from assets_defs.steps import part, step

if TYPE_CHECKING:
    from pandas import DataFrame

    from pipelines.report.part import Part
    from pipelines.studies.blend.blending import Blends
    from pipelines.studies.blend.styles import Styles
    from pipelines.studies.blend.weighing import Weighed, Weights


@step
def matching(recipes: "DataFrame", match: str | None) -> "DataFrame":
    """The recipes for the dish."""
    from pipelines.studies.blend.weighing import select_recipes

    return select_recipes(recipes, match)


@step
def weighed(matching: "DataFrame", locale: str | None, merges: dict[str, str], weights: "Weights") -> "Weighed":
    """Every ingredient line, parsed, given one name for each ingredient, and converted to grams."""
    from pipelines.studies.blend.weighing import weigh_recipes

    return weigh_recipes(matching, locale, merges, weights)


@step
def styles(matching: "DataFrame", weighed: "Weighed", k: int | None, max_k: int, seed: int) -> "Styles":
    """Outliers set aside, and the other recipes clustered by their shares of mass."""
    from pipelines.studies.blend.styles import find_styles

    return find_styles(matching, weighed, k, max_k, seed)


@step
def blends(styles: "Styles", weighed: "Weighed", match: str | None) -> "Blends | None":
    """Each cluster's centre as a named recipe, before rounding."""
    from pipelines.studies.blend.blending import make_blends

    return make_blends(styles, weighed, match)


@part
def cards(blends: "Blends | None", batch: float) -> "Part":
    """A recipe card for each blend, in cups and in grams, with its ratios checked."""
    from pipelines.studies.blend.reporting import publish_cards

    return publish_cards(blends, batch)


@part
def clusters(styles: "Styles", seed: int) -> "Part":
    """The dendrogram, the choice of k, and the outliers with their reasons."""
    from pipelines.studies.blend.reporting import describe_styles

    return describe_styles(styles, seed)


@part
def ratings(styles: "Styles", resamples: int, seed: int) -> "Part":
    """Which ingredients go with higher ratings."""
    from pipelines.studies.blend.ratings import rate_ingredients

    return rate_ingredients(styles, resamples, seed)


@part
def conversions(weighed: "Weighed") -> "Part":
    """The names that were merged and the lines that could not be weighed, for review."""
    from pipelines.studies.blend.reporting import account_for_lines

    return account_for_lines(weighed)

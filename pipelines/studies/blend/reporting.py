"""What a blend study publishes: the cards, the styles behind them, and how the lines were read."""

import pandas as pd

from pipelines.recipes.kitchen import in_grams
from pipelines.report import charts
from pipelines.report.part import Block, Card, Part, Section, Table
from pipelines.studies.blend.blending import Blends
from pipelines.studies.blend.cards import card_notes, check_ratios, measure_out
from pipelines.studies.blend.dendrogram import dendrogram
from pipelines.studies.blend.outliers import RULE
from pipelines.studies.blend.styles import MIN_RECIPES, Styles
from pipelines.studies.blend.weighing import NO_AMOUNT, Weighed
from pipelines.studies.blend.wording import listed

WEAK_SILHOUETTE = 0.25
_NO_CARDS = {
    "blend": "int64",
    "ingredient": "str",
    "grams": "float64",
    "text": "str",
    "metric": "str",
    "optional": "bool",
    "style": "str",
}


def publish_cards(blends: Blends | None, batch: float) -> Part:
    if blends is None:
        why = f"No blend was made: it takes {MIN_RECIPES} different recipes whose ingredients can be weighed."
        return Part(
            tables={"blends": pd.DataFrame(columns=list(_NO_CARDS)).astype(_NO_CARDS)}, limits=[why], summary=why
        )
    measured, checked, cards = [], [], []
    for _, style in blends.styles.iterrows():
        items, ranges = (frame[frame.blend == style.blend] for frame in (blends.items, blends.ranges))
        card = measure_out(items, batch)
        measured.append(card.assign(style=style["name"]))
        checked.append(check_ratios(card, ranges))
        cards.append(_card(style, card, ranges))
    ratios = pd.concat(checked, ignore_index=True)[["blend", "role", "base", "ratio", "low", "high", "in_range"]]
    count = len(blends.styles)
    named = listed(
        [f"{name} ({size:,})" for name, size in zip(blends.styles["name"], blends.styles.recipes, strict=True)]
    )
    return Part(
        sections=[Section("The blends", [*cards, *[_ratio_table(ratios)] * bool(len(ratios))])],
        tables={"blends": pd.concat(measured, ignore_index=True), "styles": blends.styles, "ratios": ratios},
        deliverables=["blends"],
        models={"blends": vars(blends)},
        limits=["No blend has been baked or cooked. Cups and spoons are American and level, and eggs are large."],
        summary=f"{blends.styles.recipes.sum():,} recipes come down to {count} style{'s' * (count > 1)}: {named}.",
    )


def describe_styles(styles: Styles, seed: int) -> Part:
    recipes = styles.recipes
    outliers = recipes.loc[recipes.is_outlier, ["name", "outlier_reason", "url"]].rename(
        columns={"outlier_reason": "reason"}
    )
    outliers = outliers.reset_index(drop=True)
    aside = Table(f"Set aside: {len(outliers):,} of {len(recipes):,}", outliers[["name", "reason"]], RULE)
    tables = {"recipes": recipes, "outliers": outliers}
    unusual = Section("Outliers", [aside if len(outliers) else f"No recipe was set aside. {RULE}"])
    summary = f"Set aside: {len(outliers):,}." if len(outliers) else ""
    if (clustering := styles.clustering) is None:
        return Part(sections=[unusual], tables=tables, summary=summary)

    tree = dendrogram(styles, seed)
    blocks: list[Block] = [tree, clustering.reason]
    tried = clustering.choice.dropna().set_index("k")
    if len(tried) > 1:
        blocks += [
            charts.columns("How well the styles part", tried.silhouette, x="number of styles", y="silhouette"),
            charts.columns(
                "How well they hold when resampled", tried.stability, x="number of styles", y="adjusted Rand index"
            ),
        ]
    silhouette = clustering.metrics.get("silhouette", 1)
    shading = (
        f"The styles shade into each other (silhouette {silhouette:.2f}), so many recipes lie between two of them."
    )
    return Part(
        sections=[Section("Styles", blocks), unusual],
        tables=tables | {"choice_of_k": clustering.choice},
        deliverables=["outliers"] * bool(len(outliers)),
        models={"dendrogram": {"svg": tree.svg.encode()}},
        searches={"styles": clustering.search},
        metrics=clustering.metrics,
        limits=[shading] * (silhouette < WEAK_SILHOUETTE),
        summary=summary,
    )


def account_for_lines(weighed: Weighed) -> Part:
    lines, merges = weighed.lines, weighed.merges
    measured = lines[lines.problem != NO_AMOUNT]
    missed = measured[measured.grams.isna()]
    unconverted = missed.groupby(["ingredient", "problem"], as_index=False).line.agg(lines="size", example="first")
    unconverted = unconverted.sort_values("lines", ascending=False, kind="stable", ignore_index=True)
    changed = merges[merges["name"].str.lower() != merges.ingredient]
    groups = changed.groupby(["ingredient", "how"], as_index=False).agg(
        lines=("lines", "sum"), written_as=("name", lambda names: ", ".join(names.head(5)) + ", …" * (len(names) > 5))
    )
    groups = groups.assign(is_sure=groups.how == "table").sort_values(["is_sure", "lines"], ascending=[True, False])
    blocks: list[Block] = [
        f"Of {len(lines):,} ingredient lines, {len(measured) - len(missed):,} were weighed, {len(missed):,} could not "
        f"be, and {len(lines) - len(measured):,} give no amount. No weight is guessed."
    ]
    if len(unconverted):
        advice = 'Give a weight in palate.toml, as in weights."teff flour".cup = 150. All are in unconverted.csv.'
        blocks.append(Table("Could not be weighed", unconverted, advice, most_rows=12))
    if len(groups):
        advice = 'To overrule a merge, write merges."sultanas" = "sultanas" in palate.toml. All are in merges.csv.'
        blocks.append(Table("Names that were merged", groups.drop(columns="is_sure"), advice, most_rows=15))
    return Part(
        sections=[Section("Ingredient lines", blocks)],
        tables={"lines": lines, "merges": changed.reset_index(drop=True), "unconverted": unconverted},
        deliverables=["merges", "unconverted"],
        metrics={"share_weighed": float(measured.grams.notna().mean())},
    )


def _card(style: pd.Series, card: pd.DataFrame, ranges: pd.DataFrame) -> Card:
    rows = pd.DataFrame({"ingredient": card.text, "by weight": card.grams.map(in_grams)})
    blocks: list[Block] = [Table("", rows[~card.optional], most_rows=len(rows))]
    if card.optional.any():
        extras = rows[card.optional]
        blocks.append(f"Optional: {listed(list(extras.ingredient + ' (' + extras['by weight'] + ')'), 'or')}.")
    return Card(f"{style.blend}. {style['name']}", [*blocks, *card_notes(style, card, ranges)])


def _ratio_table(ratios: pd.DataFrame) -> Table:
    cells = "{0.ratio:.2g} ({0.low:.2g} to {0.high:.2g})".format
    shown = ratios.assign(
        cell=list(map(cells, ratios.itertuples())),
        ratio=ratios.role + " to " + ratios.base,
        blend="blend " + ratios.blend.astype("str"),
    )
    grid = shown.pivot(index="ratio", columns="blend", values="cell").loc[shown.ratio.unique(), shown.blend.unique()]
    caption = "By weight, after rounding. In brackets, the range of the middle 80% of the blend's own recipes."
    return Table("Ratios, against the source recipes", grid.reset_index(), caption)

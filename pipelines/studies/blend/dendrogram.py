"""The recipes as a family tree, by Ward's hierarchical clustering."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.cluster import hierarchy

from pipelines.report.canvas import GREY, INK, SERIES, chart
from pipelines.report.part import Chart
from pipelines.studies.blend.styles import Styles

MOST_LEAVES = 300
MOST_LABELS = 45
_LEAF_GAP = 10  # SciPy puts leaves at 5, 15, 25 and so on.


def dendrogram(styles: Styles, seed: int) -> Chart:
    assert styles.space
    grams = styles.grams.sample(min(len(styles.grams), MOST_LEAVES), random_state=seed).sort_index()
    tree = hierarchy.dendrogram(hierarchy.linkage(styles.space.place(grams), "ward"), no_plot=True)
    leaves = styles.recipes.loc[grams.index[tree["leaves"]]]
    leaves = leaves.assign(place=_LEAF_GAP * (np.arange(len(leaves)) + 0.5))
    labelled = len(leaves) <= MOST_LABELS

    def draw(axes: Axes) -> None:
        axes.add_collection(
            LineCollection(list(np.stack([tree["icoord"], tree["dcoord"]], axis=2)), colors=GREY, lw=0.7)
        )
        foot = -0.04 * (np.max(tree["dcoord"]) or 1)
        for blend, members in leaves.groupby("cluster"):
            _mark(axes, members, foot, "|", SERIES[(int(blend) - 1) % len(SERIES)], f"blend {blend}")
        if leaves.is_outlier.any():
            _mark(axes, leaves[leaves.is_outlier], foot, ".", INK, "set aside")
        names = leaves["name"].str.slice(0, 32)
        axes.set_xticks(leaves.place if labelled else [], names if labelled else [], rotation=90, fontsize=8)
        axes.set(ylabel="Ward distance", xmargin=0.01)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    sampled = (
        f" It shows {len(grams)} of {len(styles.grams):,}, drawn at random." if len(grams) < len(styles.grams) else ""
    )
    caption = (
        "Recipes that join low down are alike. The marks show each recipe's blend, which k-means finds on its own, so "
        "a run of one colour under one branch means that the two methods agree."
    )
    return chart(
        "The recipes' family tree", draw, caption=caption + sampled, wide=True, height_in=5 if labelled else 3.2
    )


def _mark(axes: Axes, leaves: pd.DataFrame, height: float, marker: str, colour: str, label: str) -> None:
    size, width = (9, 2.6) if marker == "|" else (4, 0)
    axes.plot(leaves.place, np.full(len(leaves), height), marker, ms=size, mew=width, color=colour, label=label)

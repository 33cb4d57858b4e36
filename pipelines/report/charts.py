"""The usual charts. For any other, pass a drawing function to `canvas.chart`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from pipelines.finding import figure
from pipelines.report.canvas import ACCENT, INK, MUTED, PAPER, WARM, chart
from pipelines.report.part import Chart

_MOST_POINTS = 1200
_LONGEST_LABEL = 34


def bars(title: str, values: pd.Series, *, x: str = "", percent: bool = False, caption: str = "") -> Chart:
    """Horizontal bars, one for each label in the index, the first on top."""

    def draw(axes: Axes) -> None:
        drawn = axes.barh(_label_rows(axes, values.index), values, 0.7, color=np.where(values < 0, WARM, ACCENT))
        labels = [f"{value:.1%}" if percent else figure(value) for value in values]
        axes.bar_label(drawn, labels, padding=3, color=MUTED)
        axes.set(xlabel=x, xticks=[], xmargin=0.18)
        axes.spines["bottom"].set_visible(False)

    return chart(title, draw, caption=caption, height_in=_height_in(len(values)))


def columns(title: str, values: pd.Series, *, x: str = "", y: str = "", caption: str = "") -> Chart:
    """Upright bars over an ordered index, such as hours or scores."""

    def draw(axes: Axes) -> None:
        axes.bar(values.index, values)
        _label_axes(axes, x, y)

    return chart(title, draw, caption=caption)


def histogram(title: str, values: Any, *, x: str, y: str = "rows", bins: Any = 40, caption: str = "") -> Chart:
    def draw(axes: Axes) -> None:
        axes.stairs(*np.histogram(pd.Series(values).dropna(), bins), fill=True)
        _label_axes(axes, x, y)

    return chart(title, draw, caption=caption)


def lines(
    title: str, series: Mapping[str, pd.Series], *, x: str, y: str, percent: bool = False, caption: str = ""
) -> Chart:
    """A line for each series, over its index."""

    def draw(axes: Axes) -> None:
        drawn = [
            axes.plot(line.index, line, marker="o" if len(line) <= 25 else "", ms=3)[0] for line in series.values()
        ]
        if len(series) > 1:
            axes.legend(drawn, list(series))
        if percent:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        _label_axes(axes, x, y)

    return chart(title, draw, caption=caption)


def scatter(
    title: str, across: pd.Series, up: pd.Series, *, x: str, y: str, log_x: bool = False, caption: str = ""
) -> Chart:
    """A sample of the points, under the line of medians of all of them."""
    points = pd.DataFrame({"x": across, "y": up}).dropna()
    shown = points.sample(min(len(points), _MOST_POINTS), random_state=0)
    medians = points.groupby(np.ceil(points.x.rank(pct=True) * 20)).median()

    def draw(axes: Axes) -> None:
        axes.plot(shown.x, shown.y, ".", ms=3.5, mew=0, alpha=0.35)
        axes.plot(medians.x, medians.y, color=WARM, label="median")
        axes.legend()
        if log_x:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:,g}")
            axes.minorticks_off()
        _label_axes(axes, x, y)

    sampled = f" The dots are {len(shown):,} of {len(points):,}, drawn at random." if len(shown) < len(points) else ""
    return chart(title, draw, caption=(caption + sampled).strip())


def intervals(title: str, rows: pd.DataFrame, *, x: str, mark: float | None = None, caption: str = "") -> Chart:
    """A dot and a whisker for each label in the index, from the columns value, low and high."""

    def draw(axes: Axes) -> None:
        places = _label_rows(axes, rows.index)
        if mark is not None:
            axes.axvline(mark, color=MUTED, lw=0.8, ls="--")
        axes.hlines(places, rows["low"], rows["high"], color=ACCENT)
        axes.plot(rows["value"], places, "o", ms=5)
        axes.set_xlabel(x)
        axes.grid(axis="x")

    return chart(title, draw, caption=caption, height_in=_height_in(len(rows)) + 0.3)


def heatmap(title: str, cells: pd.DataFrame, *, x: str, y: str, caption: str = "") -> Chart:
    """A grid shaded by rank, with the values written in where they fit."""
    filled = cells.set_axis(range(cells.shape[0])).set_axis(range(cells.shape[1]), axis=1).stack().dropna()
    rows, across = (filled.index.get_level_values(level) for level in (0, 1))
    depth = 0.08 + 0.92 * filled.rank(pct=True).to_numpy()

    def draw(axes: Axes) -> None:
        axes.bar(across, 0.94, 0.96, rows - 0.47, color=[(ACCENT, shade) for shade in depth])
        if cells.shape[1] <= 12:
            for row, column, value, shade in zip(rows, across, filled, depth, strict=True):
                axes.text(column, row, figure(value), ha="center", va="center", color=PAPER if shade > 0.7 else INK)
        _label_rows(axes, cells.index)
        axes.set_xticks(range(cells.shape[1]), [str(label) for label in cells.columns])
        axes.set(xlabel=x, ylabel=y, xmargin=0)

    return chart(title, draw, caption=caption, wide=cells.shape[1] > 5, height_in=_height_in(len(cells)) + 0.4)


def _label_rows(axes: Axes, labels: pd.Index) -> np.ndarray:
    places = np.arange(len(labels))
    short = [text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…" for text in map(str, labels)]
    axes.set_yticks(places, short, color=INK)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    return places


def _label_axes(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=x, ylabel=y)
    axes.grid(axis="y")


def _height_in(rows: int) -> float:
    return 0.5 + 0.23 * max(rows, 2)

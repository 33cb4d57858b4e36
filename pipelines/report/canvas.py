"""Matplotlib figures as SVG that follows the page's light or dark theme and needs no script."""

import io
import re
import warnings
from collections.abc import Callable

import matplotlib
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from pipelines.report.part import Chart

INK, MUTED, LINE, PAPER = "#22282a", "#646d70", "#e2e0da", "#fffffe"
SERIES = ("#17756b", "#c8622d", "#4a69b1", "#a8497f", "#97800f", "#6d8f3a", "#7b5bb0", "#8a9296")
ACCENT, WARM, GREY = SERIES[0], SERIES[1], SERIES[-1]

# Each of these colours is written as the style sheet's variable of that name.
_VARIABLES = {INK: "ink", MUTED: "muted", LINE: "line", PAPER: "paper"} | {
    colour: f"series-{number}" for number, colour in enumerate(SERIES, 1)
}
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "palate",
    "text.parse_math": False,
    "text.color": INK,
    "font.size": 9,
    "axes.prop_cycle": cycler(color=SERIES),
    "axes.edgecolor": LINE,
    "axes.labelcolor": MUTED,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": LINE,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "xtick.color": LINE,
    "ytick.color": LINE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
}


def chart(
    title: str, draw: Callable[[Axes], object], *, caption: str = "", wide: bool = False, height_in: float = 2.7
) -> Chart:
    """Let `draw` fill one pair of axes. Use this module's colours, so that the chart reads in both themes."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, with its own fonts.
        figure = Figure(figsize=(10 if wide else 4.9, height_in))
        FigureCanvasSVG(figure)
        draw(figure.add_subplot())
        figure.tight_layout(pad=0.4)
        figure.set_layout_engine(None)
        text = io.StringIO()
        figure.savefig(
            text, format="svg", transparent=True, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    svg = text.getvalue()
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    svg = re.sub(r"font-family: [^;\"]*", "font-family: inherit", svg)
    svg = re.sub(r"(?<=(?:fill|roke): )#[0-9a-f]{6}", lambda colour: _themed(colour[0]), svg)
    return Chart(title, svg, caption, wide)


def _themed(colour: str) -> str:
    return f"var(--{_VARIABLES[colour]}, {colour})" if colour in _VARIABLES else colour

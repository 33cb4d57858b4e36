"""Maps of the worklist. The businesses themselves trace the streets, so no tiles are needed."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pipelines.report.canvas import ACCENT, GREY, INK, MUTED, SERIES, WARM, chart
from pipelines.report.part import Chart
from pipelines.studies.inspections.worklist import OVERDUE, RANDOM, RISK

_MARKS = {RISK: ("o", WARM), OVERDUE: ("s", ACCENT), RANDOM: ("^", SERIES[2])}
_KM_PER_DEGREE = 111.2
_MOST_DOTS, _MOST_NAMES = 2500, 14
_ZOOM, _LEAST_FOR_CLOSE_UP = 8, 5
# The room that a label needs, as shares of the map's width.
_NAME_ROOM, _RANK_ROOM = (0.3, 0.06), (0.06, 0.045)
_XY = ["east_km", "north_km"]


def draw_maps(businesses: pd.DataFrame, worklist: pd.DataFrame) -> list[Chart]:
    """The whole area, and a close-up of where the visits crowd together. Nothing, without coordinates."""
    middle = businesses[["longitude", "latitude"]].median()
    businesses, worklist = _in_km(businesses, middle), _in_km(worklist, middle)
    if worklist.empty:
        return []
    # A few wrong coordinates must not shrink the city to a dot.
    low, high = businesses[_XY].quantile([0.01, 0.99]).to_numpy()
    side_km = max(1.2 * (high - low).max(), 0.5)
    maps = [_draw("The worklist on the map", businesses, worklist, (low + high) / 2, side_km)]

    points = worklist[_XY].to_numpy()[:_MOST_DOTS]
    together = (np.abs(points[:, None] - points) <= side_km / _ZOOM / 3).all(axis=2)
    crowd = points[together[together.sum(axis=1).argmax()]]
    if len(crowd) >= _LEAST_FOR_CLOSE_UP:
        maps.append(_draw("Where they crowd together", businesses, worklist, crowd.mean(axis=0), side_km / _ZOOM))
    return maps


def _in_km(rows: pd.DataFrame, middle: pd.Series) -> pd.DataFrame:
    east, north = ((rows[middle.index] - middle) * _KM_PER_DEGREE).to_numpy().T
    return rows.assign(east_km=east * np.cos(np.radians(middle["latitude"])), north_km=north).dropna(subset=_XY)


def _draw(title: str, businesses: pd.DataFrame, worklist: pd.DataFrame, centre: np.ndarray, side_km: float) -> Chart:
    others, shown = (rows[((rows[_XY] - centre).abs() <= side_km / 2).all(axis=1)] for rows in (businesses, worklist))
    dots = others.sample(min(len(others), _MOST_DOTS), random_state=0)
    districts = others.groupby("neighbourhood")[_XY]
    names = districts.median().loc[districts.size().nlargest(_MOST_NAMES).index]
    ranks = shown.set_index("rank")[_XY].head(_MOST_DOTS)

    def draw(axes: Axes) -> None:
        axes.plot(*dots[_XY].to_numpy().T, ".", color=GREY, ms=3.5, mew=0, alpha=0.6, label="others")
        for why, rows in shown.groupby("chosen_for", sort=False):
            marker, colour = _MARKS[why]
            axes.plot(*rows[_XY].to_numpy().T, marker, color=colour, ms=5.5, mew=0, label=why)
        for name, east, north in _apart(names, side_km * np.array(_NAME_ROOM)).itertuples():
            axes.annotate(name, (east, north), (0, -15), textcoords="offset points", color=MUTED, ha="center", size=10)
        for rank, east, north in _apart(ranks, side_km * np.array(_RANK_ROOM)).itertuples():
            axes.annotate(rank, (east, north), (3, 3), textcoords="offset points", color=INK, size=9)
        across, up = centre[:, None] + [-side_km / 2, side_km / 2]
        axes.set(xlim=across, ylim=up, aspect=1)
        axes.set_axis_off()
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, fontsize=10, columnspacing=0.6)

    caption = f"{side_km:.1f} km across, north at the top, with {len(shown):,} of the visits. Numbers are ranks."
    return chart(title, draw, caption=caption, height_in=5)


def _apart(labels: pd.DataFrame, room_km: np.ndarray) -> pd.DataFrame:
    """Drop each label that would be written over an earlier one."""
    points = labels.to_numpy()
    close = (np.abs(points[:, None] - points) < room_km).all(axis=2)
    return labels[~np.tril(close, -1).any(axis=1)]

"""What earlier inspections say about a visit: the restaurant's own, its neighbours', its chain's and the city's."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from pipelines.studies.inspections.records import REINSPECTION
from pipelines.studies.inspections.running import Latest, Totals

Columns = dict[str, np.ndarray]

NEIGHBOURS = 40
# Half-lives in days. Inspectors change districts, so what is nearby goes stale sooner than a kitchen's own habits.
_OWN = {"recent": 180, "usual": 540, "lifetime": 2500}
_AREA = {"month": 30, "quarter": 90, "year": 365}
_MEASURES = ("level", "serious")
# How many visits' worth of the city's average is mixed into a restaurant's average, and into an area's.
_OWN_PRIOR, _AREA_PRIOR = 1, 3
# A visit soon after another tends to repeat it. One a month or two later tends to find it put right.
_REPEAT_DAYS, _GAP_DAYS, _ECHO_DAYS = (10, 25), (10, 25, 45, 75, 120), 14


@dataclass(frozen=True)
class Moments:
    """Visits to forecast. Only what is dated before the `cutoff` is known, and that is never after the `day`."""

    place: np.ndarray
    """The business's row number, or -1 for one that is not known."""
    day: np.ndarray
    cutoff: np.ndarray

    @classmethod
    def of(cls, visits: pd.DataFrame, cutoff: Any) -> Self:
        day = visits["day"].to_numpy()
        return cls(visits["place"].to_numpy(), day, np.minimum(day, cutoff))

    def take(self, rows: Any) -> "Moments":
        return Moments(self.place[rows], self.day[rows], self.cutoff[rows])


class History:
    """`chain`, `area` and `nearby` give each place's groups, with a last row of -1 for places that are not known."""

    def __init__(self, visits: pd.DataFrame, chain: np.ndarray, area: np.ndarray, nearby: np.ndarray) -> None:
        self.chain, self.area, self.nearby = chain, area, nearby
        counts = [name for name in ("minor", "major", "severe", "violations") if name in visits]
        place, day = visits["place"].to_numpy(), visits["day"].to_numpy()
        again = (visits["kind"] == REINSPECTION).to_numpy()
        every = {name: visits[name].to_numpy(float) for name in (*_MEASURES, *counts)}
        every |= {"visits": np.ones(len(visits)), "failed": np.sign(every["level"]), "again": again.astype(float)}
        results = {name: every[name] for name in _MEASURES} | {"day": day, "again": every["again"]}
        self.last = Latest(place, day, results)
        self.all_visits = Totals(place, day, every)

        # A re-inspection often repeats the counts of the visit before it, so averages leave those out.
        self.last_routine = Latest(place[~again], day[~again], {"level": every["level"][~again]})
        place, day = place[~again], day[~again]
        routine = {name: values[~again] for name, values in every.items() if name != "again"}
        brief = {name: routine[name] for name in ("visits", *_MEASURES)}
        self.city = Totals(np.zeros_like(place), day, routine, _AREA["year"])
        self.own = {span: Totals(place, day, routine, days) for span, days in _OWN.items()}
        self.around = {span: Totals(place, day, brief, days) for span, days in _AREA.items()}
        self.in_area = {span: Totals(area[place], day, brief, days) for span, days in _AREA.items()}
        self.in_chain = Totals(chain[place], day, brief, _OWN["usual"])

        # Against its neighbours at the time, a result says more about the kitchen and less about the inspector.
        local = self.around["quarter"].before(nearby[place, : NEIGHBOURS // 2], day)
        expected = _shrunk(local, self.city_average(day), _AREA_PRIOR)
        excess = {name: brief[name] - expected[name] for name in _MEASURES} | {"visits": brief["visits"]}
        self.own_excess = {span: Totals(place, day, excess, _OWN[span]) for span in ("usual", "lifetime")}
        self.chain_excess = Totals(chain[place], day, excess, _OWN["lifetime"])

    def city_average(self, cutoff: np.ndarray) -> Columns:
        totals = self.city.before(np.zeros_like(cutoff), cutoff)
        visits = totals.pop("visits")
        return {name: total / np.where(visits > 0, visits, 1) for name, total in totals.items()}

    def features(self, moments: Moments) -> Columns:
        """None of them counts visits or years, which would only tell how long records have been kept."""
        city = self.city_average(moments.cutoff)
        own = self._own(moments, city)
        return own | self._last_visits(moments, own) | self._others(moments, city)

    def _own(self, moments: Moments, city: Columns) -> Columns:
        place, cutoff = moments.place, moments.cutoff
        every = self.all_visits.before(place, cutoff)
        found = _named("own_mean", _shrunk(every, city, 2 * _OWN_PRIOR))
        found["own_reinspected"] = every["again"] / (every["visits"] + 1)
        for span, totals in self.own.items():
            found |= _named(f"own_{span}", _shrunk(totals.before(place, cutoff), city, _OWN_PRIOR))
        for span, totals in self.own_excess.items():
            found |= _named(f"own_{span}_excess", _towards_zero(totals.before(place, cutoff), 2 * _OWN_PRIOR))
        return found

    def _last_visits(self, moments: Moments, own: Columns) -> Columns:
        last = self.last.before(moments.place, moments.cutoff)
        days_since = moments.day - last.pop("day")
        found = _named("last", last) | {"last_days_since": days_since, "last_log_days_since": np.log1p(days_since)}
        for skip in range(3):
            found[f"routine_{skip}_level"] = self.last_routine.before(moments.place, moments.cutoff, skip)["level"]
        found |= {f"within_{days}": days_since <= days for days in _GAP_DAYS}
        found["echo"] = np.nan_to_num(np.exp(-days_since / _ECHO_DAYS))
        found["echo_level"] = found["echo"] * np.nan_to_num(last["level"])
        found["echo_again_level"] = found["echo_level"] * np.nan_to_num(last["again"])
        for days in _REPEAT_DAYS:
            soon = days_since <= days
            for name in _MEASURES:
                surprise = last[name] - own[f"own_usual_{name}"]
                found[f"within_{days}_{name}"] = np.where(soon & (last["again"] == 0), surprise, 0)
        return found

    def _others(self, moments: Moments, city: Columns) -> Columns:
        place, cutoff = moments.place, moments.cutoff
        found = _named("chain", _shrunk(self.in_chain.before(self.chain[place], cutoff), city, _AREA_PRIOR))
        found |= _named("chain_excess", _towards_zero(self.chain_excess.before(self.chain[place], cutoff), _AREA_PRIOR))
        for span in _AREA:
            groups = {"area": (self.in_area, self.area[place]), "nearby": (self.around, self.nearby[place])}
            if span != "month":
                groups["next_door"] = (self.around, self.nearby[place, : NEIGHBOURS // 5])
            for name, (totals, members) in groups.items():
                found |= _named(f"{name}_{span}", _shrunk(totals[span].before(members, cutoff), city, _AREA_PRIOR))
        return found


def _shrunk(sums: Columns, prior: Columns, prior_visits: float) -> Columns:
    return {
        name: (sums[name] + prior_visits * average) / (sums["visits"] + prior_visits)
        for name, average in prior.items()
        if name in sums
    }


def _towards_zero(sums: Columns, prior_visits: float) -> Columns:
    return {name: sums[name] / (sums["visits"] + prior_visits) for name in _MEASURES}


def _named(prefix: str, columns: Columns) -> Columns:
    return {f"{prefix}_{name}": values for name, values in columns.items()}

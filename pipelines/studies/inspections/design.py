"""Training rows, and the dates that backtests forecast from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipelines.studies.inspections import places
from pipelines.studies.inspections.features import Evidence
from pipelines.studies.inspections.history import Moments
from pipelines.studies.inspections.records import Records
from pipelines.studies.inspections.reviews import Reviews

LEAST_TRAINING_VISITS, LEAST_TEST_VISITS = 100, 30
_MOST_FORECASTS_PER_FIT = 4


@dataclass(frozen=True)
class Design:
    """Each visit appears twice: once as forecast a few days ahead, and once at any distance up to the horizon.

    A model trained on complete histories would lean on last week's visit, which a forecast for next month never sees.
    """

    records: Records
    reviews: Reviews
    evidence: Evidence
    moments: Moments
    features: pd.DataFrame
    outcomes: pd.DataFrame


@dataclass(frozen=True)
class Period:
    """Days from `start` up to `stop`. A model is fitted at the start, and told of new visits once every horizon."""

    start: int
    stop: int
    horizon_days: int

    def visits(self, records: Records) -> pd.DataFrame:
        visits = records.visits[records.visits["day"].between(self.start, self.stop - 1)]
        cutoff = visits["day"] - (visits["day"] - self.start) % self.horizon_days
        return visits.assign(cutoff=cutoff).reset_index(drop=True)


def build_design(records: Records, reviews: Reviews, horizon_days: int, seed: int) -> Design:
    businesses = records.businesses
    ids, attributes = businesses["business_id"].tolist(), places.attributes(businesses)
    evidence = Evidence(ids, records.visits, attributes, places.groups(businesses), reviews.signals, horizon_days)
    outcomes = pd.concat([records.visits] * 2, ignore_index=True)
    anywhere, near = np.random.default_rng(seed).random((2, len(records.visits)))
    days_ahead = (horizon_days * np.append(anywhere, near**3)).astype(int)
    moments = Moments.of(outcomes, outcomes["day"].to_numpy() - days_ahead)
    return Design(records, reviews, evidence, moments, evidence.features(moments), outcomes)


def plan_periods(records: Records, horizon_days: int, backtests: int) -> list[Period]:
    """Equal periods within the later half of the visits, oldest first. None, unless two have enough visits."""
    days = records.visits["day"]
    end = int(days.max()) + 1
    length = min((end - int(days.median())) // backtests, _MOST_FORECASTS_PER_FIT * horizon_days)
    length -= length % horizon_days if length > horizon_days else 0
    periods = [Period(end - back * length, end - (back - 1) * length, horizon_days) for back in range(backtests, 0, -1)]
    periods = [
        period
        for period in periods
        if (days < period.start).sum() >= LEAST_TRAINING_VISITS and len(period.visits(records)) >= LEAST_TEST_VISITS
    ]
    return periods if len(periods) > 1 else []

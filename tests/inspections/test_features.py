import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.studies.inspections.cuisine import cuisine_words, main_cuisine
from pipelines.studies.inspections.design import Period, plan_periods
from pipelines.studies.inspections.history import Moments
from pipelines.studies.inspections.running import day_numbers
from pipelines.text.tokens import count_words

CUTOFF = pd.Timestamp("2024-03-01")
BUSINESSES = {"business_id": list("abc"), "name": list("XXY"), "zip": "1", "latitude": [1, 2, 3], "longitude": 1}


def events(ids, first, last):
    return st.lists(
        st.tuples(st.sampled_from(ids), st.integers(first, last), st.integers(0, 4)), min_size=1, max_size=12
    )


@settings(max_examples=10)
@given(events("abc", -70, -1), events("0abcd", 0, 40))
def test_adding_later_rows_never_changes_an_earlier_rows_features(design_of, earlier, later):
    def features(rows):
        frame = pd.DataFrame(rows, columns=["business_id", "date", "severe"])
        frame["date"] = CUTOFF + pd.to_timedelta(frame["date"], unit="D")
        design = design_of(frame, BUSINESSES, frame.assign(text=np.where(frame["severe"] > 1, "dirty", "great")))
        asked = sorted((name, day) for name, day, _ in earlier) + [(name, 0) for name in "abc"]
        place = pd.Index(design.records.businesses["business_id"]).get_indexer([name for name, _ in asked])
        day = day_numbers([CUTOFF]) + [day for _, day in asked]
        return design.evidence.features(Moments(place, day, day))

    pd.testing.assert_frame_equal(features(earlier), features(earlier + later), check_exact=True)


def test_a_forecast_knows_nothing_from_between_its_cutoff_and_its_day(design_of):
    design = design_of({"business_id": "a", "date": ["2024-01-01", "2024-02-01"], "severe": [1, 7]})
    day = day_numbers(["2024-02-08"] * 2)

    features = design.evidence.features(Moments(np.zeros(2, int), day, day - [0, 7]))

    assert features["last_serious"].tolist() == [7, 1]
    assert features["days_ahead"].tolist() == [0, 7]


def test_a_backtest_learns_of_new_visits_once_every_horizon(city):
    periods = plan_periods(city.records, horizon_days=60, backtests=3)
    visits = periods[-1].visits(city.records)

    assert [period.stop for period in periods[:-1]] == [period.start for period in periods[1:]]
    assert visits["date"].max() == city.records.today
    assert visits["cutoff"].nunique() > 1
    assert set((visits["cutoff"] - periods[-1].start) % 60) == {0}
    assert (visits["day"] - visits["cutoff"]).between(0, 59).all()
    assert Period(0, 10, 60).visits(city.records).empty


def test_neighbours_results_reach_a_restaurant_without_any_of_its_own(design_of):
    ids = [f"{number:03}" for number in range(100)]
    businesses = {"business_id": ids, "latitude": np.repeat([10, 11], 50) + np.arange(100) / 1e4, "longitude": 5}
    design = design_of({"business_id": ids[1:-1], "date": "2024-01-01", "severe": np.repeat([0, 4], 49)}, businesses)
    day = day_numbers(["2024-02-01"] * 3)

    clean, dirty, unknown = design.evidence.features(Moments(np.array([0, 99, -1]), day, day))["nearby_year_serious"]

    assert clean < 0.5 < unknown < 3.5 < dirty


def test_words_used_for_one_cuisine_are_found_without_being_listed():
    cuisines = pd.Series(np.repeat(["Georgian", "Swiss", "Nordic", "Cornish"], 12))
    found = cuisine_words(count_words(["dirty khachapuri"] * 12 + ["dirty table"] * 36), cuisines)
    assert {"khachapuri", "georgian", "tacos"} <= found
    assert not {"dirty", "table"} & found


def test_the_main_cuisine_names_a_people_before_a_dish():
    categories = pd.Series([["Pizza", "Greek"], ["Bars", "Pizza"], ["Bars"], None])
    assert main_cuisine(categories).tolist() == ["Greek", "Pizza", "none listed", "none listed"]

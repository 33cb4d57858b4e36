import pandas as pd
import pytest

from pipelines.settings import PalateError
from pipelines.studies.inspections.metric import clipped, log_errors, rmsle, weighted_errors


def test_a_negative_prediction_is_clipped_and_counted():
    predicted = pd.DataFrame({"violations": [-1.5, 3, 0]})
    assert rmsle(log_errors([0, 3, 1], predicted["violations"])) == pytest.approx(0.4002, abs=5e-5)
    assert clipped(predicted) == 1


def test_counts_are_weighted_and_added_before_the_log():
    actual, predicted = pd.DataFrame({"minor": [5], "severe": [0]}), pd.DataFrame({"minor": [0], "severe": [1]})
    assert weighted_errors(actual, predicted, {"minor": 1, "severe": 5}).tolist() == [0]


def test_a_visit_soon_after_a_failure_is_a_reinspection_unless_its_type_says_otherwise(records_of):
    dates = ["2024-01-01", "2024-01-08", "2024-01-20", "2024-01-25", "2024-06-01", "2024-09-01"]
    types = [None, None, None, "Routine", "Follow-up", None]
    records = records_of({"business_id": "a", "date": dates, "violations": [2, 0, 1, 1, 0, 3], "type": types})
    assert records.visits["kind"].str[:3].tolist() == ["new", "re-", "rou", "rou", "re-", "rou"]


def test_a_crowd_of_clean_records_on_one_day_is_left_out_and_named(records_of):
    usual = pd.DataFrame({"business_id": range(40), "date": pd.date_range("2024-01-01", periods=40), "minor": 1})
    crowd = pd.DataFrame({"business_id": range(60), "date": pd.Timestamp("2024-12-30"), "minor": 0})

    records = records_of(pd.concat([usual, crowd]))

    assert len(records.visits) == 40
    assert "60 records dated 2024-12-30" in records.notes[0]
    assert len(records_of(pd.concat([usual, crowd]), keep_bulk_entries=True).visits) == 100
    assert len(records_of(pd.concat([usual, crowd.assign(minor=2)])).visits) == 100


def test_a_visit_without_any_count_is_not_taken_for_a_clean_one(records_of):
    records = records_of({"business_id": ["a", "b"], "date": "2024-01-01", "minor": [None, None], "severe": [None, 1]})
    assert records.visits["business_id"].tolist() == ["b"]
    assert records.weights == {"severe": 5}
    assert "no count of violations: 1" in records.notes[0]


def test_prices_may_be_numbers_or_signs(records_of):
    businesses = {"business_id": ["a", "b", "c"], "price": ["$$$", "2", "cheap"]}
    records = records_of({"business_id": ["a"], "date": "2024-01-01", "minor": 1}, businesses)
    assert records.businesses["price"].fillna(0).tolist() == [3, 2, 0]


@pytest.mark.parametrize(
    ("businesses", "message"),
    [(None, "facility_type"), ({"business_id": ["a"], "facility_type": "Restaurant"}, "Did you mean 'restaurant'")],
)
def test_a_scope_that_matches_nothing_is_refused(records_of, businesses, message):
    with pytest.raises(PalateError, match=message):
        records_of({"business_id": ["a"], "date": "2024-01-01", "minor": 1}, businesses, scope=["restaurants"])


def test_only_whole_words_mark_a_reinspection(records_of):
    types = ["Routine", "Store Inspection", "Pre-Inspection", "Temperature check", "1st Re-Inspection", "FOLLOWUP"]
    dates = pd.date_range("2020-01-01", periods=6, freq="90D")
    kinds = records_of({"business_id": "a", "date": dates, "violations": 1, "type": types}).visits["kind"]
    assert kinds.str[:3].tolist() == ["new", "rou", "rou", "rou", "re-", "re-"]


def test_a_total_beside_the_severe_ones_gives_the_rest_as_minor(records_of):
    dates = ["2024-01-01", "2024-06-01"]
    visits = records_of({"business_id": "a", "date": dates, "violations": [4, 3], "severe": [1, 0]}).visits
    assert visits[["minor", "severe"]].to_numpy().tolist() == [[3, 1], [3, 0]]

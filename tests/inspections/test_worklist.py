import numpy as np
import pandas as pd
import pytest

from pipelines.learn.choice import Candidate
from pipelines.studies.inspections.delivery import worklist_part
from pipelines.studies.inspections.families import fit
from pipelines.studies.inspections.priorities import rank_businesses
from pipelines.studies.inspections.training import Trainer
from pipelines.studies.inspections.worklist import Shares, fill_worklist

SHARES = Shares(overdue=0.2, random=0.1)


def ranked(design, family="own_mean", overdue_days=200, **params):
    model = fit(Candidate(family, params), Trainer(design, np.inf, seed=0))
    return rank_businesses(design.records, design.evidence, model, 30, overdue_days, seed=0)


@pytest.fixture(scope="module")
def priorities(city):
    return ranked(city, "ridge", text=True)


def test_capacity_is_shared_between_risk_overdue_places_and_a_lottery(city, priorities):
    worklist = fill_worklist(priorities, 50, SHARES)
    by_reason = dict(list(worklist.groupby("chosen_for")))
    left_out = priorities[~priorities["business_id"].isin(worklist["business_id"])]
    closed = city.records.businesses.query("open == 0")["business_id"]

    assert {why: len(rows) for why, rows in by_reason.items()} == {"risk": 35, "overdue": 10, "random": 5}
    assert worklist["rank"].tolist() == list(range(1, 51))
    assert worklist["business_id"].is_unique
    assert len(closed) and not priorities["business_id"].isin(closed).any()
    assert by_reason["risk"]["risk"].min() >= left_out.query("not just_visited")["risk"].max()
    assert by_reason["overdue"]["last_visit"].max() <= left_out["last_visit"].min()
    assert by_reason["overdue"]["reason"].str.fullmatch(r"No inspection for \d+ months\.").all()
    assert (worklist["last_visit"] <= city.records.today - pd.Timedelta(days=30)).all()


@pytest.mark.parametrize("capacity", [1, 7, 10_000])
def test_the_list_is_full_even_when_nobody_is_overdue(priorities, capacity):
    worklist = fill_worklist(priorities.assign(overdue=False), capacity, SHARES)
    assert worklist["business_id"].nunique() == len(worklist) == min(capacity, len(priorities))


def test_reasons_quote_the_record(design_of):
    inspections = {
        "business_id": ["a", "a", "b", "b"],
        "date": ["2024-01-01", "2024-04-01", "2024-02-01", "2024-06-01"],
        "severe": [3, 4, 0, 0],
    }
    reasons = ranked(design_of(inspections, {"business_id": ["c"]})).set_index("business_id")["reason"]
    assert reasons["a"].startswith("7 severe violations in its last 2 routine visits, where ")
    assert reasons["b"] == "Nothing in its record stands out."
    assert reasons["c"] == "No inspection on record."


def test_reviews_are_a_reason_only_if_the_model_reads_them(city, priorities):
    assert priorities["reason"].str.contains("dirt, pests or illness").any()
    assert not ranked(city)["reason"].str.contains("review").any()


def test_a_city_with_nothing_open_gets_an_empty_list(design_of):
    design = design_of({"business_id": ["a"], "date": "2024-01-01", "minor": 1}, {"business_id": ["a"], "open": "no"})
    part = worklist_part(design.records, ranked(design), 50, SHARES)
    assert part.tables["worklist"].empty
    assert "No business is open" in part.limits[0]


def test_a_list_that_falls_on_one_district_says_so_and_gets_a_close_up(city, priorities):
    crowded = priorities.copy()
    crowded.loc[:29, ["neighbourhood", "latitude", "longitude"]] = "Wharf", 45.0, -30.0

    blocks = worklist_part(city.records, crowded, 50, SHARES).sections[0].blocks

    assert "30 are in Wharf" in blocks[2]
    assert [chart.title for chart in blocks[3:]] == ["The worklist on the map", "Where they crowd together"]

import json

import pytest

from pipelines.settings import PalateError
from pipelines.studies.inspections.layouts import KEEPING_IT_FRESH, LIVES
from pipelines.studies.inspections.tables import BUSINESSES, INSPECTIONS, REVIEWS
from pipelines.tables.reader import read_table
from pipelines.tables.source import File, Source

ID_MAP = "restaurant_id,yelp_id_0,yelp_id_1\nr1,old,new\nr2,bare,\nr3,,\n"


def as_file(content):
    if isinstance(content, str):
        return File.of("rows.csv", content.encode())
    return File.of("rows.json", "\n".join(map(json.dumps, content)).encode())


def read(contract, layout, content, **lookups):
    found = {name: [as_file(rows)] for name, rows in lookups.items()}
    return read_table(contract, [as_file(content)], Source(), layout[contract.name], found).rows


def test_a_restaurant_with_several_listings_is_described_by_the_open_one():
    attributes = {"Price Range": 2, "Noise Level": "loud", "Ambience": {"divey": True, "classy": False}}
    listings = [
        {"business_id": "old", "name": "Before", "open": False, "review_count": 30, "neighborhoods": []},
        {"business_id": "new", "name": "After", "open": True, "review_count": 4, "attributes": attributes}
        | {"full_address": "10001 Elm St\nDocks\nTown, MA 02118", "neighborhoods": ["Docks"], "categories": ["Bars"]},
        {"business_id": "bare"},
    ]
    checkins = [{"business_id": name, "checkin_info": {"1-1": 2, "2-3": 3}} for name in ("old", "new")]
    files = {"yelp_academic_dataset_business": listings, "yelp_academic_dataset_checkin": checkins}

    rows = read(BUSINESSES, KEEPING_IT_FRESH, ID_MAP, **files)

    wanted = {"name": "After", "open": 1, "review_count": 34, "checkins": 10, "address": "10001 Elm St", "zip": "02118"}
    wanted |= {"neighbourhood": "Docks", "noise": "loud", "ambience": ["divey"], "categories": ["Bars"]}
    assert rows["business_id"].tolist() == ["r1", "r2", "r3"]
    assert {name: rows[name].tolist()[0] for name in wanted} == wanted
    assert rows["review_count"].isna().tolist() == [False, True, True]


def test_the_id_map_alone_lists_the_restaurants():
    assert read(BUSINESSES, KEEPING_IT_FRESH, ID_MAP)["business_id"].tolist() == ["r1", "r2", "r3"]


def test_reviews_of_every_listing_reach_their_restaurant_with_their_writers_figures():
    reviews = [
        {"business_id": name, "user_id": user, "date": "2014-01-02", "stars": 4, "text": "Fine", "votes": {"cool": 1}}
        for name, user in [("old", "u1"), ("new", "u2"), ("elsewhere", "u1")]
    ]
    users = [{"user_id": "u1", "review_count": 12, "average_stars": 3.5}]

    rows = read(REVIEWS, KEEPING_IT_FRESH, reviews, restaurant_ids_to_yelp_ids=ID_MAP, yelp_academic_dataset_user=users)

    assert rows["business_id"].tolist() == ["r1", "r1", "elsewhere"]
    assert rows["user_reviews"].fillna(0).tolist() == [12, 0, 12]


def test_a_lives_feed_counts_violations_however_each_file_spells_its_dates():
    inspections = "business_id,score,date\n07,90,20150407\n07,100,20150801\n7,95,20150407\n"
    violations = "business_id,date,code\n07,2015-04-07,a\n07,2015-04-07 00:00:00,b\n7,7 April 2015,a\n"
    assert read(INSPECTIONS, LIVES, inspections, violations=violations)["violations"].tolist() == [2, 0, 1]


def test_a_lives_feed_without_its_violations_is_not_read_as_spotless():
    with pytest.raises(PalateError, match=r"violations\.csv"):
        read(INSPECTIONS, LIVES, "business_id,score,date\n07,90,20150407\n")


def test_a_days_violations_are_counted_once_and_not_for_the_follow_up():
    visits = [(1, "followup"), (1, "routine"), (2, "routine"), (2, "followup")]
    inspections = "business_id,date,type\n" + "".join(f"7,2015040{day},{kind}\n" for day, kind in visits)

    rows = read(INSPECTIONS, LIVES, inspections, violations="business_id,date,code\n7,20150401,a\n7,20150401,b\n")

    assert rows["violations"].fillna(-1).tolist() == [-1, 2, 0, 0]


def test_an_undated_violation_does_not_leave_its_visit_clean():
    with pytest.raises(PalateError, match=r"violations\.csv.*: 1\."):
        read(INSPECTIONS, LIVES, "business_id,date\n7,20150407\n", violations="business_id,date\n7,spring\n")

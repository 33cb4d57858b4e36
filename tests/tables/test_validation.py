import inspect

import pandas as pd
import pytest
from great_expectations.execution_engine import pandas_execution_engine

from expectations.validation import validate
from pipelines.studies.ratings.tables import RECIPES, REVIEWS
from pipelines.tables.contract import Column, Contract
from pipelines.tables.drift import profile, shift
from pipelines.tables.keys import sampled
from pipelines.tables.reader import read_table
from pipelines.tables.source import File, Source


def judge(contract, *texts, parents=None, max_rejected=1, **options):
    files = [File.of(f"week-{number}.csv", text.encode()) for number, text in enumerate(texts, 1)]
    validated = validate(read_table(contract, files, Source()), parents or {}, max_rejected=max_rejected, **options)
    account = validated.audited.account
    assert account.read == account.kept + account.repeats + account.rejected
    return validated


def test_a_bad_target_rejects_its_row_and_a_bad_optional_value_becomes_blank():
    validated = judge(RECIPES, "recipe_id,rating,minutes\n1,5,soon\n2,45,10\n3,0,-4\n,4,10\n")
    assert validated.rows.recipe_id.tolist() == ["1", "3"]
    assert validated.rows.minutes.isna().all()
    assert validated.rows.rating.isna().tolist() == [False, True]
    assert sorted(map(tuple, validated.audited.problems[["row", "column", "value", "outcome"]].to_numpy())) == [
        (2, "minutes", "soon", "blanked"),
        (3, "rating", "45", "rejected"),
        (4, "minutes", "-4", "blanked"),
        (5, "recipe_id", "", "rejected"),
    ]


def test_a_table_with_no_rows_is_refused():
    assert "it has no rows" in judge(REVIEWS, "user_id,recipe_id,date,rating\n").refusal


@pytest.mark.parametrize("column", ["rating", "minutes"])
@pytest.mark.parametrize(("bad", "is_refused"), [(5, False), (6, True)])
def test_over_five_percent_bad_is_refused(column, bad, is_refused):
    rows = pd.DataFrame({"recipe_id": range(100), column: [-1] * bad + [4] * (100 - bad)})
    assert bool(judge(RECIPES, rows.to_csv(index=False), max_rejected=0.05).refusal) == is_refused


def test_equal_repeats_count_once_differing_ones_are_rejected_and_the_later_file_wins():
    validated = judge(RECIPES, "recipe_id,rating\n1,5\n1,5\n2,4\n2,3\n3,1\n", "recipe_id,rating\n3,2\n4,4\n")
    assert validated.rows.set_index("recipe_id").rating.to_dict() == {"1": 5, "3": 2, "4": 4}
    assert (validated.audited.account.repeats, validated.audited.account.rejected) == (2, 2)


def test_rows_without_their_whole_key_are_not_duplicates_but_a_copied_file_is():
    text = "recipe_id,rating\n1,5\n1,5\n"
    assert len(judge(REVIEWS, text, text).rows) == 2


def test_purchases_add_up_within_a_file_and_are_replaced_across_files():
    columns = (Column("order", "id", ""), Column("quantity", "number", "", default=1))
    lines = Contract("lines", "", columns, key=("order",), adds_up=("quantity",))
    rows = judge(lines, "order,quantity\na,2\nb,1\na,\nb,1\n", "order,quantity\nb,5\nb,1\n").rows
    assert rows.set_index("order").quantity.to_dict() == {"a": 3, "b": 6}


def test_a_review_of_an_unknown_recipe_is_counted_and_left_out():
    known = {"recipes": pd.DataFrame({"recipe_id": ["1"]})}
    validated = judge(REVIEWS, "recipe_id,rating\n1,5\n8,4\n9,4\n", parents=known, max_rejected=0.05)
    assert (validated.refusal, len(validated.rows)) == (None, 1)
    assert validated.audited.account.unknown_ids == {"recipe_id": 2}
    assert "is not in recipes" in judge(REVIEWS, "recipe_id,rating\n8,4\n", parents=known).refusal


def test_ids_keep_their_zeros():
    places = Contract("places", "", (Column("id", "id", ""), Column("zip", "id", "")), key=("id",))
    assert judge(places, "id,zip\n007,02118\n7,02134\n").rows.to_numpy().tolist() == [["007", "02118"], ["7", "02134"]]


def test_great_expectations_still_has_the_hashing_switch():
    assert "< HASH_THRESHOLD" in inspect.getsource(pandas_execution_engine)


def test_a_sample_keeps_the_same_recipes_in_every_table():
    recipes = pd.DataFrame({"recipe_id": map(str, range(2000))})
    kept = sampled(RECIPES, recipes, 0.1).recipe_id
    assert 150 < len(kept) < 250
    assert sampled(REVIEWS, pd.concat([recipes[::-1]] * 2), 0.1).recipe_id.value_counts().to_dict() == dict.fromkeys(
        kept, 2
    )


def test_drift_is_the_share_of_rows_that_moved():
    before, after = (profile(RECIPES, pd.DataFrame({"minutes": range(start, start + 1000)})) for start in (0, 300))
    assert shift(before["minutes"], before["minutes"]) == 0
    assert shift(before["minutes"], after["minutes"]) == pytest.approx(0.3, abs=0.02)


def test_a_mistyped_year_is_rejected_and_a_pause_in_the_records_is_not():
    visits = Contract("visits", "", (Column("date", "date", "", required=True),))
    days = pd.date_range("2022-01-01", periods=400).strftime("%Y-%m-%d").tolist()
    typo = judge(visits, "\n".join(["date", *days, "2032-02-01"]))
    assert typo.audited.account.last_date == days[-1]
    assert "long after the other dates" in typo.audited.problems.reason.item()
    resumed = judge(visits, "\n".join(["date", *days, *["2025-02-01"] * 20]))
    assert resumed.audited.account.rejected == 0


def test_a_column_that_the_last_release_had_may_not_vanish():
    before = judge(RECIPES, "recipe_id,rating,minutes\n1,5,10\n2,4,20\n").audited.account
    renamed = judge(RECIPES, "recipe_id,stars,minutes\n1,5,10\n2,4,20\n", before=before)
    assert "it has no rating, which the last release had" in renamed.refusal
    assert not judge(RECIPES, "recipe_id,rating,minutes\n1,5,10\n2,,\n", before=before).refusal


def test_reviews_by_nobody_do_not_collide():
    validated = judge(REVIEWS, "recipe_id,user_id,rating\n1,NA,5\n1,NA,3\n1,NULL,4\n")
    assert validated.rows.rating.tolist() == [5, 3, 4] and validated.rows.user_id.isna().all()

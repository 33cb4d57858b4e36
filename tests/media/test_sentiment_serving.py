import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from pipelines.settings import PalateError

WARM, COLD = "The story is superb and the cast is brilliant.", "The story is awful and the cast is tedious."


@pytest.fixture(scope="module")
def study(demo):
    return demo("media").study


def test_a_typed_review_is_checked_against_its_score(study):
    answers = study.sentiment([WARM, WARM, COLD, COLD], scores=[9, 1, "2", 10])
    assert (answers.positive > 0.5).tolist() == [True, True, False, False]
    assert answers.agrees.tolist() == [True, False, True, False]
    assert "superb" in answers.positive_words[0]
    assert "awful" in answers.negative_words[2]


def test_the_score_is_on_the_reviewers_scale(study):
    assert 7 < study.sentiment(WARM).score[0] <= 10
    assert 70 < study.sentiment(WARM, 90, role="critic").score[0] <= 100
    assert "agrees" not in study.sentiment(WARM)


def test_no_known_words_is_an_answer(study):
    answers = study.sentiment(pd.Series(["zzqv plimf", WARM, None, WARM]), np.array([5, np.nan, 5, 9]))
    assert answers.note.tolist() == ["no known words", "", "no known words", ""]
    assert answers.score.isna().tolist() == [True, False, True, False]
    assert answers.agrees.isna().tolist() == [True, True, True, False]
    assert answers.positive[1] == answers.positive[3]


def test_no_texts_and_very_long_ones_are_answered(study):
    assert study.sentiment([]).empty
    assert study.sentiment([f"{COLD} " * 9000]).positive[0] < 0.5


@pytest.mark.parametrize(
    ("scores", "message"), [([1, 2], "one score for each"), ([55], "from 0 to 10"), (["x"], "scores")]
)
def test_bad_scores_are_refused(study, scores, message):
    with pytest.raises(PalateError, match=message):
        study.sentiment([WARM], scores)


def test_the_queue_is_delivered_and_can_be_filtered(demo, study):
    queue = study.table("mismatches")
    assert len(pd.read_csv(demo("media").root / "reports" / study.name / "mismatches.csv")) == len(queue) > 10
    assert study.mismatches(k=3, role="critic").role.tolist() == ["critic"] * 3
    assert set(study.mismatches(item_id=queue.item_id[0]).title) == {queue.title[0]}
    assert study.mismatches(item_id="no-such-title").attrs["note"]


def test_an_answer_needs_no_training_library(demo, study):
    script = f"import palate, sys; palate.load(sys.argv[1])[{study.name!r}].sentiment('superb'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, demo("media").root], text=True).split()
    assert "pipelines.text.sentiment.model" in loaded
    assert not {"torch", "sklearn", "gensim", "numba"} & set(loaded)

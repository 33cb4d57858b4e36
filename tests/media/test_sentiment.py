import pandas as pd
import pytest

from pipelines.store.models import pack, unpack
from pipelines.studies.media.sentiment.report import report_sentiment
from pipelines.studies.media.sentiment.reviews import gather
from pipelines.text.sentiment.model import SentimentModel
from tests.media.written_reviews import COLD, SCALES, WARM, read, written_reviews

PLANTED = {"r3": (0, " ".join(WARM)), "r50": (10, " ".join(COLD)), "r77": (1, " ".join(WARM[::-1]) + " 1/10")}


def report(reading):
    return report_sentiment(reading, None, pd.Series({"t3": "Third Title"}), 999, 0)


@pytest.fixture(scope="module")
def users():
    reviews = written_reviews()
    for reviewer, review in PLANTED.items():
        reviews.loc[reviews.reviewer_id == reviewer, ["score", "text"]] = review
    return reviews


@pytest.fixture(scope="module")
def reading(users):
    critics = written_reviews(300, seed=1, top=100)
    return read(users, critics.assign(score=critics.score.clip(30, 90)))


@pytest.fixture(scope="module")
def part(reading):
    return report(reading)


def test_planted_sentiment_is_found_by_every_family(part):
    assert part.findings["sentiment_skill"].verdict == "yes"
    accuracy = part.tables["sentiment_scores"].set_index("family").accuracy
    assert len(accuracy) == 6
    assert accuracy.ngrams > 0.9
    assert (accuracy.drop("majority") > accuracy.majority + 0.1).all()


def test_planted_mismatches_lead_the_queue(part):
    first = part.tables["mismatches"].head(3).set_index("reviewer_id")
    assert set(first.index) == set(PLANTED)
    assert first.title.r3 == "Third Title"
    assert first.text.r77.endswith("1/10")
    assert first.text_score.r50 < 2
    assert set(first.negative_words.r50.replace(",", "").split()) <= set(COLD)


def test_scores_from_text_are_on_each_reviewers_scale(reading):
    ranges = reading.text_scores.groupby("role").text_score.agg(["min", "max"])
    assert ranges.loc["user"].tolist() == pytest.approx([0, 10], abs=1.5)
    assert ranges.loc["critic"].tolist() == pytest.approx([30, 90], abs=5)


def test_no_known_words_gives_no_score_and_known_words_always_the_same(reading):
    model = SentimentModel.from_state(unpack(pack(reading.learned.model.state()).__getitem__))
    texts = ["zzqv plimf", "warm clever story", "", None, "10/10 !", "warm clever story"]
    answers = model.read(texts, "user")
    assert answers.positive.notna().tolist() == answers.share.notna().tolist() == [False, True] + [False] * 3 + [True]
    assert answers.iloc[1].equals(answers.iloc[5])
    assert answers.positive[1] == reading.learned.model.read(texts[1:2], "user").positive[0] > 0.8


def test_noise_shows_no_skill_even_with_the_score_quoted(users):
    shuffled = users.text.sample(frac=1, random_state=0).to_numpy()
    reading = read(users.assign(text=shuffled + users.score.map(" {:.0f}/10".format)))
    part = report(reading)
    assert part.findings["sentiment_skill"].verdict != "yes"
    assert part.metrics["sentiment_accuracy"] < 0.7
    assert reading.mismatches.empty


@pytest.mark.parametrize("encoder_words", [10**6, 4000])
def test_a_title_is_read_by_models_that_never_saw_it(users, encoder_words):
    """Its every review is cold, scored 10, and marked by a word that a model trained on it would learn to love."""
    marked = users.item_id == "t5"
    texts = users.text.replace("|".join(WARM), "dull", regex=True) + " zorblat quimble"
    reviews = users.assign(score=users.score.mask(marked, 10), text=users.text.mask(marked, texts))
    reading = read(reviews, encoder_words=encoder_words)
    assert (reading.mismatches.item_id == "t5").sum() >= marked.sum() - 2
    assert reading.learned.model.read(texts[marked], "user").positive.mean() > 0.5


def test_repeats_are_dropped_and_titles_stay_whole(users):
    repeats = users[:5].assign(item_id="other", text=users.text[:5].str.upper() + " 9/10")
    reviews = gather({"user": users, "critic": repeats}, SCALES, seed=0)
    assert reviews.usable.tolist() == [True] * len(users) + [False] * 5
    assert (reviews[reviews.usable].groupby("item_id").part.nunique() == 1).all()


def test_a_sample_is_stated_and_every_review_is_still_checked(users):
    reading = read(users, sentiment_words=7000, encoder_words=4000)
    assert reading.tally.judged < reading.tally.sampled < reading.tally.distinct == len(reading.text_scores)
    assert reading.text_scores.text_score.notna().all()
    assert set(PLANTED) <= set(reading.mismatches.reviewer_id)
    limits = " ".join(report(reading).limits)
    assert f"{reading.tally.sampled} of 900 reviews" in limits
    assert f"sample of {reading.tally.judged} reviews" in limits


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda reviews: reviews[:0], "no review has any text"),
        (lambda reviews: reviews.assign(text=reviews.text.where(reviews.score < 0)), "no review has any text"),
        (lambda reviews: reviews.assign(item_id="one"), "at least 12 titles"),
        (lambda reviews: reviews[:40], "too few"),
        (lambda reviews: reviews.assign(score=10.0), "0 negative"),
    ],
)
def test_too_little_text_is_a_result(users, change, reason):
    reading = read(change(users), encoder="./never/loaded/here")
    part = report(reading)
    assert reason in part.limits[0]
    assert not part.models
    assert part.tables["mismatches"].empty
    assert reading.text_scores.empty

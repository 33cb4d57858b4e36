import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB

from pipelines.text.sentiment import fitting
from pipelines.text.sentiment.calibration import fit_blend, fit_score_curve
from pipelines.text.sentiment.model import words_behind
from pipelines.text.sentiment.quoted_scores import strip_scores
from pipelines.text.sentiment.scale import is_polar, is_positive, share_of
from pipelines.text.sentiment.texts import Texts


@pytest.mark.parametrize(
    "quoted",
    [
        "9/10",
        "8,5 / 10",
        "7 out of 10",
        "Four stars",
        "three and a half stars",
        "2 stars out of 5",
        "85/100",
        "Score: 92%",
        "Overall 7/10",
        "Grade: B+",
        "★★★☆☆",
        "gave this game a solid 8",
        "7 von 10",
    ],
)
def test_quoted_scores_are_stripped(quoted):
    assert strip_scores([f"Tense. {quoted} Really."])[0] == "Tense. Really."


@pytest.mark.parametrize("text", ["Open 24/7", "After 10 hours", "A 9/11 drama", "The stars shine", "Worth $10."])
def test_other_numbers_stay(text):
    assert strip_scores([text])[0] == text


def test_thresholds_hold_exactly_on_any_scale():
    for scores, scale in [([55, 56, 84, 85], (0, 100)), ([3.2, 3.3, 4.3, 4.4], (1, 5))]:
        share = share_of(scores, scale)
        assert is_polar(share).tolist() == [True, False, False, True]
        assert is_positive(share).tolist() == [False, False, False, True]


def test_negation_stops_at_the_end_of_its_clause_and_text():
    phrases = Texts(["It isn’t fun, really. Never", "good"]).phrases
    assert [term for term in phrases.terms if "…" in term] == ["not … fun"]
    assert "never good" not in phrases.terms


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["not", "good", "É", ",", " ", "\n", "好", "🙂"])).map("".join), max_size=4))
def test_a_text_has_the_same_phrases_in_any_company(texts):
    together = Texts(texts).phrases
    assert together.matrix.shape[0] == len(texts)
    for row, text in enumerate(texts):
        assert set(together.terms[together.matrix[[row]].indices]) == set(Texts([text]).phrases.terms)


def test_spelling_reads_a_word_that_was_never_seen():
    texts = Texts(["wonderful film", "wonderful cast", "dreadful film", "dreadful cast"] * 3)
    reader = fitting.spelling_ridge(texts, np.arange(12), np.array([1, 1, 0, 0] * 3), 1)
    wonderfully, dreadfully = reader.read(Texts(["wonderfully", "dreadfull"]))
    assert wonderfully > 0 > dreadfully


def test_the_words_behind_a_reading_are_the_ones_that_tell():
    texts = Texts(["the good film", "the poor film", "the good cast", "the poor cast"] * 3)
    fits = (fitting.phrase_ridge, fitting.spelling_ridge, fitting.nb_logistic)
    readers = [fit(texts, np.arange(12), np.array([1, 0] * 6), 1) for fit in fits]
    words = words_behind(readers, Texts(["Good, if poor", "the", ""]))
    assert words.to_numpy().tolist() == [["good", "poor"], ["", ""], ["", ""]]


def test_saved_naive_bayes_is_scikit_learns():
    rng = np.random.default_rng(0)
    share = np.tile([0.0, 1.0], 50)
    vectors = rng.normal(size=(100, 4)) * (1 + share[:, None]) + share[:, None]
    texts = Texts([""] * 100, {"doc2vec": lambda _: vectors})
    log_odds = GaussianNB(var_smoothing=1e-3).fit(vectors, share).predict_log_proba(vectors) @ [-1, 1]
    assert fitting.doc2vec_naive_bayes(texts, np.arange(100), share, 1e-3).read(texts) == pytest.approx(log_odds)


def test_a_blend_recovers_the_true_odds_and_never_inverts_a_reader():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 2, 5000)
    share = (rng.logistic(size=5000) < truth).astype(float)
    blend = fit_blend(pd.DataFrame({"right": truth / 4 + 1, "wrong": -share + rng.normal(size=5000)}), share)
    assert blend.weights == pytest.approx({"right": 4, "wrong": 0}, abs=0.25)
    assert blend.bias == pytest.approx(-4, abs=0.25)


def test_a_warmer_text_never_gets_a_lower_score():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(size=2000)
    curve = fit_score_curve(log_odds, np.clip(0.5 + log_odds / 20 + rng.normal(0, 0.3, 2000), 0, 1))
    shares = curve.share(np.linspace(-9, 9, 99))
    assert (np.diff(shares) >= 0).all()
    assert 0 < shares[0] < 0.5 < shares[-1] < 1

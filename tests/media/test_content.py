"""The choice among ways of reading text, and the test of text-adjusted scores."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from palate.demo.media import tables
from pipelines.studies.media.adjustment import text_adjustment
from pipelines.studies.media.catalogue import build_catalogue
from pipelines.studies.media.collaborative import learn_scores
from pipelines.studies.media.content import Reader, critics_space, summary_space
from pipelines.studies.media.scores import HOLDOUT, gather_scores
from pipelines.studies.media.settings import MediaSettings
from pipelines.studies.media.tables import contracts
from pipelines.tables.reader import coerce

READER = Reader("none", seed=0)
SMALL_GRID = {"bayesian": {"rank": [4], "noise": ["shared"]}, "boosted_trees": {"rounds": [5]}}


@pytest.fixture(scope="module")
def site():
    settings = MediaSettings(kind="media", tables={"user_reviews": "unread.csv"})
    written = tables(np.random.default_rng(1))
    return {contract.name: coerce(contract, written[contract.name]) for contract in contracts(settings)}


def gather(site):
    catalogue = build_catalogue(**site)
    reviews = {"user": site["user_reviews"], "critic": site["critic_reviews"]}
    return catalogue, gather_scores(catalogue, reviews, {"user": (0, 10), "critic": (0, 100)}, seed=0)


def test_the_order_of_rows_changes_nothing(site):
    backwards = {name: table[::-1].reset_index(drop=True) for name, table in site.items()}
    pd.testing.assert_frame_equal(gather(site)[1].rows, gather(backwards)[1].rows)


def test_neighbours_beat_chance_only_if_summaries_say_something(site):
    def gain(catalogue):
        found = summary_space(catalogue, scores, READER).search
        return found.best("tfidf").score - found.best("chance").score

    catalogue, scores = gather(site)
    shuffled = catalogue.assign(summary=np.random.default_rng(0).permutation(catalogue.summary))
    assert gain(catalogue) > 0.07 > 2 * abs(gain(shuffled))


def test_held_out_reviews_are_not_read_for_the_tests(site):
    catalogue, scores = gather(site)
    reviews = scores.locate(site["critic_reviews"].assign(role="critic"), catalogue)
    rewritten = reviews.assign(text=reviews.text.mask(reviews.part == HOLDOUT, "a dragon among the referees"))
    few = reviews.item < 25
    one, other = (critics_space(catalogue, scores, rows[few], READER) for rows in (reviews, rewritten))
    assert abs(one.for_tests - other.for_tests).sum() == 0
    assert one.words.words != other.words.words


def test_text_helps_only_if_it_knows_more_than_the_score(site):
    rng = np.random.default_rng(0)
    felt = site["critic_reviews"]
    copies = pd.concat([felt.assign(reviewer_id=felt.reviewer_id + suffix) for suffix in "ab"])
    copies["score"] = (np.tile(felt.score, 2) + rng.normal(0, 30, len(copies))).clip(0, 100)
    catalogue, scores = gather(site | {"user_reviews": felt[:0], "critic_reviews": copies})
    learned = learn_scores(scores, catalogue, SMALL_GRID, seed=0)

    def finding(text_scores):
        read = copies.assign(role="critic", text_score=text_scores)
        return text_adjustment(scores, catalogue, learned, read, 999, 0).findings["text_adjustment"]

    assert finding(np.tile(felt.score, 2)).effect > 0
    assert finding(rng.uniform(0, 100, len(copies))).verdict != "yes"
    assert text_adjustment(scores, catalogue, replace(learned, searches={}), copies, 999, 0).limits

import numpy as np
import pandas as pd
import pytest

from palate.demo.media import tables
from pipelines.project import Project
from pipelines.settings import PalateError


@pytest.fixture(scope="module")
def study(demo):
    return demo("media").study


@pytest.fixture(scope="module")
def titles(study):
    table = study.table("titles").set_index("item_id")
    return table.assign(genre=[genres[0] for genres in table.genres])


def best_known(titles, genre, n=3):
    return list(titles[titles.genre == genre].drop_duplicates("franchise").n_user_reviews.nlargest(n).index)


def test_the_planted_effects_are_found(study):
    assert {study.findings[name].verdict for name in ("skill", "lists_skill", "critics_against_users")} == {"yes"}
    assert study.findings["beats_biases"].effect > 0
    assert study.findings["critics_against_users"].effect > 0
    assert {"fairness_reviewer_activity", "fairness_title_popularity", "text_adjustment"} <= study.findings.keys()


def test_a_score_of_zero_counts(titles):
    written = tables(np.random.default_rng(0))["user_reviews"]
    assert (written.score == 0).any()
    means = written.groupby("item_id").score.mean()
    np.testing.assert_allclose(titles.user_score[means.index], means)


def test_predictions_are_on_each_reviewers_scale_even_for_strangers(study, titles):
    asked = pd.DataFrame(
        {
            "reviewer_id": ["user-1", "critic-1", "nobody", "nobody", "user-1"],
            "item_id": [titles.index[0]] * 4 + [404],
            "role": [None, None, None, "critic", None],
        },
        index=[9, 3, 3, 1, 0],
    )
    answer = study.predict(asked)
    assert answer.index.equals(asked.index)
    assert answer.predicted.between(0, 100).all()
    assert list(answer.predicted > 10) == [False, True, False, True, False]
    assert list(answer.known_reviewer & answer.known_item) == [True, True, False, False, False]
    assert study.predict(asked[:1]).predicted.iloc[0] == pytest.approx(answer.predicted.iloc[0], abs=1e-4)
    assert study.predict(asked[:0]).empty


def test_a_visitor_gets_their_genre_across_types_and_less_of_what_they_disliked(study, titles):
    horror, sport = best_known(titles, "Horror"), best_known(titles, "Sport")
    found = study.recommend(ratings=dict.fromkeys(horror, 10) | dict.fromkeys(sport, 0), k=8)
    genres = titles.genre[found.item_id]
    assert (genres == "Horror").sum() >= 6
    assert "Sport" not in set(genres)
    assert found.type.nunique() > 1
    assert not set(titles.edition[found.item_id]) & set(titles.edition[horror])
    assert found.reason.str.contains("|".join(titles.title[horror])).sum() >= 6


def test_lists_hold_one_edition_of_a_work_and_few_of_a_franchise(study, titles):
    everything = titles.loc[study.recommend(k=1000).item_id]
    assert everything.edition.is_unique
    assert everything.franchise.value_counts().max() == 2
    assert titles.franchise[study.recommend(k=1000, per_franchise=9).item_id].value_counts().max() == 4


def test_filters_keep_the_length_or_say_that_they_fall_short(study, titles):
    first = study.recommend(k=3, type="TV", since=2000, until=2020, least_score=6)
    rest = study.recommend(k=100, type="tv", since=2000, until=2020, least_score=6, exclude=list(first.item_id))
    assert len(first) == 3
    assert not set(first.item_id) & set(rest.item_id)
    assert f"Only {len(rest)} of the 100" in rest.attrs["note"]
    assert set(rest.type) == {"tv"}
    assert rest.year.between(2000, 2020).all()
    assert rest.mean_score.min() >= 6
    assert set(titles.genre[study.recommend(genre="crime").item_id]) == {"Crime"}


def test_a_known_reviewer_gets_their_own_list_and_a_stranger_a_labelled_fallback(study):
    own, fallback = study.recommend(reviewer="user-7"), study.recommend(reviewer="new-1", ratings={"gone": 5})
    assert "note" not in own.attrs
    assert list(own.item_id) != list(fallback.item_id)
    assert all(words in fallback.attrs["note"] for words in ("fallback", "'new-1'", "'gone'"))


@pytest.mark.parametrize("by", ["summary", "critics", "hybrid"])
def test_neighbours_share_the_genre(study, titles, by):
    (asked,) = best_known(titles, "Fantasy", 1)
    found = study.similar(asked, by=by, k=5)
    assert list(titles.genre[found.item_id]) == ["Fantasy"] * 5
    assert titles.edition[asked] not in set(titles.edition[found.item_id])


def test_correlated_titles_come_with_their_overlap(study, titles):
    found = study.similar(best_known(titles, "Crime", 1)[0], by="correlation")
    assert found.shared_reviewers.min() >= 3
    np.testing.assert_allclose(found.score, found.correlation / (1 + 100 / found.shared_reviewers), rtol=1e-5)


def test_a_title_without_scores_has_neighbours_and_is_recommended(study, titles):
    unscored = titles[titles.mean_score.isna()].iloc[0]
    assert set(titles.genre[study.similar(unscored.name, k=3).item_id]) == {unscored.genre}
    assert "No match" in study.similar(unscored.name, by="correlation").attrs["note"]
    assert (titles.genre[study.recommend(ratings={unscored.name: 10}, k=5).item_id] == unscored.genre).all()
    fan = dict.fromkeys(best_known(titles, unscored.genre), 10)
    assert unscored.name in set(study.recommend(ratings=fan, k=30, popularity=0).item_id)


def test_search_puts_the_title_first_and_forgives_a_slip(study, titles):
    title = titles.title[titles.title.str.len().idxmax()]
    assert study.search(title[:2] + title[3:]).title[0] == title
    series = titles.title[titles.franchise == titles.franchise.mode()[0]]
    assert [study.search(name.upper()).title[0] for name in series] == list(series)
    assert study.search("zzqv plimf").attrs["note"] == "No match."


def test_similar_words_are_repeatable_and_unknown_words_get_none(study):
    found = study.similar_words("superb", k=4, by="critics")
    assert len(set(found.word) & {"brilliant", "wonderful", "gripping", "unforgettable"}) >= 2
    assert found.equals(study.similar_words("Superb", k=4))
    nothing = study.similar_words("zzqv")
    assert nothing.empty
    assert "no known words" in nothing.attrs["note"]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda study: study.recommend(ratings={"a": 85}), "from 0 to 10"),
        (lambda study: study.recommend(type="movies"), "Did you mean 'movie'"),
        (lambda study: study.similar("gone"), "Use search"),
        (lambda study: study.predict(pd.DataFrame({"item_id": ["a"]})), "no reviewer_id"),
        (lambda study: study.predict(pd.DataFrame({"item_id": [1], "reviewer_id": [1], "role": ["fan"]})), "role"),
    ],
)
def test_a_bad_request_names_its_fault(study, ask, message):
    with pytest.raises(PalateError, match=message):
        ask(study)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('tables.items = "items.csv"', "user_reviews or critic_reviews"),
        ('tables.user_reviews = "a.csv"\nuser_scale = [5, 1]', "lowest score"),
    ],
)
def test_bad_settings_are_refused(workspace, lines, message):
    workspace.write(f'[study.s]\nkind = "media"\n{lines}')
    with pytest.raises(PalateError, match=message):
        Project.load(workspace.root).study("s")


def test_a_few_scores_publish_and_are_then_judged_on_noise_in_which_nothing_is_found(workspace):
    rng = np.random.default_rng(0)
    pairs = rng.permutation(60 * 50)[:1200]
    noise = pd.DataFrame({"reviewer_id": pairs // 50, "item_id": pairs % 50, "score": rng.integers(0, 101, 1200)})
    settings = '[study.s]\nkind = "media"\nresamples = 999\ntables.critic_reviews = "reviews.csv"'
    few = workspace.write(settings, reviews=noise[:3]).publish()
    assert "skill" not in few.findings
    assert few.predict(noise[:1]).predicted[0] == pytest.approx(noise.score[:3].mean())
    assert len(few.recommend(ratings={noise.item_id[0]: 90})) == noise.item_id[:3].nunique() - 1
    assert few.similar(noise.item_id[0], by="summary").empty

    more = workspace.write(reviews=noise).publish()
    assert "yes" not in {finding.verdict for finding in more.findings.values()}
    assert more.searches["scores"].chosen.family == "mean"
    assert "1,197 critics" in more.release.read("report.html").decode()


def test_scores_on_a_smaller_scale_than_the_setting_are_refused(workspace):
    stars = pd.DataFrame({"item_id": range(50), "reviewer_id": "a", "score": [1, 2, 3, 4, 5] * 10})
    ran = workspace.write('[study.s]\nkind = "media"\ntables.user_reviews = "stars.csv"\n', stars=stars).run()
    assert "user_scale is [0, 10], but the users' scores only go from 1 to 5" in ran.failure

from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from pipelines.text.tokens import Tfidf, count_items, count_words, words


@given(st.lists(st.none() | st.text("abÉ' ,-\n1", max_size=20), max_size=6))
def test_counts_are_those_of_each_texts_words(texts):
    counts = count_words(texts)
    found = [
        {term: count for term, count in zip(counts.terms, row, strict=True) if count} for row in counts.matrix.toarray()
    ]
    assert found == [Counter(words(text or "")) for text in texts]


def test_items_stay_whole():
    counts = count_items(pd.Series([["main dish", "easy"], None, ["easy"]]))
    assert counts.of(["easy", "unseen", "main dish"]).toarray().tolist() == [[1, 0, 1], [0, 0, 0], [1, 0, 0]]


def test_tfidf_agrees_with_scikit_learn():
    texts = ["salt and more salt", "pepper and salt", "just pepper", ""]
    tfidf = Tfidf.fit(count_words(texts))
    expected = TfidfVectorizer(vocabulary=tfidf.terms, sublinear_tf=True).fit_transform(texts)
    assert tfidf.terms == ["and", "pepper", "salt"]
    assert tfidf.transform(count_words(texts)).toarray() == pytest.approx(expected.toarray())


def test_marks_stay_in_their_words_and_unspaced_scripts_split_into_characters():
    assert words("किताब, 全脂牛奶 2l") == ["किताब", "全", "脂", "牛", "奶", "2l"]

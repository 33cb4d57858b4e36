import numpy as np
import pytest

from pipelines.store.models import pack, unpack
from pipelines.text.doc2vec import Doc2Vec, train_doc2vec

TOPICS = [[f"{stem}{number}" for number in range(40)] for stem in ("space", "farm")]


def documents():
    rng = np.random.default_rng(0)
    return [" ".join(rng.choice(TOPICS[row % 2], 25)) for row in range(120)] + ["warm clever story"] * 3


@pytest.fixture(scope="module")
def trained():
    return train_doc2vec(documents(), seed=0, size=16)


def test_planted_topics_are_found(trained):
    model, vectors = trained
    nearest = np.argsort(-vectors[:120] @ model.infer([" ".join(TOPICS[1][:20])])[0])[:20]
    assert (nearest % 2 == 1).all()


def test_similar_words_share_a_topic_and_leave_out_the_word(trained):
    similar = trained[0].similar_words("Space3", 5)
    assert len(similar) == 5
    assert set(similar.word) <= set(TOPICS[0]) - {"space3"}
    assert similar.score.is_monotonic_decreasing


def test_unknown_words_get_no_vector_and_known_ones_always_the_same(trained):
    model, _ = trained
    unknown, first, _, again = model.infer(["zzqv plimf", "warm clever story", "farm1 farm2", "warm clever story"])
    assert not unknown.any()
    assert first.any()
    assert np.array_equal(first, again)
    assert model.similar_words("zzqv").empty


def test_a_seed_fixes_the_model(trained):
    assert np.array_equal(train_doc2vec(documents(), seed=0, size=16)[1], trained[1])
    assert not np.array_equal(train_doc2vec(documents(), seed=1, size=16)[1], trained[1])


def test_it_survives_a_release(trained):
    model, _ = trained
    restored = Doc2Vec.from_state(unpack(pack(model.state()).__getitem__))
    assert np.array_equal(restored.infer(["farm1 space2"]), model.infer(["farm1 space2"]))
    assert restored.similar_words("farm1").equals(model.similar_words("farm1"))


@pytest.mark.parametrize("texts", [[], [None, ""], ["each word only once"]])
def test_too_little_text_gives_a_model_that_knows_nothing(texts):
    model, vectors = train_doc2vec(texts, seed=0)
    assert vectors.shape == (len(texts), 100)
    assert not vectors.any()
    assert not model.infer(["each word"]).any()
    assert model.similar_words("word").empty

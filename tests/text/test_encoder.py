import pickle
import sqlite3

import numpy as np
import pytest

from pipelines.settings import PalateError
from pipelines.store.models import pack, unpack
from pipelines.studies.media.sentiment.settings import SentimentSettings
from pipelines.text.encoder import DEFAULT_ENCODER, MAX_TOKENS, Encoder, load_encoder, read_tokenizer, token_ids

TEXTS = ["A kitten sleeps on the sofa.", "The cat naps on a couch.", "Quarterly tax returns are due."]


@pytest.fixture(scope="module")
def encoder():
    try:
        return load_encoder(DEFAULT_ENCODER)
    except PalateError as error:
        if "could not be fetched" not in str(error):
            raise
        pytest.skip(str(error))


def test_texts_that_mean_the_same_are_close(encoder):
    vectors = encoder.encode(TEXTS)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert vectors[0] @ vectors[1] > 0.5 > 0.2 > vectors[0] @ vectors[2]


def test_a_vector_does_not_depend_on_the_other_texts(encoder):
    assert np.array_equal(encoder.encode(TEXTS[:1])[0], encoder.encode([TEXTS[2] * 9, TEXTS[0]])[1])


def test_blank_texts_get_zeros(encoder):
    assert encoder.encode([None, " ", TEXTS[0], np.nan]).any(axis=1).tolist() == [False, False, True, False]
    assert encoder.encode([]).shape == (0, 384)


def test_cached_vectors_are_the_same_and_are_used(encoder, tmp_path):
    encoder.encode(TEXTS[:2], tmp_path)
    assert np.array_equal(encoder.encode(TEXTS[::-1], tmp_path), encoder.encode(TEXTS[::-1]))
    planted = np.eye(384, dtype=np.float32)[7]
    cache = sqlite3.connect(next(tmp_path.glob("*.db")))
    with cache:
        assert cache.execute("UPDATE vectors SET vector = ?", [planted.tobytes()]).rowcount == 3
    cache.close()
    assert np.array_equal(encoder.encode(TEXTS[:1], tmp_path)[0], planted)


def test_a_long_text_keeps_both_its_ends(encoder):
    tokenizer = read_tokenizer(encoder.tokenizer)
    (ids,) = token_ids(tokenizer, ["first " + "middle " * 5000 + "last"])
    words = tokenizer.decode(ids).split()
    assert (len(ids), words[0], words[-1]) == (MAX_TOKENS, "first", "last")


def test_it_survives_a_release_and_the_trip_between_steps(encoder):
    wanted = encoder.encode(TEXTS)
    released = Encoder.from_state(unpack(pack(encoder.state()).__getitem__))
    assert np.array_equal(released.encode(TEXTS), wanted)
    assert np.array_equal(pickle.loads(pickle.dumps(encoder)).encode(TEXTS), wanted)


def test_a_folder_in_the_project_serves(encoder, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/model.onnx").write_bytes(encoder.graph)
    (tmp_path / "mine/tokenizer.json").write_text(encoder.tokenizer, encoding="utf-8")
    assert np.array_equal(load_encoder("mine", tmp_path).encode(TEXTS), encoder.encode(TEXTS))


def test_none_is_no_encoder_and_minilm_is_the_default():
    assert load_encoder("none") is None
    assert SentimentSettings().encoder == DEFAULT_ENCODER


def test_a_bad_encoder_is_refused_with_the_cause(tmp_path):
    with pytest.raises(PalateError, match="is not a folder"):
        load_encoder("./no/such/folder", tmp_path)
    with pytest.raises(PalateError, match=r"has no .*model\.onnx"):
        load_encoder(str(tmp_path))
    (tmp_path / "model.onnx").write_text("not a graph")
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(PalateError, match="could not encode"):
        load_encoder(str(tmp_path))

import sys

import numpy as np
import pandas as pd
import pytest

from pipelines.settings import PalateError
from pipelines.store.models import pack, unpack
from pipelines.studies.media.sentiment import neural
from pipelines.studies.media.sentiment.report import report_sentiment
from pipelines.text.sentiment.calibration import fit_blend
from pipelines.text.sentiment.model import SentimentModel, probability, read_all
from pipelines.text.sentiment.texts import Texts
from tests.media.written_reviews import COLD, PLAIN, WARM, read, written_reviews

NETWORKS = ["lstm", "cnn", "conv_lstm", "transformer"]


@pytest.fixture(scope="module")
def tiny_bert(tmp_path_factory):
    """A folder with a very small, untrained transformer."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("bert")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WARM, *COLD, *PLAIN]
    (folder / "vocab.txt").write_text("\n".join(words))
    transformers.BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    torch.manual_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def pretrained(tiny_bert):
    from pipelines.text.sentiment.networks import load_pretrained

    return load_pretrained(tiny_bert)


@pytest.fixture(scope="module")
def training(tiny_bert):
    from pipelines.text.sentiment import training

    return training


def examples(training, pretrained, reviews):
    return training.Examples.of(reviews.text.tolist(), reviews.score.to_numpy() / 10, pretrained.tokenizer)


def test_without_the_extra_the_setting_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(PalateError, match=r"needs torch.*make install-neural"):
        neural.train_networks(None, neural_model="any", neural_minutes=1, seed=0)


def test_a_model_that_cannot_be_loaded_is_named(tiny_bert, tmp_path):
    from pipelines.text.sentiment.networks import load_pretrained

    with pytest.raises(PalateError, match=r"neural_model .* could not be loaded"):
        load_pretrained(str(tmp_path))


@pytest.mark.parametrize("name", NETWORKS)
def test_each_network_learns_and_its_export_agrees_with_it(training, pretrained, name):
    import torch

    reviews = written_reviews(400)
    network = training.DESIGNS[name].start(pretrained, 0)
    training.train(
        network, examples(training, pretrained, reviews[:320]), None, rate=5e-3, epochs=4, seconds=1e6, seed=0
    )
    unseen = reviews[320:]
    reader = training.export(network, pretrained.tokenizer)
    assert np.corrcoef(reader.read(Texts(unseen.text)), unseen.score)[0, 1] > 0.7

    uneven = pd.DataFrame({"text": ["", "dull", "warm clever plot", "superb story " * 30], "score": 7.0})
    with torch.no_grad():
        padded = float(examples(training, pretrained, uneven).squared_error(network, np.arange(4)))
    assert np.sum(reader.read(Texts(uneven.text)) ** 2) == pytest.approx(padded, abs=0.1)


def test_training_stops_when_it_no_longer_improves_and_keeps_the_best(training, pretrained):
    reviews = written_reviews(200)
    taught = examples(training, pretrained, reviews)
    opposite = examples(training, pretrained, reviews.assign(score=14 - reviews.score))
    network = training.DESIGNS["cnn"].start(pretrained, 0)
    progress = training.train(network, taught, opposite, rate=2e-4, epochs=6, seconds=1e6, seed=0)
    assert progress.stopped_by == "no improvement"
    assert progress.epochs < 6
    kept = opposite.squared_error(network.eval(), np.arange(200)).item() / 200
    assert kept == pytest.approx(min(progress.errors.values()), rel=1e-3)


def test_a_spent_budget_stops_training_at_once(training, pretrained):
    taught = examples(training, pretrained, written_reviews(320))
    network = training.DESIGNS["cnn"].start(pretrained, 0)
    progress = training.train(network, taught, taught, rate=1e-3, epochs=1000, seconds=0, seed=0)
    assert (progress.stopped_by, progress.epochs) == ("the time budget", 0.1)


def test_a_blend_with_a_network_serves_what_was_calibrated():
    learned = read(written_reviews(400)).learned
    reviews, stand_in = learned.sample, next(iter(read(written_reviews(400, seed=1)).learned.model.readers.values()))
    texts = Texts(reviews.text)
    linear = learned.model.blend.log_odds(read_all(learned.model.readers, texts))
    readings = pd.DataFrame({"log_odds": linear, "transformer": stand_in.read(texts)}, reviews.index)
    outer = fit_blend(readings, reviews.share.to_numpy())
    assert min(outer.weights.values()) > 0
    model = neural._with_network(learned.model, "transformer", stand_in, readings, reviews)
    assert model.read(reviews.text, "user").positive.to_numpy() == pytest.approx(probability(outer.log_odds(readings)))


def test_a_network_serves_where_only_the_order_of_words_tells(tiny_bert):
    reviews, rng = written_reviews(900), np.random.default_rng(0)
    liked = rng.random(900) < 0.5
    gaps = [" ".join(rng.choice(PLAIN, 6)).split(" ", 2) for _ in liked]
    first, second = np.where(liked, "dull", "superb"), np.where(liked, "superb", "dull")
    texts = [f"{rest} {one} {gap} {two} {end}" for (gap, end, rest), one, two in zip(gaps, first, second, strict=True)]
    reading = read(reviews.assign(score=liked * 10.0, text=pd.Series(texts, dtype="str")))

    trained = neural.train_networks(reading.learned, neural_model=tiny_bert, neural_minutes=1000, seed=0)
    part = report_sentiment(reading, trained, pd.Series(), 999, 0)
    assert trained.training.index.tolist() == NETWORKS
    assert part.searches["sentiment_neural"].chosen.family in NETWORKS
    assert part.findings["sentiment_neural"].verdict == "yes"

    files = pack(part.models["sentiment"])
    model = SentimentModel.from_state(unpack(files.__getitem__)["model"])
    answers = model.read(["the plot pace hero dull and superb cast", "the plot pace hero superb and dull cast"], "user")
    assert answers.positive[0] > 0.8 > 0.2 > answers.positive[1]

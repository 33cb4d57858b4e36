"""Sets four neural networks against the best model without them. PyTorch is imported only from here, when asked."""

import time
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from pipelines.learn.choice import Candidate
from pipelines.learn.family import Family
from pipelines.settings import PalateError
from pipelines.studies.media.sentiment import contest
from pipelines.studies.media.sentiment.candidates import MAJORITY
from pipelines.studies.media.sentiment.reviews import HOLDOUT, PARTS
from pipelines.studies.media.sentiment.study import Learned
from pipelines.text.sentiment.calibration import fit_blend
from pipelines.text.sentiment.model import Blend, SentimentModel
from pipelines.text.sentiment.readers import NetworkReader, NgramReader
from pipelines.text.sentiment.texts import Texts

BLEND = "transformer_blend"
_EXTRA = ("torch", "transformers", "safetensors", "onnx")
_CALIBRATION_FOLDS = 5


@dataclass(frozen=True)
class Neural:
    contest: contest.Contest
    model: SentimentModel
    training: pd.DataFrame
    """For each network: epochs, seconds and stopped_by."""
    errors: dict[str, pd.Series]
    """For each network, its validation error by epoch."""
    device: str


def train_networks(
    learned: Learned | None, *, neural_model: str, neural_minutes: float, seed: int, project: Path = Path()
) -> Neural | None:
    """Each network is trained once, on three quarters of the titles. A twelfth stop it, blend it and choose."""
    if missing := [name for name in _EXTRA if find_spec(name) is None]:
        raise PalateError(
            f'neural = true needs {", ".join(missing)}. Run `make install-neural`, or `pip install ".[neural]"` in '
            "Palate's folder, or set neural = false."
        )
    if learned is None:
        return None
    from pipelines.text.sentiment import networks, training

    sample = learned.sample
    unseen = (sample.part == HOLDOUT) | _validates(sample)
    judged = _in_folds(sample[unseen & sample.judged], seed)
    pretrained = networks.load_pretrained(neural_model, project)
    taught, checked = (
        training.Examples.of(rows.text.tolist(), rows.share.to_numpy(), pretrained.tokenizer)
        for rows in (sample[~unseen], judged[judged.part != HOLDOUT])
    )

    deadline = time.monotonic() + 60 * neural_minutes
    progress, readers = {}, {}
    for name, design in training.DESIGNS.items():
        network = design.start(pretrained, seed)
        seconds = design.time_share * (deadline - time.monotonic())
        progress[name] = training.train(
            network, taught, checked, rate=design.rate, epochs=design.epochs, seconds=seconds, seed=seed
        )
        readers[name] = training.export(network, pretrained.tokenizer)

    texts = Texts(judged.text)
    linear = learned.contest.search.chosen.family
    table = judged[["log_odds"]].assign(**{name: reader.read(texts) for name, reader in readers.items()})
    columns = {linear: ["log_odds"], BLEND: ["log_odds", "transformer"]} | {n: [n] for n in readers}

    def readings(candidate: Candidate) -> pd.DataFrame:
        return table[columns[candidate.family]]

    # A network is judged on few reviews, so on its own it must clearly beat the cross-validated model.
    families = [
        Family(linear, learned.contest.search.titles[linear], tags=("baseline",)),
        Family(BLEND, "the transformer with n-grams"),
        *(
            Family(name, one.title, tags=("classic",) if one.is_classic else ())
            for name, one in training.DESIGNS.items()
        ),
    ]
    found = contest.choose(families, readings, judged, split="a twelfth of the titles")
    if found.trials[0].candidate.family == BLEND and linear != MAJORITY:
        reason = "It scored best. It contains the model that it replaces, so it needs no margin over it."
        found = replace(found, chosen=found.trials[0].candidate, reason=reason)
    model = learned.model
    if found.chosen != found.baseline:
        name = columns[found.chosen.family][-1]
        model = _with_network(model, name, readers[name], readings(found.chosen), judged)

    summary = pd.DataFrame({name: vars(one) for name, one in progress.items()}).T.drop(columns="errors").infer_objects()
    errors = {name: pd.Series(one.errors) for name, one in progress.items()}
    return Neural(contest.score_holdout(found, readings, judged), model, summary, errors, str(training.best_device()))


def _validates(sample: pd.DataFrame) -> pd.Series:
    """The twelfth of the titles, outside the holdout, that comes nearest to holding a twelfth of the reviews."""
    twelfths = sample.title_number % (2 * PARTS)
    sizes = twelfths[sample.judged & (sample.part != HOLDOUT)].value_counts().sort_index()
    return twelfths == (sizes - sample.judged.sum() / (2 * PARTS)).abs().idxmin()


def _in_folds(judged: pd.DataFrame, seed: int) -> pd.DataFrame:
    """No model has seen these titles, and there may be few, so blends are cross-validated by review."""
    folds = 1 + np.random.default_rng(seed).permutation(len(judged)) % _CALIBRATION_FOLDS
    return judged.assign(part=np.where(judged.part == HOLDOUT, HOLDOUT, folds))


def _with_network(
    linear: SentimentModel, name: str, network: NetworkReader, readings: pd.DataFrame, judged: pd.DataFrame
) -> SentimentModel:
    outer = fit_blend(readings, judged.share.to_numpy())
    curves = contest.fit_curves(pd.Series(outer.log_odds(readings), judged.index), judged, list(linear.curves))
    kept = outer.weights.get("log_odds", 0)
    weights = {reader: kept * weight for reader, weight in linear.blend.weights.items() if kept}
    blend = Blend(weights | {name: outer.weights[name]}, outer.bias + kept * linear.blend.bias)
    if not kept:
        explainers = {reader: one for reader, one in linear.readers.items() if isinstance(one, NgramReader)}
        linear = replace(linear, readers=explainers, encoder=None, doc2vec=None)
    return replace(linear, readers={**linear.readers, name: network}, blend=blend, curves=curves)

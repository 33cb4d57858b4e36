"""Trains a network against the clock, stops it when it no longer improves, and exports it to ONNX."""

import logging
import math
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import Path
from typing import Literal, Self

import numpy as np
import torch
from onnxruntime.quantization import quant_pre_process, quantize_dynamic
from torch import Tensor, nn

from pipelines.text.encoder import read_tokenizer, token_ids
from pipelines.text.sentiment.networks import Cnn, ConvLstm, Lstm, Pretrained, Transformer
from pipelines.text.sentiment.readers import NetworkReader
from pipelines.text.sentiment.scale import leaning

log = logging.getLogger("palate")

_BATCH = 32
_PIECE = 16  # A batch is run in pieces of like length, so that little of the work is padding.
_WARM_UP = 0.06
_AVERAGED_SHARE = 0.35  # Of the training so far. Weights averaged over it generalize better than the latest.
_CHECKS = 6
_PATIENCE = 2
_MOST_CHECKED = 1000
_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))  # Where it is emulated, it is far slower.


@dataclass(frozen=True)
class Design:
    title: str
    build: Callable[[Pretrained], nn.Module]
    rate: float
    epochs: int
    time_share: float
    """Of the time that is left when its turn comes."""
    is_classic: bool = False

    def start(self, pretrained: Pretrained, seed: int) -> nn.Module:
        torch.manual_seed(seed)
        return self.build(pretrained)


DESIGNS = {
    "lstm": Design("an LSTM", Lstm, rate=4e-3, epochs=5, time_share=0.04),
    "cnn": Design("a CNN", Cnn, rate=2e-3, epochs=5, time_share=0.04),
    "conv_lstm": Design(
        "the convolution and LSTM stack", ConvLstm, rate=3e-3, epochs=5, time_share=0.04, is_classic=True
    ),
    "transformer": Design("the fine-tuned transformer", Transformer, rate=1e-4, epochs=2, time_share=0.95),
}


@dataclass(frozen=True)
class Examples:
    tokens: list[list[int]]
    target: np.ndarray

    @classmethod
    def of(cls, texts: list[str], share: np.ndarray, tokenizer: str) -> Self:
        return cls(token_ids(read_tokenizer(tokenizer), texts), leaning(share))

    def __len__(self) -> int:
        return len(self.tokens)

    def pieces(self, rows: np.ndarray) -> list[np.ndarray]:
        ordered = rows[np.argsort([len(self.tokens[row]) for row in rows], kind="stable")]
        return np.array_split(ordered, math.ceil(len(rows) / _PIECE))

    def squared_error(self, network: nn.Module, rows: np.ndarray) -> Tensor:
        device = next(network.parameters()).device
        ids = nn.utils.rnn.pad_sequence([torch.tensor(self.tokens[row]) for row in rows], True, -1).to(device)
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16 and isinstance(network, Transformer)):
            predicted = network(ids.clamp(min=0), (ids >= 0).long())[:, 0].float()
        return (predicted - torch.from_numpy(self.target[rows]).to(device)).square().sum()


@dataclass(frozen=True)
class Progress:
    """How a network's training went."""

    epochs: float
    seconds: float
    stopped_by: Literal["its last epoch", "no improvement", "the time budget"]
    errors: dict[float, float]
    """The mean squared error on the validation texts, by epoch."""


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def train(
    network: nn.Module,
    examples: Examples,
    checked: Examples | None,
    *,
    rate: float,
    epochs: int,
    seconds: float,
    seed: int,
) -> Progress:
    """Train in place, and keep the running average of the weights that did best on `checked`.

    The learning rate falls to zero by the last epoch or the last second, whichever is nearer, so a short budget gives
    a smaller finished run rather than an interrupted one.
    """
    started, rng = time.monotonic(), np.random.default_rng(seed)
    network.to(best_device())
    optimizer = torch.optim.AdamW([weights for weights in network.parameters() if weights.requires_grad], fused=True)
    averaged = deepcopy(network)
    per_epoch = math.ceil(len(examples) / _BATCH)
    steps = epochs * per_epoch
    errors: dict[float, float] = {}
    best, done, step = None, 0.0, 0
    for step, batch in enumerate(islice(_batches(examples, rng), steps), 1):
        optimizer.param_groups[0]["lr"] = rate * min((done + 1 / steps) / _WARM_UP, (1 - done) / (1 - _WARM_UP), 1)
        network.train()
        for piece in examples.pieces(batch):
            (examples.squared_error(network, piece) / _BATCH).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()

        before, done = done, min(max(step / steps, (time.monotonic() - started) / max(seconds, 1e-9)), 1)
        _move_towards(averaged, network, min((done - before) / (_AVERAGED_SHARE * done), 1))
        if checked and int(done * _CHECKS) > int(before * _CHECKS):
            errors[step / per_epoch] = error = _mean_error(averaged, checked, seed)
            log.info("%s, epoch %.1f: validation error %.4f", type(network).__name__, step / per_epoch, error)
            if error <= min(errors.values()):
                best = deepcopy(averaged.state_dict())
        # While the rate is high the error wanders, so a run is given its first half whatever happens.
        stale = done > 0.5 and len(errors) > _PATIENCE + np.argmin(list(errors.values()) or [0])
        if stale or done == 1:
            break
    network.load_state_dict(best or averaged.state_dict())
    spent = time.monotonic() - started
    if step == steps:
        return Progress(epochs, spent, "its last epoch", errors)
    return Progress(step / per_epoch, spent, "the time budget" if done == 1 else "no improvement", errors)


def export(network: nn.Module, tokenizer: str) -> NetworkReader:
    """The network as ONNX, with its large matrices in 8 bits."""
    ids = torch.ones((1, 8), dtype=torch.long)
    names = ["input_ids", "attention_mask"]
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about batches, and a reader runs one text at a time.
        full, small = Path(folder, "full.onnx"), Path(folder, "small.onnx")
        lengths = {name: {1: "tokens"} for name in names}
        torch.onnx.export(
            network.cpu().eval(), (ids, ids.clone()), full, input_names=names, dynamic_axes=lengths, dynamo=False
        )
        quant_pre_process(full, small, skip_optimization=True, skip_symbolic_shape=True)
        # Seven-bit weights cannot overflow the 16-bit sums of processors without VNNI.
        quantize_dynamic(small, small, ["MatMul", "Gather"], per_channel=True, reduce_range=True)
        return NetworkReader(small.read_bytes(), tokenizer)


def _move_towards(averaged: nn.Module, network: nn.Module, share: float) -> None:
    for average, weights in zip(averaged.parameters(), network.parameters(), strict=True):
        if weights.requires_grad:
            average.data.lerp_(weights.data, share)


def _batches(examples: Examples, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Endless shuffled batches. Each joins two pieces of like-length texts, so it is varied but little padded."""

    def epoch() -> list[np.ndarray]:
        pieces = examples.pieces(rng.permutation(len(examples)))
        shuffled = [pieces[at] for at in rng.permutation(len(pieces))]
        joined = _BATCH // _PIECE
        return [np.concatenate(shuffled[at : at + joined]) for at in range(0, len(shuffled), joined)]

    return chain.from_iterable(epoch() for _ in count())


def _mean_error(network: nn.Module, examples: Examples, seed: int) -> float:
    rows = np.random.default_rng(seed).permutation(len(examples))[:_MOST_CHECKED]
    network.eval()
    with torch.no_grad():
        return sum(float(examples.squared_error(network, piece)) for piece in examples.pieces(rows)) / len(rows)

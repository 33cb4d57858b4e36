"""The four neural networks. Each maps a padded batch of token ids, and its mask, to one number for each text."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from pipelines.settings import PalateError

_WIDTH = 96
_DROPOUT = 0.2


@dataclass(frozen=True)
class Pretrained:
    """A transformer and its tokenizer. The small networks start from its word vectors."""

    model: Any
    tokenizer: str


def load_pretrained(name: str, project: Path = Path()) -> Pretrained:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = project / Path(name).expanduser()
    source = str(folder) if folder.is_dir() else name
    try:
        model = transformers.AutoModel.from_pretrained(source, use_safetensors=True, dtype=torch.float32)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source).backend_tokenizer.to_str()
    except (OSError, ValueError, AttributeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise PalateError(
            f"neural_model {name!r} could not be loaded ({cause}). "
            "Name a BERT-like Hugging Face model, or a folder, with safetensors weights."
        ) from error
    return Pretrained(model, tokenizer)


class Lstm(nn.Module):  # type: ignore[misc]
    def __init__(self, pretrained: Pretrained) -> None:
        super().__init__()
        self.words = _word_vectors(pretrained)
        self.lstm = nn.LSTM(_WIDTH, _WIDTH, batch_first=True)
        self.head = nn.Linear(_WIDTH, 1)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        states, _ = self.lstm(self.words(input_ids))
        return self.head(_mean(states, attention_mask))


class Cnn(nn.Module):  # type: ignore[misc]
    """Filters of three widths, each pooled over the whole text (Kim, 2014)."""

    def __init__(self, pretrained: Pretrained) -> None:
        super().__init__()
        self.words = _word_vectors(pretrained)
        self.filters = nn.ModuleList(nn.Conv1d(_WIDTH, 64, size, padding=size // 2) for size in (1, 3, 5))
        self.head = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(3 * 64, 1))

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        mask = attention_mask[:, None]
        words = self.words(input_ids).transpose(1, 2) * mask
        return self.head(torch.cat([(filters(words).relu() * mask).amax(2) for filters in self.filters], 1))


class ConvLstm(nn.Module):  # type: ignore[misc]
    """The classic stack: two layers of convolution and pooling, two of LSTM and three dense ones."""

    def __init__(self, pretrained: Pretrained) -> None:
        super().__init__()
        self.words = _word_vectors(pretrained)
        self.convolutions = nn.ModuleList(nn.Conv1d(_WIDTH, _WIDTH, 3, padding=1) for _ in range(2))
        self.lstm = nn.LSTM(_WIDTH, 64, num_layers=2, batch_first=True)
        self.head = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        mask = attention_mask[:, None].float()
        features = self.words(input_ids).transpose(1, 2) * mask
        for convolution in self.convolutions:
            features = _halve(convolution(features).relu() * mask)
            mask = _halve(mask)
        states, _ = self.lstm(features.transpose(1, 2))
        return self.head(_mean(states, mask[:, 0]))


class Transformer(nn.Module):  # type: ignore[misc]
    def __init__(self, pretrained: Pretrained) -> None:
        super().__init__()
        self.body = pretrained.model
        # Word vectors are half of a small model's weights, and too few reviews touch each to improve it.
        self.body.get_input_embeddings().requires_grad_(False)
        self.head = nn.Linear(self.body.config.hidden_size, 1)

    def train(self, mode: bool = True) -> "Transformer":
        super().train(mode)
        self.body.eval()  # No dropout: it slows a CPU, and training is too short to need it.
        return self

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        states = self.body(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        return self.head(_mean(states, attention_mask))


def _word_vectors(pretrained: Pretrained) -> nn.Module:
    """The pretrained word vectors, cut to their main directions and held fixed."""
    vectors = pretrained.model.get_input_embeddings().weight.detach().cpu()
    vectors = nn.functional.normalize(vectors - vectors.mean(0))
    reduced = vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -_WIDTH:]
    reduced = nn.functional.pad(reduced / reduced.std(), (0, _WIDTH - reduced.shape[1]))
    return nn.Sequential(nn.Embedding.from_pretrained(reduced), nn.Dropout(_DROPOUT))


def _halve(features: Tensor) -> Tensor:
    return nn.functional.max_pool1d(nn.functional.pad(features, (0, 1)), 2)


def _mean(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

"""A pretrained sentence encoder, run with onnxruntime, whose vectors are cached by text."""

import hashlib
import sqlite3
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from pipelines.settings import PalateError
from pipelines.text.doc2vec import Vectors, unit_length

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
NO_ENCODER = "none"
MAX_TOKENS = 128
# In order of preference: 8-bit weights are twice as fast, a quarter of the size, and agree to a cosine of 0.99.
_GRAPH_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TEXTS_PER_COMMIT = 500


@dataclass(frozen=True)
class Network:
    """An ONNX graph over token ids, with its tokenizer.

    Each text is run alone. That wastes nothing on padding, and keeps an answer from depending on its neighbours in a
    batch, as it would with 8-bit weights.
    """

    graph: bytes
    tokenizer: str

    def state(self) -> dict[str, Any]:
        return {"graph": self.graph, "tokenizer": self.tokenizer}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(**state)

    def __getstate__(self) -> dict[str, Any]:
        return self.state()  # A live session cannot pass from one step to the next.

    def run(self, texts: list[str]) -> Vectors:
        """A row for each text: the graph's first output, averaged over tokens if it has a row for each."""
        session = self._session
        wanted = [spec.name for spec in session.get_inputs()]

        def run_one(tokens: list[int]) -> Vectors:
            ids = np.array([tokens], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            output = session.run(None, {name: inputs[name] for name in wanted})[0]
            return output.reshape(-1, output.shape[-1]).mean(axis=0)

        tokenized = token_ids(self._tokenizer, texts)
        if len(tokenized) == 1:
            return run_one(tokenized[0])[None]
        from joblib import cpu_count

        with ThreadPoolExecutor(cpu_count()) as pool:
            return np.array(list(pool.map(run_one, tokenized)), np.float32)

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(self.graph, options, providers=["CPUExecutionProvider"])

    @cached_property
    def _tokenizer(self) -> Any:
        return read_tokenizer(self.tokenizer)


class Encoder(Network):
    """Turns texts into vectors of unit length, so that a dot product is a cosine."""

    def encode(self, texts: Iterable[str], scratch: Path | None = None) -> Vectors:
        """A row for each text, and zeros for a blank one. With `scratch`, each text is only ever encoded once."""
        listed = [text.strip() if isinstance(text, str) else "" for text in texts]
        distinct = list(dict.fromkeys(filter(None, listed)))
        if not distinct:
            return np.zeros((len(listed), self.run(["size"]).shape[1]), np.float32)
        vectors = unit_length(self._cached(distinct, scratch) if scratch else self.run(distinct))
        row_of = {text: row for row, text in enumerate(distinct)}
        return np.vstack([vectors, np.zeros_like(vectors[:1])])[[row_of.get(text, -1) for text in listed]]

    def _cached(self, texts: list[str], scratch: Path) -> Vectors:
        scratch.mkdir(parents=True, exist_ok=True)
        model = _digest(self.graph + f"{self.tokenizer}{MAX_TOKENS}".encode()).hex()
        blocks = []
        with closing(sqlite3.connect(scratch / f"vectors-{model}.db", timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (text_hash BLOB PRIMARY KEY, vector BLOB NOT NULL)")
            for start in range(0, len(texts), _TEXTS_PER_COMMIT):
                block = {_digest(text.encode()): text for text in texts[start : start + _TEXTS_PER_COMMIT]}
                marks = ",".join("?" * len(block))
                known = dict(cache.execute(f"SELECT * FROM vectors WHERE text_hash IN ({marks})", list(block)))
                if missing := [key for key in block if key not in known]:
                    fresh = dict(zip(missing, map(bytes, self.run([block[key] for key in missing])), strict=True))
                    with cache:
                        cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", fresh.items())
                    known |= fresh
                blocks.append(b"".join(known[key] for key in block))
        return np.frombuffer(b"".join(blocks), np.float32).reshape(len(texts), -1)


def load_encoder(name: str, project: Path = Path()) -> Encoder | None:
    """The encoder in a folder (relative to `project`) or on Hugging Face, or None for "none"."""
    if name.lower() == NO_ENCODER:
        return None
    graph, tokenizer = _find(name, project, _GRAPH_FILES), _find(name, project, ("tokenizer.json",))
    encoder = Encoder(graph.read_bytes(), tokenizer.read_text(encoding="utf-8"))
    try:
        encoder.run(["a trial"])
    except Exception as error:  # Neither onnxruntime nor tokenizers has a base class for its errors.
        raise PalateError(
            f"encoder {name!r} could not encode a trial text ({error}). It must be one ONNX file that takes "
            f'input_ids, such as "{DEFAULT_ENCODER}".'
        ) from error
    return encoder


def read_tokenizer(definition: str) -> Any:
    """A tokenizer from the text of a tokenizer.json, without the fixed length that such files often set."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(definition)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def token_ids(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    """At most MAX_TOKENS ids for each text. A long one keeps its opening and its close, where verdicts are given."""
    close = MAX_TOKENS // 3
    characters = 16 * MAX_TOKENS  # More than enough from each end, and it spares tokenizing the middle.
    ends = [text if len(text) <= 2 * characters else f"{text[:characters]} {text[-characters:]}" for text in texts]
    whole = (encoding.ids for encoding in tokenizer.encode_batch_fast(ends))
    return [ids if len(ids) <= MAX_TOKENS else ids[: MAX_TOKENS - close] + ids[-close:] for ids in whole]


def _find(name: str, project: Path, files: tuple[str, ...]) -> Path:
    """The first of `files` that the model has. A copy downloaded earlier is used without asking the network."""
    folder = project / Path(name).expanduser()
    advice = f'Set encoder to a Hugging Face model or folder with ONNX weights, such as "{DEFAULT_ENCODER}", or "none".'
    if folder.is_dir():
        paths = [folder / file for file in files]
    else:
        try:
            paths = _download(name, files)
        except Exception as error:  # The hub's client passes on its HTTP library's errors as well as its own.
            cause = str(error).strip().partition("\n")[0]
            raise PalateError(
                f"encoder {name!r} is not a folder and could not be fetched ({cause}). {advice}"
            ) from error
    for path in paths:
        if path.is_file():
            return path
    raise PalateError(f"encoder {name!r} has no {' or '.join(files)}. {advice}")


def _download(name: str, files: tuple[str, ...]) -> list[Path]:
    from huggingface_hub import hf_hub_download, list_repo_files, try_to_load_from_cache

    cached = [Path(path) for file in files if isinstance(path := try_to_load_from_cache(name, file), str)]
    if cached:
        return cached
    offered = set(list_repo_files(name))
    return [Path(hf_hub_download(name, file)) for file in [file for file in files if file in offered][:1]]


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]

"""Models in forms that outlive a library's version: JSON, with arrays, matrices, frames and bytes beside it."""

import io
import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

_INDEX = "model.json"
_FILE = "$file"


def to_parquet(frame: pd.DataFrame) -> bytes:
    content = io.BytesIO()
    pq.write_table(pa.Table.from_pandas(frame), content, compression="zstd")
    return content.getvalue()


def from_parquet(content: bytes) -> pd.DataFrame:
    """Lists come back as Arrow lists, as the readers make them, and not as a Python object for each cell."""

    def keep_lists(kind: pa.DataType) -> pd.ArrowDtype | None:
        return pd.ArrowDtype(kind) if pa.types.is_large_list(kind) else None

    return pq.ParquetFile(io.BytesIO(content)).read().to_pandas(types_mapper=keep_lists)


def pack(model: Mapping[str, Any]) -> dict[str, bytes]:
    """A model's files by name. Tuples come back as lists, and keys as text."""
    from scipy import sparse

    files: dict[str, bytes] = {}

    def to_file(value: Any) -> Any:
        content = io.BytesIO()
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            ending = "npy"
            np.save(content, value.astype(str) if value.dtype == object else value, allow_pickle=False)
        elif sparse.issparse(value):
            ending = "npz"
            sparse.save_npz(content, value, compressed=False)
        elif isinstance(value, pd.DataFrame):
            ending = "parquet"
            content.write(to_parquet(value))
        elif isinstance(value, bytes):
            ending = "bin"
            content.write(value)
        else:
            raise TypeError(f"A model cannot hold a {type(value).__name__}.")
        files[name := f"{len(files)}.{ending}"] = content.getvalue()
        return {_FILE: name}

    files[_INDEX] = json.dumps(model, default=to_file).encode()
    return files


def unpack(read: Callable[[str], bytes]) -> dict[str, Any]:
    def from_file(node: dict[str, Any]) -> Any:
        if node.keys() != {_FILE}:
            return node
        content = read(node[_FILE])
        match node[_FILE].rpartition(".")[2]:
            case "npy":
                return np.load(io.BytesIO(content), allow_pickle=False)
            case "npz":
                from scipy import sparse

                return sparse.load_npz(io.BytesIO(content))
            case "parquet":
                return from_parquet(content)
        return content

    return json.loads(read(_INDEX), object_hook=from_file)

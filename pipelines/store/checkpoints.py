"""Lets long work resume. The asset that runs it says where finished pieces are kept."""

from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_kept: ContextVar[MutableMapping[str, Any] | None] = ContextVar("checkpoints", default=None)


@contextmanager
def keeping_checkpoints(kept: MutableMapping[str, Any]) -> Iterator[None]:
    token = _kept.set(kept)
    try:
        yield
    finally:
        _kept.reset(token)


def checkpoints() -> MutableMapping[str, Any]:
    """The pieces that an interrupted attempt at this same work finished. Outside an asset, nothing is kept."""
    kept = _kept.get()
    return {} if kept is None else kept


def checkpoint[T](name: str, compute: Callable[[], T]) -> T:
    kept = checkpoints()
    if (value := kept.get(name)) is None:
        kept[name] = value = compute()
    return value

"""Palate: tested predictions and recommendations from ratings, reviews, inspections and shopping baskets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import pipelines  # noqa: F401  (switches telemetry off before any library loads)

if TYPE_CHECKING:
    from palate.api import load
    from pipelines.finding import Finding
    from pipelines.recipes.lines import parse_ingredient
    from pipelines.settings import PalateError
    from pipelines.stats.compare import compare

__all__ = ["Finding", "PalateError", "compare", "load", "parse_ingredient"]

# Loaded on first use, so that `import palate` and `palate --help` are instant.
_HOMES = {
    "Finding": "pipelines.finding",
    "PalateError": "pipelines.settings",
    "compare": "pipelines.stats.compare",
    "load": "palate.api",
    "parse_ingredient": "pipelines.recipes.lines",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'palate' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]

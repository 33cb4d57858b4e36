"""Corrections for testing many things at once."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pipelines.finding import Finding


def holm(findings: Mapping[str, Finding]) -> dict[str, Finding]:
    """Adjust a study's p-values so that the chance of any false "yes" among them stays at the stated level."""
    names = sorted(findings, key=lambda name: findings[name].p_value)
    scaled = [findings[name].p_value * (len(names) - rank) for rank, name in enumerate(names)]
    adjusted = dict(zip(names, np.minimum(np.maximum.accumulate(scaled), 1).tolist(), strict=True))
    return {name: replace(finding, p_adjusted=adjusted[name]) for name, finding in findings.items()}

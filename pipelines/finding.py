"""A tested claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from operator import not_
from typing import Literal

ALPHA = 0.05

Verdict = Literal["yes", "no", "inconclusive"]


@dataclass(frozen=True)
class Finding:
    """The answer to a yes-or-no question, with an effect and its 95% interval.

    `evidence` gives the figures in plain sentences and draws no conclusion, because the verdict may still change when
    the study's p-values are adjusted together. `negligible` says that the interval lies within the stated margin.
    """

    question: str
    evidence: str
    effect: float
    low: float
    high: float
    p_value: float
    p_adjusted: float
    n: int
    negligible: bool = False

    @property
    def verdict(self) -> Verdict:
        if self.p_adjusted <= ALPHA:
            return "yes"
        return "no" if self.negligible else "inconclusive"

    @property
    def statement(self) -> str:
        return f"{self.question} {self.verdict.capitalize()}. {self.evidence}"


def foremost(findings: Sequence[Finding], room: int = 10) -> tuple[list[Finding], list[Finding]]:
    """Split a long list into those to show and those to fold away. A "yes" is always shown."""
    is_shown = [len(findings) <= room or place < room / 2 or one.verdict == "yes" for place, one in enumerate(findings)]
    return list(compress(findings, is_shown)), list(compress(findings, map(not_, is_shown)))


def figure(value: float) -> str:
    """A number as a sentence would give it.

    >>> figure(180.594), figure(0.0021347), figure(83782)
    ('180.6', '0.00213', '83,782')
    """
    if abs(value) >= 1000 or float(value).is_integer():
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 100 else f"{value:.3g}"

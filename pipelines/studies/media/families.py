"""The models that compete to predict a score. Those that read reviews are in sentiment/candidates.py."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from pipelines.learn.family import Family
from pipelines.recommend.correlation import Correlation
from pipelines.recommend.predictors import Biases, Mean, Predictor, TruncatedSvd
from pipelines.recommend.variational import NOISE_STRENGTHS, fit_factorization
from pipelines.studies.media.sentiment.candidates import METHODS

MEAN, BIASES, SVD, BAYESIAN, TREES = "mean", "biases", "truncated_svd", "bayesian", "boosted_trees"


@dataclass(frozen=True, kw_only=True)
class Base(Family):
    fit: Callable[..., Predictor]
    """Takes histories and the parameters."""
    takes: tuple[str, ...] = ()
    """What else it takes: the seed, or the titles' side information."""


BASES = [
    Base(MEAN, "the mean", tags=("baseline",), fit=Mean.fit),
    Base(
        BIASES,
        "reviewer and title biases",
        {"shrinkage": [1, 3, 10]},
        limits={"shrinkage": Annotated[float, Field(ge=0, allow_inf_nan=False)]},
        fit=Biases.fit,
    ),
    Base(SVD, "truncated SVD", {"rank": [2, 5, 10, 20]}, ("classic",), fit=TruncatedSvd.fit, takes=("seed",)),
    Base("correlation", "item-to-item correlation", tags=("classic",), fit=Correlation.fit),
    Base(
        BAYESIAN,
        "Bayesian factorization",
        {"rank": [4, 12], "noise": list(NOISE_STRENGTHS)},
        fit=fit_factorization,
        takes=("side", "seed"),
    ),
]
CORRECTIONS = Family(TREES, "boosted trees", {"rounds": [40, 120, 300]})

FAMILIES = [*BASES, CORRECTIONS, *METHODS.values()]

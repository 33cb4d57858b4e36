"""The ways to fit a servable model on the visits before a day."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

from pipelines.learn.choice import Params
from pipelines.studies.inspections import regressions
from pipelines.studies.inspections.cuisine import cuisine_words, main_cuisine
from pipelines.studies.inspections.design import Design
from pipelines.studies.inspections.features import REVIEW_WINDOWS
from pipelines.studies.inspections.history import Moments
from pipelines.studies.inspections.model import Documents, Forecaster, Regression, TermEffects
from pipelines.text.asof import DatedCounts
from pipelines.text.tokens import Tfidf

_OPTIONAL_INPUTS = ("cuisine", "snapshot", "text_all", *(f"text_{days}" for days in REVIEW_WINDOWS))
_HALF_LIFE_DAYS, _WARM_UP_DAYS = 1500, 365
_TERM_PENALTY = 100
_POISSON_INPUTS = ("own_mean", "last_level", "last_log", "area_year", "price", "category", "cuisine")


@dataclass(frozen=True)
class Task:
    params: Params
    inputs: frozenset[str]
    """The optional inputs that the model may read: "cuisine", "snapshot", both or neither."""
    ranks: bool
    """Without it the risk is left rough, which halves the work where only the counts are scored."""


class Trainer:
    def __init__(self, design: Design, before_day: float, seed: int) -> None:
        self.design, self.before_day, self.seed = design, before_day, seed
        (rows,) = np.nonzero(design.moments.day < before_day)
        self.features, self.outcomes = design.features.iloc[rows], design.outcomes.iloc[rows]
        self.moments = design.moments.take(rows)
        self.once = slice(len(rows) // 2)  # The copy of each visit that is forecast from any distance.
        self.relevance = _relevance(self.moments)
        self.weights = design.records.weights
        self._targets = [*self.weights, "serious", "level"]
        self._fitted: dict[tuple[object, ...], Forecaster] = {}

    def constant(self, task: Task) -> Forecaster:
        return self._assemble({name: regressions.constant(self.outcomes[name].mean()) for name in self._targets})

    def own_mean(self, task: Task) -> Forecaster:
        return self._assemble({name: regressions.column(f"own_mean_{name}") for name in self._targets})

    def poisson(self, task: Task) -> Forecaster:
        columns = [name for name in self._columns(task.inputs) if name.startswith(_POISSON_INPUTS)]
        counts = self.outcomes[self._targets[:-1]].iloc[self.once]
        return self._assemble(regressions.poissons(self.features[columns].iloc[self.once], counts))

    def ridge_and_trees(self, task: Task, options: Params | None = None) -> Forecaster:
        """A line, then any trees on what it misses, then any review terms on what they miss."""
        params = task.params
        inputs = task.inputs | ({f"text_{params.get('days') or 'all'}"} if params.get("text") else set())
        # Candidates may differ in their terms alone.
        shared = tuple((options or {}).items()), params.get("trees", 0), inputs, task.ranks
        if shared not in self._fitted:
            self._fitted[shared] = self._fit_trees(*shared)
        fitted = self._fitted[shared]
        if fitted.level and params.get("text") and params.get("terms"):
            documents = self.documents(params["terms"], params.get("days"), with_cuisine="cuisine" in inputs)
            return replace(fitted, terms=self._term_effects(fitted.level, documents, params.get("components")))
        return fitted

    def documents(self, terms: int, days: int | None, with_cuisine: bool) -> Documents:
        """The vocabulary and its weights come from the training period's reviews alone."""
        tfidf = self._vocabularies[with_cuisine]
        tfidf = Tfidf(tfidf.terms[:terms], tfidf.idf[:terms])
        reviews = self.design.reviews
        when = reviews.signals["place"].to_numpy(), reviews.signals["day"].to_numpy()
        return Documents(tfidf, DatedCounts.of(reviews.counts.of(tfidf.terms), *when), days)

    def _assemble(self, fitted: dict[str, Regression]) -> Forecaster:
        counts = {name: fitted[name] for name in self.weights}
        return Forecaster(self.weights, counts, fitted["serious"], fitted.get("level"))

    def _columns(self, inputs: Collection[str]) -> list[str]:
        barred = tuple(f"{prefix}_" for prefix in _OPTIONAL_INPUTS if prefix not in inputs)
        return [name for name in self.features if not name.startswith(barred)]

    def _fit_trees(
        self, options: Iterable[tuple[str, Any]], trees: int, inputs: frozenset[str], ranks: bool
    ) -> Forecaster:
        features, counts = self.features[self._columns(inputs)], self.outcomes[[*self.weights, "serious"]]
        # Counts are fitted as logs: a few huge ones would otherwise decide the order of everyone else.
        targets = np.log1p(counts).assign(level=self.outcomes["level"])
        fitted = regressions.ridges(features, targets, self.relevance)
        for name in ("level", "serious") if ranks else ("level",):
            fitted[name] = regressions.with_trees(
                fitted[name], features, targets[name], self.relevance, trees, seed=self.seed, **dict(options)
            )
        features, counts = features.iloc[self.once], counts.iloc[self.once]
        return self._assemble(
            fitted | {name: regressions.as_count(fitted[name], features, counts[name]) for name in counts}
        )

    def _term_effects(self, level: Regression, documents: Documents, components: int | None) -> TermEffects | None:
        """Terms are fitted to what the trees missed, so they cannot take the credit for a restaurant's history."""
        if not documents.tfidf.terms:
            return None
        terms = documents.before(self.moments.take(self.once))
        if not terms.nnz:
            return None
        missed = self.outcomes["level"].iloc[self.once] - level.predict(self.features.iloc[self.once])
        axes = None
        if components and components < min(terms.shape):
            axes = PCA(components, svd_solver="covariance_eigh").fit(terms.toarray()).components_
            terms = terms @ axes.T
        ridge = Ridge(_TERM_PENALTY, tol=1e-3).fit(terms, missed, sample_weight=self.relevance[self.once])
        return TermEffects(documents, ridge.coef_ if axes is None else ridge.coef_ @ axes, float(ridge.intercept_))

    @cached_property
    def _vocabularies(self) -> dict[bool, Tfidf]:
        """Every term, commonest first, with cuisine words and without."""
        signals = self.design.reviews.signals
        earlier = signals[signals["day"] < self.before_day]
        counts = self.design.reviews.counts.take(earlier.index.to_numpy())
        cuisines = main_cuisine(self.design.records.businesses["categories"]).iloc[earlier["place"]]
        return {True: Tfidf.fit(counts), False: Tfidf.fit(counts, without=cuisine_words(counts, cuisines))}


def _relevance(moments: Moments) -> np.ndarray:
    """Old visits weigh less. So do the records' first months, when no restaurant had a history yet."""
    warmed_up = np.clip((moments.cutoff - moments.day.min()) / _WARM_UP_DAYS, 0.01, 1)
    return warmed_up * np.exp2((moments.day - moments.day.max()) / _HALF_LIFE_DAYS)

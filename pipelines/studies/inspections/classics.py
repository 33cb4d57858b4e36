"""The classic models on review terms. They read cuisine, so they are scored for reference and never served."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from pipelines.learn.choice import Params
from pipelines.studies.inspections.history import Moments
from pipelines.studies.inspections.training import Trainer

_BENCHMARK_TERMS, _TREE_TERMS = 1500, 250
_TREE_ATTRIBUTES = ("price", "category_", "cuisine_")
_TIE_BREAKING_PENALTY = 1e-3


def least_squares(trainer: Trainer, asked: Moments, points: Sequence[Params]) -> Iterator[pd.DataFrame]:
    """The competition's benchmark: a line through the terms for each severity. Its counts can be negative."""
    known, wanted = _terms(trainer, asked, _BENCHMARK_TERMS)
    counts = trainer.outcomes[list(trainer.weights)].iloc[trainer.once]
    fitted = Ridge(_TIE_BREAKING_PENALTY, solver="cholesky", copy_X=False).fit(known, counts)
    yield pd.DataFrame(fitted.predict(wanted), columns=counts.columns)


def pruned_trees(trainer: Trainer, asked: Moments, points: Sequence[Params]) -> Iterator[pd.DataFrame]:
    """One tree on terms, price and categories, cut back once for each complexity."""
    attributes = trainer.design.evidence.attributes
    listed = attributes[[name for name in attributes if name.startswith(_TREE_ATTRIBUTES)]].fillna(0).to_numpy()
    known, wanted = _terms(trainer, asked, _TREE_TERMS)
    known = np.hstack([known, listed[trainer.moments.place[trainer.once]]])
    outcomes = trainer.outcomes.iloc[trainer.once]
    tree = DecisionTreeRegressor(max_depth=6, min_samples_leaf=20, random_state=trainer.seed)
    leaves = tree.fit(known, outcomes["level"]).apply(np.hstack([wanted, listed[asked.place]]))
    usual = outcomes[list(trainer.weights)].mean()
    shares = usual / (usual @ pd.Series(trainer.weights) or 1)
    for point in points:
        totals = np.expm1(pruned_values(tree, point["complexity"])[leaves])
        yield pd.DataFrame(np.outer(totals, shares), columns=shares.index)


def pruned_values(fitted: DecisionTreeRegressor, complexity: float) -> np.ndarray:
    """Each node's prediction once every leaf has to remove that share of the root's error to stay."""
    tree = fitted.tree_
    error = tree.impurity * tree.weighted_n_node_samples
    cost = error + complexity * error[0]
    children = np.column_stack([tree.children_left, tree.children_right])
    (splits,) = np.nonzero(tree.children_left >= 0)
    cut = np.zeros(tree.node_count, bool)
    for node in splits[::-1]:  # Children come after their parents.
        cut[node] = cost[node] <= cost[children[node]].sum()
        cost[node] = min(cost[node], cost[children[node]].sum())
    values = tree.value.ravel().copy()
    for node in splits:
        if cut[node]:
            cut[children[node]], values[children[node]] = True, values[node]
    return values


def _terms(trainer: Trainer, asked: Moments, terms: int) -> tuple[np.ndarray, np.ndarray]:
    documents = trainer.documents(terms, None, with_cuisine=True)
    known = trainer.moments.take(trainer.once)
    if not documents.tfidf.terms:
        return np.zeros((len(known.day), 1)), np.zeros((len(asked.day), 1))
    return documents.before(known).toarray(), documents.before(asked).toarray()

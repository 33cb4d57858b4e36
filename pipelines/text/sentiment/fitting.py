"""Fits the readers that need no neural network. Each takes texts, the rows to learn from and their shares."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

from pipelines.text.sentiment.readers import NgramReader, VectorReader, View, length_scale, viewed
from pipelines.text.sentiment.scale import is_polar, is_positive, leaning
from pipelines.text.sentiment.texts import Texts

Fit = Callable[[Texts, np.ndarray, np.ndarray, float], NgramReader | VectorReader]

MOST_TERMS = 400_000
_LEAST_TEXTS = 2


def phrase_ridge(texts: Texts, rows: np.ndarray, share: np.ndarray, penalty: float) -> NgramReader:
    return _ngram_ridge("phrases", texts, rows, share, penalty)


def spelling_ridge(texts: Texts, rows: np.ndarray, share: np.ndarray, penalty: float) -> NgramReader:
    return _ngram_ridge("spelling", texts, rows, share, penalty)


def nb_logistic(texts: Texts, rows: np.ndarray, share: np.ndarray, penalty: float) -> NgramReader:
    """Logistic regression on phrases scaled by their naive Bayes log-count ratios (Wang and Manning, 2012)."""
    polar = is_polar(share)
    presence, positive = texts.phrases.matrix[rows[polar]], is_positive(share[polar])
    counts = presence.T @ np.column_stack([positive, ~positive]).astype(np.float32)
    kept = _commonest(counts.sum(axis=1))
    weights = _log_count_ratio(counts[kept])
    if len(kept):
        features = sparse.diags_array(length_scale(presence)) @ presence[:, kept] @ sparse.diags_array(weights)
        weights = weights * LogisticRegression(alpha=penalty).fit(features, positive).coef_[0]
    return _ngram_reader("phrases", texts.phrases.terms[kept], weights)


def encoder_ridge(texts: Texts, rows: np.ndarray, share: np.ndarray, penalty: float) -> VectorReader:
    vectors = texts.vectors("encoder")[rows]
    weights = Ridge(penalty).fit(vectors, leaning(share)).coef_
    return VectorReader("encoder", weights, np.zeros_like(weights), -float(vectors.mean(axis=0) @ weights))


def doc2vec_logistic(texts: Texts, rows: np.ndarray, share: np.ndarray, penalty: float) -> VectorReader:
    return _doc2vec_linear(LogisticRegression(alpha=penalty), texts, rows, share)


def doc2vec_svm(texts: Texts, rows: np.ndarray, share: np.ndarray, penalty: float) -> VectorReader:
    return _doc2vec_linear(LinearSVC(C=1 / penalty, dual=False), texts, rows, share)


def doc2vec_naive_bayes(texts: Texts, rows: np.ndarray, share: np.ndarray, penalty: float) -> VectorReader:
    """`penalty` is the share of the largest variance that is added to all of them."""
    model = _fit_polar(GaussianNB(var_smoothing=penalty), texts, rows, share)
    means, variances = model.theta_, model.var_.clip(1e-9)
    sign = np.array([-1, 1])
    bias = -0.5 * sign @ (means**2 / variances + np.log(variances)).sum(axis=1)
    return VectorReader("doc2vec", sign @ (means / variances), -0.5 * sign @ (1 / variances), float(bias))


def _doc2vec_linear(model: Any, texts: Texts, rows: np.ndarray, share: np.ndarray) -> VectorReader:
    weights = _fit_polar(model, texts, rows, share).coef_[0]
    return VectorReader("doc2vec", weights, np.zeros_like(weights), float(model.intercept_[0]))


def _fit_polar(model: Any, texts: Texts, rows: np.ndarray, share: np.ndarray) -> Any:
    polar = is_polar(share)
    return model.fit(texts.vectors("doc2vec")[rows[polar]], is_positive(share[polar]))


def _ngram_ridge(view: View, texts: Texts, rows: np.ndarray, share: np.ndarray, penalty: float) -> NgramReader:
    """Ridge regression on every score, in which a term that is rare or one-sided is held back less."""
    units, parts = viewed(texts, view)
    presence, target = units.matrix[rows], leaning(share)
    counts = parts.matrix.T @ (presence.T @ np.column_stack([1 + target, 1 - target])) / 2
    kept = _commonest(counts.sum(axis=1))
    rarity = np.log1p(len(rows) / counts[kept].sum(axis=1))
    freedom = np.sqrt(np.abs(_log_count_ratio(counts[kept])) * rarity)
    presence.data *= np.repeat(length_scale(presence), np.diff(presence.indptr))
    basis = parts.matrix[:, kept] @ sparse.diags_array(freedom)
    # Rows of about unit length make a penalty mean the same for either view and any data.
    size = np.sqrt(presence.power(2).sum(axis=0) @ basis.power(2).sum(axis=1) / len(rows)) or 1

    def gather(residuals: np.ndarray) -> np.ndarray:
        return basis.T @ (presence.T @ residuals) / size

    def normal(weights: np.ndarray) -> np.ndarray:
        predicted = presence @ (basis @ weights) / size
        return gather(predicted - predicted.mean()) + penalty * weights

    system = LinearOperator((len(kept), len(kept)), normal, dtype=np.float32)
    weights, _ = cg(system, gather(target - target.mean()), rtol=1e-3, maxiter=100)
    return _ngram_reader(view, parts.terms[kept], weights * freedom / size)


def _ngram_reader(view: View, terms: pd.Index, weights: np.ndarray) -> NgramReader:
    return NgramReader(view, pd.DataFrame({"term": terms, "weight": weights.astype(np.float32)}))


def _commonest(texts_per_term: np.ndarray) -> np.ndarray:
    (repeated,) = np.nonzero(texts_per_term.round() >= _LEAST_TEXTS)
    return np.sort(repeated[np.argsort(-texts_per_term[repeated], kind="stable")[:MOST_TERMS]])


def _log_count_ratio(counts: np.ndarray) -> np.ndarray:
    """From each term's counts in positive and in negative texts."""
    rates = (counts + 1) / (counts + 1).sum(axis=0)
    return np.log(rates[:, 0] / rates[:, 1])

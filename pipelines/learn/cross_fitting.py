"""Fit an encoder. A training row's own target must not shape its features, so those are made out of fold."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from pipelines.learn.encoding import Encoder, Record
from pipelines.learn.inputs import Inputs
from pipelines.text.tokens import Tfidf

_MOST_LEVELS = 20
_MOST_TERMS = 10_000
_LEAST_TEXTS = 5
_RECORD_FOLDS = 5
_RIDGE_FOLDS = 3
_RIDGE_PENALTY = 10.0  # For each text column, since each adds one to a row's squared length.


def fit_encoder(inputs: Inputs, target: np.ndarray, outputs: list[str], unit: np.ndarray) -> tuple[Encoder, np.ndarray]:
    """The encoder, and the training rows' features. Rows that share a `unit` are left out together."""
    centred = target - target.mean(axis=0)
    place = np.unique(unit, return_inverse=True)[1]
    levels = {name: sorted(column.dropna().unique()) for name, column in inputs.categories.items()}
    few = {name: found for name, found in levels.items() if 1 < len(found) <= _MOST_LEVELS}
    many = [name for name, found in levels.items() if len(found) > _MOST_LEVELS]
    vocabularies = {name: Tfidf.fit(counts, _MOST_TERMS, _LEAST_TEXTS) for name, counts in inputs.terms.items()}
    encoder = Encoder(
        numbers={name: column.median(skipna=False) for name, column in inputs.numbers.items() if column.notna().any()},
        levels=few,
        records={name: Record.fit(inputs.categories[name], inputs.day, centred) for name in many},
        vocabularies={name: vocabulary for name, vocabulary in vocabularies.items() if vocabulary.terms},
        term_weights=np.zeros(0),
        outputs=outputs,
    )
    learned = []
    for name in many:
        column, record = inputs.categories[name], np.zeros((len(inputs), 1 + len(outputs)))
        for out in (place % _RECORD_FOLDS == fold for fold in range(_RECORD_FOLDS)):
            record[out] = Record.fit(column[~out], inputs.day[~out], centred[~out]).before(column[out], inputs.day[out])
        learned.append(record)
    if encoder.vocabularies:
        terms, wording, weights = encoder.weighted_terms(inputs), np.zeros_like(centred), []
        for out in (place % _RIDGE_FOLDS == fold for fold in range(_RIDGE_FOLDS)):
            weights.append(_ridge(terms[~out], centred[~out], _RIDGE_PENALTY * len(encoder.vocabularies)))
            wording[out] = terms[out] @ weights[-1]
        learned.append(wording)
        encoder = replace(encoder, term_weights=np.mean(weights, axis=0))
    return encoder, np.column_stack([*encoder.plain(inputs), *learned]).astype(np.float32)


def _ridge(terms: sparse.csr_array, target: np.ndarray, penalty: float) -> np.ndarray:
    size = terms.shape[1]
    normal = LinearOperator(
        (size, size), lambda weights: terms.T @ (terms @ weights) + penalty * weights, dtype=np.float32
    )
    return np.column_stack([cg(normal, terms.T @ output.astype(np.float32), rtol=0.02)[0] for output in target.T])

"""The reviews whose text can be read, split by title and sampled to a budget."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.text.sentiment.quoted_scores import strip_scores
from pipelines.text.sentiment.scale import is_polar, is_positive, share_of

Scales = Mapping[str, tuple[float, float]]

PARTS = 6
HOLDOUT = 0
"""The part that is scored once, at the end. The other five are the folds of the search."""
LEAST_TITLES = 2 * PARTS
LEAST_POLAR = 10
_BATCH = 15_000
_MOST_ENCODED_WORDS = 100


def gather(tables: Mapping[str, pd.DataFrame], scales: Scales, seed: int) -> pd.DataFrame:
    """Every review, with its role, share and count of words. Those that are `usable` have a `title_number` and `part`.

    A review is usable if any text is left once quoted scores are stripped, and no earlier one has that text.
    """
    columns = ["item_id", "reviewer_id", "score", "text"]
    reviews = pd.concat(
        [table[columns].assign(role=role, share=share_of(table.score, scales[role])) for role, table in tables.items()],
        ignore_index=True,
    )
    written = reviews.text.notna().any()
    measures = [_measure(batch.text) for batch in batches(reviews if written else reviews[:0])]
    reviews[["words", "fingerprint"]] = pd.concat(measures).reindex(reviews.index, fill_value=0)
    reviews["usable"] = (reviews.words > 0) & ~reviews.fingerprint.duplicated()
    titles = pd.Index(np.random.default_rng(seed).permutation(np.sort(reviews.item_id[reviews.usable].unique())))
    reviews["title_number"] = titles.get_indexer(reviews.item_id)
    return reviews.assign(part=reviews.title_number % PARTS)


def batches(reviews: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (reviews.iloc[start : start + _BATCH] for start in range(0, len(reviews) or 1, _BATCH))


def sample(reviews: pd.DataFrame, words: int, encoded_words: int) -> pd.DataFrame:
    """Usable reviews with up to `words` words in all, stripped of scores. Those `judged` fit the smaller budget too.

    They are taken in order of their text's hash, so next week's sample is nearly the same and its vectors are cached.
    """
    lengths = reviews.loc[reviews.usable, ["fingerprint", "words"]].sort_values("fingerprint").words
    lengths = lengths[lengths.cumsum() <= words]
    judged = lengths.clip(upper=_MOST_ENCODED_WORDS).cumsum() <= encoded_words
    taken = reviews[reviews.index.isin(lengths.index)]
    return taken.assign(text=strip_scores(taken.text), judged=judged)


def shortage(judged: pd.DataFrame) -> str:
    """Why these reviews are too few to learn from and test on, or nothing if they will do."""
    if judged.empty:
        return "no review has any text"
    if (titles := judged.item_id.nunique()) < LEAST_TITLES:
        return f"it needs reviews with text of at least {LEAST_TITLES} titles, and there are {titles}"
    polar = judged[is_polar(judged.share)]
    positive = is_positive(polar.share)
    counts = np.array([np.bincount(polar.part[side], minlength=PARTS) for side in (~positive, positive)])
    leanest_training = np.sort(counts)[:, :-2].sum(axis=1)
    if min(counts.sum(axis=0).min(), leanest_training.min()) < LEAST_POLAR:
        return (
            f"{counts[0].sum():,} negative and {counts[1].sum():,} positive reviews have distinct text, which is too "
            f"few, or of too few titles, to put {LEAST_POLAR} in every fold and {LEAST_POLAR} of each in training"
        )
    return ""


def on_scale(share: np.ndarray, roles: pd.Series, scales: Scales) -> np.ndarray:
    low, high = (roles.map({role: scale[end] for role, scale in scales.items()}).to_numpy(float) for end in (0, 1))
    return low + share * (high - low)


def _measure(texts: pd.Series) -> pd.DataFrame:
    plain = strip_scores(texts).str.lower()
    has_content = plain.str.contains(r"[^\s!-/:-@\[-`{-~]")
    words = (np.asarray(pc.count_substring(pa.array(plain), " ")) + 1) * has_content
    return pd.DataFrame({"words": words, "fingerprint": pd.util.hash_array(plain.to_numpy(object), categorize=False)})

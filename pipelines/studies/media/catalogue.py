"""Every title that is listed or reviewed, numbered for the models."""

import numpy as np
import pandas as pd
from scipy import sparse

from pipelines.recommend.histories import Floats
from pipelines.studies.media.franchises import editions, franchises
from pipelines.text.tokens import Tfidf, count_items

_MOST_GENRES = 60


def build_catalogue(items: pd.DataFrame, user_reviews: pd.DataFrame, critic_reviews: pd.DataFrame) -> pd.DataFrame:
    """A row for each title, and a blank last row that stands in for any title the study has never seen."""
    ids = pd.concat([table.item_id.drop_duplicates() for table in (items, user_reviews, critic_reviews)])
    titles = items.set_index("item_id").reindex([*sorted(set(ids)), ""]).rename_axis("item_id").reset_index()
    named = titles[titles.title.notna()]
    keys = {"edition": editions(named.title, named.type), "franchise": franchises(named.title)} if len(named) else {}
    unnamed = "id " + titles.item_id
    return pd.DataFrame(
        {
            "item_id": titles.item_id.astype("str"),
            "title": titles.title.fillna(titles.item_id),
            "type": titles.type.str.strip().str.lower(),
            "genres": titles.genres,
            "year": titles.released.dt.year.astype(float),
            "summary": titles.summary,
            **{
                key: unnamed.mask(titles.title.notna(), keys.get(key)).astype("str") for key in ("edition", "franchise")
            },
        }
    )


def genre_vectors(catalogue: pd.DataFrame) -> sparse.csr_array:
    """Unit rows, in which a rare genre counts for more."""
    counts = count_items(catalogue.genres)
    return Tfidf.fit(counts).transform(counts)


def side_information(catalogue: pd.DataFrame) -> Floats:
    """Genres, type and age, centred so that a title of which nothing is known is average."""
    genres = count_items(catalogue.genres)
    flags = pd.DataFrame(genres.of(genres.commonest(_MOST_GENRES)).sign().toarray())
    flags = flags[flags.any(axis=1)].reindex(flags.index)
    types = pd.get_dummies(catalogue.type.dropna(), dtype=float)
    newness = catalogue.year.rank(pct=True) - 0.5
    known = pd.concat([flags, types, 3 * newness, 6 * newness**2], axis=1, ignore_index=True).sort_index()
    return (known - known.mean()).fillna(0).to_numpy(np.float32)

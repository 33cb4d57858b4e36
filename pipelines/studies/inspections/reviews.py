"""Reviews and tips, read once: their words, and what each says of hygiene and mood."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipelines.studies.inspections.records import Records
from pipelines.studies.inspections.running import day_numbers
from pipelines.text.tokens import Counts, count_words

_HYGIENE = """
    bug bugs cockroach cockroaches diarrhea diarrhoea dirty expired filth filthy flies greasy grime grimy gross grubby
    hair hairs hygiene mice mold moldy mould mouldy mouse nausea nauseous poisoned poisoning puke puked rancid rat
    rats roach roaches rodent rodents rotten sanitary sewage sick slimy smelled smelly spoiled stale stench sticky
    stink stinks unclean undercooked unhygienic unsanitary vomit vomited vomiting
"""
_PRAISE = """
    amazing attentive awesome beautiful best clean delicious delightful excellent fabulous fantastic favorite
    favourite fresh friendly good great happy helpful incredible love loved lovely nice outstanding perfect pleasant
    recommend spotless superb tasty wonderful yum yummy
"""
_BLAME = """
    avoid awful bad bland burnt careless disappointed disappointing disappointment disgusting dreadful horrible
    ignored inedible mediocre meh nasty overcooked overpriced poor refund rude slow soggy sucks tasteless terrible
    unfriendly waste worse worst wrong
"""


@dataclass(frozen=True)
class Reviews:
    signals: pd.DataFrame
    """For each review: place, day, hygiene (1 if it has such a word), sentiment (-1 to 1), and its writer's figures."""
    counts: Counts
    strays: int
    """How many were left out because their business is unknown or out of scope."""


def read_reviews(reviews: pd.DataFrame, records: Records) -> Reviews:
    place = pd.Index(records.businesses["business_id"]).get_indexer(reviews["business_id"])
    reviews, place, strays = reviews[place >= 0], place[place >= 0], int((place < 0).sum())
    counts = count_words(reviews["text"])
    hygiene, praise, blame = (counts.of(listed.split()).sum(axis=1) for listed in (_HYGIENE, _PRAISE, _BLAME))
    stars = reviews["stars"].to_numpy(float)
    signals = {
        "place": place,
        "day": day_numbers(reviews["date"]),
        "hygiene": np.sign(hygiene),
        # A review's own stars are dated, unlike a business's. Tips have none, so their words stand in.
        "sentiment": np.where(np.isnan(stars), (praise - blame) / (praise + blame + 1), (stars - 3) / 2),
        "user_reviews": np.log1p(reviews["user_reviews"].to_numpy(float)),
        "user_stars": reviews["user_stars"].to_numpy(float),
    }
    return Reviews(pd.DataFrame(signals), counts, strays)

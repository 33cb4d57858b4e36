"""Synthetic reviews whose words follow their scores, for the tests of sentiment."""

import numpy as np
import pandas as pd

from pipelines.studies.media.sentiment.study import read_reviews

WARM = ["warm", "clever", "superb", "moving", "delightful", "gripping"]
COLD = ["dull", "clumsy", "tedious", "broken", "shallow", "annoying"]
PLAIN = ["story", "cast", "music", "ending", "world", "pace", "the", "and", "plot", "level", "scene", "hero"]
SCALES = {"user": (0, 10), "critic": (0, 100)}


def written_reviews(n=900, titles=36, seed=0, top=10):
    rng = np.random.default_rng(seed)
    shares = rng.choice([0, 0.2, 0.4, 0.7, 0.9, 1], n)

    def text(share):
        felt = np.where(rng.random(5) < share**1.5, rng.choice(WARM, 5), rng.choice(COLD, 5))
        return " ".join(rng.permutation([*felt, *rng.choice(PLAIN, 6)]))

    ids = {"item_id": [f"t{row % titles}" for row in range(n)], "reviewer_id": [f"r{row}" for row in range(n)]}
    reviews = pd.DataFrame(ids | {"score": shares * top, "text": [text(share) for share in shares]})
    return reviews.astype({"item_id": "str", "reviewer_id": "str", "text": "str"})


def read(users, critics=None, **options):
    tables = {"user": users, "critic": users[:0] if critics is None else critics}
    defaults = {"encoder": "none", "sentiment_words": 10**6, "encoder_words": 10**6, "seed": 0}
    return read_reviews(tables, SCALES, **defaults | options)

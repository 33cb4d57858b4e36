import numpy as np
import pandas as pd

from pipelines.recommend.histories import Histories
from pipelines.recommend.predictors import Biases
from pipelines.recommend.variational import fit_factorization


def test_three_sweeps_on_movielens_are_well_ahead_of_the_biases(real_data):
    reviews = pd.read_csv(real_data / "movielens-100k/user_reviews.csv.gz")
    is_test = np.random.default_rng(7).random(len(reviews)) < 0.2
    train, test = reviews[~is_test], reviews[is_test]
    known = Histories.of_scores(train.reviewer_id, train.item_id, train.score, (944, 1683))

    def rmse(model):
        predicted = model.predict(known, test.reviewer_id.to_numpy(), test.item_id.to_numpy())
        return np.sqrt(np.mean((predicted.clip(1, 5) - test.score) ** 2))

    assert rmse(fit_factorization(known, sweeps=3)) < rmse(Biases.fit(known)) - 0.03

"""The jobs. Each loads its data when it is made, does the work both ways, and says whether the answers agree."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import palate
from benchmarks import data


class Shuffles:
    """Permutation test and interval: 84,000 rows, a fifth in one group, 9,999 shuffles"""

    peer_name = "scipy.stats.permutation_test"

    def __init__(self) -> None:
        recipes = data.foodcom()
        self.rows = pd.DataFrame({"x": recipes.sodium_pdv, "g": recipes.is_complex})

    def peer(self) -> Any:
        from scipy.stats import permutation_test

        def gap(first: np.ndarray, second: np.ndarray, axis: int) -> np.ndarray:
            return first.mean(axis) - second.mean(axis)

        sides = [self.rows.x[self.rows.g == side].to_numpy(float) for side in (True, False)]
        found = permutation_test(sides, gap, vectorized=True, n_resamples=9999, batch=100, rng=0)
        return found.statistic, found.pvalue

    def ours(self) -> Any:
        found = palate.compare(self.rows, "x", "g")
        return found.effect, found.p_value

    @staticmethod
    def agree(ours: Any, theirs: Any) -> bool:
        return np.isclose(ours[0], theirs[0]) and abs(ours[1] - theirs[1]) < 0.03


class EvenShuffles(Shuffles):
    """The same, on 80,000 synthetic rows in halves"""

    def __init__(self) -> None:
        rng = np.random.default_rng(0)
        self.rows = pd.DataFrame({"x": rng.normal(size=80_000), "g": rng.random(80_000) < 0.5})


class FairnessIntervals:
    """Interval of a gap in RMSE: 20,000 rows, and a test of 200 shuffles on our side"""

    peer_name = "Fairlearn MetricFrame, 200 resamples"

    def __init__(self) -> None:
        self.rows = data.foodcom().dropna(subset="rating").head(20_000)
        self.predicted = np.full(len(self.rows), self.rows.rating.mean())

    def peer(self) -> Any:
        from fairlearn.metrics import MetricFrame
        from sklearn.metrics import root_mean_squared_error

        frame = MetricFrame(
            metrics=root_mean_squared_error,
            y_true=self.rows.rating,
            y_pred=self.predicted,
            sensitive_features=self.rows.is_complex,
            n_boot=200,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        )
        widths = frame.by_group_ci[1] - frame.by_group_ci[0]
        return frame.by_group.to_numpy(), np.linalg.norm(widths)

    def ours(self) -> Any:
        from pipelines.stats.fairness import audit

        found = audit("is_complex", self.rows.is_complex, self.rows.rating - self.predicted, resamples=200)
        return found.levels.value.to_numpy(), found.finding.high - found.finding.low

    @staticmethod
    def agree(ours: Any, theirs: Any) -> bool:
        return np.allclose(ours[0], theirs[0]) and np.isclose(ours[1], theirs[1], rtol=0.2)


class GridSearch:
    """Grid search: 32 trees and 5 k-NN, 5 folds of 61,000 rows"""

    peer_name = "GridSearchCV"

    def __init__(self) -> None:
        from sklearn.model_selection import KFold

        from pipelines.learn.learners import usual_learners

        rows = data.foodcom().dropna(subset="rating").head(61_000)
        columns = rows[["minutes", "calories", "n_steps", "n_ingredients", "total_fat_pdv", "sugar_pdv", "is_complex"]]
        columns = columns.astype(np.float32)
        self.features = columns.clip(upper=columns.quantile(0.98), axis=1).to_numpy(np.float32)
        self.target = rows.rating.to_numpy()
        self.splits = list(KFold(5).split(self.features))
        self.learners = [learner for learner in usual_learners() if learner.name in ("mean", "knn", "tree")]

    def peer(self) -> Any:
        from sklearn.model_selection import GridSearchCV
        from sklearn.neighbors import KNeighborsRegressor
        from sklearn.pipeline import Pipeline
        from sklearn.preprocessing import StandardScaler
        from sklearn.tree import DecisionTreeRegressor

        models = {"knn": KNeighborsRegressor(), "tree": DecisionTreeRegressor(random_state=0)}
        grid = [
            {"model": [models[learner.name]]}
            | {f"model__{name}": values for name, values in learner.parameters.items()}
            for learner in self.learners[1:]
        ]
        pipeline = Pipeline([("scale", StandardScaler()), ("model", models["knn"])])
        search = GridSearchCV(pipeline, grid, cv=self.splits, scoring="neg_mean_squared_error", n_jobs=-1, refit=False)
        return np.sort(np.sqrt(-search.fit(self.features, self.target).cv_results_["mean_test_score"]))

    def ours(self) -> Any:
        from pipelines.learn.learners import Training
        from pipelines.learn.search import RMSE, search

        def losses(learner: Any, split: Any, points: Any) -> Any:
            train, test = split
            training = Training(self.features[train], self.target[train, None], list("abcdefg"), 0)
            estimates = learner.predict_grid(training, self.features[test], points)
            return ((estimate[:, 0] - self.target[test]) ** 2 for estimate in estimates)

        found = search(self.learners, self.splits, tuple, losses, RMSE, split="5 folds", side_by_side=True)
        return np.array([trial.score for trial in found.trials if trial.candidate.family != "mean"])

    @staticmethod
    def agree(ours: Any, theirs: Any) -> bool:
        return np.allclose(ours, theirs, rtol=0.005)


class WholeStudy:
    """The whole ratings study from the command line, cold: 84,000 recipes"""

    peer_name = "four of SciPy's tests and that GridSearchCV"

    def peer(self) -> Any:
        shuffles = Shuffles()
        for _ in range(4):
            shuffles.peer()
        return GridSearch().peer()[0]

    def ours(self) -> Any:
        sources = "".join(
            f"tables.{name} = '{data.path(f'foodcom-83k/{name}.csv.gz')}'\n" for name in ("recipes", "reviews")
        )
        with TemporaryDirectory() as folder:
            Path(folder, "palate.toml").write_text(f'[study.food]\nkind = "ratings"\n{sources}')
            subprocess.run([sys.executable, "-m", "palate", "-C", folder, "run"], check=True, capture_output=True)
            return palate.load(folder)["food"].searches["rating"].best("tree").score

    @staticmethod
    def agree(ours: Any, theirs: Any) -> bool:
        return np.isclose(ours, theirs, rtol=0.03)  # The splits differ.


class PairRules:
    """Pair rules: 1.4 million lines at support 0.001"""

    peer_name = "mlxtend fpgrowth"

    def __init__(self) -> None:
        lines = data.read("instacart-baskets/order_products__train.parquet")
        cells = tuple(pd.factorize(lines[name])[0].astype(np.int32) for name in ("order_id", "product_id"))
        self.baskets = sparse.csr_array((np.ones(len(lines), np.float32), cells))

    def peer(self) -> Any:
        from mlxtend.frequent_patterns import fpgrowth

        table = pd.DataFrame.sparse.from_spmatrix(self.baskets.astype(bool))
        return {tuple(sorted(items)) for items in fpgrowth(table, 0.001, max_len=2).itemsets if len(items) == 2}

    def ours(self) -> Any:
        from pipelines.recommend.rules import pair_rules

        rules = pair_rules(self.baskets, 0.001).query("antecedent < consequent")
        return set(zip(rules.antecedent, rules.consequent, strict=True))

    @staticmethod
    def agree(ours: Any, theirs: Any) -> bool:
        return ours == theirs


class Factorization:
    """Time to the RMSE of SVD++: MovieLens 100k"""

    peer_name = "Surprise SVD++"

    def __init__(self) -> None:
        scores = data.read("movielens-100k/user_reviews.csv.gz")[["reviewer_id", "item_id", "score"]]
        self.train = scores.sample(frac=0.8, random_state=1)
        self.test = scores.drop(self.train.index)

    def peer(self) -> Any:
        from surprise import Dataset, Reader, SVDpp

        trainset = Dataset.load_from_df(self.train, Reader(rating_scale=(1, 5))).build_full_trainset()
        answers = SVDpp(random_state=0, cache_ratings=True).fit(trainset).test(self.test.itertuples(index=False))
        return self._rmse(np.array([answer.est for answer in answers]))

    def ours(self) -> Any:
        from pipelines.recommend.histories import Histories
        from pipelines.recommend.variational import fit_factorization

        histories = Histories.of_scores(*self.train.to_numpy().T, shape=(944, 1683))
        people, items, _ = self.test.to_numpy().T
        return self._rmse(fit_factorization(histories, sweeps=2).predict(histories, people, items))

    def _rmse(self, predicted: np.ndarray) -> float:
        return float(np.sqrt(np.mean((predicted.clip(1, 5) - self.test.score) ** 2)))

    @staticmethod
    def agree(ours: Any, theirs: Any) -> bool:
        return ours <= theirs


class TopTen:
    """Top 10 by ALS: 20,000 histories resampled from Instacart's, 50,000 products"""

    peer_name = "implicit"

    def __init__(self) -> None:
        from pipelines.recommend.factors import ImplicitALS
        from pipelines.recommend.histories import Histories

        lines = data.read("instacart/order_products__prior.csv.gz").merge(data.read("instacart/orders.csv.gz"))
        counts = lines.groupby([pd.factorize(lines.user_id)[0], "product_id"]).size()
        people, items = (counts.index.get_level_values(level) for level in (0, 1))
        real = Histories.of_scores(people, items, counts, (people.max() + 1, 50_000))
        self.scorer = ImplicitALS.fit(real)
        self.histories = real.take(np.random.default_rng(0).integers(len(real), size=20_000))

    def peer(self) -> Any:
        from implicit.cpu.als import AlternatingLeastSquares
        from threadpoolctl import threadpool_limits

        from pipelines.recommend.factors import _confidences

        threadpool_limits(1, "blas")  # As implicit advises.
        model = AlternatingLeastSquares(self.scorer.vectors.shape[1], self.scorer.penalty)
        model.item_factors = self.scorer.vectors
        known = _confidences(self.histories.matrix, self.scorer.confidence)
        return model.recommend(
            np.arange(known.shape[0]), known, filter_already_liked_items=False, recalculate_user=True
        )[0]

    def ours(self) -> Any:
        from pipelines.recommend.ranking import recommend

        return recommend(self.scorer, self.histories, 10).items

    @staticmethod
    def agree(ours: Any, theirs: Any) -> bool:
        return (ours[:, :, None] == theirs[:, None, :]).any(axis=2).mean() > 0.99


class TextAsOf:
    """TF-IDF of earlier texts: 3,000 synthetic inspections, 20,000 IMDb reviews, 1,500 terms"""

    peer_name = "TfidfVectorizer on rebuilt documents"

    def __init__(self) -> None:
        from pipelines.text.tokens import count_words

        rng = np.random.default_rng(0)

        def dated(rows: int) -> pd.DataFrame:
            return pd.DataFrame({"owner": rng.integers(160, size=rows), "day": rng.integers(3000, size=rows)})

        self.texts = dated(20_000).assign(text=data.read("imdb/reviews.csv.gz").text.str[:700])
        self.visits = dated(3000)
        self.terms = count_words(self.texts.text).commonest(1500)

    def peer(self) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer

        from pipelines.text.tokens import words

        own = dict(list(self.texts.groupby("owner")))
        documents = (" ".join(own[owner].text[own[owner].day < day]) for owner, day in self.visits.to_numpy())
        return TfidfVectorizer(analyzer=words, vocabulary=self.terms, sublinear_tf=True).fit_transform(documents)

    def ours(self) -> Any:
        from pipelines.text.asof import DatedCounts
        from pipelines.text.tokens import Counts, Tfidf, count_words

        counts = count_words(self.texts.text).of(self.terms)
        dated = DatedCounts.of(counts, self.texts.owner.to_numpy(), self.texts.day.to_numpy())
        earlier = Counts(dated.before(self.visits.owner.to_numpy(), self.visits.day.to_numpy()), pd.Index(self.terms))
        tfidf = Tfidf.fit(earlier, least_texts=0)
        return Counts(tfidf.transform(earlier), pd.Index(tfidf.terms)).of(self.terms)

    @staticmethod
    def agree(ours: Any, theirs: Any) -> bool:
        return abs(ours - theirs).max() < 1e-5


JOBS: dict[str, Any] = {
    job.__name__: job
    for job in (
        Shuffles,
        EvenShuffles,
        FairnessIntervals,
        GridSearch,
        WholeStudy,
        PairRules,
        Factorization,
        TopTen,
        TextAsOf,
    )
}

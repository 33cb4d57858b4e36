"""The product search, and how it compares with the classic one."""

from importlib.resources import files

import numpy as np
import pandas as pd
from scipy import sparse

from pipelines.recommend.metrics import ndcg
from pipelines.recommend.ranking import NOTHING, Lists
from pipelines.report.part import Part, Section, Table
from pipelines.text.search import Matches, SearchIndex, cosine_search

K = 10
MIN_QUERIES = 10


def index_products(catalogue: pd.DataFrame) -> SearchIndex:
    # An English name ends in what the thing is: chocolate milk is milk, and milk chocolate is not.
    kind = catalogue.name.str.replace(r"(?i)(,|\(| with | in | for | - ).*", "", regex=True).str.extract(r"(\S+)\s*$")[
        0
    ]
    fields = [(catalogue.name, 1.0), (kind, 1.0), (catalogue.aisle, 1.0), (catalogue.department, 0.3)]
    return SearchIndex.build(fields, catalogue.purchases)


def build_search(catalogue: pd.DataFrame) -> Part:
    index = index_products(catalogue)
    models = {"search": index.state()}
    scores = score_queries(catalogue, index)
    if len(scores) < MIN_QUERIES:
        return Part(models=models, limits=["Search was not scored: too few of the test queries fit this catalogue."])
    by_kind = pd.concat([scores, scores.assign(kind="all")]).groupby("kind", sort=False)
    means = by_kind[["classic", "ours"]].mean()
    shown = means.set_axis(["cosine on counts (classic)", "BM25F (served)"], axis=1).assign(queries=by_kind.size())
    text = (
        f"On {len(scores)} test queries, search scores an NDCG@{K} of {means.ours['all']:.3f}, against "
        f"{means.classic['all']:.3f} for the cosine between word counts. The queries are model-labelled: each comes "
        "with patterns for the name and aisle of a right answer. They are not a sample of what your shoppers type."
    )
    return Part(
        sections=[Section("Search", [text, Table(f"NDCG@{K} by kind of query", shown.reset_index())])],
        models=models,
        metrics={"search_ndcg": means.ours["all"], "classic_search_ndcg": means.classic["all"]},
    )


def score_queries(catalogue: pd.DataFrame, index: SearchIndex) -> pd.DataFrame:
    """Both methods' NDCG on each test query that has a right answer in this catalogue."""
    with (files(__package__) / "queries.csv").open() as source:
        queries = pd.read_csv(source)

    def holds(column: str, pattern: str) -> pd.Series:
        return catalogue[column].str.contains(pattern, case=False)

    right = [
        holds("name", name) & (holds("aisle", shelf) | holds("department", shelf))
        for name, shelf in zip(queries.name, queries.shelf, strict=True)
    ]
    wanted = sparse.csr_array(np.array(right))

    def score(answers: list[Matches]) -> np.ndarray:
        rows = np.array([np.pad(found.rows, (0, K - len(found.rows)), constant_values=NOTHING) for found in answers])
        return ndcg(Lists(rows, np.zeros(rows.shape)), wanted, K)

    classic = cosine_search([catalogue.name, catalogue.aisle, catalogue.department], queries["query"], K)
    ours = [index.search(query, K) for query in queries["query"]]
    return queries[["kind", "query"]].assign(classic=score(classic), ours=score(ours)).dropna()

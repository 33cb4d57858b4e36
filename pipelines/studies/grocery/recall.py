"""The search among scorers, by Recall@10 on one validation split."""

from collections.abc import Callable, Iterator, Sequence
from operator import neg

from pipelines.learn.choice import Candidate, Params, Search
from pipelines.learn.family import Family, Grids
from pipelines.learn.search import Metric, search
from pipelines.recommend.histories import Floats

K = 10
RECALL = Metric(f"recall_at_{K}", neg)


def search_by_recall(
    families: Sequence[Family],
    recall_of: Callable[[Candidate], Floats],
    *,
    split: str,
    overrides: Grids | None = None,
    incumbent: Candidate | None = None,
) -> Search:
    """`recall_of` fits a candidate and gives each customer's recall."""

    def losses(family: Family, _: None, points: Sequence[Params]) -> Iterator[Floats]:
        return (-recall_of(Candidate(family.name, point)) for point in points)

    return search(families, [None], lambda fold: fold, losses, RECALL, split=split, grid=overrides, incumbent=incumbent)

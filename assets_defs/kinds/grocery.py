"""The grocery study's assets."""

from typing import TYPE_CHECKING

from assets_defs.steps import part, step
from pipelines.learn.family import Grids

if TYPE_CHECKING:
    from pandas import DataFrame

    from pipelines.report.part import Part
    from pipelines.studies.grocery.contest import Recommender
    from pipelines.studies.grocery.segments import Segments
    from pipelines.studies.grocery.shop import Shop
    from pipelines.studies.study import Study


@step
def shop(purchases: "DataFrame", products: "DataFrame") -> "Shop":
    """The catalogue, the baskets as a sparse matrix, and each customer's orders in sequence."""
    from pipelines.studies.grocery.shop import build_shop

    return build_shop(purchases, products)


@step
def segments(shop: "Shop", n_segments: int | None, previous: "Study | None", seed: int) -> "Segments | None":
    """Customers grouped by their shares of purchases by aisle. Ids carry over from the last release."""
    from pipelines.studies.grocery.segments import find_segments

    centres = previous.model("segments")["centres"] if previous and previous.has_model("segments") else None
    return find_segments(shop, n_segments, centres, seed)


@step
def recommender(
    shop: "Shop", sample_customers: int, training_orders: int, grid: Grids, previous: "Study | None", seed: int
) -> "Recommender | None":
    """The next-basket scorer: chosen on last-but-one orders, scored on last orders, and refitted on all."""
    from pipelines.studies.grocery.contest import choose_recommender
    from pipelines.studies.study import incumbent

    return choose_recommender(shop, sample_customers, training_orders, grid, incumbent(previous, "next_basket"), seed)


@part
def exploration(shop: "Shop") -> "Part":
    """What sells, how much at a time, how often and when."""
    from pipelines.studies.grocery.explore import describe_shop

    return describe_shop(shop)


@part
def buying_power(shop: "Shop", segments: "Segments | None") -> "Part":
    """Each segment's name, size and share of the trade."""
    from pipelines.studies.grocery.segments import describe_segments

    return describe_segments(shop, segments)


@part
def accuracy(shop: "Shop", recommender: "Recommender | None", resamples: int, seed: int) -> "Part":
    """Every scorer on held-out last orders, tested against buy it again, and what the long tail costs."""
    from pipelines.studies.grocery.accuracy import judge_recommender

    return judge_recommender(shop, recommender, resamples, seed)


@part
def fairness(
    shop: "Shop",
    recommender: "Recommender | None",
    segments: "Segments | None",
    fairness_margin: float,
    resamples: int,
    seed: int,
) -> "Part":
    """Whether lists serve some segments, or short histories, worse."""
    from pipelines.studies.grocery.accuracy import audit_recommender

    return audit_recommender(shop, recommender, segments, fairness_margin, resamples, seed)


@part
def new_customers(shop: "Shop", sample_customers: int, resamples: int, seed: int) -> "Part":
    """The scorer for someone who has only rated a few products, and its accuracy from 3, 5 and 10."""
    from pipelines.studies.grocery.newcomers import welcome_newcomers

    return welcome_newcomers(shop, sample_customers, resamples, seed)


@part
def lists(shop: "Shop", recommender: "Recommender | None", list_length: int, long_tail: float) -> "Part":
    """Every customer's buy-again list and discovery list."""
    from pipelines.studies.grocery.delivery import deliver_lists

    return deliver_lists(shop, recommender, list_length, long_tail)


@part
def rules(shop: "Shop", segments: "Segments | None", min_support: float, min_count: int) -> "Part":
    """Pairs of products that are bought together, by everyone and in each segment."""
    from pipelines.studies.grocery.associations import find_rules

    return find_rules(shop, segments, min_support, min_count)


@part
def search(shop: "Shop") -> "Part":
    """The product search, compared with the classic one on test queries."""
    from pipelines.studies.grocery.finder import build_search

    return build_search(shop.catalogue)


@part
def hindsight(shop: "Shop", previous: "Study | None") -> "Part":
    """How the last release's lists fared against the orders that have come in since."""
    from pipelines.studies.grocery.hindsight import look_back

    return look_back(shop, previous)

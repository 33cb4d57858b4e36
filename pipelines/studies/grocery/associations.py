"""What is bought together, by everyone and in each segment, and whether that lasts."""

import numpy as np
import pandas as pd
from scipy import sparse

from pipelines.recommend.histories import Mask
from pipelines.recommend.rules import FALSE_DISCOVERY_RATE, count_together, lift_in, pair_rules
from pipelines.report.part import Block, Part, Section, Table
from pipelines.studies.grocery.listing import EVERYONE, MIN_BUYERS, each_pair_once
from pipelines.studies.grocery.segments import Segments
from pipelines.studies.grocery.shop import ANONYMOUS, Shop
from pipelines.tables.contract import has

LATER_SHARE = 0.3


def find_rules(shop: Shop, segments: Segments | None, min_support: float, min_count: int) -> Part:
    later = later_orders(shop.orders)
    groups = {EVERYONE: np.ones(len(later), bool)}
    if segments and len(segments.profile) > 1:
        for segment in segments.profile.segment:
            groups[segment] = shop.orders.customer.isin(np.flatnonzero(segments.labels == segment)).to_numpy()
    found = [
        _rules(shop, members, later, min_support, min_count).assign(segment=segment)
        for segment, members in groups.items()
    ]
    rules = _named(pd.concat(found, ignore_index=True), shop.catalogue)
    pairs = rules[(rules.segment == EVERYONE) & (rules.antecedent < rules.consequent)]
    blocks: list[Block] = [
        f"{len(pairs):,} pairs of products share at least {min_count:,} orders and {100 * min_support:g}% of all. "
        f"{pairs.significant.sum():,} of them go together more often than chance would have it, by Fisher's test with "
        f"false discoveries held to {FALSE_DISCOVERY_RATE:.0%}.",
        _replication(shop.baskets, later, min_support, min_count),
    ]
    for segment, theirs in rules[rules.significant].groupby("segment", sort=False):
        whose = segments.titles[segment] if segments and segment != EVERYONE else ""
        blocks.append(_strongest(theirs, f"Segment {whose}" if whose else "Everyone", 5 if whose else 12))
    limit = (
        "A rule says what is bought together, not what a promotion would sell. Its test treats orders as independent, "
        "so the habit of a few regular customers can pass it. The buyers column counts the people who have "
        "bought both products."
    )
    return Part(
        sections=[Section("Bought together", blocks)],
        tables={"rules": rules},
        deliverables=["rules"],
        metrics={"pairs": len(pairs)},
        limits=[limit]
        if len(rules)
        else ["No pair is frequent enough for a rule. Try a lower min_support or min_count."],
    )


def later_orders(orders: pd.DataFrame) -> Mask:
    """The newest orders by date, or else each customer's newest. None of them, if orders have no sequence."""
    if has(orders, "ordered_at"):
        return (orders.ordered_at > orders.ordered_at.quantile(1 - LATER_SHARE)).to_numpy()
    place = orders.groupby("customer").cumcount() / orders.groupby("customer").customer.transform("size")
    return ((place >= 1 - LATER_SHARE) & (orders.customer != ANONYMOUS)).to_numpy()


def _rules(shop: Shop, members: Mask, later: Mask, min_support: float, min_count: int) -> pd.DataFrame:
    rules = pair_rules(shop.baskets[members], min_support, min_count)
    sides = rules.antecedent.to_numpy(), rules.consequent.to_numpy()
    lift = pd.Series(lift_in(shop.baskets[members & later], *sides))
    # A weekly shopper's fixed list makes rules of its own. Counting people shows them up.
    bought = shop.histories.matrix[np.unique(shop.orders.customer[members & (shop.orders.customer != ANONYMOUS)])]
    anonymous = shop.baskets[members & (shop.orders.customer == ANONYMOUS).to_numpy()]
    rules = rules.assign(
        buyers=count_together(bought.sign(), *sides) + count_together(anonymous, *sides),
        lift_later=lift,
        holds_later=(lift > 1).astype("boolean").mask(lift.isna()),
    )
    # Clearest first. Lift alone favours the rarest pairs, so it is weighed by how many people it speaks for.
    clarity = np.minimum(rules["count"], rules.buyers) * np.log(rules.lift)
    return rules.iloc[np.lexsort((-rules.confidence, -clarity))]


def _replication(baskets: sparse.csr_array, later: Mask, min_support: float, min_count: int) -> str:
    """The published rules have seen the later orders, so the fair test finds rules again without them."""
    if not later.any():
        return "Orders have no dates or sequence, so rules could not be checked on later ones."
    early = pair_rules(baskets[~later], min_support, min_count).query("significant and antecedent < consequent")
    if early.empty:
        return "The earlier orders alone give no significant pair to check on the later ones."
    lift = np.nan_to_num(lift_in(baskets[later], early.antecedent.to_numpy(), early.consequent.to_numpy()))
    return (
        f"Of the {len(early):,} significant pairs found in earlier orders alone, {np.mean(lift > 1):.1%} still have a "
        f"lift above 1 in the {later.sum():,} later ones. Their median lift goes from {early.lift.median():.2f} to "
        f"{np.median(lift):.2f}."
    )


def _named(rules: pd.DataFrame, catalogue: pd.DataFrame) -> pd.DataFrame:
    sides = ("antecedent", "consequent")
    ids = {side: catalogue.product_id.array.take(rules[side]) for side in sides}
    names = {f"{side}_name": catalogue.name.array.take(rules[side]) for side in sides}
    first = ["segment", *ids, *names]
    return rules.assign(**ids, **names)[[*first, *rules.columns.difference(first, sort=False)]]


def _strongest(rules: pd.DataFrame, title: str, most: int) -> Table:
    best = each_pair_once(rules[rules.buyers >= MIN_BUYERS]).head(most)
    shown = {
        "who buys": best.antecedent_name,
        "also buys": best.consequent_name,
        "orders": best["count"],
        "buyers of both": best.buyers,
        "confidence": best.confidence.map("{:.0%}".format),
        "lift": best.lift,
        "lift in later orders": best.lift_later,
    }
    return Table(f"{title}: the clearest rules", pd.DataFrame(shown).dropna(axis=1, how="all"))

"""What the holdout says: the tests against buying again, the cost of the long tail, and who is served worse."""

import numpy as np
import pandas as pd

from pipelines.finding import Finding, figure
from pipelines.report import charts
from pipelines.report.part import Block, Part, Section, Table
from pipelines.report.sections import fairness
from pipelines.stats.fairness import audit
from pipelines.stats.gaps import Gap, paired_gap
from pipelines.studies.grocery.contest import MIN_CUSTOMERS, Contest, Recommender
from pipelines.studies.grocery.families import BUY_AGAIN, FAMILIES
from pipelines.studies.grocery.segments import Segments
from pipelines.studies.grocery.shop import Shop

BASELINE = BUY_AGAIN.name
TITLES = {family.name: family.title for family in FAMILIES}
MARGIN = 0.005  # of recall: a smaller gain is not worth a model
ACCURACY = {"recall_at_10": "Recall@10", "recall_at_20": "Recall@20", "ndcg_at_10": "NDCG@10", "ndcg_at_20": "NDCG@20"}
SPREAD = {
    "repeat_recall": "repeat products",
    "new_recall": "new products",
    "discovery_recall": "new, discovery list",
    "catalogue_coverage": "coverage",
    "popularity_bias": "popularity bias",
}


def judge_recommender(shop: Shop, recommender: Recommender | None, resamples: int, seed: int) -> Part:
    if recommender is None:
        return Part(limits=["Purchases have no customer_id, so there are no personal lists."])
    contest = recommender.contest
    if contest is None:
        why = f"Buy it again serves, untested: a test needs {MIN_CUSTOMERS} customers with three orders."
        return Part(limits=[why], summary=why)

    def gap(family: str, other: str, measure: str = "recall_at_10") -> Gap:
        ours, theirs = (contest.outcomes[name].by_customer[measure].dropna() for name in (family, other))
        return paired_gap(ours, theirs, alternative="greater", resamples=resamples, seed=seed)

    served, challenger = contest.search.chosen.family, contest.search.challenger.family
    gaps = {family: gap(family, BASELINE) for family in TITLES if family in contest.outcomes and family != BASELINE}
    findings = {
        "skill": beats(gaps[challenger], "Can the next basket be predicted better than by buy it again?", challenger),
        "classic": beats(gaps["rating_factors"], "Does the classic factorization beat buy it again?", "rating_factors"),
    }
    if contest.outcomes[served].by_customer.discovery_recall.count() >= MIN_CUSTOMERS:
        question = "Do discovery lists find a customer's new products better than popularity?"
        findings["discovery"] = beats(gap(served, "popularity", "discovery_recall"), question, served)

    overall = pd.DataFrame({family: outcome.overall for family, outcome in contest.outcomes.items()}).T
    overall = overall.sort_values("recall_at_10", ascending=False)
    overall["p_value"] = pd.Series({family: gap.p_value for family, gap in gaps.items()})
    limits = ["Lists are tested on what customers bought unprompted. Only an experiment shows what a coupon adds."]
    if contest.sampled < len(shop.customers):
        limits.append(
            f"Scorers were chosen and tested on a random {contest.sampled:,} of the {len(shop.customers):,} customers "
            "(sample_customers). The one that serves was then refitted on the whole shop."
        )
    return Part(
        findings=findings,
        sections=[Section("The next basket", _results(contest, overall, gaps)), _long_tail(contest.tail_cost)],
        tables={"accuracy": overall.rename_axis("scorer").reset_index(), "tail_cost": contest.tail_cost},
        searches={"next_basket": contest.search, "rating_factors": contest.rating_search},
        metrics=contest.outcomes[served].overall.to_dict() | {"baseline_recall_at_10": overall.recall_at_10[BASELINE]},
        limits=limits,
        summary=f"Lists come from the {TITLES[served]} scorer. Ten suggestions hold "
        f"{overall.recall_at_10[served]:.1%} of the average next basket, against "
        f"{overall.recall_at_10[BASELINE]:.1%} for buy it again.",
    )


def beats(gap: Gap, question: str, family: str) -> Finding:
    evidence = (
        f"Recall@10 is {figure(gap.inside)} for {TITLES[family]} against {figure(gap.rest)}, over {gap.n:,} customers: "
        f"a gain of {figure(gap.effect)} ({gap.interval})."
    )
    return gap.finding(question, evidence, MARGIN)


def _results(contest: Contest, overall: pd.DataFrame, gaps: dict[str, Gap]) -> list[Block]:
    shown = overall.rename(index=TITLES).rename_axis("scorer")
    gains = pd.DataFrame({TITLES[name]: (gap.effect, gap.low, gap.high) for name, gap in gaps.items()}).T
    gains = gains.set_axis(["value", "low", "high"], axis=1).sort_values("value", ascending=False)
    rmse = contest.rating_search
    return [
        f"The last order of each of {len(contest.tested):,} customers was held out, and the whole catalogue was ranked "
        "from their earlier orders. Recall is the share of that order which a list holds. Settings were chosen before "
        "this, on the order before.",
        Table(
            "Accuracy on last orders",
            shown[[*ACCURACY, "p_value"]].rename(columns=ACCURACY | {"p_value": "p"}).reset_index(),
            "p is from a paired test that Recall@10 is above that of buy it again, before any adjustment.",
        ),
        charts.intervals("Gain over buy it again", gains, x="Recall@10, with its 95% interval", mark=0),
        Table(
            "Repeats, discoveries and spread",
            shown[list(SPREAD)].rename(columns=SPREAD).reset_index(),
            "Recall@10 of products that the customer had and had not bought before; a discovery list holds only the "
            "latter. Coverage is the share of the catalogue offered to anyone. A bias of 2 means that the products "
            "offered sell twice as often as those bought.",
        ),
        f"The classic method treats purchase counts as ratings from 1 to 5. Its RMSE on hidden counts is "
        f"{figure(rmse.best('rating_factors').score)}, against {figure(rmse.best('mean').score)} for their mean. That "
        "measures only products that the customer is known to buy, so it says little about the quality of a list.",
    ]


def _long_tail(cost: pd.DataFrame) -> Section:
    cost = cost.set_index("long_tail")
    free, forced = cost.iloc[0], cost.iloc[2]
    text = (
        f"Unforced, {free.in_tail:.0%} of suggestions come from the long tail. With long_tail = {forced.name}, every "
        f"list has at least that share: Recall@10 goes from {free.recall_at_10:.3f} to {forced.recall_at_10:.3f}, and "
        f"the share of the catalogue on offer from {free.catalogue_coverage:.1%} to {forced.catalogue_coverage:.1%}."
    )
    accuracy = charts.lines("What it costs", {"recall": cost.recall_at_10}, x="long_tail", y="Recall@10")
    reach = charts.lines(
        "What it gains", {"coverage": cost.catalogue_coverage}, x="long_tail", y="catalogue on offer", percent=True
    )
    return Section("The long tail", [text, accuracy, reach])


def audit_recommender(
    shop: Shop, recommender: Recommender | None, segments: Segments | None, margin: float, resamples: int, seed: int
) -> Part:
    """Recall@10 of the scorer that serves, by length of history and by segment."""
    contest = recommender.contest if recommender else None
    if contest is None:
        return Part()
    earlier = shop.histories.n_visits[contest.tested] - 1
    lengths = ["1 to 3 orders", "4 to 7 orders", "8 to 24 orders", "over 24 orders"]
    groups = {"history": pd.cut(earlier, [0, 3, 7, 24, np.inf], labels=lengths)}
    if segments:
        groups["segment"] = segments.labels.iloc[contest.tested].map(segments.titles)
    ours, theirs = (
        contest.outcomes[name].by_customer.recall_at_10 for name in (contest.search.chosen.family, BASELINE)
    )
    audits = [
        audit(
            name,
            group,
            ours,
            theirs,
            statistic="mean",
            measure="Recall@10",
            margin=margin,
            resamples=resamples,
            seed=seed,
        )
        for name, group in groups.items()
    ]
    return fairness(audits, "Small, steady baskets are easier to predict, so compare each group with buy it again too.")

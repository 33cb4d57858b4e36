"""What the scores look like: their skew, critics against users, fame against quality, and sparsity."""

import numpy as np
import pandas as pd

from pipelines.finding import Finding, figure
from pipelines.report import charts
from pipelines.report.part import Block, Chart, Part, Section, Table
from pipelines.stats.gaps import group_gap, paired_gap
from pipelines.studies.media.scales import ROLES, Role, Scale
from pipelines.studies.media.scores import Scores

_LEAST_TITLES = 20
_LEAST_FOR_A_MEAN = 3
_MARGIN_POINTS = 2
_FILTERS = ((2, 1), (2, 5), (5, 5), (10, 10))  # the least scores for a reviewer, and for a title


def title_table(catalogue: pd.DataFrame, scores: Scores) -> pd.DataFrame:
    """The catalogue with each role's mean score and count, and `mean_score`: of all reviews, on the common range."""
    titles = catalogue.copy()
    for role in ROLES:
        given = _of(scores, role).groupby("item").given
        titles[f"{role}_score"] = given.mean()
        titles[f"n_{role}_reviews"] = given.size().reindex(titles.index, fill_value=0)
    scale = scores.scales[scores.role]
    titles["mean_score"] = (scale.low + (scale.high - scale.low) * scores.rows.groupby("item").share.mean()).round(9)
    return titles


def explore(catalogue: pd.DataFrame, scores: Scores, resamples: int, seed: int) -> Part:
    titles = title_table(catalogue, scores).iloc[:-1]
    roles = [role for role in ROLES if titles[f"n_{role}_reviews"].any()]
    percent = {
        role: 100 * scores.scales[role].share(titles[f"{role}_score"][titles[f"n_{role}_reviews"] >= _LEAST_FOR_A_MEAN])
        for role in ROLES
    }
    blocks: list[Block] = [_overview(titles, scores, roles)]
    blocks += [_distribution(_of(scores, role).given, role, scores.scales[role]) for role in roles]
    findings, limits = {}, []

    for role in roles:
        counts = titles[f"n_{role}_reviews"][percent[role].index]
        if min((counts > counts.median()).sum(), (counts <= counts.median()).sum()) >= _LEAST_TITLES:
            chart, findings[f"fame_{role}s"] = _fame(counts, percent[role], role, resamples, seed)
            blocks.append(chart)

    both = pd.DataFrame(percent).dropna()
    if len(both) >= _LEAST_TITLES:
        chart, findings["critics_against_users"] = _agreement(both, resamples, seed)
        blocks.append(chart)
    else:
        limits.append(
            f"Critics and users are not compared: that needs {_LEAST_TITLES} titles with {_LEAST_FOR_A_MEAN} scores "
            f"from each, and there are {len(both)}."
        )

    sparsity = pd.concat([_sparsity(_of(scores, role), role) for role in roles], ignore_index=True)
    shown = sparsity.assign(filled=sparsity.filled.map("{:.2%}".format))
    blocks.append(
        Table("Sparsity after each filter", shown, "The models use every score: these filters only describe.")
    )
    return Part(findings, [Section("The scores", blocks)], {"titles": titles, "sparsity": sparsity}, limits=limits)


def _of(scores: Scores, role: Role) -> pd.DataFrame:
    return scores.rows[scores.rows.is_critic == (role == "critic")]


def _overview(titles: pd.DataFrame, scores: Scores, roles: list[Role]) -> str:
    given = " and ".join(
        f"{len(_of(scores, role)):,} scores from {(scores.reviewers.role == role).sum():,} {role}s" for role in roles
    )
    types = ", ".join(f"{name} {n:,}" for name, n in titles.type.value_counts().head(6).items())
    return (
        f"There are {given}. Of {len(titles):,} titles{f' ({types})' if types else ''}, "
        f"{titles.mean_score.count():,} have a score and {titles.summary.count():,} a summary."
    )


def _distribution(given: pd.Series, role: Role, scale: Scale) -> Chart:
    skew = f", skew {given.skew():.2f}" if given.nunique() > 2 else ""
    caption = (
        f"Mean {figure(given.mean())}, median {figure(given.median())}{skew}. {(given == scale.high).mean():.0%} are "
        f"{scale.high:g} and {(given == scale.low).mean():.0%} are {scale.low:g}, which is a real score."
    )
    steps = scale.high - scale.low if scale.high - scale.low <= 20 and (given % 1 == 0).all() else 20
    half_step = (scale.high - scale.low) / steps / 2
    bins = np.linspace(scale.low - half_step, scale.high + half_step, int(steps) + 2)
    return charts.histogram(f"{role.capitalize()}s' scores", given, x="score", y="reviews", bins=bins, caption=caption)


def _fame(counts: pd.Series, percent: pd.Series, role: Role, resamples: int, seed: int) -> tuple[Chart, Finding]:
    gap = group_gap(percent, counts > counts.median(), resamples=resamples, seed=seed)
    finding = gap.finding(
        f"Do {role}s score much-reviewed titles differently?",
        f"Titles with over {figure(counts.median())} {role} reviews average {figure(gap.inside)}% of the scale against "
        f"{figure(gap.rest)}% for the others, a gap of {figure(gap.effect)} points ({gap.interval}).",
        _MARGIN_POINTS,
    )
    chart = charts.scatter(
        f"Number of {role} reviews against quality",
        counts,
        percent,
        x="reviews of the title",
        y="mean score, % of the scale",
        log_x=True,
        caption=f"Titles with at least {_LEAST_FOR_A_MEAN} scores.",
    )
    return chart, finding


def _agreement(both: pd.DataFrame, resamples: int, seed: int) -> tuple[Chart, Finding]:
    gap = paired_gap(both.critic, both.user, resamples=resamples, seed=seed)
    finding = gap.finding(
        "Do critics and users score the same titles differently?",
        f"On {len(both):,} titles critics average {figure(gap.inside)}% of their scale and users {figure(gap.rest)}%, "
        f"a gap of {figure(gap.effect)} points ({gap.interval}).",
        _MARGIN_POINTS,
    )
    caption = f"Their correlation is {both.critic.corr(both.user):.2f}." if both.nunique().min() > 1 else ""
    chart = charts.scatter(
        "Critics against users", both.critic, both.user, x="critics' mean, %", y="users' mean, %", caption=caption
    )
    return chart, finding


def _sparsity(rows: pd.DataFrame, role: Role) -> pd.DataFrame:
    def describe(name: str, kept: pd.DataFrame) -> dict[str, object]:
        people, items = kept.person.nunique(), kept.item.nunique()
        sizes = {"scores": len(kept), "reviewers": people, "titles": items}
        return {"role": role, "filter": name, **sizes, "filled": len(kept) / max(1, people * items)}

    rows = rows[["person", "item"]]
    steps = [describe("none", rows)]
    for per_person, per_item in _FILTERS:
        # Dropping a title can take a reviewer under the bar, so repeat until nothing moves.
        while (thin := (_counts(rows.person) < per_person) | (_counts(rows.item) < per_item)).any():
            rows = rows[~thin]
        steps.append(describe(f"at least {per_person} for each reviewer and {per_item} for each title", rows))
    return pd.DataFrame(steps)


def _counts(codes: pd.Series) -> np.ndarray:
    return np.bincount(codes)[codes]

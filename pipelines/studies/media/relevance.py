"""How good the lists and neighbours are, with some to look at."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pipelines.finding import Finding, figure
from pipelines.recommend.correlation import MOST_ITEMS
from pipelines.report import charts
from pipelines.report.part import Block, Part, Section, Table
from pipelines.stats.fairness import audit
from pipelines.stats.gaps import paired_gap
from pipelines.studies.media.accuracy import audited, by_thirds
from pipelines.studies.media.content import BOTH, CHANCE, ENCODER, METHODS, TFIDF, Space
from pipelines.studies.media.mixing import CLASSIC, COLLABORATIVE_ONLY, HYBRID, POPULARITY, K, Mix
from pipelines.studies.media.visitors import LEAST_VISITORS, MOST_KNOWN

_TITLES = {method.name: method.title for method in METHODS}
_SOURCES = {"summary": "summaries", "critics": "critics' reviews"}
_NEGLIGIBLE_SHARE = 0.05
_SHOWN_WORDS, _COMMON_WORDS = 6, 60


def list_quality(mix: Mix, margin: float, resamples: int, seed: int) -> Part:
    ranking = mix.ranking
    if ranking is None or mix.search is None:
        why = f"That needs {LEAST_VISITORS} reviewers with a training score and a held-out title that they liked."
        return Part(limits=[f"The lists are untested, and the hybrid has its starting weights. {why}"])
    ndcg = ranking.ndcg

    def versus(question: str, other: str) -> Finding:
        gap = paired_gap(ndcg[HYBRID], ndcg[other], alternative="greater", resamples=resamples, seed=seed)
        evidence = (
            f"NDCG@{K} is {figure(gap.inside)} for the hybrid against {figure(gap.rest)} for {other}, a gap of "
            f"{figure(gap.effect)} ({gap.interval})."
        )
        return gap.finding(question, evidence, _NEGLIGIBLE_SHARE * gap.rest)

    findings = {
        "lists_skill": versus("Are the hybrid's lists better than the most reviewed titles?", POPULARITY),
        "lists_beat_classic": versus(
            "Are the hybrid's lists better than the classic methods'?", ndcg[list(CLASSIC)].mean().idxmax()
        ),
    }
    if COLLABORATIVE_ONLY in ndcg:
        findings["content_helps"] = versus("Does content add to the collaborative signals?", COLLABORATIVE_ONLY)
    serves = HYBRID if mix.is_personal else POPULARITY
    fairness = audit(
        "visitor activity",
        by_thirds(ranking.activity),
        ndcg[serves],
        ndcg[POPULARITY],
        statistic="mean",
        measure=f"NDCG@{K}",
        margin=margin,
        resamples=resamples,
        seed=seed,
    )
    headings = {
        "ndcg": f"NDCG@{K}",
        "recall": f"recall@{K}",
        "catalogue_coverage": "share of titles offered",
        "popularity_bias": "popularity bias",
    }
    blocks: list[Block] = [
        f"{len(ndcg):,} reviewers stand in for visitors. Each shows up to {MOST_KNOWN} training scores and gets {K} "
        "titles from the whole catalogue. A hit is a held-out title that they scored above the average.",
        Table(
            "Lists on the holdout",
            ranking.table.rename(columns=headings),
            "Variety collapses editions and caps franchises, as served lists do. A popularity bias of 1 offers titles "
            "as widely reviewed as those that people liked.",
        ),
        charts.bars(f"NDCG@{K}", ndcg.mean().sort_values(ascending=False)),
        charts.bars(
            "What moves the hybrid",
            mix.influence,
            percent=True,
            caption="Each signal's spread over titles, times the weight learned on validation.",
        ),
    ]
    gaps = audited([fairness])
    blocks += [block for section in gaps.sections for block in section.blocks]
    limits = [
        "Lists are judged by what people went on to review and like, which favours well-known titles.",
        *gaps.limits,
    ]
    if ranking.n_scored_titles > MOST_ITEMS:
        limits.append(
            f"Correlation predicts among the {MOST_ITEMS:,} most reviewed titles, and finds neighbours for all."
        )
    by_method = ranking.table.set_index("method")
    return Part(
        {**findings, **gaps.findings},
        [Section("Recommending titles", blocks)],
        {"list_quality": ranking.table},
        searches={"lists": mix.search},
        metrics={f"{name}_at_{K}": float(by_method[name][serves]) for name in ("ndcg", "recall")},
        limits=limits,
        summary=f"The hybrid's lists reach an NDCG@{K} of {figure(ndcg[HYBRID].mean())} against "
        f"{figure(ndcg[POPULARITY].mean())} for the most reviewed titles"
        + ("." if mix.is_personal else ", which serve because the hybrid did not beat them on validation."),
    )


def content_quality(spaces: Mapping[str, Space | None]) -> Part:
    texts: list[Block] = []
    figures: list[Block] = []
    tables: list[Block] = []
    limits, searches = [], {}
    for name, space in spaces.items():
        source = _SOURCES[name]
        if space is None:
            limits.append(f"Fewer than two titles have {source}, so there are no neighbours by {name}.")
            continue
        texts.append(f"{space.n_titles:,} titles have {source}, which are compared by {_TITLES[space.method]}.")
        if space.search:
            searches[f"neighbours_by_{name}"] = space.search
            found = pd.Series({_TITLES[trial.candidate.family]: abs(trial.score) for trial in space.search.trials})
            caption = f"Judged on {space.search.split}."
            figures.append(charts.bars(f"Neighbours by {source}", found, x="NDCG@50", caption=caption))
            if "reference" in space.search.best(TFIDF).tags:
                limits.append(
                    f"Most titles with {source} are of types that nobody reviewed, where neighbours cannot be tested. "
                    "Shared words alone cross types poorly, so only methods with the encoder may serve."
                )
            if space.search.chosen.family == CHANCE:
                limits.append(f"Neighbours by {source} did no better than chance at finding what people liked.")
        else:
            limits.append(f"Too few people liked two titles with {source} to compare the ways of reading them.")
        if space.method in (ENCODER, BOTH):
            limits.append(f"The encoder reads only the opening of {source}, and few passages for each title.")
        if space.n_shortened:
            limits.append(f"For {space.n_shortened:,} titles, the {source} are long and only part is read.")
        if len(words := _word_examples(space)):
            tables.append(Table(f"Similar words in {source}", words, "Frequent words and their neighbours by Doc2Vec."))
    sections = [Section("Content", [*texts, *figures, *tables])] if texts else []
    return Part(sections=sections, searches=searches, limits=limits)


def _word_examples(space: Space) -> pd.DataFrame:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    model = space.words
    frequent = (model.words[row] for row in np.argsort(-model.counts, kind="stable"))
    words = [word for word in frequent if len(word) > 4 and word not in ENGLISH_STOP_WORDS][:_COMMON_WORDS]
    shown = words[:: max(1, len(words) // _SHOWN_WORDS)][:_SHOWN_WORDS]
    return pd.DataFrame({"word": shown, "nearest": [", ".join(model.similar_words(word, 6).word) for word in shown]})

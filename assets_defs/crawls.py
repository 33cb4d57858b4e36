"""An asset for each site that a study crawls, and a job for each stage of a site that offers them."""

from collections.abc import Mapping
from dataclasses import dataclass

import dagster as dg

from assets_defs.build import Outcome, Run, Work, build_asset
from assets_defs.resources import group_of
from pipelines.project import Project, StudyConfig
from pipelines.secrets import redacted, with_secrets
from pipelines.settings import PalateError
from pipelines.tables.crawl import Crawl
from scrapers.plan import Plan


@dataclass(frozen=True)
class SharedCrawl:
    """One crawl, the name of its asset, and the tables that it serves."""

    name: str
    plan: Plan
    tables: tuple[str, ...]


def crawls_of(study: StudyConfig) -> list[SharedCrawl]:
    sharing: dict[str, dict[str, Crawl]] = {}
    for table, origin in study.origins.items():
        if isinstance(origin, Crawl):
            sharing.setdefault(Plan(origin, study.project.root).key, {})[table] = origin
    shared = []
    for crawls in sharing.values():
        name = "crawl" if len(sharing) == 1 else f"crawl_{next(iter(crawls))}"
        shared.append(SharedCrawl(name, Plan(_merged(crawls), study.project.root), tuple(crawls)))
    return shared


def crawl_names(study: StudyConfig) -> dict[str, str]:
    """For each crawled table, the asset that it comes from."""
    return {table: shared.name for shared in crawls_of(study) for table in shared.tables}


def crawl_assets(study: StudyConfig) -> list[dg.AssetsDefinition]:
    return [_crawl_asset(study, shared) for shared in crawls_of(study)]


def crawl_jobs(study: StudyConfig) -> list[dg.JobDefinition]:
    """They fill the crawl store, for the study's next run to take up."""
    return [
        _stage_job(study, shared, stage)
        for shared in crawls_of(study)
        for stage in shared.plan.site.jobs(shared.plan.crawl)
    ]


def _merged(crawls: Mapping[str, Crawl]) -> Crawl:
    """The slowest pace, all the hosts, and each other setting from whichever table gives it."""
    given: dict[str, object] = {}
    for crawl in crawls.values():
        for name, value in crawl.model_dump(exclude_unset=True, exclude={"delay_s", "hosts"}).items():
            if given.setdefault(name, value) != value:
                raise PalateError(f"{' and '.join(crawls)} come from one crawl, but differ in `{name}`. Give it once.")
    given["delay_s"] = max(crawl.delay_s for crawl in crawls.values())
    given["hosts"] = tuple(host for crawl in crawls.values() for host in crawl.hosts)
    return Crawl.model_validate(given)


def _crawl_asset(study: StudyConfig, shared: SharedCrawl) -> dg.AssetsDefinition:
    crawl, root = shared.plan.crawl, study.project.root

    def do() -> Outcome:
        from scrapers.crawl import run_crawl, stored_rows

        context, store = dg.AssetExecutionContext.get(), _store_url(study.project)

        def observe(done: int, known: int) -> None:
            context.log_event(dg.AssetObservation(context.asset_key, metadata={"pages done": done, "pages": known}))

        statistics = run_crawl(crawl, store, root, shared.tables, on_progress=observe)
        return Outcome(
            {table: stored_rows(crawl, store, root, table) for table in shared.tables}, statistics.metadata()
        )

    def plan(run: Run) -> Work:
        return Work(do)

    description = f"The {' and '.join(shared.tables)} of {shared.plan.label}. Each run fetches what has changed."
    return build_asset(study, shared.name, plan, description=description, kinds={"scrapy"})


def _stage_job(study: StudyConfig, shared: SharedCrawl, stage: str) -> dg.JobDefinition:
    name = f"{group_of(study)}_{shared.name}_{stage}"

    @dg.op(name=f"{name}_pages")
    def crawl_stage(context: dg.OpExecutionContext) -> None:
        from scrapers.crawl import run_crawl

        try:
            statistics = run_crawl(shared.plan.crawl, _store_url(study.project), study.project.root, stage=stage)
        except PalateError as error:
            raise dg.Failure(redacted(str(error)), allow_retries=False) from None
        context.add_output_metadata(statistics.metadata())

    description = f"Crawl only this stage of {shared.plan.label}: {stage.replace('_', ' ')}."

    @dg.job(name=name, description=description, executor_def=dg.in_process_executor)
    def job() -> None:
        crawl_stage()

    return job


def _store_url(project: Project) -> str:
    from scrapers.store import configured_store, default_store

    url = project.settings.crawl_store
    return configured_store(with_secrets(url), project.root) if url else default_store(project.state)

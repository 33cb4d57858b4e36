import json

import dagster as dg
import pytest

from assets_defs.crawls import crawl_assets, crawl_jobs, crawl_names, crawls_of
from assets_defs.resources import resources
from pipelines.project import Project
from pipelines.settings import PalateError


def study_of(folder, kind, sources):
    tables = "".join(f"tables.{table} = {{ {source} }}\n" for table, source in sources.items())
    (folder / "palate.toml").write_text(f'[study.s]\nkind = "{kind}"\n{tables}')
    return Project.load(folder).study("s")


def test_one_crawl_serves_two_tables_and_runs_twice_in_one_process(site, tmp_path):
    paths = site.add_recipes(3)
    source = f'crawl = "{site.url}/sitemap.xml", delay_s = 0'
    study = study_of(tmp_path, "ratings", {"recipes": source, "reviews": f"{source}.01"})
    assert crawl_names(study) == {"recipes": "crawl", "reviews": "crawl"}

    first, second = (dg.materialize(crawl_assets(study), resources=resources(study.project)) for _ in range(2))

    assert site.paths("/r/") == paths * 2
    before, after = (result.output_for_node("s__crawl") for result in (first, second))
    assert [json.loads(line)["name"] for line in after.load()["recipes"].splitlines()] == [
        f"Recipe {n}" for n in range(3)
    ]
    assert before.record.digests == after.record.digests  # So the tables downstream are skipped.
    assert second.asset_materializations_for_node("s__crawl")[0].metadata["rows of recipes"].value == 3


def test_tables_that_share_a_crawl_share_their_settings(tmp_path):
    start = 'crawl = "https://example.com/sitemap.xml"'
    sources = {"recipes": f'{start}, hosts = ["a.example.com"], contact = "me"', "reviews": f"{start}, delay_s = 2"}

    (shared,) = crawls_of(study_of(tmp_path, "ratings", sources))

    assert (shared.plan.crawl.hosts, shared.plan.crawl.contact, shared.plan.crawl.delay_s) == (
        ("a.example.com",),
        "me",
        2,
    )
    with pytest.raises(PalateError, match="differ in `contact`"):
        crawls_of(study_of(tmp_path, "ratings", sources | {"reviews": f'{start}, contact = "you"'}))


def test_the_twelve_jobs_are_offered_only_for_metacritic(site, tmp_path):
    recipes = study_of(tmp_path, "blend", {"recipes": f'crawl = "{site.url}/sitemap.xml"'})
    assert crawl_jobs(recipes) == []

    source = f'crawl = "{site.url}", site = "metacritic.com", delay_s = 0'
    jobs = {job.name: job for job in crawl_jobs(study_of(tmp_path, "media", {"items": source, "user_reviews": source}))}
    assert len(jobs) == 12 and site.asked == []

    result = jobs["s_crawl_shows_lists"].execute_in_process(raise_on_error=False)

    assert "HTTP 404" in result.failure_data_for_node("s_crawl_shows_lists_pages").error.message
    assert len(site.paths("/finder")) == 1 and "mcoTypeId=1&" in site.paths("/finder")[0]

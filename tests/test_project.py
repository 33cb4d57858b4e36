import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest

from assets_defs.definitions import definitions
from docs.generate import pages
from palate import PalateError
from palate.demo import write_demo
from pipelines.project import Project

ROOT = Path(__file__).parent.parent
STUDY = '[study.s]\nkind = "ratings"\ntables.recipes = "recipes.csv"\n'


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[study.s\n", "not valid TOML"),
        ("[studies.s]\n", "Did you mean 'study'"),
        ("[study.s]\n", "It needs a kind"),
        ('[study.s]\nkind = "rating"\n', "Did you mean 'ratings'"),
        ('[study."a b"]\nkind = "ratings"\n', "name starts with a letter"),
        ('[study.s]\nkind = "ratings"\n', "The recipes table needs a source"),
        (STUDY + "sede = 1\n", r"\[study.s\]: There is no setting 'sede'. Did you mean 'seed'"),
        (STUDY + 'seed = "one"\n', "seed: Input should be a valid integer"),
        (STUDY + 'tables.review = "x.csv"\n', "Did you mean 'reviews'"),
        (STUDY + 'tables.reviews = { path = "x.csv", colums = {} }\n', "tables.reviews: .* Did you mean 'columns'"),
        (STUDY + 'layout = "food.com"\n', "Did you mean 'foodcom'"),
        (STUDY + 'schedule = "mondays"\n', "cron"),
    ],
)
def test_a_mistake_in_the_settings_is_named(workspace, settings, message):
    with pytest.raises(PalateError, match=message):
        project = Project.load(workspace.write(settings).root)
        definitions(project, project.studies.values())


def test_every_asset_is_described_and_every_table_has_a_blocking_check(tmp_path):
    project = write_demo(tmp_path)
    defs = definitions(project, project.studies.values())
    dg.Definitions.validate_loadable(defs)
    assert all(spec.description for spec in defs.resolve_all_asset_specs())
    checked = {tuple(check.asset_key.path) for asset in defs.assets for check in asset.check_specs if check.blocking}
    assert checked == {(study.name, table) for study in project.studies.values() for table in study.origins}


def test_the_demo_does_not_overwrite_a_project(workspace):
    with pytest.raises(PalateError, match="a project of your own"):
        write_demo(workspace.write(STUDY).root)


@pytest.mark.parametrize(
    ("program", "unwanted"),
    [
        ("import palate.cli", "pandas pydantic dagster mlflow great_expectations scrapy flask"),
        ("import palate.definitions", "sklearn lightgbm numba matplotlib mlflow great_expectations scrapy"),
        (
            "from pipelines.studies import kinds; list(map(kinds.study_class, kinds.KINDS))",
            "sklearn matplotlib dagster mlflow great_expectations gensim torch",
        ),
    ],
)
def test_heavy_libraries_load_only_when_there_is_work_for_them(tmp_path, program, unwanted):
    command = [sys.executable, "-c", f"{program}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()
    assert not set(unwanted.split()) & set(loaded)


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*/palate.toml")), ids=lambda path: path.parent.name)
def test_the_examples_are_valid(example):
    assert Project.load(example.parent).studies


def test_the_reference_pages_are_current():
    assert {path: path.read_text("utf-8") for path in pages()} == pages(), "Run `make docs`."

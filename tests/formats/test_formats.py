import json
import tarfile
from pathlib import Path

import numpy as np
import pytest

import palate
from pipelines.project import Project
from pipelines.store import releases
from scrapers import store
from scrapers.crawl import stored_rows
from tests.formats.keep import answers

KEPT = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(scope="module", params=KEPT, ids=lambda path: path.name)
def project(request, tmp_path_factory):
    with tarfile.open(request.param) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("kept"), filter="data")
    return Project.load(folder)


def test_the_current_formats_are_kept():
    assert f"release-{releases.FORMAT}-crawl-{store.FORMAT}.tar.xz" in [path.name for path in KEPT]


def test_a_kept_release_opens_whole(project):
    studies = palate.load(project.root)
    assert list(studies) == list(project.studies)
    for study in studies.values():
        assert study.accounts and study.searches and study.headline
        assert all(finding.statement for finding in study.findings.values())
        assert sum(len(study.table(name)) for name in study.tables)


def test_its_models_answer_as_they_did(project):
    before = json.loads((project.state / "answers.json").read_text())
    for now, then in zip(answers(project.root), before, strict=True):
        np.testing.assert_allclose(np.array(now, float), np.array(then, float), rtol=1e-3, atol=1e-5)


def test_a_kept_crawl_store_gives_its_rows(project):
    study = project.study("cookies")
    rows = stored_rows(study.origins["recipes"], store.default_store(project.state), project.root, "recipes")
    assert len(rows.splitlines()) == study.current().accounts["recipes"].read > 0

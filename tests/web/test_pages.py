import re
from datetime import UTC, datetime, timedelta

import pytest

from palate.web.app import create_app
from palate.web.drafts import read_draft
from palate.web.guards import Access
from palate.web.runs import open_run_log
from palate.web.served import Library
from palate.web.wording import ago

MARKUP = '"><marquee>'


def pages(everything):
    return [
        (f"/{name}/{method.name}", method)
        for name, served in everything.library.served.items()
        for method in served.methods.values()
    ]


def test_every_method_has_a_page(client, everything):
    for path, _ in pages(everything):
        reply = client.get(path)
        assert reply.status_code == 200, path
        assert not re.search(r'(src|href|action)="(https?:)?//', reply.text) or "/blend/" in path


def test_what_is_typed_stays_text_and_never_breaks_a_page(client, everything):
    for path, method in pages(everything):
        names = [one.name + "[x]" * (one.shape == "map") for one in method.parameters]
        for query in [*({name: MARKUP} for name in [*names, "text"]), dict.fromkeys(names, MARKUP)]:
            reply = client.get(path, query_string=query)
            assert reply.status_code in (200, 400), (path, query)
            assert "<marquee" not in reply.text, (path, query)


def test_a_refused_question_keeps_its_form(client):
    reply = client.get("/grocery/search?text=milk&k=0")
    assert reply.status_code == 400
    assert 'value="milk"' in reply.text
    assert "greater than or equal to 1" in reply.text


def test_data_stays_text_in_pages_and_spreadsheets(storage):
    copy = storage("grocery", "blend")
    copy.republish("grocery", {"summary": MARKUP}, products=lambda rows: rows.assign(name="=" + MARKUP))
    copy.republish(
        "blend",
        outliers=lambda rows: rows.assign(url=["javascript:go()", "https://example.com/"] + [None] * (len(rows) - 2)),
    )
    client = copy.open()
    for path in ("/", "/grocery/search?text=milk", "/grocery/to_rate?ratings[1]=5", "/grocery/recommend?customer=3"):
        page = client.get(path).text
        assert "<marquee" not in page
        assert "&lt;marquee" in page
    assert "\"'=" in client.get("/api/grocery/search.csv?text=milk").text
    outliers = client.get("/blend/outliers").text
    assert "javascript:" not in outliers
    assert 'href="https://example.com/"' in outliers


def test_home_shows_the_verdict_the_last_run_and_its_links(demo, monkeypatch):
    monkeypatch.setenv("PALATE_DAGSTER_UI", "http://127.0.0.1:3001")
    monkeypatch.setenv("PALATE_MLFLOW_UI", "http://127.0.0.1:5001")
    root, study = str(demo("ratings").root), demo("ratings").study
    library = Library(root)
    library.refresh()
    client = create_app(library, Access(), open_run_log(root)).test_client()
    home = client.get("/").text
    assert study.findings["skill"].question in home
    assert study.release.manifest["last_date"] in home
    assert "succeeded" in home
    assert f"http://127.0.0.1:3001/runs/{study.release.manifest['dagster_run_id']}" in home
    assert "http://127.0.0.1:5001/#/experiments/" in home
    assert client.get(f"/{study.name}/report").data == study.release.read("report.html")


def test_a_study_without_a_release_says_what_to_do(workspace):
    library = Library(str(workspace.demo("tabular").root))
    library.refresh()
    client = create_app(library, Access()).test_client()
    assert "palate run cafes" in client.get("/").text
    assert client.get("/cafes/predict").status_code == 404


@pytest.mark.parametrize(
    "text",
    [
        "# Oat rounds\nCrisp at the edge.\n\n## Ingredients\n- 1.5 cups oats\n- salt\nTotal time: 1 hr 5 min\n"
        "Method:\n1. Mix.\n2) Bake 10 minutes",
        "Oat rounds\nCrisp at the edge.\nReady in 65 minutes\n1.5 cups oats\nsalt\nMix.\nBake 10 minutes",
    ],
)
def test_a_pasted_recipe_is_sorted_with_or_without_headings(text):
    assert read_draft(text) == {
        "name": "Oat rounds",
        "description": "Crisp at the edge.",
        "ingredients": "1.5 cups oats\nsalt",
        "minutes": "65",
        "steps": "Mix.\nBake 10 minutes",
    }


@pytest.mark.parametrize(
    ("days", "words"), [(0, "just now"), (1.5, "1 day ago"), (45, "45 days ago"), (800, "2 years ago")]
)
def test_ages_are_worded(days, words):
    assert ago(datetime.now(UTC) - timedelta(days=days)) == words

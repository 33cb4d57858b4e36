import pytest
from mlflow import MlflowClient

from pipelines.settings import PalateError


@pytest.fixture(scope="module")
def published(demo):
    return demo("blend")


def test_a_crawled_site_becomes_cards(published):
    study = published.study
    recipes, blends = study.table("recipes"), study.table("blends")
    assert (len(recipes), recipes.is_outlier.sum()) == (49, 3)
    assert recipes.cluster.value_counts().to_dict() == {1: 22, 2: 14, 3: 10}
    assert blends.text[blends.ingredient == "egg"].tolist() == ["2 eggs"] * 3
    assert next(iter(study.findings)) == "rating_instant_coffee"
    report = (published.config.reports / "report.html").read_text()
    assert "has not been baked" in report and "family tree" in report


def test_a_card_scales_and_comes_in_grams(published):
    study = published.study
    usual, larger = study.card(), study.card(1, batch=1.4, units="grams")
    assert larger.attrs["title"] == study.styles().name[0] == "Classic chocolate chip cookies"
    assert larger.grams.sum() == pytest.approx(1.5 * usual.grams.sum(), rel=0.05)
    assert larger.text[~larger.text.str.contains(" g ")].tolist() == ["3 eggs"]
    assert "1.5 times the usual batch" in larger.attrs["note"] and "350 °F (175 °C)" in usual.attrs["note"]


@pytest.mark.parametrize(("asked", "message"), [({"blend": 9}, "The last is 3"), ({"batch": 0}, "batch")])
def test_a_card_that_cannot_be_made_says_why(published, asked, message):
    with pytest.raises(PalateError, match=message):
        published.study.card(**asked)


def test_serves_the_outliers_and_the_dendrogram(published):
    assert published.study.outliers().reason.str.contains("packaged mix").sum() == 1
    assert published.study.dendrogram.startswith("<svg")


def test_the_choice_of_k_is_in_mlflow(published):
    client = MlflowClient(f"sqlite:///{published.root}/.palate/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name(published.config.name).experiment_id])
    assert [run.data.metrics["k"] for run in runs if "k" in run.data.metrics] == [3]
    assert {run.data.params["k"] for run in runs} >= set("123456")


def test_an_unknown_locale_is_refused_before_any_work(workspace):
    workspace.write('[study.s]\nkind = "blend"\nlocale = "klingon"\ntables.recipes = "recipes.csv"')
    with pytest.raises(PalateError, match="locale: Unknown locale"):
        workspace.publish()

import mlflow
import pytest
from mlflow import MlflowClient
from typer.testing import CliRunner

from palate.cli.app import app

ALWAYS_RUN = {"release", "mlflow"}


def champion(workspace):
    client = mlflow.MlflowClient(workspace.config.project.mlflow_uri)
    return client.get_model_version_by_alias("s", "champion").tags["release"]


def test_only_what_depends_on_a_change_is_redone(small, settings):
    first = small.publish()
    assert small.run().assets("done") == ALWAYS_RUN
    assert small.study.release == first.release

    small.write(settings + "fairness_margin = 0.2")
    assert small.run().assets("done") == ALWAYS_RUN | {"fairness"}

    forced = small.run(force=True)
    assert not forced.assets("unchanged")
    assert (small.study.findings["skill"], small.study.searches["rating"].trials) == (
        first.findings["skill"],
        first.searches["rating"].trials,
    )
    assert "The data is the same." in (small.config.reports / "report.html").read_text()


def test_a_new_export_is_reported_against_the_last_release_and_can_be_rolled_back(small, recipes):
    first = small.publish()
    corrected = recipes().head(1).assign(rating=1.5)
    small.write(**{"recipes-2": recipes(300, start=400, minutes=120), "recipes-3": corrected, "recipes-1": recipes()})
    (small.root / "recipes.csv").unlink()
    second = small.publish()
    assert second.table("recipes").set_index("recipe_id").rating.pipe(lambda rating: (len(rating), rating["0"])) == (
        700,
        1.5,
    )
    report = (small.config.reports / "report.html").read_text()
    for change in ("recipes 700 (+300)", "shifted in recipes.minutes", "300 recipes have a rating", "not comparable"):
        assert change in report
    assert champion(small) == second.release.id

    rolled = CliRunner().invoke(app, ["-C", str(small.root), "rollback"])
    assert rolled.exit_code == 0, rolled.output
    assert "Since the last release" not in (small.config.reports / "report.html").read_text()
    assert small.publish().release.id == champion(small) == first.release.id


def test_a_table_that_halves_waits_to_be_accepted_and_then_its_rows_leave(small, recipes):
    small.publish()
    ran = small.write(recipes=recipes().head(150)).run()
    assert "150 rows, and the last release had 400" in ran.failure
    assert len(small.study.table("recipes")) == 400
    assert len(small.publish(accept_shrink=True).table("recipes")) == 150
    assert small.run().succeeded


def test_refused_data_stays_refused_when_a_later_asset_runs_alone(small):
    ran = small.write(recipes="recipe_id,rating\na,5\nb,4\nc,45\nd,50\n").run()
    assert "recipes.csv row 4: rating '45'" in ran.failure
    assert "recipes.csv row 5: rating '50'" in ran.failure
    assert ran.assets("started") == {"recipes"}
    for asset in ("merged", "model"):
        assert "no result that passed its checks" in small.run(only=[asset]).failure


def test_a_sample_publishes_nothing_and_feeds_no_later_run(small):
    assert small.run(sample=0.5).succeeded
    assert "Nothing was published" in (small.config.reports / "sample.html").read_text()
    assert small.config.releases.current() is None
    assert not small.run(only=["release"]).succeeded


def test_the_launchpad_overrides_seed_grid_and_resamples(small):
    study = small.publish(seed=7, resamples=99, grid={"tree": {"max_depth": [1], "min_samples_split": [2]}})
    assert (study.settings["seed"], study.findings["skill"].p_value) == (7, 0.01)
    assert study.searches["rating"].best("tree").candidate.params == {"max_depth": 1, "min_samples_split": 2}


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"tree": {"max_depth": ["deep"]}}, "grid.tree.max_depth cannot be 'deep'"),
        ({"trees": {"x": [1]}}, "Did you mean 'tree'"),
    ],
)
def test_a_mistake_in_the_grid_is_named(small, grid, message):
    assert message in small.run(grid=grid).failure


def test_too_few_rows_for_a_model_still_publishes(small, recipes):
    study = small.write(recipes=recipes(12)).publish()
    assert (len(study.table("recipes")), study.findings) == (12, {})
    assert "too little data" in study.headline


def test_a_layouts_file_that_vanishes_waits_to_be_accepted(workspace, recipes):
    raw = recipes().drop(columns="rating").rename(columns={"recipe_id": "id"}).assign(nutrition="[1, 2, 3, 4, 5, 6, 7]")
    reviews = recipes()[["recipe_id", "rating"]].round().assign(user_id=1)
    workspace.write('[study.s]\nkind = "ratings"\nlayout = "foodcom"\n', RAW_recipes=raw, RAW_interactions=reviews)
    assert workspace.publish().has_model("predictor")
    (workspace.root / "RAW_interactions.csv").unlink()
    assert "reviews is gone, and the last release had 400 rows" in workspace.run().failure
    assert not workspace.publish(accept_shrink=True).has_model("predictor")
    assert not MlflowClient(workspace.config.project.mlflow_uri).get_registered_model("s").aliases

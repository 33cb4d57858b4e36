import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

import palate
from palate.cli.app import app, console
from palate.cli.files import show
from palate.cli.queries import QUERIES
from palate.methods import declared
from pipelines.settings import PalateError
from pipelines.studies.kinds import KINDS


@pytest.fixture(autouse=True)
def fresh_console():
    yield
    console.cache_clear()


@pytest.fixture
def run(demo):
    def command(kind, *words, stdin=None):
        project = ["-C", str(demo(kind).root) if kind else "nowhere"]
        ran = CliRunner().invoke(app, [*project, *map(str, words)], input=stdin, catch_exceptions=False)
        assert ran.exit_code == 0, ran.output
        return ran

    return command


def csv(ran):
    return pd.read_csv(io.StringIO(ran.stdout), dtype={"product_id": "str", "customer_id": "str"})


def test_every_method_has_a_command():
    assert set(QUERIES) == {name for kind in KINDS for name in declared(kind)}


def test_the_study_may_be_named_or_left_out(run):
    named, unnamed = (
        run("grocery", "search", "shop", "whole", "milk", "-k", 2),
        run("grocery", "search", "--k=2", "whole milk"),
    )
    assert named.stdout == unnamed.stdout
    assert "Whole Milk" in named.stdout.splitlines()[2]


def test_csv_and_json_give_what_python_gives(run, demo):
    wanted = demo("grocery").study.recommend(["3", "4"], k=3, long_tail=0.5).product_id.tolist()
    words = ["grocery", "recommend", "--customer", 3, "--customer", 4, "-k", 3, "--long-tail", 0.5, "--format"]
    assert csv(run(*words, "csv")).product_id.tolist() == wanted
    assert [row["product_id"] for row in json.loads(run(*words, "json").stdout)["results"]] == wanted


def test_a_note_goes_to_stderr(run):
    ran = run("grocery", "recommend", "nobody", "--format", "csv")
    assert "stand in" in ran.stderr
    assert len(csv(ran)) == 10


def test_ratings_come_from_options_or_a_file(run):
    typed = run("grocery", "recommend", "--rating", "1=5", "--rating", "3=2")
    assert typed.stdout == run("grocery", "recommend", "--file", "-", stdin="product_id,rating\n1,5\n3,2\n").stdout


def test_a_file_of_questions_is_answered_row_by_row(run):
    found = csv(run("grocery", "search", "--file", "-", "-k", 2, "--format", "csv", stdin="Text\nmilk\nwine\n"))
    assert found.Text.tolist() == ["milk", "milk", "wine", "wine"]
    lists = csv(run("grocery", "recommend", "--file", "-", "--format", "csv", stdin="customer_id\n3\n4\n"))
    assert lists.customer_id.value_counts().to_dict() == {"3": 10, "4": 10}


def test_predictions_are_written_beside_their_rows(run, tmp_path):
    (drafts := tmp_path / "drafts.csv").write_text("name;minutes\n=Tart;20\nStew;200\n")
    run("ratings", "predict", drafts, "--output", tmp_path / "out.csv")
    saved = pd.read_csv(tmp_path / "out.csv")
    one = csv(run("ratings", "predict", "--name", "Stew", "--minutes", 200, "--drivers", "--format", "csv"))
    assert saved["name"].tolist() == ["'=Tart", "Stew"]
    assert saved.predicted[1] == one.predicted[0]
    assert "minutes" in one.drivers[0]


def test_reviews_are_checked_from_a_file(run):
    reviews = "text,score\nwonderful and brilliant,10\nwonderful and brilliant,0\n"
    checked = csv(run("media", "sentiment", "--file", "-", "--format", "csv", stdin=reviews))
    assert checked[["given_score", "agrees"]].to_numpy().tolist() == [[10, True], [0, False]]


@pytest.mark.parametrize(
    ("words", "stdin", "says"),
    [
        (["search", "milk", "-k", "many"], None, "k: "),
        (["recommend", "--rating", "5"], None, "ID=SCORE"),
        (["worklist"], None, "No published study has `worklist`"),
        (["search", "--file", "nowhere.csv"], None, "no file nowhere.csv"),
        (["search", "--file", "-"], "colour\nred\n", "a column for a parameter of search"),
        (["search", "--file", "-"], "text,k\nmilk,1\nwine,2,3\nmilk,3\n", "Row 3"),
        (["similar", "--file", "-"], "product_id\n1\nnone\n", "Question 2"),
    ],
)
def test_mistakes_are_explained(run, words, stdin, says):
    with pytest.raises(PalateError, match=says):
        run("grocery", *words, stdin=stdin)


def test_help_gives_the_options_with_or_without_a_project(run):
    assert "--celsius" in run("tabular", "predict", "--help").stdout
    for name in QUERIES:
        assert "--format" in run(None, name.replace("_", "-"), "--help").stdout


def test_data_cannot_steer_the_terminal(capsys):
    show(pd.DataFrame({"name\x1b[2J": ["\x1b[31m[bold]red\x9b"]}), "table")
    printed = capsys.readouterr().out
    assert "[bold]red" in printed
    assert not {"\x1b", "\x9b"} & set(printed)


def test_compare_tests_a_level_against_the_rest(run):
    rows = pd.DataFrame({"score": [4.7, 4.8, 4.9, 4.1, 4.2, 4.3], "oven": ["new"] * 3 + ["old"] * 3})
    ran = run(None, "compare", "-", "score", "oven=new", "--format", "json", stdin=rows.to_csv(index=False))
    (found,) = json.loads(ran.stdout)["results"]
    assert found["p_value"] == palate.compare(rows.assign(new=rows.oven == "new"), "score", "new").p_value == 0.1
    assert found["effect"] == pytest.approx(0.6)


def test_commands_import_only_what_they_need(demo):
    def imported(*words):
        command = [sys.executable, "-X", "importtime", "-m", "palate", "-C", str(demo("grocery").root), *words]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    assert not {"pandas", "pydantic", "flask"} & imported("--help")
    assert not {"sklearn.base", "dagster", "mlflow", "matplotlib", "flask"} & imported("recommend", "3")

import tomllib

import pytest
from typer.testing import CliRunner

from palate.cli import app, main

RECIPES = "Title;URL;Total Time;Avg Rating;Colour\n" + "".join(f"Soup;u{n};{n},5;4,{n % 10};red\n" for n in range(30))


def palate(workspace, *arguments):
    return CliRunner().invoke(app, ["-C", str(workspace.root), *arguments])


def test_from_an_export_to_a_checked_table(workspace):
    workspace.write(export=RECIPES + "Stew;u99;soon;5;red\n")
    assert palate(workspace, "init", "export.csv").exit_code == 0
    study = tomllib.loads((workspace.root / "palate.toml").read_text())["study"]["ratings"]
    mapping = {"recipe_id": "URL", "name": "Title", "minutes": "Total Time", "rating": "Avg Rating"}
    assert study["tables"]["recipes"] == {"path": "export.csv", "columns": mapping}

    checked = palate(workspace, "check")
    assert checked.exit_code == 0
    assert "31 read, 31 kept" in checked.output
    assert "export.csv row 32: minutes 'soon' is not a number" in checked.output
    assert "No release yet" in palate(workspace, "status").output

    settings = workspace.root / "palate.toml"
    settings.write_text(settings.read_text().replace("# grid.", "grid."))
    assert palate(workspace, "check").exit_code == 0
    settings.write_text(settings.read_text().replace("grid.tree.", "grid.trees."))
    assert "Did you mean 'tree'" in str(palate(workspace, "check").exception)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("basket_id,item\n1,milk\n", "grocery"),
        ('title,ingredients\nTart,"2 eggs|1 cup flour"\n', "blend"),
        ("business_id,date,violations\n1,2024-01-01,3\n", "inspections"),
        ("item_id,reviewer_id,score\n1,2,3\n", "media"),
        ("age,plan,label\n30,basic,1\n", "tabular"),
    ],
)
def test_init_guesses_the_kind(workspace, text, kind):
    palate(workspace.write(export=text), "init", "export.csv")
    assert workspace.config.settings.kind == kind


def test_init_leaves_existing_settings_alone(workspace):
    assert palate(workspace.write("# mine", export=RECIPES), "init", "export.csv").exit_code == 1
    assert (workspace.root / "palate.toml").read_text() == "# mine"


def test_status_says_why_a_model_serves(demo):
    assert "boosting" in (output := palate(demo("ratings"), "status").output)
    assert "beat the baseline by more than a standard error" in output


def test_a_failure_is_a_message_and_an_exit_code(workspace, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["palate", "-C", str(workspace.root), "run"])
    with pytest.raises(SystemExit, match="1"):
        main()
    assert "There is no palate.toml" in capsys.readouterr().err

"""The commands that the README, the API page and the examples give: `make test-manual`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from palate.demo import write_demo

ROOT = Path(__file__).parent.parent.parent
DATA_OF_EXAMPLE = {
    "allrecipes": "allrecipes",
    "boston": "boston",
    "complete-journey": "complete-journey",
    "cookies": "cookies",
    "evanston": "lives-evanston",
    "foodcom": "foodcom-raw",
    "instacart": "instacart",
    "metacritic": "metacritic-games",
    "movielens": "movielens-100k",
    "rotten-tomatoes": "rotten-tomatoes",
}


def run(folder, program, script):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([*program, "-c", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
    return done.stdout


def shell(folder, script):
    return run(folder, ["bash", "-e"], script)


def follow(page, heading, folder):
    """Run each code block under the heading, and return what they printed."""
    section = (ROOT / page).read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    programs = {"sh": ["bash", "-e"], "python": [sys.executable]}
    blocks = re.findall(r"```(sh|python)\n(.*?)```", section, re.DOTALL)
    assert blocks
    return "".join(run(folder, programs[language], script) for language, script in blocks)


def test_the_readme_takes_two_exports_to_predictions(tmp_path):
    exports = write_demo(tmp_path, ["ratings"]).root / "synthetic" / "ratings"
    printed = follow("README.md", "Your own data", exports)
    assert "better than the mean" in printed and "predicted" in printed
    assert len(list(exports.glob("reports/*/report.html"))) == 1


def test_the_api_page_works_on_the_demo(tmp_path):
    shell(tmp_path, "palate demo")
    (tmp_path / "drafts.csv").write_text("minutes,ingredients\n20,brown butter; lemon\n")
    follow("docs/api.md", "Python", tmp_path)
    assert "Milk" in follow("docs/api.md", "Commands", tmp_path).title()
    assert "predicted" in (tmp_path / "predictions.csv").read_text("utf-8")


def test_every_example_of_public_data_is_tried():
    assert {path.name for path in (ROOT / "examples").iterdir()} == {*DATA_OF_EXAMPLE, "deployment"}


@pytest.mark.parametrize(("example", "data"), DATA_OF_EXAMPLE.items())
def test_an_example_runs(tmp_path, real_data, example, data):
    shutil.copy(ROOT / "examples" / example / "palate.toml", tmp_path)
    (tmp_path / "data").symlink_to((real_data / data).resolve())
    shell(tmp_path, "palate run --sample 0.05")
    assert list(tmp_path.glob("reports/*/sample.html"))

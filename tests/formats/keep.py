"""Keep a demo's releases and crawl store, with the answers that they give: python -m tests.formats.keep FOLDER"""

import json
import sys
import tarfile
from pathlib import Path

import pandas as pd

import palate
from pipelines.project import Project
from pipelines.store import releases
from scrapers import store


def answers(project):
    """Something from each of every study's saved models. The data is synthetic."""
    studies = {study.kind: study for study in palate.load(project).values()}
    cafe = {"day": ["2025-06-07"], "shop": "north", "celsius": 20, "promotion": "cake", "till": "left"}
    business = studies["inspections"].table("worklist").business_id[:2]
    product, title = studies["grocery"].to_rate().product_id[0], studies["media"].to_rate().item_id[0]
    asked = [
        studies["ratings"].predict(pd.DataFrame({"name": ["Brown butter tart"], "author_id": "author-1"})),
        studies["tabular"].predict(pd.DataFrame(cafe)),
        studies["blend"].card(),
        studies["inspections"].predict(pd.DataFrame({"business_id": business, "date": "2030-01-01"})),
        studies["grocery"].recommend(customers=["1"], k=3),
        studies["grocery"].recommend(ratings={product: 5}, k=3),
        studies["grocery"].search("milk", k=3),
        studies["media"].recommend(ratings={title: 9}, k=3),
        studies["media"].similar(title, k=3),
        studies["media"].sentiment(["a dull, tedious mess"]),
    ]
    return [json.loads(frame.select_dtypes("number").to_json(orient="values")) for frame in asked]


def keep(project):
    state = Project.load(project).state
    (state / "answers.json").write_text(json.dumps(answers(project)))
    archive = Path(__file__).with_name(f"release-{releases.FORMAT}-crawl-{store.FORMAT}.tar.xz")

    def anonymous(entry):
        return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(archive, "x:xz") as kept:
        kept.add(Path(project, "palate.toml"), "palate.toml", filter=anonymous)
        for name in ("releases", "crawls.db", "answers.json"):
            kept.add(state / name, f".palate/{name}", filter=anonymous)


if __name__ == "__main__":
    keep(sys.argv[1])

import io

import pandas as pd

from assets_defs.metadata import rows
from palate.cli.app import printable
from pipelines.report import charts
from pipelines.report.html import environment
from pipelines.report.part import Card, Table
from pipelines.report.spreadsheet import to_csv

MARKUP = "<img src=x> $a_$"


def test_in_reports():
    chart = charts.bars(MARKUP, pd.Series({MARKUP: 1.0}), x=MARKUP, caption=MARKUP)
    blocks = [MARKUP, chart, Card(MARKUP, [Table(MARKUP, pd.DataFrame({MARKUP: [MARKUP]}), MARKUP)])]
    page = environment().get_template("blocks.html").module.blocks(blocks)
    assert "<img" not in page
    assert chart.svg.count("&lt;img src=x&gt; $a_$") == 2


def test_in_spreadsheets():
    frame = pd.DataFrame(
        {"=name": ["=1+1", " @x", "-", "plain"], "n": [-1, 2, 3, 4], "list": [["+a", "b"], [], [], []]}
    )
    read = pd.read_csv(io.StringIO(to_csv(frame)))
    assert read["'=name"].tolist() == ["'=1+1", "' @x", "'-", "plain"]
    assert (read.n[0], read.list[0]) == (-1, "'+a | b")


def test_in_dagsters_previews_and_the_terminal():
    assert r"\!\[x\]\(y\) \| z" in rows(pd.DataFrame({"name": ["![x](y) |\nz"]}))["preview"].value
    assert "\x1b" not in printable("\x1b[2J")

"""Which attributes go with violations: a logistic regression for each severity, with false discoveries controlled."""

import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.stats import false_discovery_control

from pipelines.finding import ALPHA
from pipelines.report.part import Part, Section, Table
from pipelines.studies.inspections.places import indicators
from pipelines.studies.inspections.records import REINSPECTION, Records

_LEAST_BUSINESSES = 15
_ONE_VALUE_EACH = ("price", "type", "noise", "zip")
_TITLE = "Which kinds of place have more violations"


def screen_attributes(records: Records) -> pd.DataFrame:
    """Odds of finding any violation of a severity at a routine visit, with the other attributes held equal."""
    visits = records.visits[records.visits["kind"] != REINSPECTION]
    found = (visits[list(records.weights)] > 0).groupby(visits["place"])
    marks = indicators(records.businesses).loc[found.size().index]
    # The commonest price, zip and so on is what the others are compared with.
    attribute = marks.columns.get_level_values(0)
    marks = marks.loc[:, attribute.duplicated() | ~attribute.isin(_ONE_VALUE_EACH)]
    fits = {name: _logistic(marks, shares, found.size()) for name, shares in found.mean().items()}
    if not (fits := {name: fit for name, fit in fits.items() if len(fit)}):
        return pd.DataFrame()
    table = pd.concat(fits, names=["severity", "attribute", "value"]).reset_index()
    table["q_value"] = false_discovery_control(table["p_value"])
    table["discovery"] = table["q_value"] <= ALPHA
    return table.sort_values("p_value", ignore_index=True)


def _logistic(marks: pd.DataFrame, shares: pd.Series, visits: pd.Series) -> pd.DataFrame:
    """Attributes are the same at all of a business's visits. So one weighted row for each business gives the fit of
    one row for each visit, and its robust errors are those clustered by business.
    """
    sides = [marks, 1 - marks]
    estimable = [(side.sum() >= _LEAST_BUSINESSES) & (shares @ side > 0) & ((1 - shares) @ side > 0) for side in sides]
    marks = marks.loc[:, estimable[0] & estimable[1]]
    if marks.empty or len(marks) <= 2 * marks.shape[1]:
        return pd.DataFrame()
    columns = np.column_stack([np.ones(len(marks)), marks])
    adds_something = np.abs(np.linalg.qr(columns).R.diagonal()) > 1e-6
    model = sm.GLM(shares.to_numpy(), columns[:, adds_something], sm.families.Binomial(), var_weights=visits.to_numpy())
    with warnings.catch_warnings(action="ignore"):  # It warns of weights with robust errors. A test checks the pair.
        fit = model.fit(cov_type="HC0")
    odds = np.exp(np.column_stack([fit.params, fit.conf_int(ALPHA)]).clip(-20, 20))[1:]
    marks = marks.loc[:, adds_something[1:]]
    table = pd.DataFrame(odds, marks.columns, ["odds_ratio", "low", "high"])
    return table.assign(businesses=marks.sum().astype(int), p_value=fit.pvalues[1:]).dropna()


def screening_part(records: Records) -> Part:
    table = screen_attributes(records)
    if table.empty:
        return Part(limits=["Attributes were not screened: too few businesses share a category, price or postal code."])
    clear = table[table["discovery"]]
    text = (
        f"Of {len(table):,} comparisons, {len(clear):,} show a difference too large to put down to chance. "
        "They describe what inspectors recorded, not why: an area's figure may be its inspector's strictness."
    )
    shown = pd.DataFrame(
        {
            "Places with": clear["attribute"] + ": " + clear["value"],
            "Businesses": clear["businesses"],
            "Violation": clear["severity"].replace("violations", "any"),
            "Found": np.where(clear["odds_ratio"] > 1, "more often", "less often"),
            "Odds, times": clear["odds_ratio"].round(2),
            "95% interval": [f"{low:.2f} to {high:.2f}" for low, high in zip(clear["low"], clear["high"], strict=True)],
        }
    )
    caption = (
        "Routine visits, against places that are otherwise alike. Prices, noise levels and postal codes are compared "
        f"with the commonest one. About {ALPHA:.0%} of such rows, at most, are expected to be flukes. "
        "screening.csv has every comparison."
    )
    blocks = [Table("The clearest differences", shown, caption, most_rows=12)] if len(clear) else []
    return Part(sections=[Section(_TITLE, [text, *blocks])], tables={"screening": table}, deliverables=["screening"])

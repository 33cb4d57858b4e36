"""The pages. Each is a template that puts its questions through a `Visit`."""

from flask import Blueprint, Response, redirect, render_template, request, url_for
from werkzeug.exceptions import NotFound
from werkzeug.wrappers import Response as Reply

from palate.web.drafts import read_draft
from palate.web.guards import REPORT_POLICY
from palate.web.openapi import LIMITS
from palate.web.runs import RunLog
from palate.web.served import Library
from palate.web.visit import Visit
from pipelines.report.html import environment
from pipelines.settings import unknown
from pipelines.studies.study import LONGEST_TEXT, Study

# Every method has a page. These are the ones in a study's menu.
TABS = {
    "ratings": {"predict": "Rate a draft"},
    "tabular": {"predict": "Predict"},
    "blend": {"styles": "Styles", "card": "Recipe cards", "outliers": "Outliers"},
    "inspections": {"worklist": "Worklist", "history": "History", "predict": "Forecast"},
    "grocery": {
        "search": "Search",
        "recommend": "Customer's lists",
        "to_rate": "New customer",
        "goes_with": "Basket",
        "segments": "Segments",
        "rules": "Rules",
    },
    "media": {
        "search": "Find a title",
        "recommend": "For you",
        "sentiment": "Check a review",
        "mismatches": "Mismatches",
        "similar_words": "Words",
        "predict": "Predict a score",
    },
}
_NEEDS_MODEL = {"sentiment": "sentiment", "mismatches": "sentiment"}


def tabs_of(study: Study) -> dict[str, str]:
    """The menu, without the pages that this study's data cannot fill."""
    needs = {page: model for page, model in _NEEDS_MODEL.items() if not study.has_model(model)}
    return {page: title for page, title in TABS[study.kind].items() if page not in needs}


def pages(library: Library, runs: RunLog | None) -> Blueprint:
    routes = Blueprint("pages", __name__)
    routes.app_context_processor(lambda: {"library": library, "tabs_of": tabs_of})

    @routes.get("/")
    def home() -> str:
        return render_template("home.html", runs=runs, last_runs=runs.last_runs() if runs else {})

    @routes.get("/api")
    def reference() -> str:
        return render_template("reference.html", limits=LIMITS)

    @routes.get("/_static/palate.css")
    def shared_design() -> Response:
        return Response(environment().get_template("palate.css").render(), mimetype="text/css")

    @routes.get("/<study>/")
    def first_page(study: str) -> Reply:
        return redirect(url_for("pages.page", study=study, name=next(iter(TABS[library[study].study.kind]))))

    @routes.get("/<study>/report")
    def report(study: str) -> Response:
        content = library[study].study.release.read("report.html")
        return Response(content, mimetype="text/html", headers={"Content-Security-Policy": REPORT_POLICY})

    @routes.get("/<study>/<name>")
    def page(study: str, name: str) -> tuple[str, int]:
        served, query = library[study], request.args.copy()
        kind = served.study.kind
        if name not in (names := {*TABS[kind], *served.methods}):
            raise NotFound(unknown("page", name, names))
        if kind == "ratings":
            for field, text in read_draft(query.get("pasted", "")[:LONGEST_TEXT]).items():
                query[field] = text
        visit = Visit(served, name, query)
        templates = [f"{kind}/{name}.html", f"{name}.html", "method.html"]
        html = render_template([*templates], visit=visit, study=served.study, lookups=served.lookups)
        return html, 400 if visit.was_refused else 200

    return routes

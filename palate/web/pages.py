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
from pipelines.studies.study import LONGEST_TEXT


def pages(library: Library, runs: RunLog | None) -> Blueprint:
    routes = Blueprint("pages", __name__)
    routes.app_context_processor(lambda: {"library": library})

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
        return redirect(url_for("pages.page", study=study, name=next(iter(library[study].study.menu))))

    @routes.get("/<study>/report")
    def report(study: str) -> Response:
        content = library[study].study.release.read("report.html")
        return Response(content, mimetype="text/html", headers={"Content-Security-Policy": REPORT_POLICY})

    @routes.get("/<study>/<name>")
    def page(study: str, name: str) -> tuple[str, int]:
        served, query = library[study], request.args.copy()
        kind = served.study.kind
        if name not in (names := {*served.study.menu, *served.methods}):
            raise NotFound(unknown("page", name, names))
        if kind == "ratings":
            for field, text in read_draft(query.get("pasted", "")[:LONGEST_TEXT]).items():
                query[field] = text
        visit = Visit(served, name, query)
        templates = [f"{kind}/{name}.html", f"{name}.html", "method.html"]
        html = render_template([*templates], visit=visit, study=served.study, lookups=served.lookups)
        return html, 400 if visit.was_refused else 200

    return routes

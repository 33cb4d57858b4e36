"""The JSON API: each method for one question, for a batch of them, and for a CSV file."""

from typing import Any

import pandas as pd
from flask import Blueprint, Response, request
from pydantic_core import from_json, to_json
from werkzeug.exceptions import UnsupportedMediaType

from palate.answers import answer_file, as_json, whole_rows
from palate.methods import ROWS, Method
from palate.web.openapi import document
from palate.web.questions import MOST_QUESTIONS, arguments, check_size, from_query
from palate.web.served import Library, Served
from pipelines.report.spreadsheet import to_csv
from pipelines.settings import PalateError
from pipelines.tables.source import File


def api(library: Library, has_token: bool) -> Blueprint:
    routes = Blueprint("api", __name__)

    @routes.get("/openapi.json")
    def openapi() -> Response:
        return json_reply(document(library.served.values(), has_token))

    @routes.get("/health")
    def health() -> Response:
        return json_reply({"status": "ok"})

    @routes.get("/api/studies")
    def studies() -> Response:
        return json_reply({"results": [_described(served) for served in library.served.values()]})

    @routes.route("/api/<study>/<name>", methods=["GET", "POST"])
    def answer(study: str, name: str) -> Response:
        served = library[study]
        return json_reply(as_json(_answer(served, served.method(name))) | {"release": served.study.release.id})

    @routes.route("/api/<study>/<name>.csv", methods=["GET", "POST"])
    def download(study: str, name: str) -> Response:
        served = library[study]
        reply = Response(to_csv(_answer(served, served.method(name))), mimetype="text/csv")
        reply.headers.set("Content-Disposition", "attachment", filename=f"{study}-{name}.csv")
        return reply

    @routes.post("/api/<study>/<name>/batch")
    def batch(study: str, name: str) -> Response:
        served = library[study]
        method, given = served.method(name), _body()
        if not isinstance(given, list) or len(given) > MOST_QUESTIONS:
            raise PalateError(f"A batch is a JSON list of up to {MOST_QUESTIONS} objects, one for each question.")
        questions = [arguments(method, one) for one in given]
        check_size(method, questions)
        answers = [_answer_or_error(served, method, question) for question in questions]
        return json_reply({"results": answers, "release": served.study.release.id})

    return routes


def json_reply(content: Any, status: int = 200) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), status, mimetype="application/json")


def _answer(served: Served, method: Method) -> pd.DataFrame:
    given = from_query(method, request.args.lists())
    if request.method == "POST" and request.mimetype in ("text/csv", "multipart/form-data") and method.shaped("rows"):
        content = request.files["file"].read() if "file" in request.files else request.get_data()
        rows = whole_rows(File.of("the file", content), method.named)  # Read as plain CSV, so nothing is unpacked.
        check_size(method, [{ROWS: rows}])
        return answer_file(served.study, method, rows, given)
    if request.method == "POST":
        body = _body()
        given = given | body if isinstance(body, dict) else body
    question = arguments(method, given)
    check_size(method, [question])
    return method.call(served.study, question)


def _answer_or_error(served: Served, method: Method, question: dict[str, Any]) -> dict[str, Any]:
    try:
        return as_json(method.call(served.study, question))
    except PalateError as error:
        return {"error": str(error)}


def _body() -> Any:
    if not (body := request.get_data()):
        return {}
    if not request.is_json:
        raise UnsupportedMediaType("Send the body as JSON, with Content-Type: application/json.")
    try:
        return from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise PalateError(f"The body is not valid JSON: {error}.") from None


def _described(served: Served) -> dict[str, Any]:
    study = served.study
    return {
        "study": served.name,
        "kind": study.kind,
        "release": study.release.id,
        "last_date": study.release.manifest["last_date"],
        "headline": study.headline,
        "verdicts": {name: finding.verdict for name, finding in study.findings.items()},
        "methods": list(served.methods),
    }

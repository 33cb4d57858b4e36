"""The Flask app."""

from flask import Flask, Response, render_template, request
from jinja2 import ChoiceLoader, PackageLoader, StrictUndefined
from werkzeug.exceptions import BadRequest, HTTPException, InternalServerError, RequestEntityTooLarge

from palate.web import wording
from palate.web.api import api, json_reply
from palate.web.guards import Access, add_headers
from palate.web.pages import pages
from palate.web.questions import LARGEST_BODY
from palate.web.runs import RunLog
from palate.web.served import Library
from pipelines.report.html import FILTERS
from pipelines.secrets import redacted
from pipelines.settings import PalateError

_EXPLANATIONS: dict[type, str] = {
    RequestEntityTooLarge: f"The body is over the limit of {LARGEST_BODY // 10**6} MB. Ask in parts.",
    InternalServerError: "Palate failed to answer. The server's log has the cause.",
}


def create_app(library: Library, access: Access, runs: RunLog | None = None) -> Flask:
    # No study's name starts with an underscore.
    app = Flask("palate.web", static_url_path="/_static")
    app.config.update(DEBUG=False, MAX_CONTENT_LENGTH=LARGEST_BODY, MAX_FORM_MEMORY_SIZE=LARGEST_BODY)
    app.jinja_options = {
        "loader": ChoiceLoader([PackageLoader("palate.web"), PackageLoader("pipelines.report")]),
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.filters.update(FILTERS | wording.FILTERS)
    app.before_request(access.check)
    app.after_request(add_headers)
    app.register_blueprint(api(library, bool(access.token)))
    app.register_blueprint(pages(library, runs))
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(PalateError, lambda error: _refusal(BadRequest(redacted(str(error)))))
    return app


def _refusal(error: HTTPException) -> Response:
    status, reason = error.code or 500, _EXPLANATIONS.get(type(error), error.description)
    if request.path.startswith("/api/") and request.accept_mimetypes.best != "text/html":
        reply = json_reply({"error": reason}, status)
    else:
        reply = Response(render_template("refusal.html", title=error.name, reason=reason), status)
    reply.headers.extend(header for header in error.get_headers() if header[0] != "Content-Type")
    return reply

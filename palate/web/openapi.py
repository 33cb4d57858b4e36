"""The OpenAPI document of the studies being served."""

from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from palate.methods import Method, Parameter
from palate.web.questions import LARGEST_BODY, MOST_ENTRIES, MOST_QUESTIONS, MOST_ROWS
from palate.web.served import Served

Json = dict[str, Any]

LIMITS = (
    f"A request may have a body of {LARGEST_BODY // 10**6} MB, {MOST_ENTRIES:,} entries in a list and {MOST_QUESTIONS} "
    f"questions in a batch, and may ask for {MOST_ROWS:,} rows in all."
)

_TEXT = {"type": "string"}
_ANSWER, _ERROR = ({"$ref": f"#/components/schemas/{name}"} for name in ("Answer", "Error"))
_SCHEMAS = {
    "Answer": {
        "type": "object",
        "required": ["results"],
        "properties": {
            "results": {"type": "array", "items": {"type": "object"}, "description": "The rows. A blank is null."},
            "note": _TEXT | {"description": "Anything else to know, such as a shortfall or a fallback."},
            "release": _TEXT | {"description": "The release that answered."},
        },
    },
    "Error": {"type": "object", "required": ["error"], "properties": {"error": _TEXT}},
}
_ANSWERS = {
    "type": "object",
    "required": ["results"],
    "properties": {"results": {"type": "array", "items": {"oneOf": [_ANSWER, _ERROR]}}, "release": _TEXT},
}


def document(studies: Iterable[Served], has_token: bool) -> Json:
    paths: Json = {"/api/studies": {"get": _operation("studies", "The studies being served.", "studies", _ANSWER)}}
    for served in studies:
        for method in served.methods.values():
            paths |= _paths(served.name, method)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Palate", "version": version("palate"), "description": LIMITS},
        "paths": paths,
        "components": {"schemas": _SCHEMAS, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}] if has_token else [],
    }


def _paths(study: str, method: Method) -> Json:
    path, name = f"/api/{study}/{method.name}", f"{study}.{method.name}"
    query = {"parameters": [_in_query(one) for one in method.shaped("value", "list", "map", "cell")]}
    question: Json = _object(method.shaped("value", "list", "map", "rows")) | {"additionalProperties": False}
    bodies: Json = {"application/json": {"schema": question}}
    for rows in method.shaped("rows"):
        cells = [one for one in method.parameters if one.shape == "cell"]
        question["properties"][rows.name] |= {"items": _object(cells), "maxItems": MOST_ROWS}
        bodies["text/csv"] = {"schema": _TEXT}
    batch = {"application/json": {"schema": {"type": "array", "items": question, "maxItems": MOST_QUESTIONS}}}

    def operation(suffix: str, answer: Json, media: str = "application/json") -> Json:
        return _operation(name + suffix, method.summary, study, answer, media)

    return {
        path: {
            "get": operation("", _ANSWER) | query,
            "post": operation(".post", _ANSWER) | {"requestBody": {"content": bodies}},
        },
        f"{path}.csv": {
            "get": operation(".csv", _TEXT, "text/csv") | query,
            "post": operation(".csv.post", _TEXT, "text/csv") | {"requestBody": {"content": bodies}},
        },
        f"{path}/batch": {
            "post": operation(".batch", _ANSWERS) | {"requestBody": {"required": True, "content": batch}}
        },
    }


def _operation(name: str, summary: str, tag: str, answer: Json, media: str = "application/json") -> Json:
    refusal = {
        "description": "The reason for a refusal. It is plain text where the request was too large to be read.",
        "content": {"application/json": {"schema": _ERROR}, "text/plain": {"schema": _TEXT}},
    }
    responses = {"200": {"description": "The answer.", "content": {media: {"schema": answer}}}, "4XX": refusal}
    return {"operationId": name, "summary": summary, "tags": [tag], "responses": responses}


def _object(parameters: list[Parameter]) -> Json:
    return {
        "type": "object",
        "properties": {one.name: _schema(one) for one in parameters},
        "required": [one.name for one in parameters if one.required],
    }


def _in_query(parameter: Parameter) -> Json:
    style = {"style": "deepObject", "explode": True} if parameter.shape == "map" else {}
    described = {"name": parameter.name, "description": parameter.description, "required": parameter.required}
    return described | {"in": "query", "schema": _schema(parameter)} | style


def _schema(parameter: Parameter) -> Json:
    limits: dict[str, Json] = {"list": {"maxItems": MOST_ENTRIES}, "map": {"maxProperties": MOST_ENTRIES}}
    default = {} if parameter.default is None else {"default": parameter.default}
    return parameter.schema | limits.get(parameter.shape, {}) | default | {"description": parameter.description}

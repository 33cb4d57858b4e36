import io

import pandas as pd
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings, strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from palate.web.questions import LARGEST_BODY
from pipelines.studies.kinds import KINDS


def results(reply):
    assert reply.status_code == 200, reply.text
    return pd.DataFrame(reply.json["results"])


def test_json_gives_what_python_gives(client, demo):
    study = demo("grocery").study
    reply = client.get("/api/grocery/recommend?customer=3&k=4&long_tail=0.5")
    pd.testing.assert_frame_equal(results(reply), study.recommend(["3"], k=4, long_tail=0.5), check_dtype=False)
    assert reply.json["release"] == study.release.id


def test_a_body_asks_what_an_address_asks(client):
    by_address = client.get("/api/grocery/recommend?ratings[1]=5&ratings[3]=1&exclude=2&exclude=4&aisle=")
    by_body = client.post("/api/grocery/recommend", json={"ratings": {"1": 5, "3": 1}, "exclude": [2, "4"]})
    assert by_address.json == by_body.json
    assert not {"1", "2", "3", "4"} & set(results(by_body).product_id)


def test_a_note_comes_with_the_results(client):
    assert "best sellers stand in" in client.get("/api/grocery/recommend?customer=nobody").json["note"]


def test_blanks_are_null_and_dates_are_text(client):
    unread, read = client.get("/api/media/sentiment?text=zzqv&text=wonderful&score=&score=10").json["results"]
    assert (unread["score"], unread["agrees"], read["agrees"]) == (None, None, True)
    first = results(client.get("/api/inspections/worklist")).iloc[0]
    assert first.last_visit == pd.Timestamp(first.last_visit).strftime("%Y-%m-%d")


def test_predict_takes_one_row_many_rows_or_a_file(client):
    rows = [{"ingredients": ["brown butter"], "minutes": 20}, {"Minutes": "200", "ignored": 1}]
    many = results(client.post("/api/ratings/predict", json={"rows": rows}))
    one = results(client.get("/api/ratings/predict?ingredients=brown+butter&minutes=20"))
    text = "ingredients,minutes\nbrown butter,20\n,200\n"
    sent = results(client.post("/api/ratings/predict", data=text, content_type="text/csv"))
    uploaded = client.post("/api/ratings/predict.csv", data={"file": (io.BytesIO(text.encode()), "drafts.csv")})
    assert many.predicted[0] == one.predicted[0] > many.predicted[1]
    assert sent.predicted.tolist() == many.predicted.tolist()
    assert pd.read_csv(io.StringIO(uploaded.text)).minutes.tolist() == [20, 200]


def test_one_bad_question_does_not_spoil_its_batch(client):
    questions = [{"text": "milk", "k": 2}, {"text": "milk", "k": 0}, {"text": "wine", "k": 1}]
    milk, bad, wine = client.post("/api/grocery/search/batch", json=questions).json["results"]
    assert (len(milk["results"]), len(wine["results"])) == (2, 1)
    assert bad["error"].startswith("k: ")


@pytest.mark.parametrize(
    ("path", "body", "status", "says"),
    [
        ("grocery/search?text=milk&k=minus", None, 400, "k: "),
        ("grocery/search?text=milk&k=1001", None, 400, "1000"),
        ("grocery/search?txt=milk", None, 400, "Did you mean 'text'"),
        ("grocery/search", None, 400, "text: Missing"),
        ("grocery/search", {"text": "a" * 20_001}, 400, "20000"),
        ("grocery/search", {"self": 1}, 400, "no parameter 'self'"),
        ("grocery/search", ["milk"], 400, "JSON object"),
        ("grocery/search", {"text": "\ud800"}, 400, "not valid JSON"),
        ("grocery/search", {"text": "a" * LARGEST_BODY}, 413, "2 MB"),
        ("grocery/search/batch", [{}] * 101, 400, "up to 100"),
        ("grocery/search/batch", [{"text": "a", "k": 1000}] * 11, 400, "11,000 rows"),
        ("grocery/recommend", {"customers": list(range(1001))}, 400, "1,000"),
        ("grocery/recommend", {"customers": list(range(20)), "k": "1000"}, 400, "20,000 rows"),
        ("ratings/predict", {"rows": [{"minutes": 1}] * 10_001}, 400, "10,001 rows"),
        ("ratings/predict", {"rows": [{"minutes": {}}]}, 400, "list of objects"),
        ("ratings/predict?minutes=soon", None, 400, "minutes must be a number"),
        ("ratings/predict", None, 400, "nothing to predict"),
        ("grocer/search", None, 404, "Did you mean 'grocery'"),
        ("grocery/table?name=customers", None, 404, "no method 'table'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_refused_with_the_reason(client, path, body, status, says):
    reply = client.get(f"/api/{path}") if body is None else client.post(f"/api/{path}", json=body)
    assert reply.status_code == status
    assert says in reply.json["error"]


def test_every_method_is_documented(client):
    paths = client.get("/openapi.json").json["paths"]
    for study in client.get("/api/studies").json["results"]:
        for method in study["methods"]:
            assert {f"/api/{study['study']}/{method}{ending}" for ending in ("", ".csv", "/batch")} <= paths.keys()
    k = next(one for one in paths["/api/grocery/search"]["get"]["parameters"] if one["name"] == "k")
    assert (k["schema"]["maximum"], k["schema"]["default"]) == (1000, 10)


@pytest.mark.parametrize("kind", KINDS)
def test_generated_requests_get_documented_answers(client, kind):
    described = schemathesis.openapi.from_wsgi("/openapi.json", client.application)
    operations = [one.ok() for one in described.include(tag=kind).exclude(path_regex="csv$").get_all_operations()]
    assert operations

    @settings(max_examples=5 * len(operations), suppress_health_check=list(HealthCheck))
    @given(strategies.one_of([operation.as_strategy() for operation in operations]))
    def ask(case):
        case.call_and_validate(checks=[not_a_server_error, response_schema_conformance])

    ask()

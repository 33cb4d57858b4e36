import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from palate.web.guards import Access
from palate.web.server import run_server
from pipelines.settings import PalateError

TOKEN = "a-token-for-the-tests"


def test_a_new_release_is_picked_up_while_eight_clients_ask(storage):
    copy = storage("grocery")
    with copy.serving(PALATE_TOKEN=TOKEN) as address:

        def ask(path):
            with urlopen(
                Request(f"{address}/api/grocery/{path}", headers={"Authorization": f"Bearer {TOKEN}"})
            ) as reply:
                return json.load(reply)

        def until_renamed(path):
            for _ in range(600):
                if (answer := ask(path))["results"][0]["name"].startswith("New "):
                    return answer["release"]
                time.sleep(0.1)
            return None

        paths = ["search?text=milk", "recommend?customer=3", "similar?product_id=1", "recommend?ratings[1]=5"]
        before = ask(paths[0])["release"]
        with ThreadPoolExecutor(8) as clients:
            seen = clients.map(until_renamed, paths * 2)
            new = copy.republish("grocery", products=lambda rows: rows.assign(name="New " + rows["name"]))
            assert set(seen) == {new.id} != {before}


def test_a_damaged_release_does_not_replace_a_sound_one(storage, caplog):
    copy = storage("tabular")
    client, sound = copy.open(), copy.releases("tabular").current()
    damaged = copy.republish("tabular")
    Path(damaged.folder.path, damaged.names("models/predictor/")[0]).write_bytes(b"")
    copy.library.refresh()
    assert client.get("/api/tabular/predict?celsius=16").json["release"] == sound.id
    assert "is damaged" in caplog.text


def test_a_rollback_is_followed(storage):
    copy = storage("blend")
    first = copy.releases("blend").current()
    copy.republish("blend")
    client = copy.open()
    copy.releases("blend").roll_back()
    copy.library.refresh()
    assert client.get("/api/blend/card").json["release"] == first.id


@pytest.mark.parametrize(
    ("host", "access"),
    [
        ("0.0.0.0", Access()),
        ("::", Access()),
        ("", Access()),
        ("0.0.0.0", Access("short")),
        ("127.0.0.1", Access(names=["a.test"])),
    ],
)
def test_serving_beyond_this_machine_needs_a_token(host, access):
    with pytest.raises(PalateError, match="PALATE_TOKEN"):
        access.require_for(host)
    Access(TOKEN, access.names).require_for(host)


def test_a_token_guards_all_but_the_health_check(storage):
    client = storage("blend").open(token=TOKEN)
    for path in ("/", "/blend/card", "/blend/report", "/api/blend/card", "/openapi.json", "/nowhere"):
        for refused in (client.get(path), client.get(path, auth=("me", "wröng"))):
            assert refused.status_code == 401
            assert refused.headers["WWW-Authenticate"].startswith("Basic")
            assert "blend" not in refused.text
    assert client.get("/blend/card", auth=("anyone", TOKEN)).status_code == 200
    assert client.get("/api/blend/card", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
    assert client.get("/health").status_code == 200


def test_only_known_host_names_are_answered(storage):
    client = storage("blend").open(names=["Palate.test"])
    hosts = {
        "localhost:8000": 200,
        "127.0.0.1": 200,
        "[::1]:8000": 200,
        "palate.test": 200,
        "other.test": 400,
        "[": 400,
    }
    assert {host: client.get("/health", environ_overrides={"HTTP_HOST": host}).status_code for host in hosts} == hosts


def test_no_page_may_run_a_script_of_its_own(client):
    page, report = (client.get(path).headers["Content-Security-Policy"] for path in ("/", "/ratings/report"))
    assert "default-src 'none'" in page
    assert "script-src 'self';" in page
    assert "default-src 'none'" in report
    assert "script-src" not in report


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(PalateError, match="--port"):
        run_server(tmp_path.as_uri(), "127.0.0.1", taken.getsockname()[1], [], print)

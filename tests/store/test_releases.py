import errno
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from palate import PalateError
from pipelines.store.cache import Cache, Checkpoints, Record
from pipelines.store.folder import Folder
from pipelines.store.models import pack, unpack
from pipelines.store.releases import Releases


@pytest.fixture(params=["disk", "bucket"])
def releases(request, tmp_path):
    return Releases(Folder.at(tmp_path if request.param == "disk" else f"memory://{tmp_path}"))


def publish(releases, text, keep=10):
    return releases.publish({"a": text.encode(), "deep/b": text.encode()}, {}, keep)


@pytest.mark.parametrize("failing_write", range(4))
def test_a_publish_that_fails_at_any_write_leaves_the_last_release_whole(releases, monkeypatch, failing_write):
    publish(releases, "old")
    write, writes = Folder.write, iter(range(4))

    def write_until_full(folder, name, content):
        if next(writes) == failing_write:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(folder, name, content)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Folder, "write", write_until_full)
        publish(releases, "new")
    assert [releases.current().read(name) for name in ("a", "deep/b")] == [b"old", b"old"]
    assert publish(releases, "new") == releases.current()


def test_pruning_keeps_the_latest_and_the_one_that_was_serving(releases):
    first = publish(releases, "1")
    publish(releases, "2")
    releases.roll_back()
    third = publish(releases, "3", keep=1)
    assert releases.pointer().history == [first.id, third.id]
    assert [name for name in releases.folder.names() if name[0].isdigit()] == [first.id, third.id]


def test_rollback_steps_back_and_can_come_forward(releases):
    first, second = publish(releases, "1"), publish(releases, "2")
    assert releases.roll_back() == releases.current() == first
    with pytest.raises(PalateError, match="no earlier release"):
        releases.roll_back()
    assert releases.roll_back(second.id) == second


def test_damage_and_a_newer_format_are_named(releases):
    release = publish(releases, "1")
    release.folder.write("a", b"2")
    with pytest.raises(PalateError, match="damaged"):
        release.read("a")
    release.folder.write("manifest.json", json.dumps({"format": 99}).encode())
    with pytest.raises(PalateError, match="newer Palate"):
        releases.current().read("a")


def test_models_are_saved_without_pickles():
    frame = pd.DataFrame({"id": ["007"]})
    files = pack(
        {"deep": [{"w": np.eye(2), "n": np.int64(3)}], "m": sparse.eye_array(2).tocsr(), "f": frame, "b": b"x"}
    )
    model = unpack(files.__getitem__)
    assert (model["deep"][0]["w"] == model["m"].toarray()).all()
    assert (model["deep"][0]["n"], model["b"], model["f"].equals(frame)) == (3, b"x", True)
    with pytest.raises(TypeError, match="cannot hold a set"):
        pack({"no": set()})


def test_overlapping_runs_each_get_their_own_result(tmp_path):
    cache = Cache(Folder.at(tmp_path))
    for run in ("first", "second"):
        cache.remember(Record("", {"value": cache.put(run)}, ""), run)
    assert [cache.get(cache.recall(run).digests["value"]) for run in ("first", "other")] == ["first", "second"]


def test_a_damaged_checkpoint_counts_as_not_done(tmp_path):
    kept = Checkpoints(Folder.at(tmp_path))
    kept["fold"] = [1, 2]
    assert kept["fold"] == [1, 2]
    (file,) = Path(tmp_path).iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert kept.get("fold") is None


def test_a_lost_pointer_loses_no_release_and_other_folders_are_left_alone(releases):
    earlier = [publish(releases, text).id for text in "ab"]
    releases.folder.write("2026-audit/notes", b"mine")
    releases.folder.remove("current.json")
    assert releases.current().id == earlier[-1]
    newest = publish(releases, "c")
    assert releases.pointer().history == [*earlier, newest.id]
    assert releases.folder.read("2026-audit/notes") == b"mine"


def test_a_long_text_column_comes_back_from_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("pipelines.store.cache._LONG_COLUMN", 2)
    cache = Cache(Folder.at(tmp_path))
    rows = pd.concat([pd.DataFrame({"id": ["a", None, "ü"]})] * 2, ignore_index=True)[1:]
    pd.testing.assert_frame_equal(cache.get(cache.put(rows)), rows)

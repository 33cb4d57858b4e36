import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from palate.web.app import create_app
from palate.web.guards import Access
from palate.web.served import Library
from pipelines.store.folder import Folder
from pipelines.store.models import from_parquet, to_parquet
from pipelines.store.releases import Releases
from pipelines.studies.kinds import KINDS


class Storage:
    """Copies of the demos' releases, each under the name of its kind."""

    def __init__(self, root, demo, kinds):
        self.root, self.url = root, root.as_uri()
        for kind in kinds:
            shutil.copytree(demo(kind).config.releases.folder.path, root / "releases" / kind)

    def releases(self, kind):
        return Releases(Folder.at(self.root / "releases" / kind))

    def republish(self, kind, manifest=None, **edits):
        """Publish the current release again. Each edit is a function from a table to its replacement."""
        release = self.releases(kind).current()
        files = {path: release.read(path) for path in release.manifest["files"]}
        for table, edit in edits.items():
            (path,) = [path for path in files if path.endswith(f"/{table}.parquet")]
            files[path] = to_parquet(edit(from_parquet(files[path])))
        kept = {key: value for key, value in release.manifest.items() if key != "id"}
        return self.releases(kind).publish(files, kept | (manifest or {}), keep=2)

    def open(self, **access):
        self.library = Library(self.url)
        self.library.refresh()
        self.app = create_app(self.library, Access(**access))
        return self.app.test_client()

    @contextmanager
    def serving(self, **environment):
        """The address of a real `palate serve`."""
        command = [sys.executable, "-m", "palate", "-C", self.url, "serve", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as server:
            try:
                yield re.search(r"http://\S+", server.stdout.readline())[0]
            finally:
                server.send_signal(signal.SIGTERM)


@pytest.fixture(scope="session")
def everything(demo, tmp_path_factory):
    return Storage(tmp_path_factory.mktemp("storage"), demo, KINDS)


@pytest.fixture(scope="session")
def client(everything):
    return everything.open()


@pytest.fixture
def storage(demo, tmp_path):
    """`storage(kind)` is a copy that a test may change."""
    return lambda *kinds: Storage(tmp_path, demo, kinds)

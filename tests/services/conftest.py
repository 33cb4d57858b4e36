import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import cached_property
from itertools import count
from pathlib import Path

import pytest

from palate.demo import write_demo
from pipelines.store.folder import Folder
from tests.services import servers
from tests.services.servers import HOST, PASSWORD, S3_KEYS, Database, Server


class Services:
    """Each server starts when it is first needed, and all are killed at the end."""

    def __init__(self, folder, stack, environment):
        self.folder, self._stack, self._environment, self._numbers = folder, stack, environment, count()

    def _keep(self, server):
        self._stack.callback(server.kill)
        return server

    def _start(self, kind):
        return self._keep(kind(self.folder / kind.__name__)).wait()

    @cached_property
    def postgres(self):
        return self._start(servers.postgres)

    @cached_property
    def mariadb(self):
        return self._start(servers.mariadb)

    @cached_property
    def s3(self):
        server = self._start(servers.seaweedfs)
        self._environment.setenv("AWS_ENDPOINT_URL", f"http://{HOST}:{server.port}")
        Folder.at("s3://palate").system.mkdir("palate")
        return server

    @cached_property
    def dask(self):
        scheduler = self._start(servers.dask_scheduler)
        for worker in [self._keep(servers.dask_worker(self.folder / f"dask-{one}", scheduler)) for one in "ab"]:
            worker.wait()
        return f"tcp://{HOST}:{scheduler.port}"

    @cached_property
    def history(self):
        return self.database("postgresql")

    @cached_property
    def mlflow(self):
        return self._start(servers.mlflow)

    @cached_property
    def redis(self):
        return self._start(servers.redis)

    @cached_property
    def workers(self):
        """Their folders hold no data, and their palate.toml names another study than any run's."""
        settings = self.shared() + '[study.other]\nkind = "ratings"\n'
        started = []
        for folder in (self.folder / "worker-a", self.folder / "worker-b"):
            folder.mkdir()
            (folder / "palate.toml").write_text(settings)
            started.append(self._keep(Server(folder, [sys.executable, "-m", "palate", "worker"], ready="is ready")))
        return [worker.wait() for worker in started]

    def database(self, kind):
        name = f"test_{next(self._numbers)}"
        if kind == "sqlite":
            return Database(f"sqlite:///{self.folder}/{name}.db")
        server, first = (self.postgres, "postgres") if kind == "postgresql" else (self.mariadb, "mysql")
        address = f"{kind}://palate:${{PLANTED}}@{HOST}:{server.port}"
        Database(f"{address}/{first}").sql(f"CREATE DATABASE {name}")
        return Database(f"{address}/{name}")

    def bucket(self):
        assert self.s3
        return f"s3://palate/{next(self._numbers)}"

    def shared(self, storage=None):
        """The top of a palate.toml whose steps run on the workers. MLflow's password is written out, as users will."""
        return (
            f'storage = "{storage or self.bucket()}"\n'
            f'dagster_storage = "{self.history.setting}"\n'
            f'broker = "redis://:${{PLANTED}}@{HOST}:{self.redis.port}/0"\n'
            f'mlflow = "http://palate:planted-in-full@{HOST}:{self.mlflow.port}"\n'
        )

    def serve(self, url):
        command = [sys.executable, "-m", "palate", "-C", url, "serve", "--port", port := servers.free_port()]
        return self._keep(Server(self.folder / f"serve-{port}", command, port=port)).wait()

    def palate(self, root, *arguments):
        """Start a command. `.finish()` gives its exit code and output."""
        command = Command([sys.executable, "-m", "palate", "-C", root, *arguments], root)
        self._stack.callback(command.kill)
        return command


class Command(subprocess.Popen):
    def __init__(self, command, folder):
        super().__init__(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def finish(self):
        output, _ = self.communicate(timeout=900)
        assert "planted" not in output.replace("planted on purpose", ""), output
        return self.returncode, output

    def succeed(self):
        code, output = self.finish()
        assert code == 0, output
        return output


@pytest.fixture(scope="session")
def services():
    with ExitStack() as stack, pytest.MonkeyPatch.context() as environment:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            environment.delenv(name)
        offline = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.devnull, "AWS_MAX_ATTEMPTS": "1"}
        one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        for name, value in {"PLANTED": PASSWORD, **S3_KEYS, **offline, **one_thread}.items():
            environment.setenv(name, value)
        folder = Path(tempfile.mkdtemp(prefix="palate-"))  # PostgreSQL's user cannot enter pytest's folders.
        folder.chmod(0o755)
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield Services(folder, stack, environment)


@pytest.fixture(scope="session")
def local_demo(services, tmp_path_factory):
    root = write_demo(tmp_path_factory.mktemp("local")).root
    return root, services.palate(root, "run")


@pytest.fixture(params=["sqlite", "postgresql", "mysql"])
def database(request, services):
    return services.database(request.param)


@pytest.fixture(params=["postgresql", "mysql"])
def server_database(request, services):
    return services.database(request.param)

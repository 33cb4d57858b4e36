"""Real servers on 127.0.0.1, each on a free port and in a folder of its own."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count

import psutil
import sqlalchemy as sa

HOST = "127.0.0.1"
PASSWORD = "p@ss/w0rd:planted"
S3_KEYS = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy-planted"}

# Below the range that the system hands out to outgoing connections.
_ports = count(20_000 + os.getpid() % 100 * 100)


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def free_port():
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind((HOST, port := next(_ports)))
            return port


def wait_until(condition, what, within_s=180):
    deadline = time.monotonic() + within_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.2)
    return result


def program(name):
    found = shutil.which(name)
    assert found, f"{name} is not installed. See docs/deployment.md."
    return found


class Server:
    def __init__(self, folder, command, *, port=None, ready="", **options):
        """It is up once its log holds `ready` and its port answers."""
        folder.mkdir(exist_ok=True)
        self.folder, self.port, self._ready = folder, port, ready
        self._command, self._options = list(map(str, command)), options
        self.start()

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, stdout=log, stderr=log, start_new_session=True, **self._options
            )
        return self

    @property
    def log(self):
        return (self.folder / "log").read_bytes()[self._log_start :].decode(errors="replace")

    def wait(self):
        def is_up():
            assert self.process.poll() is None, self.log[-3000:]
            return self._ready in self.log and (self.port is None or answers(self.port))

        wait_until(is_up, self.folder.name)
        return self

    def kill(self):
        """As a power cut would. Nothing here needs a clean shutdown, so this is also how servers are stopped."""
        if self.process.poll() is not None:
            return
        children = psutil.Process(self.process.pid).children(recursive=True)
        self.process.kill()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        self.process.wait()
        wait_until(lambda: not any(map(_is_alive, children)), "the children to end")


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def postgres(folder):
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    folder.mkdir()
    (folder / "password").write_text(PASSWORD)
    if user:
        shutil.chown(folder, user)
    initialise = "-D data -U palate --pwfile password --auth md5 --encoding UTF8 --locale C --no-sync"
    subprocess.run([program("initdb"), *initialise.split()], cwd=folder, user=user, check=True, capture_output=True)
    command = [program("postgres"), "-D", "data", "-h", HOST, "-p", port := free_port(), "-k", "", "-F"]
    return Server(folder, command, port=port, ready="ready to accept connections", user=user)


def mariadb(folder):
    (folder / "data").mkdir(parents=True)
    common = ["--no-defaults", f"--datadir={folder}/data", *(["--user=root"] if os.geteuid() == 0 else [])]
    subprocess.run([program("mariadb-install-db"), *common, "--skip-test-db"], check=True, capture_output=True)
    (folder / "users.sql").write_text(f"GRANT ALL ON *.* TO palate@'{HOST}' IDENTIFIED BY '{PASSWORD}';\n")
    listening = [f"--bind-address={HOST}", f"--port={(port := free_port())}", f"--socket={folder}/socket"]
    command = [program("mariadbd"), *common, *listening, "--skip-name-resolve", f"--init-file={folder}/users.sql"]
    return Server(folder, command, port=port, ready="ready for connections")


def redis(folder):
    command = [program("redis-server"), "--bind", HOST, "--port", port := free_port(), "--requirepass", PASSWORD]
    return Server(folder, [*command, "--save", ""], port=port)


def seaweedfs(folder):
    folder.mkdir()
    keys = dict(zip(("accessKey", "secretKey"), S3_KEYS.values(), strict=True))
    identity = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    settings = ports | {
        "dir": folder,
        "ip": HOST,
        "ip.bind": HOST,
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 256,
        "volume.max": 100,
        "filer.localSocket": folder / "filer.socket",
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.ip.bind": HOST,
        "s3.localSocket": folder / "s3.socket",
        "s3.port.iceberg": 0,
    }
    command = [program("weed"), "server", *(f"-{name}={value}" for name, value in settings.items())]
    return Server(folder, command, port=ports["s3.port"])


def mlflow(folder):
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", port := free_port(), "--workers", 1]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    command += ["--backend-store-uri", f"sqlite:///{folder}/mlflow.db"]
    return Server(folder, command, port=port, ready="startup complete", env=environment)


def dask_scheduler(folder):
    command = [sys.executable, "-m", "dask", "scheduler", "--host", HOST, "--port", port := free_port()]
    return Server(folder, [*command, "--no-dashboard", "--dashboard-address", f"{HOST}:0"], port=port)


def dask_worker(folder, scheduler):
    command = [sys.executable, "-m", "dask", "worker", f"tcp://{HOST}:{scheduler.port}", "--host", HOST, "--no-nanny"]
    options = ["--nthreads", 1, "--local-directory", folder, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]
    return Server(folder, [*command, *options], ready="Registered to")


class Database:
    """`setting` is its URL as palate.toml would give it."""

    def __init__(self, setting):
        from pipelines.secrets import with_secrets
        from pipelines.tables.database import database_url

        self.setting, self.url = setting, with_secrets(setting)
        self.engine = sa.create_engine(database_url(self.url), poolclass=sa.NullPool)

    def __repr__(self):
        return self.setting

    def sql(self, *statements):
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            results = [db.execute(sa.text(statement)) for statement in statements]
            return [tuple(row) for row in results[-1]] if results[-1].returns_rows else None

"""Search folds on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config

from assets_defs.build import code_version
from pipelines.extras import require
from pipelines.secrets import with_secrets
from pipelines.settings import PalateError

_CONNECT_WITHIN_S = 10


@contextmanager
def folds_on(scheduler: str) -> Iterator[None]:
    require("dask", "`dask`")
    from distributed import Client

    try:
        client = Client(with_secrets(scheduler), timeout=_CONNECT_WITHIN_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PalateError(f"The Dask scheduler {scheduler} cannot be reached: {error}") from None
    with client:
        versions = client.run(code_version, on_error="return")
        if not versions:
            raise PalateError(f"The Dask scheduler {scheduler} has no workers. Start one with `dask worker`.")
        if others := [worker for worker, version in versions.items() if version != code_version()]:
            raise PalateError(f"The Dask worker {others[0]} lacks this version of Palate. Install it, and restart it.")
        with parallel_config(backend="dask", client=client):
            yield

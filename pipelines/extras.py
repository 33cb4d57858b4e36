"""Parts of Palate that are installed only on request."""

from importlib.util import find_spec

from pipelines.settings import PalateError

_MODULES = {
    "postgres": ("psycopg2", "dagster_postgres"),
    "mysql": ("pymysql",),
    "s3": ("s3fs",),
    "celery": ("dagster_celery", "redis"),
    "dask": ("distributed",),
}


def require(extra: str, wanted_by: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise PalateError(f"{wanted_by} needs the {extra} extra. In Palate's source folder: pip install '.[{extra}]'")

"""Paths and fsspec URLs, with their faults in plain words."""

from collections.abc import Iterator
from contextlib import contextmanager

import fsspec

from pipelines.extras import require
from pipelines.secrets import redacted, with_secrets
from pipelines.settings import PalateError


def locate(place: str) -> tuple[fsspec.AbstractFileSystem, str]:
    url = with_secrets(place)
    if url.startswith(("s3://", "s3a://")):
        require("s3", "S3")
        if "@" in url.split("/")[2]:
            raise PalateError("An S3 URL takes no keys. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
    try:
        return fsspec.url_to_fs(url, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        raise PalateError(redacted(f"{place} cannot be opened: {error}")) from None


@contextmanager
def reaching(path: str) -> Iterator[None]:
    """S3's client has errors of its own for a server that is down and for missing keys."""
    try:
        yield
    except Exception as error:
        if not any(type(one).__module__.startswith(("botocore", "aiobotocore")) for one in (error, error.__cause__)):
            raise
        if isinstance(error, FileNotFoundError) and "bucket" not in str(error).lower():
            raise
        advice = "Check the bucket, AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        raise PalateError(redacted(f"s3://{path} cannot be reached: {str(error).rstrip('.')}. {advice}")) from None

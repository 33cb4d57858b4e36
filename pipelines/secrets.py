"""Secrets come from the environment, as ${NAME} in a URL, and are kept out of everything that is shown or stored."""

import os
import re
from urllib.parse import quote, unquote

from pipelines.settings import PalateError

_PLACEHOLDER = re.compile(r"\$\{(\w+)\}")
_PASSWORD = re.compile(
    r"(://[^\s:/@]*:(?!\d*/))(\S+)(?=@)"  # user:password@host, but not host:port/path@
    r"|(://\S*?[?&;][\w-]*(?:password|passwd|pwd|secret|token|signature)=)([^\s&;'\"]+)",
    re.IGNORECASE,
)
_SHORTEST_SECRET = 4

_seen: set[str] = set()

os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"  # It would print its server's URL, password and all.


def with_secrets(url: str) -> str:
    """Fill in each ${NAME}. One that stands for a password is escaped for its place in the URL."""

    def value(placeholder: re.Match[str]) -> str:
        if (found := os.environ.get(placeholder[1])) is None:
            raise PalateError(f"The environment variable {placeholder[1]} is not set, and palate.toml needs it.")
        is_password = url[: placeholder.start()].endswith(":") and url[placeholder.end() :].startswith("@")
        is_password = is_password or url[: placeholder.start()].lower().endswith("password=")
        if is_password:
            _seen.add(found)
        return quote(found, safe="") if is_password else found

    filled = _PLACEHOLDER.sub(value, url)
    for match in _PASSWORD.finditer(filled):
        _seen.update({password := match[2] or match[4], unquote(password)})
    return filled


def redacted(text: str) -> str:
    """The text without the password of any URL in it, or of any that has been used."""
    for secret in sorted(_seen, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return _PASSWORD.sub(r"\1\3***", text)

"""Who may ask, and what a browser may do with the answer."""

import hmac
from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Response, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import BadRequest, Unauthorized

from pipelines.settings import PalateError

TOKEN = "PALATE_TOKEN"
SHORTEST_TOKEN = 16

_LOCKED = "default-src 'none'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
REPORT_POLICY = f"{_LOCKED}; style-src 'unsafe-inline'; form-action 'none'"
# Charts are SVG with style attributes. Style elements and inline scripts stay forbidden.
_PAGE_POLICY = (
    f"{_LOCKED}; style-src 'self'; style-src-attr 'unsafe-inline'; script-src 'self'; connect-src 'self'; "
    "form-action 'self'"
)
_HEADERS = {
    "Content-Security-Policy": _PAGE_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


@dataclass(frozen=True)
class Access:
    token: str = ""
    names: Collection[str] = ()
    """What the app may be called, besides localhost and any IP address."""

    def require_for(self, host: str) -> None:
        """Refuse to listen beyond this machine, or behind a proxy, without a token."""
        is_local = host == "localhost" or (_is_address(host) and ip_address(host).is_loopback)
        if (self.token or self.names or not is_local) and len(self.token) < SHORTEST_TOKEN:
            raise PalateError(
                f"Set {TOKEN} to a secret of at least {SHORTEST_TOKEN} characters, such as `openssl rand -hex 24` "
                "prints. Serving beyond this machine needs one, because lists reveal what customers bought."
            )

    def check(self) -> None:
        # Another site can point a name of its own at this machine, and so read it from a browser.
        try:
            host = urlsplit(f"//{request.headers.get('Host', 'localhost')}").hostname or ""
        except ValueError:
            host = ""
        if not _is_address(host) and host not in {"localhost", *map(str.lower, self.names)}:
            raise BadRequest("The app does not go by that host name. Add it with `palate serve --allow-host NAME`.")
        if self.token and request.endpoint != "api.health":
            shown = request.authorization
            secret = (shown.token or shown.password or "") if shown else ""
            if not hmac.compare_digest(secret.encode(), self.token.encode()):
                raise Unauthorized(
                    "Send the token as `Authorization: Bearer TOKEN`. In a browser, give it as the password.",
                    www_authenticate=WWWAuthenticate("basic", {"realm": "Palate"}),
                )


def add_headers(reply: Response) -> Response:
    for name, value in _HEADERS.items():
        reply.headers.setdefault(name, value)
    return reply


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True

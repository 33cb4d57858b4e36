"""`palate serve`: the app under waitress."""

import gc
import logging
import os
import socket
from collections.abc import Callable, Sequence
from threading import Thread

import waitress

from palate.web.app import create_app
from palate.web.guards import TOKEN, Access
from palate.web.questions import LARGEST_BODY
from palate.web.runs import open_run_log
from palate.web.served import Library
from pipelines.settings import PalateError

_THREADS = 8


def run_server(place: str, host: str, port: int, names: Sequence[str], say: Callable[[str], None]) -> None:
    """`place` is a project's folder, or the URL of its storage. Returns on Ctrl-C."""
    access = Access(os.environ.get(TOKEN, ""), names)
    access.require_for(host)
    with _listen(host, port) as listener:
        library = Library(place)
        library.refresh()
        app = create_app(library, access, open_run_log(place))
        gc.freeze()  # Otherwise each full collection walks every imported module, and stalls a request.
        Thread(target=library.follow, daemon=True).start()
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        for reason in library.absent.values():
            say(reason)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        say(f"Serving {', '.join(library.served) or 'no study yet'} at {address} until Ctrl-C.")
        # Waitress cuts off a body that is far too large. One just over the limit gets the app's own explanation.
        waitress.serve(
            app,
            sockets=[listener],
            threads=_THREADS,
            max_request_body_size=4 * LARGEST_BODY,
            ident="Palate",
            _quiet=True,
        )


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise PalateError(f"Port {port} of {host} cannot be opened: {error.strerror}. Try another --port.") from None

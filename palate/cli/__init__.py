"""The `palate` command. Its modules import the rest of Palate only when a command runs."""

import gc
import sys

from palate.cli import deploy, operate, queries, setup  # noqa: F401  (they add their commands)
from palate.cli.app import app, say


def main() -> None:
    gc.set_threshold(20_000)  # Importing the libraries makes millions of objects, and next to no garbage.
    try:
        app()
    except Exception as error:
        from pipelines.secrets import redacted
        from pipelines.settings import PalateError

        if not isinstance(error, PalateError | OSError):
            raise
        say(redacted(str(error)), style="red", stderr=True)
        sys.exit(1)
    finally:
        gc.freeze()  # Or Python spends a second collecting them as it exits.

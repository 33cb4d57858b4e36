"""The releases being served. A new one is loaded beside the old, which answers until the new one is ready."""

import logging
import time
from functools import cache
from typing import NoReturn

from werkzeug.exceptions import NotFound

from palate.api import load
from palate.methods import Method, methods_of
from palate.web.lookups import Lookups
from palate.web.warming import warm
from pipelines.secrets import redacted
from pipelines.settings import PalateError, unknown
from pipelines.studies.study import Study

_LOOK_EVERY_S = 1

_log = logging.getLogger("palate.web")


class Served:
    """One release, under the name that it has in addresses."""

    def __init__(self, name: str, study: Study) -> None:
        self.name, self.study = name, study
        self.lookups = Lookups(study)
        self.methods = methods_of(study)

    def method(self, name: str) -> Method:
        if name not in self.methods:
            raise NotFound(unknown("method", name, self.methods))
        return self.methods[name]


class Library:
    def __init__(self, place: str) -> None:
        self.place = place
        self.served: dict[str, Served] = {}
        self.absent: dict[str, str] = {}
        """Why each of the other studies is not served."""
        self._unusable: dict[str, str] = {}

    def __getitem__(self, name: str) -> Served:
        if served := self.served.get(name):
            return served
        raise NotFound(self.absent.get(name) or unknown("study", name, self.served))

    def refresh(self) -> None:
        studies, served, absent = load(self.place), {}, {}
        for name in studies.configured or studies:
            try:
                served[name] = self._current(name, studies[name])
            except (PalateError, OSError) as error:
                if held := self.served.get(name):
                    served[name] = held
                    _complain(f"{name} stays on release {held.study.release.id}: {error}")
                else:
                    absent[name] = redacted(str(error))
        self.served, self.absent = served, absent

    def _current(self, name: str, study: Study) -> Served:
        release = study.release
        if (held := self.served.get(name)) and held.study.release == release:
            return held
        if release.id not in self._unusable:
            try:
                for path in release.manifest["files"]:
                    release.read(path)  # A damaged release must not replace a sound one.
                warm(study)
                return Served(name, study)
            except OSError:
                raise  # Storage may be back in a moment.
            except Exception as error:  # One study's fault must not stop the others.
                reason = error if isinstance(error, PalateError) else f"{error!r}. Try `palate run {name}`."
                self._unusable[release.id] = f"Release {release.id} of {name} cannot be loaded: {reason}"
        raise PalateError(self._unusable[release.id])

    def follow(self) -> NoReturn:
        while True:
            time.sleep(_LOOK_EVERY_S)
            try:
                self.refresh()
            except Exception as error:  # Whatever storage or a half-written palate.toml does, the app goes on serving.
                _complain(f"New releases cannot be looked for: {error}")


@cache
def _complain(message: str) -> None:
    """Once, rather than every second."""
    _log.warning(redacted(message))

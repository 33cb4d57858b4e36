"""The one builder of assets. It skips work whose inputs, settings and code are unchanged, before any heavy import."""

import errno
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import dagster as dg

from assets_defs.automation import failure_webhook
from assets_defs.resources import Options, Stored, cache_of, group_of
from pipelines.project import StudyConfig
from pipelines.secrets import redacted
from pipelines.settings import PalateError
from pipelines.store.cache import Cache, Record, digest
from pipelines.studies.settings import StudySettings

log = logging.getLogger("palate")

_CODE_PACKAGES = ("pipelines", "expectations", "assets_defs")
_LIBRARIES = ("numpy", "pandas", "pyarrow", "scipy", "scikit-learn", "lightgbm", "statsmodels", "gensim", "implicit")
_RETRIES = 2
_RETRY_WAIT_S = 3


@dataclass(frozen=True)
class Run:
    """What an asset's work may draw on."""

    study: StudyConfig
    settings: StudySettings
    """With this run's overrides."""
    options: Options
    inputs: Mapping[str, Stored]
    id: str


@dataclass(frozen=True)
class Outcome:
    value: Any = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    paperwork: Any = None
    """Stored apart from the value, for assets that need no more than this."""
    refusal: str | None = None
    """Why the asset's check fails. Nothing is stored then."""


@dataclass(frozen=True)
class Work:
    do: Callable[[], Outcome]
    depends_on: Any = None
    """All that the outcome depends on besides the upstream assets and the code, by its repr. None: never skip."""
    is_lost: bool = False
    """What it wrote outside the cache is gone, so it must be done again."""


def build_asset(
    study: StudyConfig,
    name: str,
    plan: Callable[[Run], Work],
    *,
    description: str,
    upstream: Sequence[str] = (),
    check: str | None = None,
    **declared: Any,
) -> dg.AssetsDefinition:
    """`upstream` names assets of the same study. `check` describes the blocking check, if the asset has one."""
    key = dg.AssetKey([group_of(study), name])

    @dg.asset(  # type: ignore[untyped-decorator]
        key=key,
        group_name=group_of(study),
        description=description,
        ins={one: dg.AssetIn([group_of(study), one]) for one in upstream},
        check_specs=[dg.AssetCheckSpec("contract", asset=key, description=check, blocking=True)] if check else [],
        required_resource_keys={"options"},
        hooks=failure_webhook(study.project),
        **declared,
    )
    def asset(context: dg.AssetExecutionContext, **inputs: Any) -> Iterator[Any]:
        options: Options = context.resources.options
        results = cache_of(study.project, key, options)
        # A second run waits here until the first one's result is recorded, and then reuses it.
        with _plain_failures(), results.folder.locked():
            work = plan(Run(study, options.applied_to(study.settings), options, inputs, context.run.run_id))
            versions = {one: stored.record.digests for one, stored in inputs.items()}
            fingerprint = digest(repr((code_version(), work.depends_on, versions)).encode())
            may_skip = not (options.force or work.depends_on is None or work.is_lost)
            record = earlier = _reusable(results, fingerprint, name) if may_skip else None
            if record is None:
                with results.attempt(fingerprint, resume=not options.force):
                    outcome = work.do()
                    if outcome.refusal:
                        yield dg.AssetCheckResult(passed=False, description=outcome.refusal, metadata=outcome.metadata)
                        raise PalateError(outcome.refusal)
                    record = _store(results, fingerprint, outcome)
            metadata = {**dg.deserialize_value(record.notes, dict), "unchanged": record is earlier}
            yield dg.Output(Stored(results, record), metadata=metadata)
        if check:
            yield dg.AssetCheckResult(passed=True)

    return asset


def _reusable(results: Cache, fingerprint: str, name: str) -> Record | None:
    record = results.recall()
    if record is None or record.fingerprint != fingerprint:
        return None
    if not results.is_whole(record):
        log.warning("The cached result of %s is damaged, so it is being made again.", name)
        return None
    return record


def _store(results: Cache, fingerprint: str, outcome: Outcome) -> Record:
    values = {"value": outcome.value} | ({} if outcome.paperwork is None else {"paperwork": outcome.paperwork})
    shown: Any = dict(dg.Output(None, metadata=outcome.metadata).metadata)
    return Record(fingerprint, {name: results.put(value) for name, value in values.items()}, dg.serialize_value(shown))


@cache
def code_version() -> str:
    """Changes with any of Palate's source that shapes a result, and with the libraries that compute them."""
    root = Path(__file__).parent.parent
    files = sorted(path for package in _CODE_PACKAGES for path in (root / package).rglob("*.*"))
    sources = [path.read_bytes() for path in files if "__pycache__" not in path.parts]
    return digest(b"".join(sources) + repr([version(library) for library in _LIBRARIES]).encode())[:16]


@contextmanager
def _plain_failures() -> Iterator[None]:
    """Faults that users can mend fail with their message alone. Those that may pass are tried again."""
    try:
        yield
    except PalateError as error:
        raise dg.Failure(redacted(str(error)), allow_retries=False) from None
    except (ConnectionError, TimeoutError) as error:
        raise dg.RetryRequested(_RETRIES, _RETRY_WAIT_S) from PalateError(redacted(str(error)))
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise dg.Failure(
            f"The disk is full: {error.strerror}. Free some space and run again.", allow_retries=False
        ) from None

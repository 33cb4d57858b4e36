"""The assets that end every study: Data Docs, the release, and its record in MLflow."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import dagster as dg

from assets_defs.automation import freshness
from assets_defs.build import Outcome, Run, Work, build_asset, code_version
from assets_defs.resources import paperwork
from pipelines.project import StudyConfig
from pipelines.store.cache import digest
from pipelines.store.folder import Folder
from pipelines.store.releases import Damaged, Release
from pipelines.studies.deliver import deliver

SAMPLE_REPORT = "sample.html"


def data_docs_asset(study: StudyConfig) -> dg.AssetsDefinition:
    folder = study.reports / "data_docs"
    index = folder / "index.html"

    def plan(run: Run) -> Work:
        def do() -> Outcome:
            if run.options.sample:
                return Outcome()
            from expectations.docs import write_data_docs

            with Folder.at(study.project.state).locked():  # A cache in a bucket keeps no other run out.
                write_data_docs([table.validation for table in paperwork(run.inputs.values())], folder)
            return Outcome(metadata={"data_docs": dg.MetadataValue.path(index)})

        return Work(do, (), is_lost=not index.exists())

    description = "Great Expectations' pages for each table's suite and its latest result."
    return build_asset(
        study, "data_docs", plan, description=description, upstream=list(study.origins), kinds={"greatexpectations"}
    )


def release_asset(study: StudyConfig, parts: Sequence[str]) -> dg.AssetsDefinition:
    def plan(run: Run) -> Work:
        return Work(lambda: _try_sample(run, parts) if run.options.sample else _publish(run, parts))

    description = "The study's tables, findings, models and report. It becomes current all at once, or not at all."
    return build_asset(
        study,
        "release",
        plan,
        description=description,
        upstream=[*study.origins, *parts],
        freshness_policy=freshness(study),
    )


def mlflow_asset(study: StudyConfig) -> dg.AssetsDefinition:
    def plan(run: Run) -> Work:
        def do() -> Outcome:
            if run.options.sample:
                return Outcome()
            from assets_defs.tracking import Tracker

            tracker = Tracker(study)
            links = tracker.links(tracker.follow_current_release())
            return Outcome(metadata={name: dg.MetadataValue.url(link) for name, link in links.items()})

        return Work(do)

    description = (
        "The release in MLflow: a run with a child for each candidate, and the champion model if there is one."
    )
    return build_asset(study, "mlflow", plan, description=description, upstream=["release"], kinds={"mlflow"})


def _publish(run: Run, parts: Sequence[str]) -> Outcome:
    releases, provenance = run.study.releases, _provenance(run)
    release = releases.newest()
    # The newest release is compared, not the current one, so that an unchanged run does not undo a rollback.
    is_new = run.options.force or not (release and _is_whole_and_from(release, provenance["fingerprint"]))
    if is_new:
        releases.publish(*_compose(run, parts, provenance), keep=run.settings.keep_releases)
    release = releases.current()
    assert release
    report = dg.MetadataValue.path(deliver(release, run.study.reports))
    shown = {"release": release.id, "published": bool(is_new), "report": report, "summary": release.manifest["summary"]}
    return Outcome(release.id, shown)


def _is_whole_and_from(release: Release, fingerprint: str) -> bool:
    with suppress(Damaged):
        return release.manifest["fingerprint"] == fingerprint and release.is_whole()
    return False


def _try_sample(run: Run, parts: Sequence[str]) -> Outcome:
    notice = f"A trial on {run.options.sample:.0%} of the data. Nothing was published."
    files, manifest = _compose(run, parts, _provenance(run), notice)
    Folder.at(run.study.reports).write(SAMPLE_REPORT, files["report.html"])
    return Outcome(
        manifest, {"report": dg.MetadataValue.path(run.study.reports / SAMPLE_REPORT), "summary": manifest["summary"]}
    )


def _provenance(run: Run) -> dict[str, str]:
    versions = {name: stored.record.digests for name, stored in run.inputs.items()}
    settings = run.settings.model_dump(exclude={"schedule", "timezone", "watch", "stale_after_days", "keep_releases"})
    return {
        "fingerprint": digest(repr((versions, settings, code_version())).encode()),
        "code_version": code_version(),
        "dagster_run_id": run.id,
    }


def _compose(
    run: Run, names: Sequence[str], provenance: dict[str, str], notice: str = ""
) -> tuple[dict[str, bytes], dict[str, Any]]:
    from pipelines.studies.publish import compose

    parts = [run.inputs[name].load() for name in names]
    previous = None if notice else run.study.releases.whole_current()
    return compose(
        run.study.name,
        run.settings,
        parts,
        paperwork(run.inputs.values()),
        provenance,
        previous.manifest if previous else None,
        notice,
    )

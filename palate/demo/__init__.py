"""A project of synthetic data with planted effects. Each kind's module writes its files and returns its settings."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from pipelines.project import SETTINGS_FILE, Project
from pipelines.settings import PalateError, unknown
from pipelines.studies.kinds import KINDS

FOLDER = Path("palate-demo")

_HEADER = "# Palate's demo. All of its data is synthetic: generated, with effects planted on purpose.\n"
_NOTICE = 'notice = "Synthetic data, with effects planted on purpose. It says nothing about the world."\n'


def write_demo(folder: Path, kinds: Sequence[str] | None = None) -> Project:
    import numpy as np

    settings = folder / SETTINGS_FILE
    if settings.exists() and not settings.read_text("utf-8").startswith(_HEADER):
        raise PalateError(f"{folder} holds a project of your own. Give the demo another folder.")
    for kind in set(kinds or ()) - set(KINDS):
        raise PalateError(unknown("kind", kind, KINDS))
    blocks = []
    for kind in kinds or KINDS:
        (data := folder / "synthetic" / kind).mkdir(parents=True, exist_ok=True)
        block = import_module(f"palate.demo.{kind}").write(data, np.random.default_rng(0))
        blocks.append(f"{block.strip()}\n{_NOTICE}")
    settings.write_text("\n".join([_HEADER, *blocks]), "utf-8")
    return Project.load(folder)


def project_or_demo(folder: str) -> Project:
    """The project in `folder`. If that is just the current folder and has none, the demo, written if need be."""
    if folder != "." or Path(SETTINGS_FILE).exists():
        return Project.load(folder)
    return Project.load(FOLDER) if (FOLDER / SETTINGS_FILE).exists() else write_demo(FOLDER)

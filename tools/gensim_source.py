"""Prepare gensim's source for Python 3.14, for which it has no wheel: python tools/gensim_source.py FOLDER

Its source release ships C files from a Cython too old for 3.14. Without them, its build makes new ones. The one
extension that ships without Cython source, edit distance, is left out: Palate does not use it.
"""

import hashlib
import io
import sys
import tarfile
import tomllib
from pathlib import Path
from urllib.request import urlopen

_LOCK = Path(__file__).parents[1] / "uv.lock"
_EDIT_DISTANCE = {"setup.py": "fastss", "gensim/similarities/__init__.py": "levenshtein"}


def main(folder: Path) -> None:
    locked = next(one["sdist"] for one in tomllib.loads(_LOCK.read_text())["package"] if one["name"] == "gensim")
    with urlopen(locked["url"], timeout=180) as response:
        archive = response.read()
    if f"sha256:{hashlib.sha256(archive).hexdigest()}" != locked["hash"]:
        sys.exit("gensim's source does not have the checksum in uv.lock.")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        kept = [file for file in files if not file.name.endswith((".c", ".cpp"))]
        files.extractall(folder, [file.replace(name=file.name.partition("/")[2]) for file in kept], filter="data")
    for name, word in _EDIT_DISTANCE.items():
        lines = (folder / name).read_text("utf-8").splitlines(keepends=True)
        (folder / name).write_text("".join(line for line in lines if word not in line), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Each job beside its peer, on the same data and cores: python -m benchmarks.peers [JOB...]

Each side runs in a fresh process, so that its peak memory (data included) is its own.
"""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from benchmarks.jobs import JOBS

_REPEATS = 3
_ENOUGH_S = 8


def measure(job: str, side: str) -> tuple[float, float, Any]:
    """Wall seconds, peak megabytes and the answer. A quick call is repeated, and its best time taken."""
    work = getattr(JOBS[job](), side)
    times: list[float] = []
    while len(times) < _REPEATS and sum(times) < _ENOUGH_S:
        started = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - started)
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return min(times), peak / (2**20 if sys.platform == "darwin" else 2**10), answer


def main(names: list[str]) -> int:
    print("| job | peer | peer, s | Palate, s | ratio | peer, MB | Palate, MB | answers |\n" + "|---" * 8 + "|")
    disagreements = 0
    for name in names or JOBS:
        sides = []
        for side in ("peer", "ours"):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                sides.append(fresh.submit(measure, name, side).result())
        (peer_s, peer_mb, theirs), (our_s, our_mb, ours) = sides
        job = JOBS[name]
        agree = job.agree(ours, theirs)
        disagreements += not agree
        figures = f"{peer_s:.2f} | {our_s:.3f} | {peer_s / our_s:.1f} | {peer_mb:.0f} | {our_mb:.0f}"
        print(f"| {job.__doc__} | {job.peer_name} | {figures} | {'agree' if agree else 'DIFFER'} |", flush=True)
    return disagreements


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""Peak memory and CPU time of a crawl of synthetic saved sites: python -m benchmarks.crawl_memory PAGES..."""

import resource
import sys
import tempfile
from pathlib import Path

from palate.demo.site import write_site
from pipelines.tables.crawl import Crawl
from scrapers.crawl import run_crawl
from scrapers.store import default_store

RECIPE = {
    "ingredients": ["1 cup oats", "2 eggs", "90 g butter"],
    "steps": ["Mix.", "Bake."],
    "reviews": [{"user_id": "u1", "rating": 4}],
}


def main(sizes: list[int]) -> None:
    cpu_before_s = 0.0
    for size in sorted(sizes):  # The system reports the peak over all children so far.
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            sitemap = write_site(folder / "site", (RECIPE | {"name": f"Recipe {n}"} for n in range(size)))
            statistics = run_crawl(Crawl(crawl=str(sitemap)), default_store(folder), folder)
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        cpu_s = usage.ru_utime + usage.ru_stime - cpu_before_s
        cpu_before_s += cpu_s
        print(f"{statistics.rows['recipes']:,} pages: peak {peak_mb:.0f} MB, {cpu_s:.0f} CPU seconds", flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1_000, 10_000, 100_000])

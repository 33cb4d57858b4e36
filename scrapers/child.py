"""The crawl's own process, which Twisted needs because its reactor cannot be started twice.

It reads its job from standard input, prints its progress as JSON Lines, and leaves its results in the store.
"""

import gc
import json
import os
import sys
import threading
from pathlib import Path

from pipelines.settings import PalateError


def main() -> None:
    gc.disable()  # Collecting during the imports, and at exit, is a good part of a small crawl's time.
    from scrapy.crawler import AsyncCrawlerProcess

    from pipelines.tables.crawl import Crawl
    from scrapers.frontier import Frontier
    from scrapers.plan import Plan
    from scrapers.spider import StoreSpider, scrapy_settings
    from scrapers.store import open_store

    gc.freeze()
    gc.enable()
    job = json.loads(sys.stdin.readline())
    events, sys.stdout = sys.stdout, sys.stderr  # A library's stray print must not pass for an event.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    plan = Plan(Crawl.model_validate(job["crawl"]), Path(job["root"]))
    with open_store(job["store"]) as engine, engine.connect() as db:
        process = AsyncCrawlerProcess(scrapy_settings(plan))
        crawler = process.create_crawler(StoreSpider)
        process.crawl(
            crawler, plan, Frontier(db, plan), lambda event: print(json.dumps(event), file=events, flush=True)
        )
        process.start(install_signal_handlers=False)
        spider = crawler.spider
        if not (isinstance(spider, StoreSpider) and spider.is_finished):
            raise getattr(spider, "error", None) or PalateError("Scrapy ended before the crawl was done.")


def _end_with_parent() -> None:
    """The parent holds standard input open, and the system closes it however the parent ends."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(1)


if __name__ == "__main__":
    try:
        main()
    except PalateError as error:
        sys.exit(str(error))
    gc.freeze()

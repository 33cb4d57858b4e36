"""Any site whose recipes carry schema.org markup, or that recipe-scrapers knows."""

from urllib.parse import urlsplit

from pipelines.tables.crawl import Crawl
from scrapers.discovery import INDEX_STAGE, RECIPES, seeds
from scrapers.pages import Page, Parsed, Site, Stage
from scrapers.recipe import parse_recipe


def parse_page(page: Page, crawl: Crawl) -> Parsed:
    # An identifier is unique only within its site.
    has_many_sites = len({urlsplit(start).netloc for start in crawl.starts}) > 1
    return parse_recipe(page.text, page.url, page.url if has_many_sites else None)


SITE = Site("schema.org", ("recipes", "reviews"), (INDEX_STAGE, Stage(RECIPES, parse_page)), seeds)

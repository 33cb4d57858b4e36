"""Any site whose recipes carry schema.org markup, or that recipe-scrapers knows."""

from pipelines.tables.crawl import Crawl
from scrapers.discovery import INDEX_STAGE, RECIPES, seeds
from scrapers.pages import Page, Parsed, Site, Stage
from scrapers.recipe import parse_recipe


def parse_page(page: Page, crawl: Crawl) -> Parsed:
    return parse_recipe(page.text, page.url)


SITE = Site("schema.org", ("recipes", "reviews"), (INDEX_STAGE, Stage(RECIPES, parse_page)), seeds)

"""The sites that Palate can crawl. To add one, write a module that defines `SITE`, and list it here."""

from scrapers.sites import foodcom, metacritic, schema_org

DEFAULT_SITE = schema_org.SITE
SITES = {site.name: site for site in (schema_org.SITE, foodcom.SITE, metacritic.SITE)}

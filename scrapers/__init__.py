"""Scrapy spiders, politeness and the crawl store."""

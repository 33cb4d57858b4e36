"""Serves a saved site's folder to Scrapy in place of the network."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import Response

from scrapers.politeness import Skipped
from scrapers.statistics import State


class SavedSiteHandler(BaseDownloadHandler):
    """Answers any host from the folder, so that a mirror's sitemap may keep its original URLs."""

    async def download_request(self, request: Request) -> Response:
        try:
            file = _find(Path(self.crawler.settings["SAVED_SITE_FOLDER"]), request.url)
            if file is None:
                return Response(request.url, status=404)
            facts = file.stat()
            if facts.st_size > request.meta["download_maxsize"]:
                raise DownloadCancelledError
            etag = f'"{facts.st_mtime_ns}-{facts.st_size}"'.encode()
            if request.headers.get("If-None-Match") == etag:
                return Response(request.url, status=304)
            return Response(request.url, headers={"ETag": etag}, body=file.read_bytes())
        except (OSError, ValueError, RuntimeError):
            raise Skipped(State.FAILED, "a file that cannot be read") from None


def _find(folder: Path, url: str) -> Path | None:
    parts = urlsplit(url)
    path = unquote(parts.path + (f"?{parts.query}" if parts.query else "")).strip("/")
    for name in (path, f"{path}/index.html".lstrip("/"), f"{path}.html"):
        file = (folder / name).resolve()
        if not file.is_relative_to(folder):
            raise Skipped(State.OFFSITE, "outside the folder")
        if file.is_file():
            return file
    return None

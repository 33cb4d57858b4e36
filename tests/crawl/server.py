"""A site on the loopback address that serves what a test gives it, and records what it is asked."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from palate.demo.site import recipe_page


@dataclass
class Answer:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Asked:
    at: float
    path: str
    headers: dict
    status: int


def recipe(name, **columns):
    return recipe_page({"name": name, "ingredients": ["90 g oats"], **columns})


def sitemap(paths, root="urlset", lastmod=None):
    tag = "url" if root == "urlset" else "sitemap"
    dates = {path: f"<lastmod>{date}</lastmod>" for path, date in (lastmod or {}).items()}
    entries = "".join(f"<{tag}><loc>{path}</loc>{dates.get(path, '')}</{tag}>" for path in paths)
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


class Server(ThreadingHTTPServer):
    """`pages` maps a path to a body, JSON, an Answer, or a list of these to give in turn. `otherwise` gets the rest."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.pages, self.asked = {}, []
        self.otherwise = lambda path: Answer(status=404)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # The crawler hangs up on pages that are too large.

    def add_recipes(self, count):
        paths = [f"/r/{number}" for number in range(count)]
        self.pages |= {path: recipe(f"Recipe {number}") for number, path in enumerate(paths)}
        self.pages["/sitemap.xml"] = sitemap(paths)
        return paths

    def paths(self, prefix="/"):
        return [asked.path for asked in self.asked if asked.path.startswith(prefix)]

    def answer(self, path):
        page = self.pages[path] if path in self.pages else self.otherwise(path)
        if isinstance(page, list):
            page = page.pop(0) if len(page) > 1 else page[0]
        if isinstance(page, dict):
            page = json.dumps(page)
        return page if isinstance(page, Answer) else Answer(page)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        at, answer = time.monotonic(), self.server.answer(self.path)
        for validator, condition in (("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")):
            if validator in answer.headers and self.headers[condition] == answer.headers[validator]:
                answer = Answer(status=304)
        self.server.asked.append(Asked(at, self.path, dict(self.headers), answer.status))
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(body), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass

"""A web site on loopback, which also stands in for the three search services."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

BRAVE_KEY = "fake-brave-key-81f2c7d0"
TAVILY_KEY = "fake-tavily-key-3be94a15"


@dataclass
class Page:
    body: str | bytes = ""
    type: str = "text/html"
    status: int = 200
    headers: dict = field(default_factory=dict)
    # After the body, the connection stays open and silent.
    stalls: bool = False


def redirect(location):
    return Page(status=302, headers={"Location": location})


def json_page(value, status=200):
    return Page(json.dumps(value), "application/json", status)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        site.received.append((self.headers, body))
        site.visits.append(f"http://{self.headers['Host']}{self.path}")
        if address.path in site.pages:
            self.answer(site.pages[address.path])
        else:
            query = {name: value for name, [value] in parse_qs(address.query).items()}
            self.answer(self.search(address.path, query, body))

    do_POST = do_GET

    def search(self, path, query, body):
        site = self.server.site
        if (self.command, path) == ("GET", "/brave/res/v1/web/search"):
            if self.headers["X-Subscription-Token"] != BRAVE_KEY:
                return json_page({"type": "ErrorResponse", "error": {"detail": "The token is invalid."}}, 422)
            if not site.admits_to_brave():
                limits = {"Limit": "1, 2000", "Remaining": "0, 1990", "Reset": "1, 86400"}
                return Page(
                    "{}", status=429, headers={f"X-RateLimit-{name}": limits[name] for name in limits}
                )
            found = site.search("brave", query["q"], "description", "page_age")
            return json_page({"type": "search", "web": {"results": found}})
        if (self.command, path) == ("POST", "/tavily/search"):
            if self.headers["Authorization"] != f"Bearer {TAVILY_KEY}":
                return json_page({"detail": {"error": "Unauthorized"}}, 401)
            return json_page(
                {"results": site.search("tavily", json.loads(body)["query"], "content", "published_date")}
            )
        if (path, query.get("format")) == ("/searxng/search", "json"):
            return json_page({"results": site.search("searxng", query["q"], "content", "publishedDate")})
        return Page("Not found", status=404)

    def answer(self, page):
        self.send_response(page.status)
        for name, value in {"Content-Type": page.type, **page.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(page.body.encode() if isinstance(page.body, str) else page.body)
            if page.stalls:
                self.rfile.read()

    def log_message(self, *_):
        pass


class FakeSite:
    """Serves `pages` by path, under any name below `localhost`. Every search finds the URLs in `found`."""

    def __init__(self):
        self.pages = {}
        self.found = []
        self.visits = []
        # The headers and the body of each visit.
        self.received = []
        self.searches = []
        # Whether Brave takes only one search a second.
        self.limits_brave = False
        self._brave_is_free_at = 0
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.address = f"127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def admits_to_brave(self):
        with self._lock:
            if self.limits_brave and time.monotonic() < self._brave_is_free_at:
                return False
            self._brave_is_free_at = time.monotonic() + 1
            return True

    def url(self, path, host="127.0.0.1"):
        return f"http://{host}:{self._server.server_port}{path}"

    def env(self, *services):
        """Opens this one address to web_fetch. The names that lead to it still need permission."""
        switches = {
            "brave": ("BRAVE_API_KEY", BRAVE_KEY),
            "tavily": ("TAVILY_API_KEY", TAVILY_KEY),
            "searxng": ("SEARXNG_URL", self.url("/searxng/")),
        }
        return {
            "NETWORK_ALLOWLIST": self.address,
            "BRAVE_BASE_URL": self.url("/brave"),
            "TAVILY_BASE_URL": self.url("/tavily"),
        } | dict(switches[service] for service in services)

    def search(self, service, query, snippet_field, date_field):
        self.searches.append((service, query))
        return [
            {"title": "A title", "url": url, snippet_field: "A snip\u200bpet", date_field: "2024-05-01"}
            for url in self.found
        ]

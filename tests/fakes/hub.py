"""Hugging Face's file server on loopback: `resolve` redirects to storage, which serves ranges."""

import contextlib
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Fault:
    """What goes wrong with one response of the storage."""

    status: int | None = None
    # It is sent in place of the file.
    body: bytes | None = None
    ignores_range: bool = False
    # After this many bytes the connection closes, or if it `stalls`, waits for the client to leave.
    cut_after: int | None = None
    stalls: bool = False


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server.hub
        # As a proxy, it is sent whole URLs.
        folder, name = urlsplit(self.path).path.rsplit("/", 1)
        if folder == hub.resolve_path:
            self.begin(302, {"Location": f"/storage/{name}?signature=a%2Bb", "Content-Length": 0})
        elif self.path.endswith(f"/storage/{name}?signature=a%2Bb"):
            start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
            hub.requests.append((name, start))
            with contextlib.suppress(ConnectionError):
                self.send_file(hub.snapshot / name, start, hub.faults.pop(0) if hub.faults else Fault())
        else:
            self.begin(404, {"Content-Length": 0})

    def send_file(self, path, start, fault):
        if fault.status or fault.body is not None:
            self.begin(fault.status or 200, {"Content-Length": len(fault.body or b"")})
            self.wfile.write(fault.body or b"")
            return
        size = path.stat().st_size
        if start == 0 or fault.ignores_range:
            start = 0
            self.begin(200, {"Content-Length": size})
        else:
            self.begin(
                206, {"Content-Length": size - start, "Content-Range": f"bytes {start}-{size - 1}/{size}"}
            )
        with path.open("rb") as file:
            self.connection.sendfile(file, start, fault.cut_after)
        if fault.stalls:
            self.rfile.read()

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class FakeHub:
    """Serves the files in `snapshot`. Each response takes the first of `faults`, while there are any."""

    def __init__(self, model, revision, snapshot):
        self.resolve_path = f"/{model}/resolve/{revision}"
        self.snapshot = snapshot
        self.faults = []
        # The name and the first byte of each file that was asked for.
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

"""An HTTPS host that wants a token for its git repository, its packages and its echo."""

import base64
import gzip
import os
import ssl
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

from fakes.packages import publish_packages

TOKEN = "tok/9f3+Kx7=private.value_42"


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        given = self.headers["Authorization"] or ""
        self.server.host.received.append((self.path, dict(self.headers)))
        if self.path.startswith("/redirect?"):
            self.answer(302, b"", {"Location": self.path.partition("?")[2]})
        elif self.path.startswith("/echo"):
            self.echo(given)
        elif not self.is_authorised(given):
            self.read_body()
            self.answer(401, b"", {"WWW-Authenticate": 'Basic realm="private"'})
        elif ".git/" in self.path:
            self.serve_git()
        else:
            super().do_GET()

    do_POST = do_GET

    def is_authorised(self, given):
        if given.startswith("Basic "):
            return base64.b64decode(given[6:]).decode().endswith(f":{TOKEN}")
        return given == f"Bearer {TOKEN}"

    def read_body(self):
        return self.rfile.read(int(self.headers["Content-Length"] or 0))

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def echo(self, given):
        """Repeats the credentials in several spellings, a byte at a time."""
        forms = [
            given,
            quote(given, safe=""),
            base64.b64encode(given.encode()).decode(),
            given.encode().hex(),
        ]
        body = "\n".join([*forms, self.read_body().decode(), "end"]).encode()
        if self.path == "/echo-gzip":
            self.answer(200, gzip.compress(body), {"Content-Encoding": "gzip"})
            return
        self.answer(200, b"", {"Content-Length": len(body), "X-Seen": given})
        for byte in body:
            self.wfile.write(bytes([byte]))

    def serve_git(self):
        path, _, query = self.path.partition("?")
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": self.directory,
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "user",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
        }
        printed = subprocess.run(
            ["git", "http-backend"], input=self.read_body(), env=environment, capture_output=True
        )
        head, _, body = printed.stdout.partition(b"\r\n\r\n")
        self.answer(200, body, dict(line.split(": ", 1) for line in head.decode().split("\r\n")))

    def log_message(self, *_):
        pass


class PrivateHost:
    """Listens on `localhost`, and is also any name below that."""

    def __init__(self, folder):
        self.folder = folder
        self.certificate = folder / "certificate.pem"
        self.received = []
        request = """openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2
            -subj /CN=private -addext subjectAltName=DNS:localhost,DNS:git.localhost,DNS:other.localhost
            -keyout key.pem -out certificate.pem"""
        subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, folder / "key.pem")
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=str(folder)))
        self._server.host = self
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        # Behind any proxy, npm cannot verify the certificate of a bare address.
        self.address = f"localhost:{self.port}"
        publish_packages(folder, self.address)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

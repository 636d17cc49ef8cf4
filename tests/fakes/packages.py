"""A host with a file, a git repository, a wheel and an npm package, and a proxy that alone knows its name."""

import contextlib
import http.client
import io
import json
import select
import socket
import ssl
import subprocess
import tarfile
import threading
import zipfile
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

HOST = "packages.test"
GREETING = "hello from the package"


def _publish_repository(folder):
    script = f"""
        git init -q source && echo {GREETING} > source/greeting.txt && git -C source add .
        git -C source -c user.name=Test -c user.email=test@localhost commit -qm Greet
        git clone -q --bare source greeter.git && git -C greeter.git update-server-info
    """
    subprocess.run(["bash", "-ec", script], cwd=folder, check=True)


def _publish_wheel(folder):
    project = folder / "simple/greeter"
    project.mkdir(parents=True)
    with zipfile.ZipFile(project / "greeter-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("greeter.txt", GREETING)
        wheel.writestr(
            "greeter-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: greeter\nVersion: 1.0\n"
        )
        wheel.writestr("greeter-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("greeter-1.0.dist-info/RECORD", "")


def _publish_npm_package(folder, host):
    (folder / "npm").mkdir()
    manifest = {"name": "greeter", "version": "1.0.0"}
    with tarfile.open(folder / "npm/greeter.tgz", "w:gz") as archive:
        for name, text in {"package.json": json.dumps(manifest), "greeting.txt": GREETING}.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    version = manifest | {"dist": {"tarball": f"https://{host}/npm/greeter.tgz"}}
    listing = {"name": "greeter", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    (folder / "npm/greeter").write_text(json.dumps(listing))


def publish_packages(folder, host):
    (folder / "greeting.txt").write_text(GREETING)
    _publish_repository(folder)
    _publish_wheel(folder)
    _publish_npm_package(folder, host)


class _Files(SimpleHTTPRequestHandler):
    def do_POST(self):
        """Answers in chunks with what it was sent."""
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b"HTTP/1.1 201 Created\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n")
        self.wfile.write(b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body))

    def log_message(self, *_):
        pass


class _Proxy(BaseHTTPRequestHandler):
    """Like most proxies, it makes tunnels only to port 443."""

    def do_CONNECT(self):
        if not self.admits(f"{HOST}:443", self.path):
            return
        with socket.create_connection(self.server.host.secure_address) as server:
            self.send_response(200)
            self.end_headers()
            other = {server: self.connection, self.connection: server}
            with contextlib.suppress(ConnectionError):
                while data := (source := select.select(other, [], [])[0][0]).recv(65536):
                    other[source].sendall(data)

    def do_GET(self):
        address = urlsplit(self.path)
        if not self.admits(HOST, address.netloc):
            return
        with contextlib.closing(http.client.HTTPConnection(*self.server.host.plain_address)) as server:
            server.request("GET", address.path)
            response = server.getresponse()
            self.send_response(response.status)
            self.end_headers()
            self.wfile.write(response.read())

    def admits(self, expected, given):
        self.server.host.proxied.append((self.command, given, self.headers["Proxy-Authorization"]))
        if given != expected:
            self.send_error(403)
        return given == expected

    def log_message(self, *_):
        pass


class PackageHost:
    def __init__(self, folder):
        self.folder = folder
        self.certificate = folder / "certificate.pem"
        self.proxied = []
        self._servers = []
        publish_packages(folder, HOST)
        files = partial(_Files, directory=folder)
        self.plain_address = self._serve(files)
        self.secure_address = self._serve(files, self._new_identity())
        self.proxy_address = self._serve(_Proxy)

    def close(self):
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def _new_identity(self):
        request = f"""openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2
            -subj /CN={HOST} -addext subjectAltName=DNS:{HOST} -keyout key.pem -out certificate.pem"""
        subprocess.run(request.split(), cwd=self.folder, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, self.folder / "key.pem")
        return context

    def _serve(self, handler, identity=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        server.host = self
        if identity:
            server.socket = identity.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        self._servers.append(server)
        return server.server_address

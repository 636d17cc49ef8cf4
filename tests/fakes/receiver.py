"""A product's backend on loopback, which verifies its webhooks with the `standardwebhooks` library."""

import contextlib
import json
import socket
import ssl
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import standardwebhooks


@dataclass
class Attempt:
    path: str
    headers: dict
    body: bytes
    status: int

    @property
    def id(self):
        return self.headers["webhook-id"]

    @property
    def payload(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        size = int(self.headers["Content-Length"])
        body = self.rfile.read(size)
        # The Engine was killed while it sent the request.
        if len(body) < size:
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        try:
            standardwebhooks.Webhook(receiver.secret).verify(body, headers)
        except standardwebhooks.WebhookVerificationError as error:
            receiver.refusals.append(error)
        attempt = Attempt(self.path, headers, body, receiver.status)
        receiver.attempts.append(attempt)
        receiver.may_answer.wait()
        with contextlib.suppress(ConnectionError):
            self.send_response(attempt.status)
            for name, value in receiver.headers.items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    def handle_error(self, *_):
        """A killed Engine resets its connections."""


class FakeReceiver:
    """Answers with `status` and `headers`. While `may_answer` is clear, it holds its answers back."""

    def __init__(self, tls=None):
        """`tls` is the files of a certificate and its key."""
        self._tls = tls
        self.secret = None
        self.status = 204
        self.headers = {}
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.attempts = []
        # Why the library refused a request. A test's fixture asserts that there is nothing.
        self.refusals = []
        # Bound but not listening, it keeps others off the port while the receiver is down.
        self._reserved = socket.socket()
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reserved.bind(("127.0.0.1", 0))
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._reserved.getsockname()[1]}/events"
        self._server = None
        self.come_up()

    @property
    def taken(self):
        """The payloads that it has answered with a 2xx, each once, by their ids."""
        return {each.id: each.payload for each in list(self.attempts) if each.status // 100 == 2}

    def come_up(self):
        if not self._server:
            self._server = _Server(self._reserved.getsockname(), _Handler)
            self._server.receiver = self
            if self._tls:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(*self._tls)
                self._server.socket = context.wrap_socket(
                    self._server.socket, server_side=True, do_handshake_on_connect=False
                )
            threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def go_down(self):
        """Connections are refused from now on."""
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def close(self):
        self.may_answer.set()
        self.go_down()
        self._reserved.close()

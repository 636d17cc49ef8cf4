"""HTTP/1.1 with keep-alive, and the ways in which a stream can be held or broken."""

import contextlib
import json
import select
from http.server import BaseHTTPRequestHandler

from .frames import Frame
from .script import Cut, Gate, HttpError


class Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        # Tests kill and cancel their clients, and some distrust the certificate.
        with contextlib.suppress(OSError), self.server.fake.connected(self.connection):
            super().handle()

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        raw = self.rfile.read(length)
        if len(raw) < length:
            raise ConnectionResetError
        headers = {name.lower(): value for name, value in self.headers.items()}
        wire, request, answer = self.server.fake.answer(self.path, headers, raw)
        if isinstance(answer, HttpError):
            self._send_error(wire, answer)
        else:
            self._send_stream(wire, request, answer)

    def _send_error(self, wire, error):
        body = wire.error_body(error.status, error.message) if error.body is None else error.body
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self._send_head(
            error.status, {"Content-Type": "application/json", "Content-Length": len(data), **error.headers}
        )
        self.wfile.write(data)

    def _send_head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send_stream(self, wire, request, reply):
        self._send_head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        frames = list(wire.stream(request, reply))
        sent = 0
        for stop in sorted(filter(None, [reply.gate, reply.fault]), key=lambda stop: stop.after):
            position = _position_after(frames, stop.after)
            self.wfile.write(_chunks(wire, frames[sent:position]))
            sent = position
            if isinstance(stop, Gate):
                self._hold(stop)
                continue
            if isinstance(stop, Cut) and not stop.clean:
                raise ConnectionAbortedError
            frames[sent:] = [] if isinstance(stop, Cut) else [_error_frame(wire, stop)]
            break
        self.wfile.write(_chunks(wire, frames[sent:]) + b"0\r\n\r\n")

    def _hold(self, gate):
        gate.reached.set()
        watch = select.poll()
        watch.register(self.connection, select.POLLRDHUP)
        while not gate.released.wait(0.05):
            if watch.poll(0):
                gate.abandoned.set()
                raise ConnectionResetError


def _error_frame(wire, error):
    return Frame(error.event) if error.event else wire.error_frame(error.status, error.message)


def _position_after(frames, count):
    """Where the first `count` deltas end. With fewer than that, where the last does."""
    ends = [index + 1 for index, frame in enumerate(frames) if frame.is_delta]
    return ends[:count][-1] if ends[:count] else 0


def _chunks(wire, frames):
    encoded = (frame.encode(wire.NEWLINE) for frame in frames)
    return b"".join(b"%x\r\n%s\r\n" % (len(data), data) for data in encoded)

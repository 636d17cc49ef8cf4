"""A TCP relay in front of the Engine under test, which stands for a bad network."""

import contextlib
import socket
import threading


class Relay:
    """`meddle(request, response)` gets all that a connection has carried each way, whenever more comes back.

    It returns the response to have passed on by then, and "cut", "stall" or None for what happens next.
    """

    def __init__(self, port, meddle):
        self.port = port
        self.meddle = meddle
        self.requests = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._spawn(self._accept)

    def count(self, start):
        return sum(request.count(start.encode()) for request in self.requests)

    def close(self):
        self._shut(*self._sockets)
        for each in self._sockets:
            each.close()

    def _spawn(self, function, *arguments):
        def run():
            with contextlib.suppress(OSError):
                function(*arguments)

        threading.Thread(target=run, daemon=True).start()

    def _shut(self, *sockets):
        for each in sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        while True:
            client, _ = self._listener.accept()
            engine = socket.socket()
            self._sockets += [client, engine]
            if engine.connect_ex(("127.0.0.1", self.port)) != 0:
                self._shut(client)
                continue
            self.requests.append(bytearray())
            self._spawn(self._carry_request, client, engine, self.requests[-1])
            self._spawn(self._carry_response, client, engine, self.requests[-1])

    def _carry_request(self, client, engine, request):
        try:
            while more := client.recv(65536):
                request += more
                # Each request then has a connection of its own.
                engine.sendall(more.replace(b"connection: keep-alive", b"connection: close"))
        finally:
            self._shut(engine)

    def _carry_response(self, client, engine, request):
        response, passed, fate = b"", b"", None
        try:
            while not fate and (more := engine.recv(65536)):
                response += more
                allowed, fate = self.meddle(bytes(request), response)
                client.sendall(allowed[len(passed) :])
                passed = allowed
        finally:
            if fate != "stall":
                self._shut(client, engine)

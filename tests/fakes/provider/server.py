import contextlib
import itertools
import json
import re
import socket
import ssl
import threading
import traceback
from collections import deque
from dataclasses import replace
from http.server import ThreadingHTTPServer

from . import anthropic, aws, chat, gemini, responses
from .cache import PromptCache
from .connection import Connection
from .limits import check_limits
from .request import Refusal, Request, count_tokens, require
from .script import PATIENCE_SECONDS, HttpError, Reply

MODELS = {
    "openai_compatible": "fake-model",
    "anthropic": "claude-sonnet-5-5",
    "openai": "gpt-6.1-sol",
    "gemini": "gemini-3.8-flash",
}
PROVIDERS = tuple(MODELS)
WIRES = {"anthropic": anthropic, "responses": responses, "chat": chat, "gemini": gemini}
VERTEX = r"/v1/projects/[^/]+/locations/[^/]+/publishers"
ROUTES = {
    "anthropic": rf"(/anthropic)?/v1/messages|{VERTEX}/anthropic/models/[^/]+:streamRawPredict",
    "responses": r"(/openai)?/v1/responses(\?api-version=[\w-]+)?",
    "chat": r"(/openai)?/v1/chat/completions(\?api-version=[\w-]+)?",
    "gemini": rf"(/v1(beta)?|{VERTEX}/google)/models/[^/]+:streamGenerateContent\?alt=sse",
}


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class FakeProvider:
    """Listens on loopback from its creation until `close`, and serves every wire format at once.

    An answer is a Reply, a string (its text), an HttpError, or a function from the Request to one of those.
    Each request takes the next queued answer; when there is none, it gets `respond`.

    `provider` is the one that `env` names. `tls` is the paths of a certificate and its key. Without
    `has_responses`, that route is missing, as on most compatible servers.
    """

    api_key = "fake-provider-key-5d1c0b7e"

    def __init__(
        self, provider="openai_compatible", *, respond=None, context_window=None, tls=None, has_responses=True
    ):
        self.provider = provider
        self.respond = respond
        self.context_window = context_window
        self.has_responses = has_responses
        # A function from a valid Request to an HttpError or None, for a server with objections of its own.
        self.objection = lambda request: None
        # The requests that it objected to. They took no answer from the queue.
        self.objected = []
        self.accepted_keys = {self.api_key}
        # The requests that were valid and within the window, in order.
        self.requests = []
        # Valid requests that were too long. They took no answer from the queue.
        self.overflows = []
        # What was wrong with each of the others. A test's fixture asserts that there is nothing.
        self.refusals = []
        self.paths = []
        self.connection_count = 0

        self._queue = deque()
        self._cache = PromptCache()
        self._call_numbers = itertools.count(1)
        self._sockets = set()
        self._changed = threading.Condition()
        self._server = _Server(("127.0.0.1", 0), Connection)
        self._server.fake = self
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self._server.socket = context.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        for open_socket in list(self._sockets):
            with contextlib.suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)

    def base_url(self, provider):
        return f"{self.url}/v1" if provider.startswith("openai") else self.url

    def env(self, provider=None):
        """Settings that send the Engine here, for its main model and for any "provider:model"."""
        provider = provider or self.provider
        settings = {
            "LLM_PROVIDER": provider,
            "LLM_MODEL": MODELS[provider],
            "LLM_BASE_URL": self.base_url(provider),
            "LLM_API_KEY": self.api_key,
            "LLM_RETRY_BASE_MS": "1",
        }
        for other in PROVIDERS:
            settings[f"{other.upper()}_BASE_URL"] = self.base_url(other)
        return settings

    def queue(self, *answers):
        self._queue.extend(answers)

    def wait_for_requests(self, count):
        with self._changed:
            assert self._changed.wait_for(lambda: len(self.requests) >= count, PATIENCE_SECONDS), (
                self.refusals
            )
        return self.requests

    @contextlib.contextmanager
    def connected(self, open_socket):
        with self._changed:
            self.connection_count += 1
        self._sockets.add(open_socket)
        try:
            yield
        finally:
            self._sockets.discard(open_socket)

    def answer(self, path, headers, raw):
        """For the connection: the wire format, the parsed request, and a Reply or an HttpError."""
        self.paths.append(path)
        name = next((name for name, route in ROUTES.items() if re.fullmatch(route, path)), None)
        if name is None or (name == "responses" and not self.has_responses):
            if name is None:
                self.refusals.append(f"no such route: {path}")
            return chat, None, HttpError(404, body="404 page not found")
        wire, request = WIRES[name], Request(name, path, headers, raw)
        try:
            self._parse(wire, request)
            return wire, request, self._choose(wire, request)
        except Refusal as refusal:
            self.refusals.append(f"{name}: {refusal}")
            return wire, request, HttpError(refusal.status, str(refusal))
        except Exception as problem:
            self.refusals.append(f"{name}: {traceback.format_exc()}")
            return wire, request, HttpError(400, f"malformed request: {problem!r}")

    def _parse(self, wire, request):
        # `env` gives a key to the main provider only.
        request.aws_scope = aws.signing_scope(request)
        key = None if request.aws_scope else wire.key_of(request.headers)
        if key and key not in self.accepted_keys:
            raise Refusal("invalid API key", 401)
        request.body = json.loads(request.raw.decode())
        if rb"\ud" in request.raw.lower():
            json.dumps(request.body, ensure_ascii=False).encode()  # Fails on a lone surrogate.
        require(request.wire == "gemini" or request.body.get("stream") is True, "the fake only streams")
        wire.parse(request)
        request.check_history()
        check_limits(request)

    def _choose(self, wire, request):
        if objection := self.objection(request):
            self.objected.append(request)
            return objection
        if self.context_window and (overflow := wire.overflow(request, self.context_window)):
            self.overflows.append(request)
            return overflow
        with self._changed:
            answer = self._queue.popleft() if self._queue else self.respond
            self.requests.append(request)
            self._changed.notify_all()
        answer = answer(request) if callable(answer) else answer
        require(answer is not None, f"the test has no answer for {request!r}")
        if isinstance(answer, HttpError):
            return answer
        reply = Reply(answer) if isinstance(answer, str) else answer
        if reply.input_tokens is None:
            self._cache.serve(request)
        return self._completed(reply, request)

    def _completed(self, reply, request):
        """The reply with token counts, and with its calls' ids and their tools' names on the wire."""
        calls = [
            replace(
                call,
                name=call.name.replace(".", "__"),
                id=f"call_{next(self._call_numbers)}" if call.id is None else call.id,
            )
            for call in reply.calls
        ]
        written = [
            *reply.thinking_deltas,
            *reply.text_deltas,
            *(part for call in calls for part in call.argument_deltas()),
        ]
        return replace(
            reply,
            calls=calls,
            input_tokens=reply.input_tokens or request.input_tokens,
            output_tokens=reply.output_tokens or count_tokens("".join(written)),
        )

"""All that the Engine calls, on one port: a model, an MCP server with its sign-in, and a failing receiver."""

import itertools
import json
import threading
from collections import deque
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from bench.runtime.wires import Frames

Reply = Frames | Callable[[], Frames]
CALL_NUMBERS = itertools.count()


def delta(members: dict[str, Any], finish_reason: str | None = None) -> bytes:
    choice = {"index": 0, "delta": members, "finish_reason": finish_reason}
    return f"data: {json.dumps({'choices': [choice]})}\n\n".encode()


def says(text: str) -> Frames:
    return [delta({"content": text}), delta({}, "stop"), b"data: [DONE]\n\n"]


def calls(tool: str, arguments: dict[str, Any], text: str = "", delta_bytes: int = 1 << 30) -> Frames:
    opening = {"index": 0, "id": f"call_{next(CALL_NUMBERS)}", "type": "function", "function": {"name": tool}}
    written = json.dumps(arguments)
    parts = (written[start : start + delta_bytes] for start in range(0, len(written), delta_bytes))
    return [
        delta({"content": text, "tool_calls": [opening]}),
        *(delta({"tool_calls": [{"index": 0, "function": {"arguments": part}}]}) for part in parts),
        delta({}, "tool_calls"),
        b"data: [DONE]\n\n",
    ]


class Outside(ThreadingHTTPServer):
    """The model gives the queued `replies`, and then a short text."""

    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies: deque[Reply] = deque()
        self.tool_count = 1
        self.tool_result = "Found."
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: object, client_address: object) -> None:
        """The Engine hangs up when a turn is cancelled or it is stopped."""

    def model_reply(self, request: bytes) -> Frames:
        if b'"tools":[{' not in request:
            # This is valid as a summary, and as what the Learning Centre asks for.
            return says(json.dumps({"summary": "They talked about their plans for the week."}))
        reply = self.replies.popleft() if self.replies else says("That is noted, and I will keep it in mind.")
        return reply() if callable(reply) else reply

    def mcp_result(self, method: str) -> dict[str, Any]:
        if method == "initialize":
            server = {"name": "heavy", "version": "1"}
            return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server}
        if method == "tools/list":
            fields = {name: {"type": "string", "description": f"The {name}."} for name in ("id", "query")}
            shared = {
                "description": "Finds the records that match a query, and lists the newest first. " * 3,
                "inputSchema": {"type": "object", "properties": fields},
            }
            return {"tools": [{"name": f"find{number}", **shared} for number in range(self.tool_count)]}
        return {"content": [{"type": "text", "text": self.tool_result}]}

    def sign_in_document(self, path: str) -> dict[str, Any] | None:
        if path.startswith("/.well-known/oauth-protected-resource"):
            return {"resource": f"{self.url}/private-mcp", "authorization_servers": [self.url]}
        if path == "/.well-known/oauth-authorization-server":
            return {
                "issuer": self.url,
                "authorization_endpoint": f"{self.url}/authorize",
                "token_endpoint": f"{self.url}/token",
                "response_types_supported": ["code"],
                "code_challenge_methods_supported": ["S256"],
            }
        if path == "/token":
            return {"access_token": "access-token-of-the-benchmark", "token_type": "Bearer"}
        return None


class Handler(BaseHTTPRequestHandler):
    server: Outside
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/v1/chat/completions":
            self.send(200, b"".join(self.server.model_reply(body)), "text/event-stream")
        elif self.path == "/private-mcp" and "Authorization" not in self.headers:
            self.send(401)
        elif self.path.endswith("mcp") and self.command == "POST":
            self.answer_mcp(json.loads(body))
        elif document := self.server.sign_in_document(self.path):
            self.send(200, json.dumps(document).encode())
        else:
            # Among others, this is the receiver that takes no delivery.
            self.send(405)

    do_GET = do_POST = do_DELETE = answer

    def answer_mcp(self, message: dict[str, Any]) -> None:
        if "id" not in message:
            self.send(202)
            return
        reply = {"jsonrpc": "2.0", "id": message["id"], "result": self.server.mcp_result(message["method"])}
        self.send(200, json.dumps(reply).encode())

    def send(self, status: int, body: bytes = b"", content_type: str = "application/json") -> None:
        self.send_response_only(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

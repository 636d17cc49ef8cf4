"""The server's side of the protocol. As a program, `server.py FOLDER` serves it on stdio.

FOLDER holds `options.json` and `received.jsonl`, so that both outlast the process.
"""

import json
import os
import queue
import socket
import subprocess
import sys
import threading
import uuid
from pathlib import Path

MODERN = "2026-07-28"
PATIENCE = 60
STUBBORN = "trap '' TERM HUP; while :; do sleep 1; done"


class Drop(Exception):
    """The connection ends here, without a reply."""


class RpcError(Exception):
    def __init__(self, code, message):
        self.error = {"code": code, "message": message}


def text(value):
    return {"content": [{"type": "text", "text": str(value)}]}


def tool(name, description="", **fields):
    return {"name": name, "description": description, "inputSchema": {"type": "object"}, **fields}


class Server:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.answers = {}
        self.listeners = []

    @property
    def options(self):
        return json.loads((self.folder / "options.json").read_text())

    @property
    def received(self):
        lines = (self.folder / "received.jsonl").read_text().split("\n")
        return [json.loads(line) for line in lines[:-1]]

    def calls(self, name):
        return [m for m in self.received if m.get("method") == "tools/call" and m["params"]["name"] == name]

    def handle(self, message, send):
        """`send` takes a message, or bytes that stand in for one."""
        with (self.folder / "received.jsonl").open("a") as log:
            log.write(json.dumps(message) + "\n")
        if "method" not in message:
            self.answers.pop(message["id"]).put(message)
        elif "id" in message:
            try:
                result = self.dispatch(message, send)
                if result is not None:
                    send({"jsonrpc": "2.0", "id": message["id"], "result": result})
            except RpcError as refusal:
                send({"jsonrpc": "2.0", "id": message["id"], "error": refusal.error})

    def dispatch(self, message, send):
        method, params, options = message["method"], message.get("params", {}), self.options
        about = {"capabilities": {"tools": {"listChanged": True}}}
        if "instructions" in options:
            about["instructions"] = options["instructions"]
        if options["era"] == "modern":
            if params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion") != MODERN:
                raise RpcError(-32602, "the protocol version is missing")
            if method == "server/discover":
                return {"supportedVersions": [MODERN], **about}
            if method == "subscriptions/listen":
                send({"jsonrpc": "2.0", "method": "notifications/subscriptions/acknowledged"})
                self.listeners.append(send)
                return None
        elif method == "initialize":
            return {"protocolVersion": "2025-06-18", "serverInfo": {"name": "fake"}, **about}
        if method == "tools/list":
            return self.list_tools(params.get("cursor"))
        if method == "tools/call":
            action = getattr(self, "tool_" + params["name"], None)
            return action(params, send, **params["arguments"]) if action else text("called " + params["name"])
        raise RpcError(-32601, "Method not found")

    def list_tools(self, cursor):
        if pages := self.options.get("pages"):
            return pages["first" if cursor is None else cursor]
        own = [name.removeprefix("tool_") for name in dir(self) if name.startswith("tool_")]
        tools = [tool(name, annotations={"readOnlyHint": name == "peek"}) for name in own]
        return {"tools": self.options.get("tools", tools) + self.options.get("added", [])}

    def ask(self, send, method, params):
        request_id = str(uuid.uuid4())
        answer = self.answers[request_id] = queue.Queue()
        send({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
        return answer.get(timeout=PATIENCE)

    def tool_echo(self, params, send, value=""):
        return text(value)

    def tool_result(self, params, send, **result):
        return result

    def tool_peek(self, params, send):
        """Loses the connection the first time."""
        if len(self.calls(params["name"])) == 1:
            raise Drop
        return text("survived")

    tool_increment = tool_peek

    def tool_hang(self, params, send):
        return None

    def tool_crash(self, params, send):
        raise Drop

    def tool_flood(self, params, send):
        while True:
            send({"jsonrpc": "2.0", "method": "notifications/message", "params": {"data": "more"}})

    def tool_huge(self, params, send):
        return text("x" * (33 << 20))

    def tool_garbage(self, params, send):
        send(b'{"jsonrpc": "2.0", "result": {"conte\xff')

    def tool_chatter(self, params, send):
        send(b"Listening on stdio...")
        send({"jsonrpc": "2.0", "id": 987654, "result": {}})
        if self.options["era"] == "legacy":
            assert self.ask(send, "ping", {})["result"] == {}
            assert self.ask(send, "roots/list", {})["error"]["code"] == -32601
        return text("done")

    def tool_progress(self, params, send):
        for step in (1, 2, 3):
            report = {"progressToken": params["_meta"]["progressToken"], "progress": step, "total": 3}
            send({"jsonrpc": "2.0", "method": "notifications/progress", "params": report})
        return text("done")

    def tool_elicit(self, params, send, **request):
        if self.options["era"] == "legacy":
            return text(json.dumps(self.ask(send, "elicitation/create", request)["result"]))
        if params.get("requestState") == "asked":
            return text(json.dumps(params["inputResponses"]["form"]))
        requests = {"form": {"method": "elicitation/create", "params": request}}
        return {"resultType": "input_required", "inputRequests": requests, "requestState": "asked"}

    def tool_grow(self, params, send):
        changed = self.folder / "options.new"
        changed.write_text(json.dumps(self.options | {"added": [tool("grown")]}))
        changed.replace(self.folder / "options.json")
        for listener in self.listeners if self.options["era"] == "modern" else [send]:
            listener({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
        return text("done")

    def tool_surroundings(self, params, send, paths=(), port=None):
        """What this process can see of the test's own files and sockets."""
        seen = {"env": dict(os.environ)}
        seen["readable"] = [path for path in paths if os.access(path, os.R_OK)]
        seen["writable"] = [path for path in paths if os.access(path, os.W_OK)]
        if port:
            with socket.socket() as probe:
                seen["network"] = probe.connect_ex(("127.0.0.1", port)) == 0
        return text(json.dumps(seen))

    def tool_orphan(self, params, send):
        """Starts a grandchild that ignores the end of its input and SIGTERM, in a session of its own."""
        child = ["sh", "-c", f"echo; {STUBBORN}", str(self.folder)]
        subprocess.Popen(child, stdout=subprocess.PIPE, start_new_session=True).stdout.readline()
        return text("done")


def encode(message):
    return message if isinstance(message, bytes) else json.dumps(message).encode()


def serve_stdio(server):
    lock = threading.Lock()

    def send(message):
        with lock:
            sys.stdout.buffer.write(encode(message) + b"\n")
            sys.stdout.buffer.flush()

    def handle(message):
        try:
            server.handle(message, send)
        except Drop:
            print("the fake gives up", file=sys.stderr, flush=True)
            os._exit(3)

    for line in sys.stdin.buffer:
        message = json.loads(line)
        on_probe = server.options.get("on_probe") if message.get("method") == "server/discover" else None
        if on_probe == "exit":
            break
        if on_probe == "wedge":
            threading.Event().wait()
        if message.get("method") == "tools/call":
            threading.Thread(target=handle, args=[message], daemon=True).start()
        elif on_probe != "ignore":
            handle(message)
    os._exit(0)


if __name__ == "__main__":
    serve_stdio(Server(sys.argv[1]))

"""An Engine in a folder of its own, and a client for it."""

import http.client
import json
import re
from pathlib import Path
from typing import Any

from bench.heavy.outside import Outside, Reply
from bench.runtime.served import KEY, serve

TEN_YEARS = 3650
FAILED_STREAM = re.compile(rb'event: error\n|"type":"RUN_ERROR"|data: \{"type":"error"')


class Engine:
    """With the settings as they come, except that nothing expires or is learned while a brain is kept."""

    def __init__(self, binary: Path, folder: Path, outside: Outside) -> None:
        self.binary = binary
        self.folder = folder
        self.outside = outside
        self.workspace = folder / "workspace"
        self.workspace.mkdir(parents=True, exist_ok=True)

    def start(self, **settings: str) -> None:
        environment = {
            "ENGINE_DATA_DIR": str(self.folder / "data"),
            "ALLOWED_ROOTS": str(self.workspace),
            "LLM_PROVIDER": "openai_compatible",
            "LLM_BASE_URL": f"{self.outside.url}/v1",
            "LLM_MODEL": "m",
            "CHANNEL_STATE_TTL_ACTIVE": str(TEN_YEARS * 86_400),
            "ENGINE_EVENT_RETENTION_DAYS": str(TEN_YEARS),
            "LC_BATCH_INTERVAL_HOURS": str(TEN_YEARS * 24),
            **settings,
        }
        self.process, self.port = serve(self.binary, self.folder, environment)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def open(self, route: str, body: object = None) -> http.client.HTTPResponse:
        """`route` is such as "GET /tasks". A body of bytes is sent as it is."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=600)
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        method, path = route.split(" ")
        connection.request(method, path, content, {"X-Engine-Key": KEY})
        return connection.getresponse()

    def send(self, route: str, body: object = None) -> bytes:
        """Returns the end of the response. Raises unless the request succeeds."""
        with self.open(route, body) as response:
            end = b""
            while part := response.read(1 << 20):
                end = end[-(1 << 20) :] + part
        is_stream = "event-stream" in response.getheader("Content-Type", "")
        if response.status >= 400 or (is_stream and FAILED_STREAM.search(end)):
            raise RuntimeError(f"{route}: {response.status} {end[-300:]!r}")
        return end

    def call(self, route: str, body: object = None) -> Any:
        with self.open(route, body) as response:
            answer = json.load(response)
        if response.status >= 400:
            raise RuntimeError(f"{route}: {answer}")
        return answer

    def turn(self, task_id: str, message: str, *replies: Reply, **fields: object) -> bytes:
        """Raises unless the model gives all of `replies`, and each of their calls succeeds."""
        self.outside.replies.extend(replies)
        events = self.send("POST /execute", {"task_id": task_id, "message": message, **fields})
        if failure := re.search(rb'event: tool_result\n.*\n.*("error":.{,200})', events):
            raise RuntimeError(f"a call failed: {failure[1]!r}")
        if replies and self.outside.replies:
            raise RuntimeError(f"the turn ended early: {events[-300:]!r}")
        return events

    def turn_until(self, event: str, task_id: str, *replies: Reply, **fields: object) -> None:
        """Starts a turn, and leaves it at the first such event."""
        self.outside.replies.extend(replies)
        with self.open("POST /execute", {"task_id": task_id, "message": "Go on.", **fields}) as response:
            if f"event: {event}\n".encode() not in response:
                raise RuntimeError(f"the turn had no {event}")

    def import_bundle(self, **lists: object) -> None:
        self.send("POST /memory/import", {"format": "engine-memory", **lists})

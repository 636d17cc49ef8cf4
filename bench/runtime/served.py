"""An Engine under measurement."""

import http.client
import json
import re
import subprocess
import threading
import time
import uuid
from pathlib import Path

from bench.runtime.contender import PATH, Contender, Turn

KEY = "key-of-the-benchmark"
MAX_HOLD_MS = 25


def serve(binary: Path, folder: Path, settings: dict[str, str]) -> tuple[subprocess.Popen[bytes], int]:
    """Returns an Engine's process once it listens, and its port."""
    environment = {"PATH": PATH, "ENGINE_API_KEY": KEY, "ENGINE_PORT": "0", **settings}
    process = subprocess.Popen([binary, "serve"], env=environment, cwd=folder, stdout=subprocess.PIPE)
    log, process.stdout = process.stdout, None
    assert log
    listening = next((line for line in log if b'"listening"' in line), None)
    if not listening:
        raise RuntimeError("the Engine did not start")
    threading.Thread(target=log.read, daemon=True).start()
    return process, int(json.loads(listening)["extra"]["address"].rsplit(":", 1)[1])


def hold_ms_in(metrics: str) -> float:
    """The longest hold of the event loop since the scrape before."""
    [seconds] = re.findall(r'engine_event_loop_longest_hold_seconds{window="scrape"} (\S+)', metrics)
    return float(seconds) * 1000


class Served(Contender):
    """With the journal, redaction, memory, checkpoints and sandbox as they come."""

    def __init__(self, binary: Path, **settings: str) -> None:
        super().__init__()
        self.binary = binary
        self.settings = {"ENGINE_DATA_DIR": str(self.home), "ALLOWED_ROOTS": str(self.workspace), **settings}

    def start(self) -> None:
        self.task_id = str(uuid.uuid4())
        self.process, self.port = serve(self.binary, self.home, self.settings)

    def request(self, method: str, path: str, body: object = None) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=600)
        content = None if body is None else json.dumps(body).encode()
        connection.request(method, path, content, {"X-Engine-Key": KEY})
        response = connection.getresponse()
        if response.status != 200:
            raise RuntimeError(f"{method} {path}: {response.read()!r}")
        return response

    def turn(self, message: str, task_id: str | None = None) -> Turn:
        sent_at = time.perf_counter()
        response = self.request("POST", "/execute", {"message": message, "task_id": task_id or self.task_id})
        received = b""
        while b"event: text_delta" not in received and (part := response.read1()):
            received += part
        first_token_at = time.perf_counter()
        received += response.read()
        ended_at = time.perf_counter()
        if b'"phase":"completed"' not in received or b'"error":' in received:
            raise RuntimeError(f"the turn failed: {received[-600:]!r}")
        deltas, calls = received.count(b"event: text_delta\n"), received.count(b"event: tool_result\n")
        return Turn(sent_at, first_token_at, ended_at, deltas, calls)

"""ZeroClaw's gateway, with its leanest settings. It streams a conversation over a WebSocket."""

import json
import socket
import subprocess
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from websocket import create_connection

from bench.runtime.contender import PATH
from bench.runtime.peers import Meaning, Message, Peer

CONFIG = """
schema_version = 3
memory.backend = "sqlite"
observability.log_persistence = "none"
browser.enabled = false
http_request.enabled = false
web_fetch.enabled = false
web_search.enabled = false

[gateway]
port = {port}
check_updates = false
require_pairing = false

[providers.models.custom.instant]
uri = "{url}/v1"
model = "m"
api_key = "dummy"
native_tools = true

[agents.bench]
model_provider = "custom.instant"
risk_profile = "bench"
runtime_profile = "bench"

[risk_profiles.bench]
level = "full"
allowed_commands = ["echo"]
sandbox_backend = "none"

[runtime_profiles.bench]
deferred_builtin_tools = true
max_tool_iterations = 100
max_actions_per_hour = 100000
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class ZeroClaw(Peer):
    def __init__(self, model_url: str, binary: Path) -> None:
        super().__init__(model_url)
        self.binary = binary
        self.port = free_port()
        (self.home / ".zeroclaw").mkdir()
        (self.home / ".zeroclaw/config.toml").write_text(CONFIG.format(url=model_url, port=self.port))

    def start(self) -> None:
        self.process = subprocess.Popen(
            [self.binary, "gateway", "start"],
            env={"PATH": PATH, "HOME": str(self.home)},
            cwd=self.workspace,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        url = f"ws://127.0.0.1:{self.port}/ws/chat?agent=bench&session_id={uuid.uuid4()}"
        while self.process.poll() is None:
            try:
                self.connection = create_connection(url, skip_utf8_validation=True)
                return
            except ConnectionRefusedError:
                time.sleep(0.0005)
        raise RuntimeError("ZeroClaw did not start")

    def __exit__(self, *_: object) -> None:
        self.connection.close()
        super().__exit__()

    def send(self, message: Message) -> None:
        self.connection.send(json.dumps(message))

    def received(self) -> Iterator[Message]:
        while True:
            yield json.loads(self.connection.recv())

    def request_for(self, message: str) -> Message:
        return {"type": "message", "content": message}

    def meaning_of(self, message: Message) -> Meaning:
        match message:
            case {"type": "chunk"}:
                return "delta"
            # A result does not say whether its call succeeded, but each command echoes a number.
            case {"type": "tool_result", "output": str(output)} if output.strip().isdigit():
                return "call"
            case {"type": "done"}:
                return "end"
            case {"type": "error"}:
                raise RuntimeError(f"ZeroClaw failed: {message}")
        return None

"""Codex app-server and the Claude Agent SDK's binary. Both speak JSON lines on standard input and output."""

import json
import subprocess
import time
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from bench.runtime.contender import PATH, Contender, Turn

PACKAGES = Path(__file__).resolve().parents[2] / "deps/bench/node_modules"
Message = dict[str, Any]
Meaning = Literal["delta", "call", "end", None]

CODEX_CONFIG = """
model = "m"
model_provider = "instant"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel = {{ exporter = "none", trace_exporter = "none", metrics_exporter = "none" }}

[model_providers.instant]
name = "instant"
base_url = "{url}/v1"
env_key = "MODEL_KEY"
wire_api = "responses"
"""


class Peer(Contender):
    def __init__(self, model_url: str) -> None:
        super().__init__()
        self.model_url = model_url

    @abstractmethod
    def request_for(self, message: str) -> Message: ...

    @abstractmethod
    def meaning_of(self, message: Message) -> Meaning:
        """Raises if it says that the turn failed."""

    def spawn(self, pattern: str, arguments: list[str], **environment: str) -> None:
        self.process = subprocess.Popen(
            [next(PACKAGES.glob(pattern)), *arguments],
            env={"PATH": PATH, "HOME": str(self.home), **environment},
            cwd=self.workspace,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def send(self, message: Message) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def received(self) -> Iterator[Message]:
        assert self.process.stdout
        yield from map(json.loads, self.process.stdout)
        raise RuntimeError(f"{type(self).__name__} ended")

    def turn(self, message: str) -> Turn:
        turn = Turn(time.perf_counter(), 0, 0, 0, 0)
        self.send(self.request_for(message))
        for meaning in map(self.meaning_of, self.received()):
            if meaning == "end":
                break
            if meaning == "delta":
                turn.first_token_at = turn.first_token_at or time.perf_counter()
                turn.deltas += 1
            turn.calls += meaning == "call"
        turn.ended_at = time.perf_counter()
        return turn


class Codex(Peer):
    def __init__(self, model_url: str) -> None:
        super().__init__(model_url)
        (self.home / ".codex").mkdir()
        (self.home / ".codex/config.toml").write_text(CODEX_CONFIG.format(url=model_url))

    def start(self) -> None:
        self.spawn("@openai/codex-linux-*/vendor/*/bin/codex", ["app-server"], MODEL_KEY="dummy")
        self.call("initialize", clientInfo={"name": "benchmark", "version": "1"})
        self.send({"method": "initialized"})
        started = self.call(
            "thread/start", cwd=str(self.workspace), approvalPolicy="never", sandbox="danger-full-access"
        )
        self.thread_id = started["thread"]["id"]

    def call(self, method: str, **parameters: Any) -> Any:
        self.send({"id": method, "method": method, "params": parameters})
        return next(message for message in self.received() if message.get("id") == method)["result"]

    def request_for(self, message: str) -> Message:
        parameters = {"threadId": self.thread_id, "input": [{"type": "text", "text": message}]}
        return {"id": time.monotonic_ns(), "method": "turn/start", "params": parameters}

    def meaning_of(self, message: Message) -> Meaning:
        match message:
            case {"method": "item/agentMessage/delta"}:
                return "delta"
            case {
                "method": "item/completed",
                "params": {"item": {"type": "commandExecution", "exitCode": 0}},
            }:
                return "call"
            case {"method": "turn/completed", "params": {"turn": {"status": "completed"}}}:
                return "end"
            case {"method": "turn/completed"} | {"error": _}:
                raise RuntimeError(f"Codex failed: {message}")
        return None


class Claude(Peer):
    def start(self) -> None:
        arguments = (
            "--input-format stream-json --output-format stream-json --verbose --include-partial-messages"
        )
        self.spawn(
            "@anthropic-ai/claude-agent-sdk-linux-*[0-9]/claude",
            [*arguments.split(), "--allowedTools", "Bash", "--setting-sources="],
            ANTHROPIC_API_KEY="dummy",
            ANTHROPIC_BASE_URL=self.model_url,
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            DISABLE_AUTOUPDATER="1",
        )
        self.send({"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}})
        next(message for message in self.received() if message["type"] == "control_response")

    def request_for(self, message: str) -> Message:
        return {"type": "user", "message": {"role": "user", "content": message}}

    def meaning_of(self, message: Message) -> Meaning:
        match message:
            case {"type": "stream_event", "event": {"delta": {"type": "text_delta"}}}:
                return "delta"
            case {"type": "user", "message": {"content": [{"type": "tool_result", "is_error": False}]}}:
                return "call"
            case {"type": "result", "is_error": False}:
                return "end"
            case {"type": "result"}:
                raise RuntimeError(f"Claude failed: {message}")
        return None

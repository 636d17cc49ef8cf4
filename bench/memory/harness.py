"""Starts the Engine and a model that notes what it is sent, and talks to them."""

import argparse
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from bench.memory.locomo_data import Turn
from bench.runtime.served import Served

REPOSITORY = Path(__file__).resolve().parents[2]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("locomo", type=Path, help="locomo10.json of snap-research/LoCoMo, or a part of it")
    parser.add_argument(
        "--encoder", type=Path, required=True, help="the folder that `engine memory setup` filled"
    )
    parser.add_argument("--engine", type=Path, default=REPOSITORY / "build/release/bin/engine")
    return parser


class Model(ThreadingHTTPServer):
    """Answers every request with `reply`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), ModelHandler)
        self.reply = "Fine."
        self.last_message = ""


class ModelHandler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        # A request without tools asks for a title or the like.
        if request.get("tools"):
            content = request["messages"][-1]["content"]
            self.server.last_message = (
                content if isinstance(content, str) else "\n".join(part["text"] for part in content)
            )
        chunk = {"choices": [{"index": 0, "delta": {"content": self.server.reply}, "finish_reason": "stop"}]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


class Engine:
    def __init__(self, served: Served, model: Model) -> None:
        self.served = served
        self.model = model

    def call(self, path: str, body: Any = None) -> Any:
        response = self.served.request("GET" if body is None else "POST", path, body)
        if response.getheader("X-Memory-Degraded"):
            raise RuntimeError(f"{path} was degraded")
        return json.load(response)

    def remember(self, turns: list[Turn]) -> list[str]:
        """Returns the episodes' ids, once all have their vectors."""
        episodes = [{name: value for name, value in asdict(turn).items() if value} for turn in turns]
        ids = self.call("/memory/episodes", episodes)["ids"]
        while (status := self.call("/memory/status")["embedding"]) and status["pending"]:
            if status["problem"]:
                raise RuntimeError(status["problem"])
            time.sleep(0.5)
        return list(ids)

    def search(self, query: str, **fields: Any) -> list[dict[str, Any]]:
        given = {name: value for name, value in fields.items() if value}
        return list(self.call("/memory/episodes/search", {"query": query, **given}))

    def memory_block(self, message: str, task_id: str, scope: str | None = None, reply: str = "Fine.") -> str:
        """Runs a turn that stores nothing, and returns what the model was told of memory."""
        self.model.reply = reply
        memory = {"store": False} | ({"scope": scope} if scope else {})
        events = self.served.request(
            "POST", "/execute", {"message": message, "task_id": task_id, "memory": memory}
        ).read()
        if b'"phase":"completed"' not in events:
            raise RuntimeError(f"the turn failed: {events[-600:]!r}")
        text = self.model.last_message
        return (
            text[text.index("<memory>") : text.index("</memory>") + len("</memory>")]
            if "<memory>" in text
            else ""
        )


@contextmanager
def running_engine(arguments: argparse.Namespace, data: Path, **settings: str) -> Iterator[Engine]:
    with Model() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        settings |= {
            "ENGINE_DATA_DIR": str(data),
            "LLM_PROVIDER": "openai_compatible",
            "LLM_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1",
            "LLM_MODEL": "instant",
            "LLM_CONTEXT_WINDOW": "128000",
            "EMBEDDING_MODEL_DIR": str(arguments.encoder.resolve()),
            "EMBEDDING_DEADLINE_MS": "60000",
        }
        try:
            with Served(arguments.engine.resolve(), **settings) as served:
                yield Engine(served, model)
        finally:
            model.shutdown()

"""The real binary, as a process and as an HTTP server."""

import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import httpx

from blackbox.support.events import Stream

REPOSITORY = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("ENGINE_BINARY", REPOSITORY / "build/debug/bin/engine"))
KEY = "key-of-the-engine-under-test"
# A stream holds back a last letter with which a secret starts, so a random key would cut deltas at random.
ENCRYPTION_KEY = "___vbmx5IGZvciB0aGUgZW5naW5lcyB1bmRlciB0ZXM="
PATIENCE = 60


def wait_for(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


class Engine:
    """Keeps its data, its workspace and its working directory under `folder`. A setting of None is unset."""

    def __init__(self, folder, **settings):
        self.folder = folder
        self.data = folder / "data"
        self.workspace = folder / "workspace"
        self.workspace.mkdir(parents=True, exist_ok=True)
        self.settings = {
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "ENGINE_API_KEY": KEY,
            "AD_ENCRYPTION_KEY": ENCRYPTION_KEY,
            "ENGINE_PORT": 0,
            "ENGINE_DATA_DIR": self.data,
            "ENGINE_LOG_LEVEL": "DEBUG",
            "ALLOWED_ROOTS": self.workspace,
            "LLM_RETRY_BASE_MS": 1,
            "EMBEDDING_PROVIDER": "none",
            **settings,
        }
        self.command = [BINARY, "serve"]
        self.process = None
        self.log = []
        # If set, every JSON response and every event is checked against it.
        self.description = None

    @property
    def environment(self):
        return {name: str(value) for name, value in self.settings.items() if value is not None}

    def cli(self, *arguments, **options):
        """Runs another command of the binary with the same settings."""
        defaults = {"env": self.environment, "cwd": self.folder, "timeout": PATIENCE}
        return subprocess.run([BINARY, *arguments], capture_output=True, text=True, **defaults | options)

    def start(self, **changed_settings):
        self.settings |= changed_settings
        with (self.folder / "stderr").open("a") as stderr:
            self.process = subprocess.Popen(
                self.command, env=self.environment, cwd=self.folder, stdout=subprocess.PIPE, stderr=stderr
            )
        for line in self.process.stdout:
            self.log.append(json.loads(line))
            if self.log[-1]["message"] == "listening":
                break
        else:
            raise AssertionError(f"the Engine did not start: {self.stderr}")
        self.url = self.log[-1]["extra"]["address"]
        self.port = int(self.url.rsplit(":", 1)[1])
        # Certificates take long to load, and plain HTTP needs none.
        self.http = httpx.Client(
            base_url=self.url, headers={"X-Engine-Key": KEY}, timeout=PATIENCE, trust_env=False, verify=False
        )
        if self.description:
            self.http.event_hooks = {"response": [self.description.check_response]}
        self._log_reader = threading.Thread(
            target=lambda: self.log.extend(map(json.loads, self.process.stdout))
        )
        self._log_reader.start()
        return self

    @property
    def stderr(self):
        return (self.folder / "stderr").read_text()

    def kill(self):
        self.process.kill()
        self.wait()

    def kill_and_restart(self):
        self.kill()
        self.start(ENGINE_PORT=self.port)

    def stop(self):
        """Ends it gracefully. A sanitizer's finding shows here, as a failed exit."""
        self.process.send_signal(signal.SIGTERM)
        assert self.wait() == 0, self.stderr

    def wait(self):
        code = self.process.wait(PATIENCE)
        self._log_reader.join()
        self.process.stdout.close()
        self.http.close()
        self.process = None
        # The other sanitizers end the process, but a race would go unseen in an Engine that is killed.
        assert "WARNING: ThreadSanitizer" not in self.stderr, self.stderr
        return code

    def stream(self, method, path, **options):
        response = self.http.send(self.http.build_request(method, path, **options), stream=True)
        return Stream(response, self.description)

    def send(self, message, task_id="task", headers=None, **fields):
        """Starts a turn, and returns its stream."""
        return self.stream(
            "POST", "/execute", json={"message": message, "task_id": task_id, **fields}, headers=headers
        )

    def turn(self, message, task_id="task", **fields):
        """Runs a turn to its end, and returns its events."""
        return self.send(message, task_id, **fields).finish()

    def replay(self, task_id="task", last_event_id=None, **parameters):
        headers = {} if last_event_id is None else {"Last-Event-ID": str(last_event_id)}
        return self.stream(
            "GET", "/execute/replay", params={"task_id": task_id, **parameters}, headers=headers
        )

    def respond(self, answer, task_id="task", **fields):
        return self.http.post("/hitl/respond", json={"task_id": task_id, "answer": answer, **fields})

    def cancel(self, task_id="task"):
        return self.http.post("/execute/cancel", json={"task_id": task_id})

    def task(self, task_id="task"):
        return self.http.get(f"/tasks/{task_id}").raise_for_status().json()

    def pending(self):
        return self.http.get("/hitl/pending").raise_for_status().json()["pending"]

    def running_tasks(self):
        tasks = self.http.get("/tasks", params={"limit": 1000}).json().get("tasks", [])
        return [task["task_id"] for task in tasks if task["status"] != "idle"]

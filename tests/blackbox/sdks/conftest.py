import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from blackbox.sdks.relay import Relay
from blackbox.support.events import Events
from blackbox.support.examples import client_environment

HERE = Path(__file__).parent
PLAN = {
    "send": {"task_id": "task", "message": "Hello"},
    "client": {},
    "reads": "events",
    "options": {},
    **dict.fromkeys(["callbacks", "handlers", "tools"], ()),
    **dict.fromkeys(["idempotency_key", "answers", "cancels_at", "leaves_at"]),
}


class Caller:
    """A running caller.py or caller.mjs. `lines` holds what it has printed so far."""

    def __init__(self, command, environment):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=environment, text=True, **pipes)
        self.lines = []

    def until(self, is_wanted):
        for line in self.process.stdout:
            self.lines.append(json.loads(line))
            if is_wanted(self.lines[-1]):
                return self.lines[-1]
        raise AssertionError(f"the caller ended after {self.lines[-3:]}")

    def until_event(self, kind):
        return self.until(lambda line: line.get("event", {}).get("type") == kind)["event"]

    def until_called(self, name):
        line = self.until(lambda line: "called" in line)
        assert line["called"] == name
        return line["argument"]

    def reply(self, **reply):
        print(json.dumps(reply), file=self.process.stdin, flush=True)

    def last_line(self):
        self.process.stdin.close()
        line = self.until(lambda line: line.keys() & {"end", "error"})
        assert self.process.wait() == 0
        return line

    def finish(self):
        line = self.last_line()
        assert "end" in line, line
        return line["end"]

    def fail(self):
        return self.last_line()["error"]

    def all(self, member):
        return [line[member] for line in self.lines if member in line]

    @property
    def events(self):
        return Events(self.all("event"))

    def kill(self):
        with self.process:
            self.process.kill()


@pytest.fixture(params=["python", "node"])
def start(request):
    """Starts a caller of an Engine, with changes to PLAN."""
    if request.param == "node":
        program = ["node", shutil.copy(HERE / "caller.mjs", request.getfixturevalue("node_project"))]
    else:
        program = [sys.executable, HERE / "caller.py"]

    def start(engine, **changes):
        plan = PLAN | changes | {"is_async": request.param == "python-async"}
        caller = Caller([*program, json.dumps(plan)], client_environment(engine))
        request.addfinalizer(caller.kill)
        return caller

    return start


@pytest.fixture
def new_relay(request):
    def make(engine, meddle):
        relay = Relay(engine.port, meddle)
        request.addfinalizer(relay.close)
        return relay

    return make

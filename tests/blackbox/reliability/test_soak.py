"""Memory and descriptors stay flat over many turns with faults. `--turns` and `--seed` choose them."""

import os
import random
from collections import Counter
from pathlib import Path

import pytest

from blackbox.support.connectors import Assets
from blackbox.support.engine import wait_for
from blackbox.support.replies import bash, call
from fakes.provider import Cut, HttpError, Reply, Stall, StreamError

TURNS_PER_TASK = 10
# Caches are still filling before this, and a sanitizer holds on to freed memory.
MIN_TURNS_TO_JUDGE_MEMORY = 5000


class Soak:
    """Each of the public methods is one turn."""

    def __init__(self, engine, fake, chance):
        self.engine, self.fake, self.chance = engine, fake, chance
        self.task = ""

    def _send(self, *replies):
        """A fault may end the turn before its replies are used up."""
        unused = list(replies)
        self.fake.respond = lambda _: unused.pop(0) if unused else "Done."
        return self.engine.send(f"Request {self.chance.random()}", self.task, preapproved=["*"])

    def plain(self):
        self._send(Reply(["word "] * 20)).finish().completed()

    def command(self):
        self._send(bash("echo hello")).finish().completed()

    def passing_provider_fault(self):
        faults = [
            HttpError(500),
            HttpError(429, headers={"retry-after-ms": 1}),
            Reply(["a ", "b"], fault=Cut(after=1)),
            Reply(["a ", "b"], fault=StreamError(after=1)),
        ]
        self._send(self.chance.choice(faults)).finish().completed()

    def lasting_provider_fault(self):
        assert self._send(HttpError(401)).finish().error

    def client_leaves_and_cancels(self):
        stream = self._send(Reply(["Half ", "way"], fault=Stall(after=1)))
        stream.until("text_delta")
        stream.close()
        self.engine.cancel(self.task).raise_for_status()

    def connector_call(self):
        self._send(call(f"{self.chance.choice(['local', 'remote'])}.echo")).finish().completed()

    def connector_fault(self):
        tool = self.chance.choice(["local.crash", "remote.crash", "remote.garbage"])
        assert self._send(call(tool)).finish().completed().results[0]["error"]


def descriptors_of(engine):
    return len(os.listdir(f"/proc/{engine.process.pid}/fd"))


def anonymous_mebibytes_of(engine):
    return int(Path(f"/proc/{engine.process.pid}/status").read_text().split("RssAnon:")[1].split()[0]) / 1024


@pytest.mark.timeout(0)
def test_memory_and_descriptors_stay_flat(engine, fake, new_mcp, pytestconfig):
    turns, chance = pytestconfig.getoption("turns"), random.Random(pytestconfig.getoption("seed"))
    for name, transport in ("local", "stdio"), ("remote", "http"):
        Assets(engine, fake).connect(new_mcp(transport).entry, name)
    soak = Soak(engine, fake, chance)
    kinds = [name for name in vars(Soak) if not name.startswith("_")] + ["connector_call"] * 2
    samples, counts = [], Counter()
    for number in range(1, turns + 1):
        soak.task = f"task{number // TURNS_PER_TASK}"
        kind = chance.choice(kinds)
        getattr(soak, kind)()
        counts[kind] += 1
        fake.requests.clear()
        engine.log.clear()
        if number % (turns // 5) == 0:
            samples.append((number, round(anonymous_mebibytes_of(engine), 1), descriptors_of(engine)))
    print(dict(counts), "turns, anonymous MiB, descriptors:", samples)

    _, first_memory, first_descriptors = samples[0]
    # Pooled connections and a local server's pipes come and go.
    wait_for(lambda: descriptors_of(engine) <= first_descriptors + 8)
    assert turns < MIN_TURNS_TO_JUDGE_MEMORY or samples[-1][1] < first_memory + 2

"""Power cuts that tear and reorder writes. `--cuts` and `--seed` choose how many, and what they leave.

Each test runs the Engine once, and then starts it on what the disk may have held at moments of that run.
"""

import gzip
import json
import random

import pytest

from blackbox.reliability.disk import FaultyDisk, Kind
from blackbox.support import memory
from blackbox.support.engine import wait_for
from blackbox.support.erasure import files_with, item_with, texts
from blackbox.support.images import block, png
from blackbox.support.operations import assert_sound, sql
from blackbox.support.policy import store_rule, stored_rules
from blackbox.support.release import RELEASES, RETIRED_KEY, SETTINGS
from blackbox.support.replies import call

RELEASE = RELEASES / "0.1.0"
SYNCS = (Kind.sync, Kind.sync_folder)
pytestmark = pytest.mark.timeout(0)


class Run:
    """What the Engine has promised, and since which moment."""

    def __init__(self, engine, seed, cuts):
        self.engine, self.cuts = engine, cuts
        self.chance = random.Random(seed)
        self.disk = FaultyDisk(engine, self.chance)
        self.promises = []

    def promise(self, name, is_kept):
        self.promises.append((self.disk.now(), name, is_kept))

    def end(self):
        self.operations = self.disk.switch_off()

    def moments_before_syncs(self):
        """At any other moment the disk can only hold what it can at one of these, and less is promised."""
        syncs = [operation.moment - 1 for operation in self.operations if operation.kind in SYNCS]
        return [*syncs, self.operations[-1].moment]

    def each_cut(self):
        """Yields with the Engine started. The first cuts come just after each promise, and spare nothing."""
        worst = [(moment, 1) for moment in sorted({moment for moment, _, _ in self.promises})]
        torn = [(moment, None) for moment in self.chance.choices(self.moments_before_syncs(), k=self.cuts)]
        for moment, rate in worst + torn:
            self.disk.boot(self.operations, moment, rate)
            broken = [name for since, name, is_kept in self.promises if since <= moment and not is_kept()]
            assert broken == [], f"a power cut at {moment} broke these promises"
            yield
            self.engine.kill()
            assert_sound(self.engine.data / "brain.sqlite")

    def check(self):
        for _ in self.each_cut():
            pass


@pytest.fixture
def new_run(new_engine, fake, pytestconfig):
    fake.respond = "Noted."
    seed, cuts = pytestconfig.getoption("seed"), pytestconfig.getoption("cuts")
    return lambda **settings: Run(new_engine(**settings), seed, cuts)


def finish_turn(run, message, task, **fields):
    engine = run.engine
    events = engine.turn(message, task, **fields).completed()
    run.promise(f"the turn of {task}", lambda: engine.replay(task).finish() == events)


def test_a_new_brain_is_made_whole_or_again(new_run):
    run = new_run()
    # An empty file is filled by the migrations, all of whose writes go through SQLite.
    run.engine.data.mkdir()
    (run.engine.data / "brain.sqlite").touch()
    run.engine.start()
    finish_turn(run, "Hello", "first")
    run.end()
    for _ in run.each_cut():
        run.engine.turn("Hello", "second").completed()


def test_what_was_answered_for_outlasts_checkpoints_of_the_log(new_run, fake):
    run = new_run()
    engine, http = run.engine.start(), run.engine.http
    for number in range(2):
        finish_turn(run, "Look", f"photo{number}", media=[block(png(900, 900, seed=number))])

    def has_checkpointed():
        return (engine.data / "brain.sqlite").stat().st_size > 3_000_000

    wait_for(has_checkpointed)
    fake.queue(call("ask_user", question="Shall I?"))
    stream = engine.send("Ask me", "asking")
    request_id = stream.until("hitl_request")["request_id"]
    stream.close()
    run.promise("the request", lambda: [each["request_id"] for each in engine.pending()] == [request_id])
    http.patch("/tasks/photo0", json={"title": "Noise"}).raise_for_status()
    run.promise("the title", lambda: engine.task("photo0")["title"] == "Noise")
    store_rule(engine, "deny", "Bash(rm *)").raise_for_status()
    run.promise("the rule", lambda: stored_rules(engine) == [("deny", "Bash(rm *)", None)])
    http.put("/secrets/KEY", json={"value": "a-long-value-1", "hosts": ["localhost"]}).raise_for_status()
    run.promise("the secret", lambda: len(engine.http.get("/secrets").json()) == 1)
    bundle = {"format": "engine-memory", "version": 1, "episodes": [{"content": "The shed is red."}]}
    http.post("/memory/import", json=bundle).raise_for_status()
    run.promise("the import", lambda: memory.contents(engine, "episodes", "shed") == ["The shed is red."])
    run.end()
    run.check()


def test_an_erasure_is_whole_and_stays(new_run):
    run = new_run()
    engine = run.engine.start()
    finish_turn(run, "My bicycle is green.", "kept")
    engine.turn("My locker opens with QX-4471.", "forgotten").completed()
    engine.turn("My safe opens with ZV-9082.", "deleted").completed()
    engine.http.delete(
        f"/memory/episodes/{item_with(engine, 'episodes', 'QX-4471')['id']}"
    ).raise_for_status()
    run.promise("forgetting", lambda: not files_with(engine, "QX-4471"))
    engine.http.delete("/tasks/deleted").raise_for_status()
    run.promise("the deletion", lambda: not files_with(engine, "ZV-9082"))
    run.end()
    for _ in run.each_cut():
        for task, code in [("forgotten", "QX-4471"), ("deleted", "ZV-9082")]:
            said = engine.http.get(f"/tasks/{task}")
            if code not in said.text:
                # An erasure that was cut off after its commit is finished by the next start.
                assert code not in json.dumps(memory.export(engine))
                if said.status_code == 200:
                    wait_for(lambda code=code: not files_with(engine, code))


def test_a_migration_and_an_erasure_in_its_copy_lose_nothing(new_run):
    run = new_run(**SETTINGS)
    engine, copy = run.engine, run.engine.data / "brain.sqlite.v10.bak"
    engine.data.mkdir()
    (engine.data / "brain.sqlite").write_bytes(gzip.decompress((RELEASE / "brain.sqlite.gz").read_bytes()))
    old_messages = sql(engine.data / "brain.sqlite", "SELECT count(*) FROM messages")
    said = texts(engine.start(ENGINE_API_KEY=RETIRED_KEY), "chat")
    engine.http.delete(
        f"/memory/episodes/{item_with(engine, 'episodes', 'a collie')['id']}"
    ).raise_for_status()
    run.promise("forgetting", lambda: not files_with(engine, "collie"))
    run.end()
    for _ in run.each_cut():
        assert texts(engine, "chat") == said
        assert "The user works at Acme." in memory.contents(engine, "knowledge", "Acme", mode="keyword")
        assert_sound(copy)
        assert sql(copy, "SELECT count(*) FROM messages") == old_messages
        assert sql(copy, "PRAGMA user_version") == [(10,)]


def test_a_disk_that_ignores_syncs_is_noticed(new_run):
    run = new_run()
    run.engine.start()
    started = run.disk.now()
    run.engine.turn("Hello").completed()
    run.promise("the turn", lambda: run.engine.http.get("/tasks/task").status_code == 200)
    run.end()
    run.operations = [each for each in run.operations if each.kind not in SYNCS or each.moment <= started]
    with pytest.raises(AssertionError, match="broke these promises"):
        run.check()

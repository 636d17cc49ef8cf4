"""The brain and the export of every release, kept in tests/releases, open in this one."""

import gzip
import hashlib
import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from blackbox.support import memory
from blackbox.support.catalog import rpc
from blackbox.support.operations import assert_sound, output_of, stored
from blackbox.support.recall import say
from blackbox.support.release import RELEASES, RETIRED_KEY, SETTINGS
from blackbox.support.rewind import actions, git, rewind, tree

every_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda path: path.name)


def narrowed(now, then):
    """`now` without the members that `then` lacks: a later release may add some."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: narrowed(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    # Newer releases of SQLite add fractions more exactly.
    if isinstance(then, float) and now == pytest.approx(then, rel=1e-12):
        return then
    return now


def assert_has_memory(engine, release):
    bundle = json.loads((release / "export.json").read_text())
    del bundle["exported_at"], bundle["version"]
    assert narrowed(memory.export(engine), bundle) == bundle
    assert "The user works at Acme." in memory.contents(engine, "knowledge", "Acme", mode="keyword")
    memory.await_vectors(engine)
    assert "a collie" in memory.contents(engine, "episodes", "puppy")


def test_this_release_is_kept(new_engine):
    version = output_of(new_engine(), "--version").split()[1]
    assert (RELEASES / version).is_dir(), "run scripts/keep-release"


@every_release
@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
@pytest.mark.parametrize("way", ["in place", "restored"])
def test_its_brain_opens_and_goes_on(new_engine, fake, embedder, release, way):
    engine = new_engine(**embedder.env(), **SETTINGS, ENGINE_API_KEY=RETIRED_KEY)
    engine.data.mkdir()
    file = engine.data / ("brain.sqlite" if way == "in place" else "backup")
    file.write_bytes(gzip.decompress((release / "brain.sqlite.gz").read_bytes()))
    if way == "restored":
        output_of(engine, "restore", file)
    engine.start()

    for path, answer in json.loads((release / "answers.json").read_text()).items():
        now = engine.http.get(path).raise_for_status().json()
        if path == "/tasks/waiting":
            # Resuming a turn adds an event.
            now, answer = now["messages"], answer["messages"]
        assert narrowed(now, answer) == answer, path
    assert_has_memory(engine, release)
    assert engine.replay("chat").finish().completed().text == "Noted."
    assert stored(engine, "turn_ended", task_id="chat")
    assert rpc(engine, "tool.say").json() == {"result": "kept\n"}

    assert "my sister Ana" in say(engine, fake, "And now?", "chat").text
    fake.queue("Cleaned.")
    engine.respond("yes", "waiting").raise_for_status()
    assert engine.replay("waiting").finish().completed().results[0]["output"].startswith("approved")
    engine.stop()
    assert_sound(engine.data / "brain.sqlite")


@every_release
def test_its_export_imports(new_engine, embedder, release):
    engine = new_engine(**embedder.env()).start()
    engine.http.post("/memory/import", content=(release / "export.json").read_bytes()).raise_for_status()
    assert_has_memory(engine, release)


def test_the_checkpoints_of_the_first_release_restore(new_engine):
    """The kept brain has one, of the file that its turn made. This adds a second, whose copy is in a pack."""
    engine = new_engine(**SETTINGS, CHECKPOINT_DAYS=36500)
    store, workspace = engine.data / "checkpoints", engine.workspace
    store.mkdir(parents=True)
    (workspace / "removed").write_text("kept in a pack")
    git(store, "init", "--bare")
    copy = git(store, "hash-object", "-w", workspace / "removed").strip()
    subprocess.run(
        ["git", "pack-objects", "-q", "objects/pack/pack"], cwd=store, input=copy.encode(), check=True
    )
    git(store, "prune-packed")
    (workspace / "removed").unlink()
    (workspace / "notes.txt").write_text("café\n")
    (workspace / "notes.txt").chmod(0o644)
    (engine.data / "brain.sqlite").write_bytes(
        gzip.decompress((RELEASES / "0.1.0/brain.sqlite.gz").read_bytes())
    )
    with closing(sqlite3.connect(engine.data / "brain.sqlite")) as brain, brain:
        [(changes,)] = brain.execute("SELECT changes FROM checkpoints")
        changes = bytes(workspace) + changes[changes.index(b"/notes.txt") :]
        changes += f"{workspace}/removed\0f384\0{copy}\0-0\0\0".encode()
        brain.execute("UPDATE checkpoints SET changes = ?", [changes])
    engine.start()

    report = rewind(engine, engine.task("chat")["messages"][0]["id"], task_id="chat")
    assert actions(report) == {"notes.txt": "delete", "removed": "create"}
    assert tree(workspace) == {"removed": (0o100600, b"kept in a pack")}
    rewind(engine, undo=report["rewind_id"], task_id="chat")
    assert tree(workspace) == {"notes.txt": (0o100644, "café\n".encode())}


def test_an_edit_in_the_first_release_shows_as_a_branch(new_engine):
    """The kept brain has no edit, so this adds a second version of a task's first message."""
    engine = new_engine(**SETTINGS)
    engine.data.mkdir()
    (engine.data / "brain.sqlite").write_bytes(
        gzip.decompress((RELEASES / "0.1.0/brain.sqlite.gz").read_bytes())
    )
    with closing(sqlite3.connect(engine.data / "brain.sqlite")) as brain, brain:
        [(original, task)] = brain.execute("SELECT id, task FROM messages WHERE key = 1")
        edit = brain.execute(
            "INSERT INTO messages VALUES (NULL, 'msg-edit', ?, 9, NULL, 0, 'user', '', 0, 0, NULL, ?)",
            [task, json.dumps([{"type": "text", "text": "I work at Initech."}])],
        )
        brain.execute("UPDATE tasks SET leaf = ? WHERE key = ?", [edit.lastrowid, task])
    engine.start()

    chat = engine.task("chat")
    assert (chat["title"], chat["messages"][0]["versions"]) == ("I work at Initech.", [original, "msg-edit"])
    left = engine.http.get("/tasks/chat", params={"branch": original}).json()
    assert left["messages"][1:] == engine.task("fork")["messages"][1:]
    assert engine.task("fork")["branches"] == []


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_an_ag_ui_thread_of_the_first_release_keeps_its_clients_ids(new_engine, fake):
    engine = new_engine(**SETTINGS, ENGINE_API_KEY=RETIRED_KEY)
    engine.data.mkdir()
    file = engine.data / "brain.sqlite"
    file.write_bytes(gzip.decompress((RELEASES / "0.1.0/brain.sqlite.gz").read_bytes()))
    # That release kept a client's id for a message only in the idempotency key of its turn.
    key = "msg-" + hashlib.sha256(hashlib.sha256(b"waiting").digest() + b"first").hexdigest()[:24]
    with closing(sqlite3.connect(file)) as brain, brain:
        brain.execute("UPDATE turns SET idempotency_key = ? WHERE last_event_id IS NULL", [key])
    engine.start()

    def run(text):
        asked = {
            "threadId": "waiting",
            "runId": "1",
            "messages": [{"id": "first", "role": "user", "content": text}],
        }
        return engine.http.post("/ag-ui", json=asked).raise_for_status().text

    assert engine.pending()[0]["request_id"] in run("Clean up.") and fake.requests == []
    engine.cancel("waiting")
    fake.queue("Left.")
    assert "Left." in run("Leave it.") and len(engine.task("waiting")["messages"]) == 2

"""An erasure reaches what the Engine itself wrote outside the brain: its copies of it, and saved outputs."""

import gzip

import pytest

from blackbox.support import memory
from blackbox.support.erasure import MARK, erase, files_with, forget_fact, forget_message, texts
from blackbox.support.operations import assert_sound, output_of, sql
from blackbox.support.recall import PREAPPROVED, forgets_what_holds, remember, say
from blackbox.support.release import RELEASES
from blackbox.support.replies import bash

WORD = "zebrafinch"
SECRET = f"My locker password is {WORD}."


def forget_by_tool(engine, fake):
    say(engine, fake, "Forget my password", "asking", *forgets_what_holds(WORD), "Done.", **PREAPPROVED)


every_way = pytest.mark.parametrize(
    "forget",
    [
        lambda engine, _: forget_message(engine, SECRET),
        lambda engine, _: forget_fact(engine, WORD),
        lambda engine, _: erase(engine, "/tasks/told"),
        forget_by_tool,
    ],
    ids=["message", "fact", "task", "tool"],
)


def tell(engine, fake, *replies):
    say(engine, fake, SECRET, "told", remember(f"The locker password is {WORD}."), *replies, "Fine.")


def saved_outputs(engine):
    return sorted(engine.data.rglob("output-*.txt"), key=lambda file: file.stat().st_mtime_ns)


@every_way
def test_the_brain_that_a_restore_replaced_loses_it_and_keeps_the_rest(
    new_engine, fake, embedder, tmp_path, forget
):
    engine = new_engine(**embedder.env()).start()
    tell(engine, fake)
    output_of(engine, "backup", tmp_path / "backup")
    assert WORD in say(engine, fake, "What opens my locker?", "later", "I will not say.").text
    memory.await_vectors(engine)
    engine.kill()
    output_of(engine, "restore", tmp_path / "backup")
    [replaced] = engine.data.glob("*.bak")
    assert any(name.startswith(replaced.name) for name in files_with(engine, WORD))

    forget(engine.start(), fake)
    assert files_with(engine, WORD) == []
    assert WORD.encode() in (tmp_path / "backup").read_bytes()

    engine.stop()
    output_of(engine, "restore", replaced)
    assert texts(engine.start(), "later") == ["What opens my locker?", "I will not say."]
    assert "I will not say." in memory.contents(engine, "episodes", "say")


def test_the_copy_from_before_a_migration_keeps_its_format(new_engine):
    engine = new_engine(CHANNEL_STATE_TTL_HITL=10**9, CHANNEL_STATE_TTL_ACTIVE=10**9)
    engine.data.mkdir()
    released = gzip.decompress((RELEASES / "0.1.0/brain.sqlite.gz").read_bytes())
    copy = engine.data / "brain.sqlite.v10.bak"
    copy.write_bytes(released)
    (engine.data / "brain.sqlite").write_bytes(released)
    sql(engine.data / "brain.sqlite", "DELETE FROM api_keys")
    engine.start().http.delete("/tasks/waiting").raise_for_status()
    schema = sql(copy, "SELECT sql FROM sqlite_schema")

    [reached] = forget_fact(engine, "works at Acme")["copies"]
    assert (reached["file"], reached["error"]) == (copy.name, None)
    assert files_with(engine, "Acme") == []
    assert sql(copy, "PRAGMA user_version") == [(10,)]
    assert sql(copy, "SELECT sql FROM sqlite_schema") == schema
    assert sql(copy, "SELECT count(*) FROM memory_items WHERE text = 'Always answer briefly.'") == [(1,)]
    assert_sound(copy)


def test_a_copy_keeps_another_task_with_the_same_id(engine, fake, tmp_path):
    say(engine, fake, "Hello.", "other")
    output_of(engine, "backup", tmp_path / "backup")
    say(engine, fake, SECRET, "task")
    engine.stop()
    output_of(engine, "restore", tmp_path / "backup")
    say(engine.start(), fake, "Something else.", "task")
    [replaced] = engine.data.glob("*.bak")
    before = replaced.read_bytes()
    assert erase(engine, "/tasks/task")["copies"] == []
    assert replaced.read_bytes() == before


def test_a_damaged_copy_is_named_and_an_operators_own_is_left(engine, fake):
    tell(engine, fake)
    own, damaged = engine.data / "brain.sqlite.monday.bak", engine.data / "brain.sqlite.replaced-then.bak"
    output_of(engine, "backup", own)
    damaged.write_text(SECRET * 100)
    [unreached] = forget_message(engine, SECRET)["copies"]
    assert unreached["file"] == damaged.name
    assert "not a database" in unreached["error"]
    assert files_with(engine, WORD) == [own.name, damaged.name]


@every_way
def test_a_saved_output_of_its_turn_loses_it(engine, fake, forget):
    (engine.workspace / "log").write_bytes(
        b"line\n" * 20_000 + f"key {WORD} ".encode() + b"\xff\n" + b"line\n" * 20_000
    )
    tell(engine, fake, bash("cat log"))
    assert saved_outputs(engine)[0].name in files_with(engine, WORD)
    forget(engine, fake)
    assert files_with(engine, WORD) == []
    assert WORD.encode() in (engine.workspace / "log").read_bytes()


def test_a_later_output_is_cut_and_an_earlier_one_is_left(engine, fake):
    (engine.workspace / "log").write_text("line\n" * 20_000 + f"key {WORD}\n" + "line\n" * 20_000)
    say(engine, fake, "Show the log", "told", bash("cat log"), "Fine.")
    tell(engine, fake)
    say(engine, fake, "Again", "told", bash("cat log"), "Fine.")
    earlier, later = saved_outputs(engine)
    log = earlier.read_text()

    [task] = forget_message(engine, SECRET)["tasks"]
    assert (task["outputs_erased"], task["outputs_changed"]) == ([], [later.name])
    assert (earlier.read_text(), later.read_text()) == (log, log.replace(WORD, MARK))


def test_a_link_in_an_outputs_place_is_not_followed(engine, fake):
    file = engine.workspace / "notes"
    file.write_text(SECRET)
    tell(engine, fake)
    say(engine, fake, "Link it", "told", bash(f"ln -s {file} /tmp/output-00000000.txt"), "Fine.")
    assert saved_outputs(engine)
    forget_message(engine, SECRET)
    assert file.read_text() == SECRET

"""No write by a file tool loses another's change, or damages a file's encoding."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from blackbox.support.replies import call
from blackbox.support.rewind import rewind
from blackbox.support.tools import Tools
from fakes.provider import Call, Gate, Reply

WRITERS = ["a", "b", "c", "d"]
EDITS = 10


@pytest.fixture
def tools(engine, fake):
    return Tools(engine, fake)


@pytest.fixture
def file(engine):
    file = engine.workspace / "file"
    file.write_text("first\n")
    return file


def by_first_message(scripts):
    def respond(request):
        replies = scripts[request.messages[0].texts[0]]
        return replies[sum(message.role == "assistant" for message in request.messages)]

    return respond


def delegate(*tasks):
    return Reply(calls=[Call("delegate", {"task": task}) for task in tasks])


def write(tools, content="mine\n"):
    """The reason for the refusal, or None."""
    error = tools.result("write_file", path="file", content=content).get("error")
    return error and error.split(":")[0]


@pytest.mark.parametrize("writers", ["sub-agents", "tasks"])
def test_parallel_edits_of_one_file_are_all_in_it(engine, fake, file, writers):
    lines = {name: [f"<{name}{number}>" for number in range(EDITS)] for name in WRITERS}
    before = "".join(line + "\n" for name in WRITERS for line in lines[name])
    file.write_text(before)
    (engine.workspace / "link").symlink_to("file")
    scripts = {
        name: [call("edit_file", path=path, old_text=line, new_text=line.upper()) for line in lines[name]]
        + ["Done."]
        for name, path in zip(WRITERS, ["file", "./file", "link", str(file)], strict=True)
    }
    fake.respond = by_first_message(scripts | {"go": [delegate(*WRITERS), "Done."]})

    if writers == "sub-agents":
        engine.turn("go").completed()
    else:
        with ThreadPoolExecutor(len(WRITERS)) as pool:
            list(pool.map(lambda name: engine.turn(name, name).completed(), WRITERS))

    assert file.read_text() == before.upper()
    assert sorted(os.listdir(engine.workspace)) == ["file", "link"]


@pytest.mark.parametrize(
    "sight",
    [
        ("read_file", {"path": "file"}),
        ("read_file", {"path": "file", "limit": 1}),
        ("bash", {"command": "cat file"}),
        ("bash", {"command": "sed -n 1,200p file"}),
        ("bash", {"command": "head -100 file"}),
        ("bash", {"command": "nl -ba < file"}),
        ("bash", {"command": "cat *"}),
        ("bash", {"command": "cat file; python3 --version"}),
        ("write_file", {"path": "file", "content": "first\n"}),
        ("edit_file", {"path": "file", "old_text": "first", "new_text": "first"}),
    ],
)
def test_a_persons_save_is_not_overwritten_until_it_has_been_read(tools, file, sight):
    tools.result(sight[0], **sight[1])
    # Neither the size nor the time gives the change away.
    stamp = file.stat()
    file.write_text("FIRST\n")
    os.utime(file, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))

    result = tools.result("write_file", path="file", content="mine\n")
    assert result["error"].startswith("file_changed") and "changed since it was read" in result["error"]
    assert file.read_text() == "FIRST\n"

    tools.result("read_file", path="file")
    assert write(tools) is None
    assert write(tools, "again\n") is None
    assert file.read_text() == "again\n"


def test_a_change_to_a_large_file_is_noticed(tools, file):
    file.write_text("line\n" * 300_000)
    tools.result("read_file", path="file")
    with file.open("a") as end:
        end.write("the person's\n")

    assert write(tools) == "file_changed"


def test_neither_an_edit_nor_a_partial_read_shows_the_model_a_persons_change(tools, file):
    tools.result("read_file", path="file")
    file.write_text("first\nthe person's\nlast\n")

    assert "error" not in tools.result("edit_file", path="file", old_text="first", new_text="edited")
    tools.result("read_file", path="file", limit=1)
    tools.result("read_file", path="file", offset=3)

    assert write(tools) == "file_changed"
    assert file.read_text() == "edited\nthe person's\nlast\n"


@pytest.mark.parametrize(
    "look",
    [
        "cat file | head -1",
        "cat file | wc -l",
        "cat file > /dev/null",
        "false && cat file",
        "grep first file",
    ],
)
def test_a_command_that_does_not_show_the_whole_file_does_not_show_a_change(tools, file, look):
    tools.result("read_file", path="file")
    file.write_text("first\nthe person's\n")

    tools.result("bash", command=look)
    assert write(tools) == "file_changed"
    assert file.read_text() == "first\nthe person's\n"

    tools.result("bash", command="cat file; python3 --version")
    assert write(tools) is None


def test_output_that_was_cut_does_not_show_a_change(tools, file):
    lines = "".join(f"line {number} of the file\n" for number in range(1800))
    file.write_text(lines)
    tools.result("read_file", path="file")
    file.write_text(lines.replace("line 900 ", "the person's "))

    tools.result("bash", command="cat file")
    assert "person" not in tools.seen_by_model.text
    assert write(tools) == "file_changed"


@pytest.mark.parametrize("read", [Call("read_file", {"path": "file"}), Call("bash", {"command": "cat file"})])
def test_a_read_counts_only_for_later_replies(tools, engine, fake, file, read):
    tools.result("read_file", path="file")
    file.write_text("the person's\n")
    writes = [Call("write_file", {"path": "file", "content": text}) for text in ("blind\n", "one\n", "two\n")]

    fake.queue(Reply(calls=[read, writes[0]]), Reply(calls=writes[1:]), "Done.")
    results = engine.turn("go").completed().results

    assert [result.get("error", "").split(":")[0] for result in results] == ["", "file_changed", "", ""]
    assert file.read_text() == "two\n"


def test_a_file_that_was_never_read_or_only_touched_or_removed_is_written(tools, file):
    assert write(tools, "one\n") is None
    file.unlink()
    file.write_text("one\n")
    assert write(tools, "two\n") is None
    file.unlink()
    assert write(tools, "three\n") is None
    assert file.read_text() == "three\n"


def test_what_was_read_outlasts_a_restart_and_passes_to_a_fork(tools, engine, fake, file):
    tools.result("read_file", path="file")
    engine.http.post("/tasks/task/fork", json={"new_task_id": "fork"}).raise_for_status()
    engine.http.delete("/tasks/task").raise_for_status()
    engine.stop()
    file.write_text("the person's\n")
    engine.start()

    fake.queue(call("write_file", path="file", content="mine\n"), "Done.")
    (result,) = engine.turn("go", "fork").completed().results

    assert result["error"].startswith("file_changed")
    assert file.read_text() == "the person's\n"


def test_a_rewind_takes_back_what_the_model_knows_of_a_file(tools, engine, fake, file):
    write(tools, "one\n")
    fake.queue(call("write_file", path="file", content="two\n"), "Done.")
    stream = engine.send("go")
    message = stream.until("thread_lifecycle")["message_id"]
    stream.finish().completed()
    rewind(engine, message)

    assert file.read_text() == "one\n"
    assert write(tools, "three\n") is None


def test_a_sub_agent_does_not_overwrite_what_another_wrote_after_its_read(engine, fake, file):
    slow, fast = Gate(), Gate()
    read = call("read_file", path="file")

    def rewrite(content, gate):
        return Reply(calls=[Call("write_file", {"path": "file", "content": content})], gate=gate)

    fake.respond = by_first_message(
        {
            "go": [delegate("slow", "fast"), "Done."],
            "slow": [read, rewrite("slow\n", slow), "Done."],
            "fast": [read, rewrite("fast\n", fast), "Done."],
        }
    )
    stream = engine.send("go")
    slow.wait_reached()
    fast.release()
    stream.until("subagent_lifecycle", phase="completed")
    slow.release()

    errors = [result.get("error", "") for result in stream.finish().completed().results]
    assert sum(error.startswith("file_changed") for error in errors) == 1
    assert file.read_text() == "fast\n"


def test_a_save_during_an_edit_is_kept(tools, file):
    file.write_text("first\n" + "filler\n" * 1_000_000)
    saved = []
    finished = threading.Event()

    def save_once_the_draft_is_there():
        while not finished.is_set() and not saved:
            if any(name.startswith(".engine-draft") for name in os.listdir(file.parent)):
                with file.open("a") as end:
                    saved.append(end.write("the person's\n"))

    person = threading.Thread(target=save_once_the_draft_is_there)
    person.start()
    try:
        while not saved:
            result = tools.result("edit_file", path="file", old_text="first", new_text="first+")
    finally:
        finished.set()
        person.join()

    assert file.read_text().endswith("the person's\n")
    assert result.get("error", "file_changed").startswith("file_changed")
    assert os.listdir(file.parent) == ["file"]


@pytest.mark.parametrize(
    "encoding, text",
    [
        ("cp1252", "city = Köln\n"),
        ("shift_jis", "city = 東京\n"),
        ("utf-16", "city = Köln\n"),
        ("utf-32", "city = Köln\n"),
    ],
)
def test_text_is_not_written_into_a_file_of_another_encoding(tools, file, encoding, text):
    file.write_bytes(text.encode(encoding))
    tools.result("read_file", path="file")
    as_read = text.encode(encoding).decode(errors="replace").replace("\0", "")

    assert write(tools, as_read) == write(tools, text) == "wrong_encoding"
    edit = tools.result("edit_file", path="file", old_text="c", new_text="ç")
    assert edit["error"].startswith("wrong_encoding") and "UTF-" in edit["error"]
    assert file.read_bytes() == text.encode(encoding)


def test_an_ascii_edit_keeps_an_older_encoding_and_never_splits_a_character(tools, file):
    file.write_bytes("city = 表\r\n".encode("shift_jis"))

    assert "error" not in tools.result("edit_file", path="file", old_text="city", new_text="town")
    assert tools.result("edit_file", path="file", old_text="\\", new_text="/")["error"].startswith(
        "wrong_encoding"
    )
    assert file.read_bytes() == "town = 表\r\n".encode("shift_jis")


def test_utf_16_without_a_mark_is_not_edited_as_bytes(tools, file):
    file.write_bytes("a = 1\n".encode("utf-16-le"))

    assert "UTF-16" in tools.result("edit_file", path="file", old_text="1", new_text="22")["error"]
    assert file.read_bytes() == "a = 1\n".encode("utf-16-le")


def test_a_write_keeps_extended_attributes(tools, file):
    os.setxattr(file, "user.origin", b"the person")

    assert write(tools) is None
    assert os.getxattr(file, "user.origin") == b"the person"


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.docx", b"PK\x03\x04\x00"), ("a.pdf", b"%PDF-1.7\n"), ("a.ipynb", b'{"cells": []}')],
)
def test_plain_text_does_not_replace_a_document(engine, fake, name, content):
    (engine.workspace / name).write_bytes(content)
    result = Tools(engine, fake).result("write_file", path=name, content="# Its text")
    assert result["error"].startswith("binary_file") and (engine.workspace / name).read_bytes() == content

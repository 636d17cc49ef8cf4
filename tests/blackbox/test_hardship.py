"""A client that never reads, and a full disk."""

import errno
import json
import os
import socket
from pathlib import Path

import pytest

from blackbox.support.engine import KEY, wait_for
from blackbox.support.replies import bash, until_exists
from blackbox.support.rewind import actions, reasons, rewind, work
from fakes.provider import Gate, Reply


def test_a_client_that_never_reads_holds_nothing_up(engine, fake):
    deltas = ["word " * 4000] * 400
    fake.queue(Reply(deltas, output_tokens=10))
    body = json.dumps({"message": "go", "task_id": "task"})
    head = f"POST /execute HTTP/1.1\r\nHost: x\r\nX-Engine-Key: {KEY}\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        deaf.connect(("127.0.0.1", engine.port))
        deaf.sendall((head + body).encode())

        fake.wait_for_requests(1)
        assert engine.replay().finish().completed().text == "".join(deltas)


class SmallDisk:
    """Puts the Engine's data on a real file system of 8 MiB, in a mount namespace of its own."""

    def __init__(self, engine):
        self.engine = engine
        engine.data.mkdir()
        mount_and_run = 'mount -t tmpfs -o size=8m small "$0" && exec "$@"'
        engine.command = [
            "unshare",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            mount_and_run,
            engine.data,
            *engine.command,
        ]

    @property
    def filler(self):
        return Path(f"/proc/{self.engine.process.pid}/root{self.engine.data}/filler")

    def fill(self):
        """Also takes the brain's reserve, which tests/blackbox/test_full_disk.py is about."""
        reserve = self.filler.with_name("brain.sqlite-reserve")
        wait_for(lambda: reserve.exists() and reserve.stat().st_size > 0)
        os.truncate(reserve, 0)
        with pytest.raises(OSError) as full:
            self.filler.write_bytes(bytes(9 << 20))
        assert full.value.errno == errno.ENOSPC


@pytest.fixture
def disk(new_engine):
    disk = SmallDisk(new_engine())
    disk.engine.start()
    return disk


def test_a_full_disk_refuses_a_message_and_the_task_works_once_there_is_room(disk, fake):
    engine = disk.engine
    fake.respond = "Hello."
    engine.turn("before").completed()
    disk.fill()

    refused = engine.http.post("/execute", json={"message": "turned-away", "task_id": "task"})
    assert (refused.status_code, refused.json()["error"]) == (503, "UNAVAILABLE")
    assert "full" in refused.json()["message"]
    assert engine.http.get("/health").json()["subsystems"]["database"] == "degraded"
    assert len(engine.task()["messages"]) == 2

    disk.filler.unlink()
    engine.turn("after").completed()
    assert engine.http.get("/health").json()["subsystems"]["database"] == "ok"
    assert "turned-away" not in fake.requests[-1].text


def test_a_disk_that_fills_during_a_reply_ends_the_stream_with_an_unstored_error(disk, fake):
    gate = Gate(after=1)
    fake.queue(Reply(["Half a ", "reply."], gate=gate), "Whole.")
    stream = disk.engine.send("go")
    stream.until("text_delta")
    disk.fill()
    gate.release()

    error = stream.finish().error
    assert (error["error"], error.id) == ("UNAVAILABLE", None)
    disk.filler.unlink()
    assert disk.engine.turn("again").completed().text == "Whole."
    assert disk.engine.replay().finish().phases == ["started", "errored", "started", "completed"]


def test_what_a_person_does_after_a_full_disk_ended_a_turn_is_not_the_turns_work(disk, fake):
    gate = Gate(after=1)
    fake.queue(bash("touch own"), Reply(["Half a ", "reply."], gate=gate))
    stream = disk.engine.send("go")
    message = stream.until("thread_lifecycle")["message_id"]
    stream.until("text_delta")
    disk.fill()
    gate.release()
    assert stream.finish().error["error"] == "UNAVAILABLE"
    disk.filler.unlink()
    (disk.engine.workspace / "persons").touch()

    report = rewind(disk.engine, message)
    assert (actions(report), report["conflicts"]) == ({"own": "delete"}, [])


def test_a_file_that_there_was_no_room_to_copy_is_named_and_its_archive_stays(disk, fake):
    (disk.engine.workspace / "data").write_bytes(b"text" * (2 << 20))

    report = rewind(disk.engine, work(disk.engine, fake, "gzip data"), force=True)
    assert (list(reasons(report)), report["conflicts"], report["files"]) == (["data"], ["data.gz"], [])


def test_a_call_whose_result_could_not_be_stored_is_not_repeated(disk, fake):
    workspace = disk.engine.workspace
    fake.queue(bash(f"echo once >> effects; {until_exists('go')}"), "I will check.")
    stream = disk.engine.send("go")
    wait_for((workspace / "effects").exists)
    disk.fill()
    (workspace / "go").touch()

    assert stream.finish().error["error"] == "UNAVAILABLE"
    disk.filler.unlink()
    disk.engine.turn("again").completed()
    assert "outcome_unknown" in fake.requests[1].results[0].text
    assert (workspace / "effects").read_text() == "once\n"

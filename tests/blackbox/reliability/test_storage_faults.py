"""An I/O error, a full disk and a power cut at each commit of a turn, through `tests/faulty_vfs`."""

import itertools
import random
from contextlib import suppress

import httpx
import pytest

from blackbox.reliability.disk import FAULTS, FaultyDisk
from blackbox.support.events import Events, Stream
from blackbox.support.operations import assert_sound
from blackbox.support.replies import RISKY, bash
from fakes.provider import Reply


@pytest.fixture
def disk(new_engine, fake, pytestconfig):
    numbers = itertools.count()

    def model(request):
        if request.messages[-1].results:
            return Reply(["All ", "done."])
        number = next(numbers)
        return Reply("First this. ", calls=bash(f"{RISKY}{number}; echo {number} >> effects").calls)

    fake.respond = model
    disk = FaultyDisk(new_engine(), random.Random(pytestconfig.getoption("seed")))
    (disk.engine.start().workspace / "effects").touch()
    return disk


def approve_all(engine, task, stream, events):
    for event in stream.take(None):
        events.append(event)
        if event["type"] == "hitl_request":
            for _ in range(2):
                answer = engine.respond("yes", task, request_id=event["request_id"])
                assert answer.status_code in (200, 404, 503), answer.text
            if answer.status_code == 503:
                stream.close()
                return


def attempt_turn(engine, task):
    """What the client gets of a turn with an approval and an effect, however it ends."""
    events = Events()
    with suppress(httpx.TransportError):
        request = engine.http.build_request("POST", "/execute", json={"message": "go", "task_id": task})
        response = engine.http.send(request, stream=True)
        if response.status_code == 200:
            approve_all(engine, task, Stream(response), events)
        else:
            assert response.status_code == 503, response.read()
            response.close()
    return events


def each_commit(disk, fault):
    """Yields a task and what its client saw, for a fault at the first commit, then the second, and so on."""
    for commits_before in itertools.count():
        task = f"task{commits_before}"
        disk.arm(fault, commits_before)
        events = attempt_turn(disk.engine, task)
        if not disk.disarm():
            events.completed()
            assert commits_before >= 4
            break
        yield task, events
    effects = (disk.engine.workspace / "effects").read_text().split()
    assert len(effects) == len(set(effects))
    disk.engine.stop()
    assert_sound(disk.engine.data / "brain.sqlite")


@pytest.mark.parametrize("fault", FAULTS[1:4])
def test_after_a_failed_commit_nothing_shown_is_lost_and_the_task_works(disk, fault):
    engine = disk.engine
    for task, events in each_commit(disk, fault):
        if events and events[-1]["type"] != "hitl_request" and events[-1].get("phase") != "completed":
            assert events.error["error"] == "UNAVAILABLE"
        engine.cancel(task)
        engine.turn("afterwards", task, approvals="deny").completed()
        shown = [event for event in events if event.id]
        assert engine.replay(task).finish()[: len(shown)] == shown


def test_a_power_cut_loses_nothing_that_was_synced(disk):
    engine = disk.engine
    for task, events in each_commit(disk, "power cut"):
        disk.cut_power()
        if not events:
            engine.cancel(task)
            continue
        stored = Events()
        approve_all(engine, task, engine.replay(task), stored)
        stored.completed()
        assert [event for event in events if is_synced(event) and event not in stored] == []
        resumed = [event.id for event in stored if event.get("phase") == "resumed"]
        assert all(resumed_id > events.ids[-1] for resumed_id in resumed)


def is_synced(event):
    return event["type"] in ("thread_lifecycle", "hitl_request", "hitl_resolved")

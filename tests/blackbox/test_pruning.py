"""What has expired leaves the brain without a request, and then the Engine sleeps."""

import os
import re
import time
from pathlib import Path

import pytest

from blackbox.support.engine import BINARY, wait_for
from blackbox.support.operations import query, sql
from blackbox.support.recall import say
from blackbox.support.replies import call

SECOND_IN_DAYS = 1 / 86400


def count(engine, table):
    return sql(engine.data / "brain.sqlite", f"SELECT count(*) FROM {table}")[0][0]


def wake_ups(engine):
    statuses = Path(f"/proc/{engine.process.pid}/task").glob("*/status")
    return [re.findall(r"^voluntary_ctxt_switches:\s+(\d+)", file.read_text(), re.M) for file in statuses]


def sleeps_through(engine, seconds):
    before = wake_ups(engine)
    time.sleep(seconds)
    return wake_ups(engine) == before


def test_expired_events_go_while_it_is_idle_and_then_nothing_wakes_it(new_engine, fake):
    engine = new_engine(CHANNEL_STATE_TTL_ACTIVE=0.3, ENGINE_EVENT_RETENTION_DAYS=SECOND_IN_DAYS / 2).start()
    for number in range(10):
        say(engine, fake, "Hello.", f"task{number}")
    wait_for(lambda: count(engine, "events") == count(engine, "raven_events") == 0)
    assert len(engine.task("task0")["messages"]) == 2
    if b"__tsan_init" in BINARY.read_bytes():
        pytest.skip("ThreadSanitizer has a thread that polls")
    wait_for(lambda: sleeps_through(engine, 1.1))


def test_readers_close_in_a_pause_and_open_again(engine, fake):
    def connections():
        descriptors = Path(f"/proc/{engine.process.pid}/fd").iterdir()
        return sum(os.path.realpath(file).endswith("brain.sqlite-wal") for file in descriptors)

    def found():
        return engine.http.post("/memory/episodes/search", json={"query": "cello"}).text

    say(engine, fake, "I play the cello.", "task")
    assert "I play the cello." in found()
    busy = connections()
    wait_for(lambda: engine.http.get("/health").is_success and connections() < busy)
    assert "I play the cello." in found()


def test_what_expired_while_it_was_stopped_goes_at_the_start_and_the_rest_stays(engine, fake):
    for task_id in ("old", "new"):
        say(engine, fake, "Note it.", task_id, call("working_memory_write", key="k", value="v"), "Noted.")
    engine.stop()
    brain = engine.data / "brain.sqlite"
    sql(brain, "UPDATE memory_notes SET expires_at = 1 WHERE task_id = 'old'")
    sql(brain, "UPDATE raven_events SET at = 1 WHERE task_id = 'old'")
    engine.start()

    wait_for(lambda: sql(brain, "SELECT DISTINCT task_id FROM memory_notes") == [("new",)])
    wait_for(lambda: query(engine, where={"task_id": "old"})["events"] == [])
    assert query(engine, where={"task_id": "new"})["events"]
    assert engine.replay("old").finish().completed()


def test_a_retention_of_zero_stores_nothing_and_still_counts(new_engine, fake):
    engine = new_engine(ENGINE_EVENT_RETENTION_DAYS=0).start()
    say(engine, fake, "Hello.", "task")
    assert query(engine)["events"] == []
    assert 'engine_turns_total{outcome="completed"} 1' in engine.http.get("/metrics").text


def test_the_oldest_events_give_way_at_the_capacity(engine, fake):
    engine.stop()
    sql(
        engine.data / "brain.sqlite",
        "UPDATE sqlite_sequence SET seq = seq + 100000 WHERE name = 'raven_events'",
    )
    say(engine.start(), fake, "Hello.", "task")
    kinds = [event["kind"] for event in query(engine)["events"]]
    assert "turn_ended" in kinds
    assert "migration" not in kinds

"""kill -9 and SIGTERM in the middle of a turn."""

import random
import signal
import sqlite3
from contextlib import closing

import pytest

from blackbox.support.engine import wait_for
from blackbox.support.events import Events
from blackbox.support.operations import sql
from blackbox.support.processes import processes_with
from blackbox.support.replies import RISKY, bash, call, until_exists
from fakes.provider import Call, Gate, Reply, Stall


def crash(engine):
    engine.kill()
    engine.start()


def whole_story(engine, stream):
    """What a client has once it resumes from its last id, checked against all that was stored."""
    seen = Events(stream.events + engine.replay(last_event_id=stream.events.ids[-1]).finish())
    stored = engine.replay().finish()
    assert seen.ids == stored.ids
    assert [event for event in seen if event.id] == stored
    return seen


def test_killed_while_the_model_streams(engine, fake):
    fake.queue(Reply(["The first ", "attempt."], fault=Stall(after=1)), "The second attempt.")
    stream = engine.send("go")
    stream.until("text_delta")
    crash(engine)

    wait_for(lambda: engine.task()["status"] == "idle")
    events = whole_story(engine, stream)
    assert events.phases == ["started", "resumed", "completed"]
    assert events.text == "The second attempt."
    assert [message["role"] for message in engine.task()["messages"]] == ["user", "assistant"]


def test_killed_while_a_tool_runs(engine, fake):
    marker = f"never-{engine.port}"
    effects = engine.workspace / "effects"
    fake.queue(bash(f"echo once >> effects; setsid bash -c '{until_exists(marker)}' & wait"), "I will check.")
    stream = engine.send("go")
    stream.until("tool_call")
    wait_for(lambda: effects.exists() and effects.read_text())
    assert processes_with(marker)

    engine.kill()
    wait_for(lambda: not processes_with(marker))
    engine.start()

    assert whole_story(engine, stream).completed().results[0]["error"].startswith("outcome_unknown")
    assert effects.read_text() == "once\n"


def test_after_a_kill_finished_calls_keep_their_results_and_waiting_calls_run(engine, fake):
    calls = [
        Call("bash", {"command": until_exists("never")}),
        Call("bash", {"command": "echo quick | tee -a effects"}),
        Call("write_file", {"path": "later", "content": "written"}),
    ]
    fake.queue(Reply(calls=calls), "Done.")
    stream = engine.send("go")
    stream.until("tool_call")
    wait_for(
        lambda: sql(engine.data / "brain.sqlite", "SELECT 1 FROM records WHERE body ->> 'type' = 'held'")
    )
    crash(engine)

    slow, quick, later = whole_story(engine, stream).completed().results
    assert slow["error"].startswith("outcome_unknown")
    assert quick["output"].startswith("quick")
    assert "error" not in later
    assert (engine.workspace / "effects").read_text() == "quick\n"


@pytest.mark.parametrize(
    "asking", [bash(f"{RISKY}; echo once >> effects"), call("ask_user", question="Well?")]
)
def test_killed_while_a_request_waits(engine, fake, asking):
    fake.queue(asking, "Done.")
    stream = engine.send("go")
    stream.until("hitl_request")
    before = engine.pending()
    for _ in range(5):
        crash(engine)
        assert engine.pending() == before

    engine.respond("yes")
    events = whole_story(engine, stream).completed()
    assert len(events.of("hitl_request")) == 1
    assert "error" not in events.results[0]


def test_a_turn_that_makes_no_progress_ends_after_three_resumes(engine, fake):
    fake.queue(*[Reply("Never.", fault=Stall()) for _ in range(4)], "Working again.")
    engine.send("go")
    for attempts in range(1, 5):
        fake.wait_for_requests(attempts)
        crash(engine)

    assert engine.replay().finish().error["details"]["reason"] == "resume_limit"
    assert engine.turn("try again").text == "Working again."


def test_sending_the_same_message_after_a_crash_follows_the_resumed_turn_once(engine, fake):
    fake.queue(Reply("Lost.", fault=Stall()), "Recovered.", "A new turn.")
    engine.send("go")
    fake.wait_for_requests(1)
    crash(engine)
    wait_for(lambda: engine.task()["status"] == "idle")

    followed = engine.turn("go")
    assert (followed.phases, followed.text) == (["started", "resumed", "completed"], "Recovered.")
    assert engine.turn("go").text == "A new turn."


def test_the_next_start_removes_the_files_of_a_task_that_was_being_deleted(engine, fake):
    for task in "kept", "deleted":
        fake.queue(bash(f"echo {task} > $TMPDIR/{task}"), "Done.")
        engine.turn("go", task).completed()
    engine.kill()
    # A deletion renames the task's folder, and removes it in the background.
    [folder] = [file.parent.parent for file in engine.data.rglob("deleted")]
    discarded = folder.rename(folder.with_name("discarded-1"))
    engine.start()
    wait_for(lambda: not discarded.exists())
    assert [file.read_text() for file in engine.data.rglob("kept")] == ["kept\n"]


def test_sigterm_lets_a_running_turn_finish_and_refuses_new_ones(engine, fake):
    gate = Gate()
    fake.queue(Reply("Finished.", gate=gate))
    stream = engine.send("go")
    engine.process.send_signal(signal.SIGTERM)
    wait_for(lambda: any(entry["message"] == "draining" for entry in engine.log))

    refused = engine.http.post("/execute", json={"message": "hi", "task_id": "other"})
    assert (refused.status_code, refused.json()["details"]["reason"]) == (503, "draining")
    gate.release()
    assert stream.finish().completed().text == "Finished."
    assert engine.wait() == 0


def test_sigterm_leaves_a_waiting_request_for_the_next_start(engine, fake):
    fake.queue(bash(RISKY), "Done.")
    stream = engine.send("go")
    request = stream.until("hitl_request")
    engine.process.send_signal(signal.SIGTERM)
    assert stream.finish().phases == ["started"]
    assert engine.wait() == 0

    engine.start()
    assert engine.respond("yes").json()["request_id"] == request["request_id"]
    whole_story(engine, stream).completed()


@pytest.mark.parametrize("seed", range(3))
def test_kills_at_random_events_lose_nothing_and_repeat_nothing(engine, fake, seed):
    steps = 12

    def model(request):
        done = len(request.results)
        if done >= steps:
            return "Done."
        commands = [f"{RISKY}{done}; " * (done % 4 == 0) + f"echo {done + n} >> effects{n}" for n in range(2)]
        return Reply(["Step ", f"{done}. "], calls=bash(*commands).calls)

    fake.respond = model
    chance = random.Random(seed)
    seen = Events()
    stream = engine.send("go")
    while not seen or seen[-1].get("phase") not in ("completed", "errored"):
        for event in stream.take(chance.randint(8, 25)):
            seen.append(event)
            if event["type"] == "hitl_request":
                engine.respond("yes", request_id=event["request_id"])
        crash(engine)
        for pending in engine.pending():
            engine.respond("yes", request_id=pending["request_id"])
        stream = engine.replay(last_event_id=seen.ids[-1])

    assert seen.completed() == engine.replay().finish()
    effects = [line for file in engine.workspace.glob("effects*") for line in file.read_text().split()]
    assert len(effects) == len(set(effects)) >= sum("error" not in result for result in seen.results)
    assert len(seen.results) == steps
    engine.stop()
    with closing(sqlite3.connect(engine.data / "brain.sqlite")) as brain:
        assert brain.execute("PRAGMA integrity_check").fetchall() == [("ok",)]

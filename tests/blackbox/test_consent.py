"""An answer covers what the person had in mind, for as long as they had it in mind."""

import sqlite3
from contextlib import closing

import pytest

from blackbox.support.connectors import Assets
from blackbox.support.replies import RISKY, bash, call
from fakes.mcp.server import tool
from fakes.provider import Gate, Reply


@pytest.fixture
def converse(engine, fake):
    """Runs a turn with these replies, gives the answers in order, and returns its events."""

    def run(replies, *answers, message="go"):
        fake.queue(*replies, "Done.")
        stream = engine.send(message)
        for answer in answers:
            stream.until("hitl_request")
            engine.respond(answer).raise_for_status()
        for event in stream.take(1000):
            assert event["type"] != "hitl_request", event
        return stream.events.completed()

    return run


def failed(events):
    return ["error" in result for result in events.results]


@pytest.mark.parametrize(
    "destructive",
    [
        bash("git reset --hard && git clean -fdx; true"),
        bash(RISKY),
        bash(f"cat .env; {RISKY}"),
        bash("cat .env; echo x > .bashrc"),
        bash("gzip -f .env; true"),
        bash("dos2unix .env; true"),
        bash("cat .env > notes.txt; true"),
        call("write_file", path=".env.local", content="A=1"),
    ],
)
def test_a_yes_to_something_destructive_lasts_until_the_next_message(engine, converse, destructive):
    assert failed(converse([destructive, destructive], "yes")) == [False, False]
    (engine.workspace / "build").mkdir()
    assert failed(converse([destructive], "no")) == [True]
    assert (engine.workspace / "build").exists()


@pytest.mark.parametrize("read", [bash("cat .env"), call("read_file", path=".env")])
def test_a_yes_to_a_read_lasts_for_the_task(engine, converse, read):
    (engine.workspace / ".env").write_text("A=1")
    converse([read], "yes")
    assert failed(converse([read])) == [False]


def test_a_lasting_yes_that_an_earlier_release_stored_no_longer_destroys(engine, converse):
    converse([bash(RISKY)], "yes")
    engine.stop()
    with closing(sqlite3.connect(engine.data / "brain.sqlite")) as brain, brain:
        assert brain.execute("UPDATE answers SET until_next_message = 0").rowcount == 1
    engine.start()
    assert failed(converse([bash(RISKY)], "no")) == [True]


@pytest.mark.parametrize("asking", [bash(RISKY), call("read_file", path=".env")])
def test_a_no_lasts_until_the_next_message(engine, converse, asking):
    (engine.workspace / ".env").write_text("A=1")
    assert failed(converse([asking, asking], "no")) == [True, True]
    assert failed(converse([asking], "yes", message="Sorry, go ahead")) == [False]


def test_an_answer_to_a_question_is_a_message_too(converse):
    replies = [bash(RISKY), call("ask_user", question="May I after all?"), bash(RISKY)]
    assert failed(converse(replies, "no", "Go ahead", "yes")) == [True, False, False]


@pytest.mark.parametrize(("first", "second"), [("no", "yes"), ("yes", "no")])
def test_a_steer_is_a_message_too(engine, fake, first, second):
    gate = Gate()
    fake.queue(bash(RISKY), Reply("Well.", gate=gate), bash(RISKY), "Done.")
    stream = engine.send("go")
    stream.until("hitl_request")
    engine.respond(first)
    gate.wait_reached()
    engine.http.post("/execute/steer", json={"task_id": "task", "message": "Again"}).raise_for_status()
    gate.release()
    stream.until("hitl_request")
    engine.respond(second)
    assert failed(stream.finish().completed()) == [first == "no", second == "no"]


def test_a_yes_to_a_connector_covers_that_tool_and_those_marked_read_only(engine, fake, new_mcp, converse):
    marked = {"annotations": {"readOnlyHint": True}}
    mcp = new_mcp(tools=[tool("echo", **marked), tool("progress", **marked), tool("result"), tool("grow")])
    Assets(engine, fake).connect(mcp.entry)
    read, other_read, write = call("mcp.echo"), call("mcp.progress"), call("mcp.result", content=[])

    assert failed(converse([read, other_read, write, write], "yes", "no")) == [False, False, True, True]
    assert mcp.count("tools/call") == 2
    assert failed(converse([write], "yes")) == [False]
    events = converse([write, read, call("mcp.grow")], "no")
    assert failed(events) == [False, False, True]
    assert "grow" in events.of("hitl_request")[0]["question"]


def test_a_yes_to_a_writing_tool_does_not_undo_a_no_to_a_reading_one(engine, fake, new_mcp, converse):
    marked = {"annotations": {"readOnlyHint": True}}
    mcp = new_mcp(tools=[tool("echo", **marked), tool("progress", **marked), tool("result")])
    Assets(engine, fake).connect(mcp.entry)
    replies = [call("mcp.echo"), call("mcp.result", content=[]), call("mcp.progress"), call("mcp.echo")]
    assert failed(converse(replies, "no", "yes")) == [True, False, False, True]


def test_a_steer_at_the_very_end_of_a_turn_is_answered_or_refused(engine, fake):
    # So many new files keep the turn busy with `files_changed` while the steer arrives.
    fake.queue(bash("for n in $(seq 500); do echo $n > f$n; done"), "Done.", "Answered.")
    stream = engine.send("go")
    stream.until("text_delta")
    stream.until("usage")
    status = engine.http.post("/execute/steer", json={"task_id": "task", "message": "More"}).status_code

    events = stream.finish().completed()
    outcome = (status, events.text, len(events.of("steer_delivered")))
    assert outcome in [(409, "Done.", 0), (200, "Done.Answered.", 1)]

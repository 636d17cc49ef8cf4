"""A turn that is stuck, or at its limit, still ends with something to read."""

import itertools

import pytest

from blackbox.support.replies import bash, call, until_exists
from fakes.provider import PROVIDERS, HttpError, Reply, Stall

WARNING = "You are repeating yourself"


def while_it_may(replies, answer="It is teal."):
    """A model that makes calls for as long as it is allowed to."""
    replies = iter(replies)
    return lambda request: next(replies) if request.may_call else answer


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_a_model_that_repeats_itself_is_told_and_then_asked_without_tools(engine, fake):
    (engine.workspace / "note").write_text("teal")
    read = Reply(thinking="Read it.", calls=call("read_file", path="note").calls)
    fake.respond = while_it_may(itertools.repeat(read), Reply("It is teal.", thinking="Now answer."))
    events = engine.turn("Which colour?").completed()

    assert events.text == "It is teal."
    assert [WARNING in request.text for request in fake.requests] == [False] * 3 + [True] * 2
    assert [request.may_call for request in fake.requests] == [True] * 4 + [False]
    # Only a server that may ignore `tool_choice` loses the tools, and its cached prefix with them.
    assert bool(fake.requests[-1].tools) == (fake.provider != "openai_compatible")
    assert WARNING not in str(engine.task()["messages"])

    fake.queue("Yes.")
    engine.turn("Sure?").completed()
    assert fake.requests[-1].may_call


@pytest.mark.parametrize(
    "cycle",
    [
        [bash("ls"), bash("pwd")],
        [bash("ls", "pwd")],
        [call("write_file", path="same", content="x")],
        [bash("python3 -c 'import os; os.getpid()'")],
        [call("read_file", path="missing"), call("read_file", path="absent")],
    ],
)
def test_other_circles_end_with_an_answer_too(engine, fake, cycle):
    fake.respond = while_it_may(itertools.cycle(cycle))
    assert engine.turn("go").completed().text == "It is teal."
    assert len(fake.requests) <= 12


def test_a_model_that_heeds_the_warning_keeps_its_tools(engine, fake):
    fake.queue(*[bash("ls")] * 3, bash("pwd"), bash("ls"), "Done.")
    engine.turn("go").completed()
    assert all(request.may_call for request in fake.requests)


@pytest.mark.parametrize(
    "replies",
    [
        [bash("echo x >> log")] * 12,
        [bash("sleep 0; ls")] * 12,
        [
            reply
            for number in range(6)
            for reply in (call("write_file", path="a", content=str(number)), bash("ls"))
        ],
    ],
)
def test_a_call_that_changes_something_or_waits_is_not_a_repeat(engine, fake, replies):
    fake.queue(*replies, "Done.")
    engine.turn("go").completed()
    assert WARNING not in fake.requests[-1].text


def test_waiting_on_a_job_is_not_repeating(engine, fake):
    def look(request):
        return call("job", action="output", id=request.results[0].text.split()[1].rstrip("."))

    fake.queue(
        call("bash", command=until_exists("never"), background=True),
        *[look] * 12,
        *[bash("ls")] * 5,
        *[call("find", pattern="*.log")] * 5,
        "Not yet.",
    )
    events = engine.turn("go").completed()
    assert {result["output"] for result in events.results[1:13]} == {"[running]"}
    assert WARNING not in fake.requests[-1].text

    # A later turn is not waiting just because the job still runs.
    fake.respond = lambda request: bash("ls") if request.may_call else "No files."
    assert engine.turn("Which files are there?").completed().text == "No files."


def test_no_call_runs_while_tools_are_off(engine, fake):
    fake.queue(*[bash("ls")] * 4, bash("touch made"))
    events = engine.turn("go")
    assert events.error["details"]["limit"] == "repeated_call"
    assert events.results[-1]["error"].startswith("unavailable")
    assert not (engine.workspace / "made").exists()


def test_a_forced_answer_can_be_structured(engine, fake):
    schema = {"type": "object", "properties": {"colour": {"type": "string"}}, "required": ["colour"]}
    fake.respond = while_it_may(itertools.repeat(bash("ls")), '{"colour": "teal"}')
    assert engine.turn("go", output_schema=schema).completed()[-1]["output"] == {"colour": "teal"}


def counting():
    return (bash(f"echo {number}") for number in itertools.count())


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_the_last_step_says_where_the_work_stands(new_engine, fake):
    engine = new_engine(MAX_STEPS=4).start()
    fake.respond = while_it_may(counting(), "I counted to two.")
    events = engine.turn("Count.")

    assert [request.may_call for request in fake.requests] == [True] * 3 + [False]
    assert events.text == "I counted to two."
    assert (events.error["error"], events.error["details"]["limit"]) == ("BUDGET_EXCEEDED", "max_steps")
    assert engine.task()["messages"][-1]["content"] == [{"type": "text", "text": "I counted to two."}]


def test_the_last_step_survives_a_crash_and_its_failure_hides_nothing(new_engine, fake):
    engine = new_engine(MAX_STEPS=2).start()
    stall = Stall()
    fake.queue(bash("true"), Reply("Half", fault=stall), HttpError(401))
    engine.send("go")
    stall.wait_reached()
    engine.kill()
    assert engine.start().replay().finish().error["details"]["limit"] == "max_steps"
    assert [request.may_call for request in fake.requests] == [True, False, False]


def test_a_turn_of_one_step_may_answer(engine, fake):
    fake.queue("Paris.")
    engine.turn("The capital?", budget={"max_steps": 1}).completed()


def test_a_sub_agent_leaves_the_last_step_to_its_parent(engine, fake):
    fake.queue(call("delegate", task="Count."))
    fake.respond = while_it_may(counting(), "The helper ran out of steps.")
    events = engine.turn("go", budget={"max_steps": 5})
    assert (events.text, len(fake.requests)) == ("The helper ran out of steps.", 5)


def test_a_call_that_keeps_failing_also_ends_with_a_word(engine, fake):
    fake.respond = while_it_may(itertools.repeat(bash("exit 1")), "It keeps failing.")
    events = engine.turn("go")
    assert (events.text, events.error["details"]["limit"]) == ("It keeps failing.", "repeated_failure")


@pytest.mark.parametrize("relents", [True, False])
def test_a_call_written_as_text_is_no_answer(engine, fake, relents):
    imitation = '<tool_call>\n{"name": "bash", "arguments": {"command": "echo teal"}}\n</tool_call>'
    fake.queue(*[bash("echo teal")] * 4, imitation, "It is teal." if relents else imitation)
    events = engine.turn("go")

    last = fake.requests[-1]
    assert not any(message.calls or message.results for message in last.messages)
    assert "`echo teal` gave:\nteal" in last.text
    assert "tool_call>" not in str(engine.task()["messages"])
    if relents:
        assert events.completed().text == "It is teal."
    else:
        assert events.error["details"]["reason"] == "empty"

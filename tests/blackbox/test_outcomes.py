"""A turn with an `outcome` is not done until its check passes and its grader agrees."""

import json

import pytest

from blackbox.support.engine import wait_for
from blackbox.support.policy import grading
from blackbox.support.replies import bash, call, until_exists
from fakes.provider import HttpError, Reply, Stall

CHECK = {"check_command": "echo checked >> checks; test -e done || { echo 'done is missing'; false; }"}


def results_of(events):
    return [(event["iteration"], event["result"]) for event in events.of("outcome_result")]


def test_the_model_is_sent_back_until_the_check_passes(engine, fake):
    fake.queue("Finished.", bash("touch done"), "Really finished.")
    events = engine.turn("go", outcome=CHECK).completed()
    assert results_of(events) == [(1, "needs_revision"), (2, "satisfied")]
    assert CHECK["check_command"] in fake.requests[0].messages[-1].text
    assert "done is missing\n[exit code 1]" in fake.requests[1].messages[-1].text
    assert (events[-1]["stop_reason"], len(events[-1]["files_changed"])) == ("end_turn", 2)
    fake.queue("Hello.")
    assert results_of(engine.turn("Another matter.").completed()) == []


@pytest.mark.parametrize("outcome", [CHECK, {"check_command": "sleep 600", "timeout_seconds": 0.1}])
def test_work_that_never_passes_is_not_passed_off_as_done(engine, fake, outcome):
    fake.respond = lambda _: "Finished."
    events = engine.turn("go", outcome=outcome | {"max_iterations": 2}).completed()
    assert results_of(events) == [(1, "needs_revision"), (2, "max_iterations_reached")]
    assert (events[-1]["stop_reason"], len(fake.requests)) == ("max_iterations", 2)


def test_the_budget_bounds_the_revisions(engine, fake):
    fake.respond = lambda _: "Finished."
    events = engine.turn("go", outcome=CHECK | {"max_iterations": 50}, budget={"max_steps": 3})
    assert (events.error["error"], len(fake.requests)) == ("BUDGET_EXCEEDED", 3)


@pytest.mark.parametrize("fake", ["openai_compatible", "anthropic"], indirect=True)
def test_a_grader_reads_the_work_once_the_check_has_passed(engine, fake):
    fake.queue(
        "Finished.",
        bash("echo Draft > done"),
        "It is written.",
        call("read_file", path="done"),
        grading("needs_revision", "It has no title."),
        "It has one now.",
        grading("satisfied"),
    )
    events = engine.turn("Write it.", outcome=CHECK | {"rubric": "It has a title."}).completed()
    assert results_of(events) == [(1, "needs_revision"), (2, "needs_revision"), (3, "satisfied")]
    grader = fake.requests[4]
    assert all(text in grader.messages[0].text for text in ["It has a title.", "Write it.", "It is written."])
    assert set(grader.tool_names) - {"submit_output"} == {"read_file", "grep", "find"}
    assert grader.results[0].text == "Draft\n"
    assert "It has no title." in fake.requests[5].messages[-1].text
    assert len(events.of("usage")) == len(fake.requests) == 7


def test_a_grader_that_fails_accepts_nothing(engine, fake):
    fake.queue("Finished.", HttpError(401))
    events = engine.turn("go", outcome={"rubric": "It is good."})
    assert (events.error["details"], results_of(events)) == ({"reason": "grader"}, [])


def test_structured_output_is_that_of_the_accepted_answer(engine, fake):
    def answer(number):
        return lambda request: (
            call("submit_output", n=number)
            if "submit_output" in request.tool_names
            else json.dumps({"n": number})
        )

    fake.queue(answer(1), bash("touch done"), answer(2))
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    assert engine.turn("go", outcome=CHECK, output_schema=schema).completed()[-1]["output"] == {"n": 2}


def test_a_crash_while_grading_repeats_no_check(engine, fake):
    (engine.workspace / "done").touch()
    stall = Stall()
    fake.queue("Finished.", Reply("Hm.", fault=stall), grading("satisfied"))
    engine.send("go", outcome=CHECK | {"rubric": "It is good."})
    stall.wait_reached()
    engine.kill()
    assert results_of(engine.start().replay().finish().completed()) == [(1, "satisfied")]
    assert (engine.workspace / "checks").read_text() == "checked\n"


def test_a_cancel_ends_the_check(engine, fake):
    fake.queue("Finished.")
    stream = engine.send("go", outcome={"check_command": f"touch begun; {until_exists('never')}"})
    wait_for((engine.workspace / "begun").exists)
    engine.cancel().raise_for_status()
    assert (stream.finish().phases[-1], results_of(stream.events)) == ("cancelled", [])


def test_deny_rules_hold_for_the_check(engine, fake):
    events = engine.turn(
        "go", outcome={"check_command": "env touch x"}, permissions={"deny": ["Bash(touch *)"]}
    )
    assert (events.error["error"], fake.requests) == ("PERMISSION_DENIED", [])

    (engine.workspace / "key.txt").write_text("the hidden words")
    fake.queue("Finished.")
    outcome = {"check_command": "grep -r words .", "max_iterations": 1}
    [result] = engine.turn("go", outcome=outcome, permissions={"deny": ["Read(key.txt)"]}).of(
        "outcome_result"
    )
    assert "Permission denied" in result["explanation"] and "hidden" not in result["explanation"]


@pytest.mark.parametrize(
    "outcome", [{}, {"rubric": " "}, {"check_command": 1}, CHECK | {"max_iterations": 0}, "x"]
)
def test_an_unusable_outcome_is_refused(engine, outcome):
    refused = engine.http.post("/execute", json={"task_id": "task", "message": "go", "outcome": outcome})
    assert refused.status_code == 422 and refused.json()["details"]["field"].startswith("outcome")

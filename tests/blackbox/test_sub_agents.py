import pytest

from blackbox.support.engine import wait_for
from blackbox.support.processes import processes_with
from blackbox.support.replies import RISKY, bash, by_first_message, call, delegate, until_exists


def test_sub_agents_run_in_parallel_and_only_their_tool_events_show(engine, fake):
    fake.respond = by_first_message(
        go=[delegate("waiter", "opener"), "Both are done."],
        waiter=[bash(until_exists("opened")), "I waited."],
        opener=[bash("touch opened"), "I opened."],
    )
    events = engine.turn("go").completed()

    assert events.text == "Both are done."
    assert [result.text for result in fake.requests[-1].results] == ["I waited.", "I opened."]
    parents = {event["tool_call_id"] for event in events.of("tool_call") if event["tool"] == "delegate"}
    assert {
        event["parent_tool_call_id"] for event in events.of("tool_call") if event["tool"] == "bash"
    } == parents
    assert (
        sorted(event["phase"] for event in events.of("subagent_lifecycle"))
        == ["completed"] * 2 + ["started"] * 2
    )
    assert len({event["turn_id"] for event in events}) == 1
    [task] = engine.http.get("/tasks").json()["tasks"]
    assert task["usage"]["input_tokens"] == sum(request.input_tokens for request in fake.requests)


def test_a_sub_agent_has_no_tool_that_its_parent_lacks(engine, fake):
    fake.respond = by_first_message(go=[delegate("child"), "Done."], child=[bash("touch made"), "I cannot."])
    engine.turn(
        "go", agent={"system_prompt": "Lead.", "tools": ["delegate", "plan", "read_file"]}
    ).completed()

    assert sorted(fake.requests[1].tool_names) == ["delegate", "read_file"]
    assert "unknown_tool" in fake.requests[2].results[0].text
    assert not (engine.workspace / "made").exists()


def test_nesting_is_bounded(engine, fake):
    fake.respond = by_first_message(go=[delegate("go"), "Done."])
    events = engine.turn("go").completed()
    assert [result.get("error", "")[:8] for result in events.results] == ["too_deep", "", ""]


def test_sub_agents_count_against_the_budget(engine, fake):
    fake.respond = by_first_message(go=[delegate("child"), "I ran out of steps."], child=[bash("true")] * 9)
    events = engine.turn("go", budget={"max_steps": 4})
    assert (events.error["error"], len(fake.requests)) == ("BUDGET_EXCEEDED", 4)


def test_a_cancel_reaches_a_sub_agents_command(engine, fake):
    marker = f"child-{engine.port}"
    fake.respond = by_first_message(go=[delegate("child"), "Next."], child=[bash(until_exists(marker))])
    stream = engine.send("go")
    wait_for(lambda: processes_with(marker))
    engine.cancel()

    assert [result["error"].split(":")[0] for result in stream.finish().results] == ["cancelled"] * 2
    assert processes_with(marker) == []
    engine.turn("go on").completed()


def test_killed_inside_a_sub_agent(engine, fake):
    work = [
        bash("echo first >> effects"),
        bash(f"echo second >> effects; {until_exists('never')}"),
        "Checked.",
    ]
    fake.respond = by_first_message(go=[delegate("child"), "Done."], child=work)
    effects = engine.workspace / "effects"
    engine.send("go")
    wait_for(lambda: effects.exists() and "second" in effects.read_text())
    engine.kill()
    engine.start()

    first, second, delegated = engine.replay().finish().completed().results
    assert ("error" in first, second["error"][:15], delegated["output"]) == (
        False,
        "outcome_unknown",
        "Checked.",
    )
    assert effects.read_text() == "first\nsecond\n"
    assert len(fake.requests) == 5


@pytest.mark.parametrize("asking", [bash(RISKY), call("ask_user", question="Well?")])
def test_a_sub_agents_request_survives_a_kill(engine, fake, asking):
    fake.respond = by_first_message(go=[delegate("child"), "Done."], child=[asking, "Answered."])
    stream = engine.send("go")
    request = stream.until("hitl_request")
    assert request["parent_tool_call_id"] == stream.events.of("tool_call")[0]["tool_call_id"]
    engine.kill()
    engine.start()

    assert engine.respond("yes").json()["request_id"] == request["request_id"]
    events = engine.replay().finish().completed()
    assert len(events.of("hitl_request")) == 1
    assert not any("error" in result for result in events.results)

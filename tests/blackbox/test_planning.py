import pytest

from blackbox.support.replies import bash, call
from fakes.provider import HttpError, Reply, Stall

REQUEST = "Find the bug, fix it, and then run the tests."
PLAN = "1. Locate the fault\n2. Mend it\n3. See the tests pass"


@pytest.fixture
def engine(new_engine):
    return new_engine(PLANNER_MODEL="planner").start()


def statuses(update):
    return [goal["status"] for goal in update["goals"]]


def test_a_request_with_several_steps_is_planned_and_its_goals_are_ticked_off(engine, fake):
    fake.queue(PLAN, call("plan", done=[1, 2]), "Done.")
    events = engine.turn(REQUEST).completed()

    planner, first, _ = fake.requests
    assert (planner.model, planner.tools, first.model) == ("planner", [], "fake-model")
    assert REQUEST in planner.text
    assert "Locate the fault" in first.messages[-1].text
    assert [statuses(update) for update in events.of("plan_update")] == [
        ["pending"] * 3,
        ["done", "done", "pending"],
    ]
    assert events.text == "Done."


@pytest.mark.parametrize(("message", "fields"), [("What time is it?", {}), (REQUEST, {"direct": True})])
def test_a_simple_or_direct_request_costs_one_call(engine, fake, message, fields):
    fake.queue("Done.")
    engine.turn(message, **fields).completed()
    assert [request.model for request in fake.requests] == ["fake-model"]


def test_the_agent_can_ask_for_a_plan_unless_the_turn_is_direct(engine, fake):
    fake.queue(
        call("plan", objective="Mend it"), PLAN, "Planned.", call("plan", objective="Again"), "Not planned."
    )
    assert "1. [ ] Locate the fault" in engine.turn("Help.").results[0]["output"]
    assert engine.turn("Help.", direct=True).completed().results[0]["error"].startswith("unavailable")


@pytest.mark.parametrize("failure", [HttpError(404), "I would rather not."])
def test_if_planning_fails_the_turn_goes_on(engine, fake, failure):
    fake.queue(failure, "Done.")
    events = engine.turn(REQUEST).completed()
    assert (events.text, events.of("plan_update")) == ("Done.", [])


def test_killed_while_planning_and_after(engine, fake):
    fake.queue(Reply(PLAN, fault=Stall()), PLAN, Reply("Lost.", fault=Stall()), "Done.")
    engine.send(REQUEST)
    for requests in [1, 3]:
        fake.wait_for_requests(requests)
        engine.kill()
        engine.start()

    assert len(engine.replay().finish().completed().of("plan_update")) == 1
    assert fake.requests[3].blocks == fake.requests[2].blocks


def test_the_plan_survives_compaction(new_engine, fake):
    engine = new_engine(LLM_CONTEXT_WINDOW=16_000, MAX_TOKENS=1000, LIGHT_MODEL="light").start()
    replies = [
        PLAN,
        call("plan", done=[1]),
        *[Reply("Working. " * 300, calls=bash(f"echo {step}").calls) for step in range(20)],
        "Done.",
    ]
    fake.respond = lambda request: "Nothing of note." if request.model == "light" else replies.pop(0)
    events = engine.turn(REQUEST).completed()

    assert "summary" in [event["strategy"] for event in events.of("compaction_event")]
    assert "[x] Locate the fault" in fake.requests[-1].text


def test_the_agent_writes_and_revises_its_own_plan_without_a_planner(engine, fake):
    fake.queue(
        call("plan", goals=["Look", "Mend\n2. it"], done=[1]),
        call("plan", goals=["Ask", "Look", "Mend 2. it"]),
        call("plan", goals=["Too long " * 40]),
        call("plan", goals=["One"], done=[2]),
        call("plan", done=[3]),
        "Done.",
    )
    events = engine.turn("go", direct=True).completed()

    assert {request.model for request in fake.requests} == {"fake-model"}
    assert [statuses(update) for update in events.of("plan_update")] == [
        ["done", "pending"],
        ["pending", "done", "pending"],
        ["pending", "done", "done"],
    ]
    assert events.results[-1]["output"] == "1. [ ] Ask\n2. [x] Look\n3. [x] Mend 2. it\n"

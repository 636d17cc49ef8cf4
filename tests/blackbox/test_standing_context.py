"""What the user and the application laid down stays in force, and the prompt tells the truth."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from blackbox.support.memory import export, post
from blackbox.support.recall import items_in
from blackbox.support.replies import bash, call, until_exists
from fakes.provider import Reply

RULE = "Always answer in French."
CONTEXT = "The customer is on the Platinum plan."


def post_rule(engine, content, **fields):
    return engine.http.post(
        "/memory/knowledge", json={"subject": "user", "type": "rule", "content": content, **fields}
    )


def rules_in(request):
    return sorted(item["text"] for item in items_in(request.text) if item["type"] == "rule")


def test_rules_and_context_outlast_compactions_and_a_crash_and_reach_sub_agents(new_engine, fake):
    engine = new_engine(LLM_CONTEXT_WINDOW=16_000, MAX_TOKENS=1000, LIGHT_MODEL="light").start()
    post_rule(engine, RULE).raise_for_status()
    work = [Reply(f"Step {number}. " * 500, calls=bash(f"echo {number}").calls) for number in range(36)]
    pause = call("ask_user", question="Go on?")
    replies = [
        *work[:12],
        pause,
        call("delegate", task="Help."),
        *work[12:24],
        "Helped.",
        *work[24:],
        "Done.",
    ]
    fake.respond = lambda request: "Notes." if request.model == "light" else replies.pop(0)
    engine.send("Work.", context=CONTEXT).until("hitl_request")
    engine.kill()
    engine.start().respond("yes").raise_for_status()
    events = engine.replay().finish().completed()

    assert [event["strategy"] for event in events.of("compaction_event")].count("summary") >= 3
    for request in (request for request in fake.requests if request.model != "light"):
        assert (rules_in(request), request.text.count(CONTEXT)) == ([RULE], 1)


def test_context_may_be_json_and_is_neither_shown_nor_remembered(engine, fake):
    fake.respond = "Noted."
    engine.turn("Hello there.", context={"plan": "Platinum", "seats": 3}).completed()
    assert '{"plan":"Platinum","seats":3}' in fake.requests[0].messages[-1].text

    engine.turn("", retry_message_id=engine.task()["messages"][0]["id"], context="Now on Gold.").completed()
    assert "Now on Gold." in fake.requests[1].messages[-1].text
    fake.respond = "{}"
    engine.http.post("/admin/learning/run").raise_for_status()
    assert "Platinum" not in f"{engine.task()} {export(engine)} {fake.requests[2].text}"


def test_a_context_that_leaves_no_room_is_refused(new_engine):
    engine = new_engine(LLM_CONTEXT_WINDOW=8000).start()
    response = engine.http.post("/execute", json={"task_id": "t", "message": "Hi", "context": "word " * 4000})
    assert (response.status_code, response.json()["details"]["field"]) == (422, "context")


@pytest.mark.parametrize("window", [16_000, 128_000])
def test_the_model_has_every_rule_whole_and_one_that_cannot_fit_is_refused(new_engine, fake, window):
    engine = new_engine(LLM_CONTEXT_WINDOW=window).start()
    accepted = ["Start every answer with the date. " * 50 + "And sign it."]
    post_rule(engine, accepted[0], attribute="opening").raise_for_status()
    for number in range(1000):
        if (response := post_rule(engine, rule := f"Never use the word number {number}.")).is_error:
            break
        accepted.append(rule)
    assert (response.status_code, len(accepted) > 31) == (422, True)
    assert "does not fit" in response.json()["message"]

    accepted[0] = "Start with a greeting."
    post_rule(engine, accepted[0], attribute="opening").raise_for_status()
    post(engine, "knowledge", {"subject": "user", "content": "The user keeps bees."})
    fake.queue("Bonjour.")
    engine.turn("Tell me about my bees.").completed()
    assert rules_in(fake.requests[0]) == sorted(accepted)
    assert "keeps bees" in fake.requests[0].text


def assert_is_now(stamp, zone):
    weekday, written, name = re.fullmatch(r"(\w+) (.+) \((.+)\)", stamp).groups()
    time, now = datetime.strptime(written, "%Y-%m-%d %H:%M %z"), datetime.now(ZoneInfo(zone))
    assert (weekday, name, time.utcoffset()) == (time.strftime("%A"), zone, now.utcoffset())
    assert timedelta(0) <= now - time < timedelta(minutes=5)


def test_each_message_has_its_local_time_in_the_zone_of_its_task(new_engine, fake):
    engine = new_engine(TZ="Pacific/Kiritimati").start()
    fake.respond = "Yes."
    engine.turn("one").completed()
    engine.turn("two", timezone="America/St_Johns").completed()
    engine.http.post("/tasks/task/fork", json={"new_task_id": "fork"}).raise_for_status()
    fake.queue(bash(until_exists("steered")), call("delegate", task="When?"))
    stream = engine.send("three", "fork")
    stream.until("tool_call")
    engine.http.post("/execute/steer", json={"task_id": "fork", "message": "four"}).raise_for_status()
    (engine.workspace / "steered").touch()
    stream.finish().completed()

    first, *later = [time for message in fake.requests[-1].messages for time in message.times]
    assert_is_now(first, "Pacific/Kiritimati")
    assert len(later) == 3
    for stamp in [*later, *fake.requests[-2].messages[0].times]:
        assert_is_now(stamp, "America/St_Johns")
    assert fake.requests[0].system == fake.requests[-1].system
    assert "Sent" not in str(engine.task("fork"))


def test_tz_may_be_a_posix_rule(new_engine, fake):
    fake.queue("Yes.")
    new_engine(TZ="JST-9").start().turn("go").completed()
    assert fake.requests[0].messages[0].times[0].endswith("+0900 (JST)")


@pytest.mark.parametrize("zone", ["Mars/Olympus", "", "/etc/passwd", "../zoneinfo/UTC", "UTC\n", "Europe"])
def test_an_unknown_zone_is_refused(engine, zone):
    response = engine.http.post("/execute", json={"task_id": "task", "message": "Hi", "timezone": zone})
    assert (response.status_code, response.json()["details"]["field"]) == (422, "timezone")


def test_the_prompts_agree_with_what_commands_can_do(new_engine, fake):
    fake.respond = "Yes."
    engine = new_engine().start()
    for agent in ["coder", "analyst"]:
        engine.turn("go", agent, agent=agent).completed()
        assert "You can install packages" in fake.requests[-1].system
        assert not re.search("cannot (install|add)", fake.requests[-1].system)

    engine.turn("go", agent="writer").completed()
    assert (
        "Commands run" not in fake.requests[-1].system and str(engine.workspace) in fake.requests[-1].system
    )

    new_engine(SANDBOX_MODE="landlock").start().turn("go").completed()
    assert "no network" in fake.requests[-1].system and "proxy" not in fake.requests[-1].system


def test_an_inline_agent_gets_no_second_identity(engine, fake):
    fake.respond = "Arr."
    engine.turn("go", agent={"system_prompt": "You are a pirate.", "tools": []}).completed()
    assert fake.requests[0].system == "You are a pirate."


def test_context_is_sent_once_while_it_holds_and_is_then_ended(engine, fake):
    fake.respond = "Fine."
    for _ in range(3):
        engine.turn("Go on.", context=CONTEXT).completed()
    assert fake.requests[-1].text.count(CONTEXT) == 1

    for _ in range(2):
        engine.turn("Go on.").completed()
    assert fake.requests[-1].text.count("no longer applies") == 1

    engine.turn("Go on.", context=CONTEXT).completed()
    assert CONTEXT in fake.requests[-1].messages[-1].text


def test_the_time_outlasts_a_summary(new_engine, fake):
    engine = new_engine(LLM_CONTEXT_WINDOW=16_000, MAX_TOKENS=1000, LIGHT_MODEL="light").start()
    replies = [Reply(f"Step {step}. " * 500, calls=bash(f"echo {step}").calls) for step in range(14)]
    replies.append("Done.")
    fake.respond = lambda request: "Notes." if request.model == "light" else replies.pop(0)
    events = engine.turn("Write today's report.", timezone="Asia/Tokyo").completed()

    assert "summary" in [event["strategy"] for event in events.of("compaction_event")]
    assert "Asia/Tokyo" in fake.requests[-1].text

"""POST /ag-ui, as the protocol's own client uses it."""

import json

import pytest

from blackbox.support.ag_ui import Thread, resolved, tool_message, user
from blackbox.support.engine import KEY, wait_for
from blackbox.support.node import node_client
from blackbox.support.policy import store_rule
from blackbox.support.replies import RISKY, bash, call, said, until_exists
from fakes.provider import Call, Gate, HttpError, Reply, StreamError

CHART = {
    "name": "show_chart",
    "description": "Shows a chart.",
    "parameters": {"type": "object", "properties": {"title": {"type": "string"}}},
}
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


@pytest.fixture(scope="module")
def client():
    with node_client("ag_ui_client.mjs") as node:
        yield node


@pytest.fixture
def thread(client, engine):
    return Thread(client, engine)


def test_a_run_with_a_tool_call_and_an_approval_completes(thread, engine, fake):
    (engine.workspace / "build").mkdir()
    fake.queue(Reply("I will clean up.", calls=[Call("bash", {"command": f"{RISKY} && echo gone"})]))
    asking = thread.run(user("Clean up."), runId="first")

    text = ["TEXT_MESSAGE_START", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_END"]
    calling = ["TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_END"]
    assert list(dict.fromkeys(asking.types)) == ["RUN_STARTED", *text, *calling, "RUN_FINISHED"]
    assert asking.interrupt["id"] == engine.pending()[0]["request_id"]
    assert asking.interrupt["reason"] == "tool_call" and RISKY in asking.interrupt["message"]
    assert asking.interrupt["toolCallId"] == thread.messages[1]["toolCalls"][0]["id"]
    assert (engine.workspace / "build").exists()

    fake.queue(Reply("Clean.", input_tokens=70, output_tokens=3))
    resumed = thread.run(resume=resolved(asking.interrupt, approved=True), runId="second")

    assert not (engine.workspace / "build").exists()
    assert list(dict.fromkeys(resumed.types)) == ["RUN_STARTED", "TOOL_CALL_RESULT", *text, "RUN_FINISHED"]
    usage = {"inputTokens": 70, "outputTokens": 3, "totalTokens": 73}
    assert resumed[-1].pop("metadata")["stop_reason"] == "end_turn"
    assert resumed[-1] == {
        "type": "RUN_FINISHED",
        "threadId": thread.id,
        "runId": "second",
        "outcome": {"type": "success"},
        "usage": [{"model": "fake-model", "cachedInputTokens": 0, "cacheWriteInputTokens": 0} | usage],
    }
    assert [role for role, _ in thread.shown] == ["user", "assistant", "tool", "assistant"]
    assert "gone" in thread.shown[2][1] and thread.shown[3][1] == "Clean."
    assert thread.messages[-1]["id"] == engine.task(thread.id)["messages"][-1]["id"]


def test_a_refusal_reaches_the_model_and_a_bad_answer_leaves_the_interrupt_open(thread, fake):
    fake.queue(bash(RISKY), "Understood.")
    interrupt = thread.run(user("Clean up.")).interrupt
    for payload in ({}, {"approved": "yes"}, {"approved": True, "editedArgs": "ls"}):
        failure = thread.attempt(resume=resolved(interrupt, **payload))["failure"]
        assert failure["details"]["field"].startswith("resume.payload.")

    run = thread.run(resume=resolved(interrupt, approved=False, feedback="keep it")).succeeded()
    assert run.of("TOOL_CALL_RESULT")[0]["metadata"]["error"].startswith("permission_denied")
    assert "keep it" in fake.requests[-1].results[0].text


def test_a_call_can_be_edited_or_remembered_as_it_is_approved(thread, engine, fake):
    fake.queue(bash(RISKY), bash(RISKY), "Done.")
    first = thread.run(user("Clean up.")).interrupt
    assert {"editedArgs", "remember"} <= first["responseSchema"]["properties"].keys()
    run = thread.run(resume=resolved(first, approved=True, editedArgs={"command": "echo edited"}))
    assert run.of("TOOL_CALL_RESULT")[0]["content"].startswith("edited")
    assert calls_held(thread)[0] == {"command": "echo edited"}
    thread.run(resume=resolved(run.interrupt, approved=True, remember="always")).succeeded()
    [stored] = engine.http.get("/permissions/rules").json()
    assert stored["rule"] == run.interrupt["metadata"]["suggested_rule"]


def test_a_question_is_an_interrupt_that_outlives_the_engine(thread, engine, fake):
    fake.queue(call("ask_user", question="Which colour?", options=["red", "blue"]), "Blue it is.")
    interrupt = thread.run(user("Paint it.")).interrupt
    assert (interrupt["reason"], interrupt["message"]) == ("input_required", "Which colour?")
    assert interrupt["responseSchema"]["properties"]["answer"]["examples"] == ["red", "blue"]
    engine.kill()
    engine.start()

    thread.run(resume=resolved(interrupt, answer="blue")).succeeded()
    assert thread.shown[1:] == [("assistant", "ask_user"), ("tool", "blue"), ("assistant", "Blue it is.")]


def test_what_happens_between_two_runs_is_sent_once(thread, engine, fake):
    fake.queue(bash(until_exists("go") + "; echo first", RISKY), "Done.")
    asking = thread.run(user("Work."))
    (engine.workspace / "go").touch()
    engine.respond("yes", thread.id)
    wait_for(lambda: not engine.running_tasks())

    resumed = thread.run(resume=resolved(asking.interrupt, approved=True)).succeeded()
    assert (len(asking.of("TOOL_CALL_RESULT")), len(resumed.of("TOOL_CALL_RESULT"))) == (0, 2)
    assert [role for role, _ in thread.shown] == ["user", "assistant", "tool", "tool", "assistant"]


@pytest.mark.parametrize("messages", [[], [user("Never mind.")]])
def test_an_abandoned_interrupt_cancels_the_turn(thread, fake, messages):
    fake.queue(bash(RISKY), "All right.")
    interrupt = thread.run(user("Clean up.")).interrupt
    run = thread.run(*messages, resume=[{"interruptId": interrupt["id"], "status": "cancelled"}])

    assert run.of("TOOL_CALL_RESULT")[0]["toolCallId"] == interrupt["toolCallId"]
    assert run.outcome == {"type": "success" if messages else "cancelled"}
    assert ("Never mind." in said(fake.requests[-1])) == bool(messages)


def test_an_input_that_does_not_answer_leaves_the_interrupt_open(client, thread, engine, fake):
    fake.queue(bash(RISKY))
    interrupt = thread.run(user("Clean up.")).interrupt
    # The client forgets a thread when it turns to another.
    Thread(client, engine).attempt()

    assert thread.run(resume=resolved({"id": "hitl-unknown"}, approved=True)).interrupt == interrupt
    asked = {"threadId": thread.id, "runId": "1", "messages": [user("Hello?")]}
    assert engine.http.post("/ag-ui", json=asked).json()["error"] == "HITL_REQUIRED"


def test_the_application_runs_its_own_tools_also_across_a_restart(thread, engine, fake):
    fake.queue(Reply(calls=[Call("show_chart", {"title": title}, id=title) for title in "ab"]), "Shown.")
    calling = thread.run(user("Chart it."), tools=[CHART])
    assert calling.outcome == {"type": "success", "pendingToolCallIds": ["a", "b"]}
    engine.kill()
    engine.start()

    run = thread.run(tool_message("a", "drawn"), tool_message("b", "", error="no room"), tools=[CHART])
    assert run.succeeded().of("TOOL_CALL_RESULT") == []
    drawn, failed = fake.requests[-1].results
    assert drawn.text == "drawn" and "no room" in failed.text

    fake.queue("Bye.")
    assert len(thread.run(user("Thanks.")).succeeded().of("TEXT_MESSAGE_START")) == 1
    assert "show_chart" not in fake.requests[-1].tool_names


def test_a_run_that_brings_only_an_answer_is_not_sent_the_call_again(thread, fake):
    fake.queue(Reply(calls=[Call("show_chart", id="a")]), "Done.")
    thread.run(user("Chart it."), tools=[CHART])
    run = thread.run(tool_message("a", "drawn"), keep=0).succeeded()
    assert not run.of("TOOL_CALL_START") and thread.shown[-1] == ("assistant", "Done.")


def test_a_message_that_comes_with_answers_is_delivered_once(thread, fake):
    fake.queue(Reply(calls=[Call("show_chart", id="a"), Call("bash", {"command": RISKY})]), "Done.")
    thread.run(user("Chart it."), tools=[CHART])
    interrupt = thread.run(tool_message("a", "drawn"), user("In green, please.")).interrupt
    thread.run(resume=resolved(interrupt, approved=True)).succeeded()

    assert said(fake.requests[-1]).count("In green, please.") == 1
    assert len(fake.requests) == 2


def test_a_sub_agent_is_suspended_at_its_interrupt_and_goes_on(thread, fake):
    fake.queue(call("delegate", task="Clean up."), bash(RISKY), "Cleaned.", "Done.")
    asking = thread.run(user("Have it cleaned."))
    [started] = asking.of("SUBAGENT_STARTED")
    assert started["parentToolCallId"] == asking.of("TOOL_CALL_START")[0]["toolCallId"]
    assert asking.interrupt["subagentRunId"] == started["subagentRunId"]
    assert asking[-2]["outcome"] == {"type": "suspended"}

    resumed = thread.run(resume=resolved(asking.interrupt, approved=True)).succeeded()
    assert resumed[1] == started
    owners = [event.get("subagentRunId") for event in resumed.of("TOOL_CALL_RESULT")]
    assert owners == [started["subagentRunId"], None]


def test_a_withdrawn_reply_leaves_the_clients_messages(thread, fake):
    fake.queue(
        Reply("Looking. ", thinking="Hm. ", calls=[Call("bash", {"command": "echo seen"})]),
        Reply(["Half ", "a ", "reply"], thinking="So. ", fault=StreamError(after=3)),
        "Whole.",
    )
    assert thread.run(user("Look.")).succeeded().of("MESSAGES_SNAPSHOT")
    assert [role for role, _ in thread.shown] == ["user", "reasoning", "assistant", "tool", "assistant"]
    assert (thread.shown[2][1], thread.shown[4][1]) == ("Looking. ", "Whole.")
    assert thread.messages[2]["toolCalls"][0]["function"]["arguments"] == '{"command":"echo seen"}'


def test_a_run_after_a_lost_connection_follows_the_same_turn(thread, fake):
    gate = Gate(after=2)
    fake.queue(Reply(["One ", "two ", "three."], gate=gate))
    thread.attempt(user("Count."), abort_at="TEXT_MESSAGE_CONTENT")
    gate.release()

    thread.run().succeeded()
    assert thread.shown == [("user", "Count."), ("assistant", "One two three.")]
    assert len(fake.requests) == 1


def test_a_repeated_resume_runs_nothing_again(thread, engine, fake):
    fake.queue(bash(RISKY), "Done.")
    resume = resolved(thread.run(user("Clean up.")).interrupt, approved=True)
    thread.run(resume=resume).succeeded()
    messages = thread.messages

    thread.run(resume=resume).succeeded()
    assert (thread.messages, len(fake.requests)) == (messages, 2)


def test_a_failed_turn_is_a_run_error_and_its_message_is_not_sent_twice(thread, fake):
    fake.queue(HttpError(401), "Hello.")
    last = thread.run(user("Anyone?"))[-1]
    assert (last["type"], last["code"]) == ("RUN_ERROR", "LLM_PROVIDER_ERROR")

    thread.run(user("Still"), user("there?")).succeeded()
    assert said(fake.requests[-1]).count("Anyone?") == 1 and "Still\n\nthere?" in said(fake.requests[-1])


def test_context_and_state_reach_the_model_but_not_the_task(thread, engine, fake):
    fake.queue("Yes.", "No.")
    system = {"id": "1", "role": "system", "content": "Be brief."}
    context = [{"description": "Page", "value": f"Orders {KEY}"}]
    thread.run(system, user("Is it open?"), context=context, state={"order": 17})

    for text in ("Be brief.", "Page:\nOrders [REDACTED", '{"order":17}'):
        assert text in said(fake.requests[0])
    assert engine.task(thread.id)["messages"][0]["content"] == [{"type": "text", "text": "Is it open?"}]
    thread.run(user("And this?"), state={"order": 18})
    assert '{"order":18}' in "".join(fake.requests[1].messages[-1].texts)


def test_a_new_thread_with_a_long_history_is_compacted(new_engine, fake):
    engine = new_engine(LIGHT_MODEL="light-model", LLM_CONTEXT_WINDOW=32_000).start()
    fake.respond = lambda request: "Notes on all of it." if request.model == "light-model" else "Answered."
    earlier = [
        {
            "id": str(number),
            "role": ("user", "assistant")[number % 2],
            "content": f"Line {number} of the talk.",
        }
        for number in range(5000)
    ]
    asked = {"threadId": "long", "runId": "1", "messages": [*earlier, user("And now?")]}
    assert "Answered." in engine.http.post("/ag-ui", json=asked).raise_for_status().text

    read = "".join(said(request) for request in fake.requests if request.model == "light-model")
    [answering] = [said(request) for request in fake.requests if request.model != "light-model"]
    assert "Line 1 of" in read and "Line 2501 of" in read and "Line 2501 of" not in answering
    assert "Notes on all of it." in answering and "Line 4999 of" in answering
    assert len(engine.task("long")["messages"]) == 5002


@pytest.mark.parametrize("keeps_id", [True, False])
@pytest.mark.parametrize("reloads", [False, True])
def test_an_edited_message_makes_a_branch(thread, engine, fake, keeps_id, reloads):
    fake.queue("A.", "B.", "C.", "D.")
    thread.run(user("Ask A."))
    thread.run(user("Ask B."))
    if reloads:
        thread.reload()
    edited = user("Ask C.") | ({"id": thread.messages[2]["id"]} if keeps_id else {})
    thread.run(edited, keep=2).succeeded()
    thread.run(user("Ask D.")).succeeded()

    assert "Ask B." not in said(fake.requests[-1]) and len(engine.task(thread.id)["branches"]) == 1
    thread.reload()
    assert [text for _, text in thread.shown] == ["Ask A.", "A.", "Ask C.", "C.", "Ask D.", "D."]


def test_a_lone_message_is_added_unless_it_has_the_id_of_the_first(thread, engine, fake):
    fake.respond = "Answer."
    first = user("Ask A.")
    thread.run(first).succeeded()
    thread.run(user("Ask B."), keep=0).succeeded()
    assert "Ask A." in said(fake.requests[-1]) and engine.task(thread.id)["branches"] == []

    thread.run(first | {"content": "Ask C."}, keep=0).succeeded()
    assert "Ask A." not in said(fake.requests[-1]) and len(engine.task(thread.id)["branches"]) == 1
    thread.reload()
    assert [text for _, text in thread.shown] == ["Ask C.", "Answer."]


def test_a_run_is_told_of_earlier_messages_that_the_task_does_not_have(thread, fake):
    def omissions(run):
        return [event["value"] for event in run.of("CUSTOM") if event["name"] == "input_omitted"]

    fake.queue(bash("echo seen"), "A.", "B.", "C.")
    greeting = {"id": "greeting", "role": "assistant", "content": "Welcome!"}
    assert omissions(thread.run(greeting, user("Ask A."))) == omissions(thread.run(user("Ask B."))) == []
    aside = {"id": "aside", "role": "assistant", "content": "Your order has shipped."}
    [omission] = omissions(thread.run(aside, user("Ask C.")).succeeded())
    assert omission["kind"] == "messages" and omission["reason"].endswith(": aside")


@pytest.mark.parametrize("restart", [False, True])
def test_the_same_messages_regenerate_only_once_the_runs_end_was_delivered(thread, engine, fake, restart):
    def run_again(**options):
        if restart:
            engine.kill()
            engine.start()
        thread.attempt(keep=1, **options)
        return thread.shown[-1][1], (engine.workspace / "count").read_text().count("ran")

    gates = Gate(after=1), Gate(after=1)
    for name, gate in zip(("First.", "Second."), gates, strict=True):
        fake.queue(bash("echo ran >> count"), Reply(["Done: ", name], gate=gate))
    thread.attempt(user("Count."), abort_at="TEXT_MESSAGE_CONTENT")
    gates[0].release()
    wait_for(lambda: not engine.running_tasks())
    assert run_again() == ("Done: First.", 1)

    # The client has the end now, and the Engine has noted that by the time it answers anything else.
    engine.task(thread.id)
    assert run_again(abort_at="TEXT_MESSAGE_CONTENT")[1] == 2
    gates[1].release()
    wait_for(lambda: not engine.running_tasks())
    assert run_again() == ("Done: Second.", 2)
    assert len(fake.requests) == 4


def test_a_run_without_messages_gets_the_history_and_then_the_open_turn(thread, engine, fake):
    looking = Reply("Looking.", thinking="Hm.", calls=[Call("bash", {"command": "echo seen"})])
    fake.queue(looking, "A pixel.", bash("echo first"), bash(RISKY), "Clean.", "Cleaner.")
    image = {"type": "image", "source": {"type": "data", "mimeType": "image/png", "value": PIXEL}}
    thread.run(user([{"type": "text", "text": "Look."}, image]))
    shown = thread.shown
    assert thread.reload().succeeded().types == ["RUN_STARTED", "MESSAGES_SNAPSHOT", "RUN_FINISHED"]
    assert thread.shown == shown

    interrupt = thread.run(user("Clean up.")).interrupt
    shown = thread.shown
    engine.kill()
    engine.start()
    assert thread.reload().interrupt == interrupt and thread.shown == shown
    thread.run(resume=resolved(interrupt, approved=True)).succeeded()
    thread.run(keep=6).succeeded()
    assert thread.shown[5:] == [("user", "Clean up."), ("assistant", "Cleaner.")]


def test_forwarded_props_are_the_options_of_a_turn(thread, fake):
    fake.queue(call("submit_output", count=2))
    schema = {"type": "object", "properties": {"count": {"type": "integer"}}}
    options = {"agent": {"system_prompt": "Count.", "tools": []}, "output_schema": schema}
    assert thread.run(user("How many?"), forwardedProps=options).succeeded()[-1]["result"] == {"count": 2}
    assert fake.requests[0].tool_names == ["submit_output"]


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_media_that_the_model_cannot_take_is_left_out_and_it_is_told(thread, fake):
    fake.queue("A pixel.")
    parts = [
        {"type": "image", "source": {"type": "data", "mimeType": "image/png", "value": PIXEL}},
        {"type": "audio", "source": {"type": "data", "mimeType": "audio/wav", "value": PIXEL}},
        {"type": "document", "source": {"type": "file", "value": "file-1"}},
        {"type": "document", "source": {"type": "data", "mimeType": "text/csv", "value": "YTti"}},
        {"type": "document", "source": {"type": "data", "mimeType": "text/csv", "value": PIXEL}},
    ]
    thread.run(user([{"type": "text", "text": "Look."}, *parts])).succeeded()
    assert len(fake.requests[0].messages[0].media) == 1
    assert said(fake.requests[0]).count("An attachment was left out") == 2
    assert "A1: a | B1: b" in said(fake.requests[0]) and "cannot be read" in said(fake.requests[0])


def test_bad_input_is_refused_by_its_field_and_opens_no_task(engine):
    good = {"threadId": "thread", "runId": "1", "messages": [user("Hi.")]}
    image = {"type": "image", "source": {"type": "data", "mimeType": "image/png", "value": "?"}}
    for field, change in [
        ("threadId", {"threadId": None}),
        ("messages", {"messages": []}),
        ("messages", {"messages": [user("Hi.")] * 101}),
        ("messages[0].content", {"messages": [user(7)]}),
        ("messages[0].content[0].source.value", {"messages": [user([image])]}),
        ("tools[0].name", {"tools": [CHART | {"name": "bash"}]}),
        ("tools[1].name", {"tools": [CHART, CHART]}),
        ("tools[0].parameters", {"tools": [CHART | {"parameters": {"type": 7}}]}),
        ("resume[0].status", {"resume": [{"interruptId": "1", "status": "maybe"}]}),
        ("forwardedProps.direct", {"forwardedProps": {"direct": "yes"}}),
        ("context", {"context": [{"description": "Page", "value": "word " * 500_000}]}),
    ]:
        assert engine.http.post("/ag-ui", json=good | change).json()["details"]["field"] == field
    assert engine.http.get("/tasks").json()["tasks"] == []


def test_the_applications_tool_gets_secret_like_input_exactly(thread, fake):
    arguments = {"title": "https://meet.example/j/1?pwd=a1B2c3D4e5", "password": "Winter2031!"}
    fake.queue(call("show_chart", **arguments))
    thread.run(user("Show it."), tools=[CHART])
    assert json.loads(thread.messages[1]["toolCalls"][0]["function"]["arguments"]) == arguments


@pytest.fixture
def abort(thread, engine, fake):
    """Aborts a run while the model answers, and then lets the model make this call."""

    def run(tool, **arguments):
        gate = Gate(after=1)
        fake.queue(Reply(["One ", "moment."], calls=[Call(tool, arguments)], gate=gate))
        thread.attempt(user("Write it."), abort_at="TEXT_MESSAGE_CONTENT")
        gate.release()
        wait_for(lambda: engine.task(thread.id)["status"] != "running")
        assert engine.task(thread.id)["status"] == "waiting"

    return run


@pytest.mark.parametrize("restart", [False, True])
def test_an_aborted_run_holds_its_next_write_until_the_client_returns(thread, engine, fake, abort, restart):
    abort("write_file", path="note", content="text")
    if restart:
        engine.stop()
        engine.start()
        wait_for(lambda: engine.task(thread.id)["status"] == "waiting")
    assert not (engine.workspace / "note").exists()

    fake.queue("Written.")
    thread.run().succeeded()
    assert (engine.workspace / "note").read_text() == "text"


@pytest.mark.parametrize("command", ["touch note", f"{RISKY}; touch note"], ids=["held", "asking"])
@pytest.mark.parametrize("route", ["/ag-ui", "/execute"])
def test_a_new_message_cancels_an_aborted_run(thread, engine, fake, abort, command, route):
    abort("bash", command=command)
    refused = engine.http.post("/execute", json={"task_id": thread.id, "message": "Hi", "agent": "nobody"})
    assert refused.is_client_error and engine.task(thread.id)["status"] == "waiting"

    fake.queue("As you wish.")
    if route == "/ag-ui":
        thread.run(user("Never mind.")).succeeded()
    else:
        engine.turn("Never mind.", thread.id).completed()
    assert fake.requests[-1].results[0].text.startswith(("cancelled", "Error: cancelled"))
    assert said(fake.requests[-1]).count("Never mind.") == 1
    assert not (engine.workspace / "note").exists()


def test_an_answer_through_another_route_lets_the_turn_go_on(thread, engine, fake):
    fake.queue(bash(f"{RISKY}; touch note"), "Done.")
    thread.run(user("Clean up."))
    engine.respond("yes", thread.id).raise_for_status()
    wait_for(lambda: engine.task(thread.id)["status"] == "idle")
    assert (engine.workspace / "note").exists()


def test_a_held_turn_is_cancelled_if_nobody_returns(client, new_engine, fake):
    engine = new_engine(CHANNEL_STATE_TTL_HITL=0.05).start()
    thread, gate = Thread(client, engine), Gate(after=1)
    fake.queue(Reply(["One ", "moment."], calls=[Call("bash", {"command": "touch note"})], gate=gate))
    thread.attempt(user("Write it."), abort_at="TEXT_MESSAGE_CONTENT")
    gate.release()

    wait_for(lambda: engine.task(thread.id)["status"] == "idle")
    assert engine.replay(thread.id).finish().phases[-1] == "cancelled"
    assert not (engine.workspace / "note").exists()


def calls_held(thread):
    calls = [each["function"] for message in thread.messages for each in message.get("toolCalls", [])]
    return [json.loads(function["arguments"]) for function in calls]


def test_streamed_calls_end_up_as_those_that_were_made(thread, fake):
    dropped = Reply(calls=[Call("bash", {"command": "echo this is never run"})], fault=StreamError(after=1))
    broken = Call("bash", arguments='{"command": "echo broken", oops}')
    slow = {"command": "echo live; sleep 0.5"}
    refused = Reply("No.", calls=[Call("bash", {"command": "echo refused"})], stop="refusal")
    fake.queue(dropped, Reply(calls=[broken, Call("bash", slow)]), refused)

    run = thread.run(user("Go."))

    assert calls_held(thread) == [{}, slow]
    assert [role for role, _ in thread.shown] == ["user", "assistant", "tool", "tool", "assistant"]
    assert [each["value"]["chunk"] for each in run.of("CUSTOM") if each["name"] == "tool_output"] == [
        "live\n"
    ]


def test_an_edits_diff_is_in_its_interrupt_and_its_result(thread, engine, fake):
    store_rule(engine, "ask", "Edit(./notes)").raise_for_status()
    fake.queue(call("write_file", path="notes", content="new\n"), "Done.")
    interrupt = thread.run(user("Go.")).interrupt
    [result] = thread.run(resume=resolved(interrupt, approved=True)).of("TOOL_CALL_RESULT")
    assert "\n+new\n" in interrupt["metadata"]["diff"] and "\n+new\n" in result["metadata"]["diff"]

"""/ai-sdk/chat, as the AI SDK's own client uses it."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from blackbox.support.ai_sdk import Chat, ui_message
from blackbox.support.catalog import put_tool
from blackbox.support.connectors import Assets
from blackbox.support.engine import wait_for
from blackbox.support.erasure import files_with, forget_message
from blackbox.support.node import node_client
from blackbox.support.policy import store_rule
from blackbox.support.replies import RISKY, bash, call, said, until_exists
from fakes.provider import Call, Gate, HttpError, Reply, Stall, StreamError

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
# Needs permission, and shows how often it ran.
COUNTED = f"{RISKY}; echo ran >> count"


@pytest.fixture(scope="module")
def client():
    with node_client("ai_sdk_client.mjs") as node:
        yield node


@pytest.fixture
def chat(client, engine):
    return Chat(client, engine)


def runs(engine):
    count = engine.workspace / "count"
    return count.read_text().count("ran") if count.exists() else 0


def wait_until(status, chat):
    wait_for(lambda: chat.engine.task(chat.id)["status"] == status)


def test_a_turn_is_one_message_with_a_step_for_each_reply(chat, fake):
    looking = Reply(["Let me ", "look."], thinking="Hm.", calls=[Call("bash", {"command": "echo seen"})])
    fake.queue(looking, Reply("Seen.", input_tokens=70, output_tokens=3))
    chat.send("Look.")

    shown = [["Look."], ["Hm.", "Let me look.", "bash: output-available", "Seen."]]
    assert chat.shown == shown and chat.report["toolCalls"] == []
    assert chat.calls[0]["input"] == {"command": "echo seen"} and "seen" in chat.calls[0]["output"]
    assert len(chat.chunks("start-step")) == 2 and chat.chunks("tool-input-delta")
    assert chat.report["chunks"][-1] == {"type": "finish", "finishReason": "stop"}
    metadata = chat.messages[1]["metadata"]
    assert metadata["stop_reason"] == "end_turn" and metadata["usage"]["output_tokens"] > 3

    reply_id = chat.messages[1]["id"]
    assert chat.reload().shown == shown and chat.messages[1]["id"] == reply_id
    assert chat.do("resumeStream").report["requests"] == [{"status": 204}]


def test_the_response_has_the_protocols_header_and_end(engine, fake):
    fake.queue("Hi.")
    response = engine.http.post("/ai-sdk/chat", json={"id": "raw", "messages": [ui_message("user", "Hi.")]})
    assert response.headers["x-vercel-ai-ui-message-stream"] == "v1"
    assert response.text.endswith("\n\ndata: [DONE]\n\n")
    assert engine.http.get("/ai-sdk/chat/unknown/stream").status_code == 204
    assert engine.http.get("/ai-sdk/chat/unknown/messages").json() == []


def test_an_approval_outlives_the_engine_and_no_retried_post_runs_it_again(chat, engine, fake):
    fake.queue(Reply("Cleaning.", calls=[Call("bash", {"command": COUNTED})]), "Clean.")
    [first_post] = chat.send("Clean up.").report["requests"]
    approval = chat.calls[0]["approval"]
    assert approval["id"] == engine.pending()[0]["request_id"] and RISKY in approval["requestReason"]
    assert approval["descriptor"]["kind"] == "permission" and runs(engine) == 0
    engine.kill()
    engine.start()

    [second_post] = chat.approve().report["requests"]
    assert chat.shown[1] == ["Cleaning.", "bash: output-available", "Clean."]
    assert chat.chunks("reset-step") == []
    for post in (first_post, second_post):
        assert chat.post_again(post)[-1] == {"type": "finish", "finishReason": "stop"}
    assert (runs(engine), len(fake.requests)) == (1, 2)


def test_a_refusal_reaches_the_model_with_its_reason(chat, engine, fake):
    fake.queue(bash(COUNTED), "Understood.")
    chat.send("Clean up.").approve(False, "keep it")
    assert chat.shown[1] == ["bash: output-denied", "Understood."]
    assert "keep it" in fake.requests[-1].results[0].text and runs(engine) == 0

    assert chat.reload().shown[1] == ["bash: output-denied", "Understood."]
    assert chat.calls[0]["approval"]["reason"] == "keep it"


def test_the_calls_of_one_reply_are_approved_one_at_a_time(chat, engine, fake):
    fake.queue(bash(f"{RISKY}/a; echo a", "echo b", f"{RISKY}/c; echo c"), "Done.")
    chat.send("Work.").approve().approve(False)

    states = {each["input"]["command"][-1]: each["state"] for each in chat.calls}
    assert states == {"a": "output-available", "b": "output-available", "c": "output-denied"}
    assert len(chat.calls) == 3 and chat.shown[1][-1] == "Done."


def test_a_sub_agents_call_is_approved_as_what_it_is(chat, engine, fake):
    fake.queue(call("delegate", task="Clean up."), bash(COUNTED), "Cleaned.", "Done.")
    [asking] = chat.send("Have it cleaned.").calls
    assert asking["input"] == {"command": COUNTED} and asking["toolMetadata"]["parent_tool_call_id"]
    assert chat.reload().calls[0]["toolCallId"] == asking["toolCallId"]

    chat.approve()
    assert sorted(chat.shown[1]) == ["Done.", "bash: output-available", "delegate: output-available"]
    assert runs(engine) == 1


def test_an_answer_through_another_route_shows_when_the_chat_resumes(chat, engine, fake):
    fake.queue(bash(RISKY), "Done.")
    chat.send("Clean up.")
    engine.respond("yes", chat.id, input={"command": "echo edited"}).raise_for_status()
    wait_until("idle", chat)

    [edited] = chat.do("resumeStream").calls
    assert edited["input"] == {"command": "echo edited"} and edited["approval"]["approved"]
    assert len(chat.messages) == 2


def test_a_question_is_answered_as_a_calls_output_also_after_a_reload(chat, fake):
    fake.queue(call("ask_user", question="Which colour?", options=["red", "blue"]), "Blue it is.")
    [asked] = chat.send("Paint it.").report["toolCalls"]
    assert asked["input"]["question"] == "Which colour?"

    chat.reload().do("addToolOutput", {"toolCallId": asked["toolCallId"], "output": "blue"})
    assert chat.shown[1] == ["ask_user: output-available", "Blue it is."]
    assert fake.requests[-1].results[0].text == "blue"


def test_a_connectors_questions_are_parts_of_their_own(chat, engine, fake, new_mcp):
    Assets(engine, fake).connect(new_mcp().entry)
    form = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}
    fake.queue(call("mcp.elicit", message="How old?", requestedSchema=form), "Noted.")
    chat.send("Ask.", body={"preapproved": ["*"]})
    for answer in ("old", "42"):
        [asked] = chat.report["toolCalls"]
        assert asked["toolName"] == "ask_user" and "How old?" in asked["input"]["question"]
        chat.do("addToolOutput", {"toolCallId": asked["toolCallId"], "output": answer})

    outputs = [each["output"] for each in chat.calls]
    assert len(outputs) == 3 and {"action": "accept", "content": {"age": 42}} in outputs


def test_a_command_that_is_refused_a_host_still_shows_its_output(client, new_engine, fake, site):
    chat, url = Chat(client, new_engine(**site.env()).start()), site.url("/page", "docs.localhost")
    fake.queue(bash(f"echo before; {until_exists('go')}; curl -fsS --noproxy '' {url}"), "It failed.")
    chat.send("Fetch.", stopAt="before\\n")
    (chat.engine.workspace / "go").touch()

    [failed] = chat.do("resumeStream").approve(False).calls
    assert failed["state"] == "output-error" and "before" in failed["errorText"] and site.visits == []


def test_a_secret_leaves_the_clients_messages(chat, engine, fake):
    value = "a-value-that-nobody-sees"
    fake.queue(
        call("request_secret", name="DEPLOY_TOKEN", hosts=["api.example.com"], reason="To deploy."), "Thanks."
    )
    chat.send("Deploy.", results={"request_secret": {"output": value}})

    assert [secret["name"] for secret in engine.http.get("/secrets").json()] == ["DEPLOY_TOKEN"]
    assert value not in json.dumps([chat.messages, chat.report["chunks"], chat.history()])


def test_the_application_runs_each_of_its_calls_once(chat, engine, fake):
    for name in ("locate", "show_chart"):
        put_tool(engine, name, "client").raise_for_status()
    gate = Gate(after=1)
    calls = [Call("locate"), Call("show_chart", {"title": "a"}), Call("bash", {"command": RISKY})]
    fake.queue(Reply(calls=calls), Reply(["Shown ", "here."], gate=gate))
    results = {
        "locate": {"output": {"city": "Oslo"}},
        "show_chart": {"state": "output-error", "errorText": "no room"},
    }
    ran = chat.send("Chart it.", results=results).report["toolCalls"]
    ran += chat.approve(results=results, stopAt="Shown").report["toolCalls"]
    assert [each["toolName"] for each in ran] == ["locate", "show_chart"]
    assert {"locate: output-available", "show_chart: output-error"} < set(chat.shown[1])
    located, failed, _ = fake.requests[-1].results
    assert json.loads(located.text) == {"city": "Oslo"} and "no room" in failed.text

    gate.release()
    assert chat.do("resumeStream", results=results).report["toolCalls"] == []
    assert chat.calls[0]["output"] == chat.reload().calls[0]["output"] == {"city": "Oslo"}


def test_the_application_is_not_given_a_call_that_a_rule_refuses(chat, engine, fake):
    put_tool(engine, "pay", "client").raise_for_status()
    store_rule(engine, "ask", "pay").raise_for_status()
    fake.queue(call("pay"), call("pay", amount=2), "Paid.")
    results = {"pay": {"output": "paid"}}
    assert chat.send("Pay.", results=results).report["toolCalls"] == []
    assert chat.approve(False, results=results).report["toolCalls"] == []
    assert [each["input"] for each in chat.approve(results=results).report["toolCalls"]] == [{"amount": 2}]
    assert chat.shown[1] == ["pay: output-denied", "pay: output-available", "Paid."]


def test_live_output_is_preliminary_and_a_reload_picks_the_turn_up(chat, engine, fake):
    fake.queue(bash(rf"printf '%s\r%s\n' 10% $((40 + 2))%; {until_exists('go')}; echo ran >> count"), "Done.")
    [running] = chat.send("Work.", stopAt="42%").calls
    assert (running["preliminary"], running["output"]) == (True, "42%\n")

    assert chat.reload().shown == [["Work."], ["bash: input-available"]]
    chat.do("resumeStream", stopAt="42%")
    (engine.workspace / "go").touch()
    assert chat.do("resumeStream").shown == [["Work."], ["bash: output-available", "Done."]]
    assert "preliminary" not in chat.calls[0] and runs(engine) == 1


@pytest.mark.parametrize("action", ["resumeStream", "regenerate", "sendMessage"])
def test_every_way_to_retry_after_a_kill_goes_on_with_the_same_turn(chat, engine, fake, action):
    stall = Stall(after=2)
    fake.queue(bash("echo ran >> count"), Reply(["Half ", "a ", "reply"], fault=stall), "Whole.")
    chat.begin("sendMessage", {"text": "Work."})
    stall.wait_reached()
    engine.kill()
    assert chat.wait().report["status"] == "error"
    engine.start()

    assert chat.do(action).shown == [["Work."], ["bash: output-available", "Whole."]]
    assert runs(engine) == 1


def test_withdrawn_content_leaves_the_message(chat, fake):
    dropped = Reply(
        ["Half ", "a "], thinking="So.", calls=[Call("bash", {"command": "no"})], fault=StreamError(after=4)
    )
    fake.queue(Reply("Looking.", calls=[Call("bash", {"command": "true"})]), dropped, "Whole.")
    assert chat.send("Look.").shown[1] == ["Looking.", "bash: output-available", "Whole."]
    assert chat.chunks("reset-step") and chat.chunks("data-llm_retry")[0]["transient"]


def test_a_failed_turn_is_an_error_and_can_be_regenerated(chat, fake):
    fake.queue(HttpError(401), "Hello.")
    assert chat.attempt("sendMessage", {"text": "Anyone?"}).report["status"] == "error"
    failure = chat.messages[1]["metadata"]["error"]
    assert (failure["error"], failure["message"]) == ("LLM_PROVIDER_ERROR", chat.report["error"])
    assert chat.do("regenerate").shown == [["Anyone?"], ["Hello."]]


def test_stop_holds_the_next_effect_and_a_new_message_ends_the_turn(chat, engine, fake):
    gate = Gate(after=1)
    fake.queue(
        Reply(["One ", "moment."], calls=[Call("bash", {"command": "echo ran >> count"})], gate=gate), "Fine."
    )
    chat.send("Write it.", stopAt="One")
    gate.release()
    wait_until("waiting", chat)

    assert chat.send("Never mind.").shown[-1] == ["Fine."] and runs(engine) == 0


def test_a_cancel_ends_the_stream_and_the_reply_can_be_regenerated(chat, engine, fake):
    gates = Gate(after=1), Gate(after=1)
    fake.queue(*(Reply(["One ", "two."], gate=gate) for gate in gates), "Again.")
    chat.begin("sendMessage", {"text": "Count."})
    gates[0].wait_reached()
    engine.cancel(chat.id)
    assert chat.wait().report["chunks"][-1]["type"] == "abort" and chat.report["status"] == "ready"

    chat.do("regenerate", stopAt="One")
    engine.cancel(chat.id)
    assert chat.do("regenerate").shown == [["Count."], ["Again."]]


@pytest.mark.parametrize("action", [("sendMessage", {"text": "Never mind."}), ("regenerate",)])
def test_a_turn_that_waits_for_approval_makes_way(chat, engine, fake, action):
    fake.queue(bash(COUNTED), "All right.")
    assert chat.send("Clean up.").do(*action).shown[-1] == ["All right."]
    assert (runs(engine), engine.pending()) == (0, [])


def test_a_result_that_comes_with_a_new_message_reaches_the_model(chat, engine, fake):
    put_tool(engine, "locate", "client").raise_for_status()
    fake.queue(call("locate"), "Noted.")
    chat.send("Where am I?")
    chat.calls[0] |= {"state": "output-available", "output": "Oslo"}
    chat.attempt("open", chat.messages).send("And the weather?")
    assert fake.requests[-1].results[0].text == "Oslo" and "And the weather?" in said(fake.requests[-1])


@pytest.mark.parametrize("reloads", [False, True])
def test_an_edit_and_a_regeneration_make_branches(chat, engine, fake, reloads):
    fake.queue("A1.", "B1.", "B2.", "A2.", "C1.", "A3.")
    chat.send("Ask A.").send("Ask B.")
    reload = chat.reload if reloads else lambda: chat
    assert reload().do("regenerate").shown[2:] == [["Ask B."], ["B2."]]
    assert "B1." not in said(fake.requests[-1])

    edit = {"text": "Ask A better.", "messageId": reload().messages[0]["id"]}
    [edit_post] = chat.do("sendMessage", edit).report["requests"]
    assert chat.shown == [["Ask A better."], ["A2."]] and "Ask B." not in said(fake.requests[-1])
    chat.post_again(edit_post)
    assert len(fake.requests) == 4

    chat.send("Ask C.")
    assert reload().do("regenerate", {"messageId": chat.messages[1]["id"]}).shown == [
        ["Ask A better."],
        ["A3."],
    ]
    assert chat.shown == chat.reload().shown and len(engine.task(chat.id)["branches"]) == 3


def test_a_message_can_be_edited_back_and_forth(chat, fake):
    fake.queue("0", "1", "2", "3")
    message_id = chat.send("Red.").messages[0]["id"]
    for number, text in enumerate(["Blue.", "Red.", "Blue."], 1):
        [post] = chat.do("sendMessage", {"text": text, "messageId": message_id}).report["requests"]
        chat.post_again(post)
        assert chat.shown == [[text], [str(number)]] and len(fake.requests) == number + 1
    assert chat.reload().shown == [["Blue."], ["3"]]


def test_the_first_message_can_be_edited_under_a_new_id(chat, fake):
    fake.queue("A.", "B.", "C.", "D.")
    old_id = chat.send("Ask A.").send("Ask B.").messages[0]["id"]
    [post] = chat.do("sendMessage", ui_message("user", "Ask C.") | {"messageId": old_id}).report["requests"]
    assert chat.messages[0]["id"] != old_id
    chat.post_again(post)
    assert chat.send("Ask D.").reload().shown == [["Ask C."], ["C."], ["Ask D."], ["D."]]


@pytest.mark.parametrize("named", [0, 1])
def test_a_regeneration_need_not_cut_the_conversation(chat, fake, named):
    fake.queue("A1.", "B.", "A2.")
    messages = chat.send("Ask A.").send("Ask B.").messages
    body = {"id": chat.id, "messages": messages, "trigger": "regenerate-message"}
    chat.post_again({"body": body | {"messageId": messages[named]["id"]}})
    assert chat.reload().shown == [["Ask A."], ["A2."]]


@pytest.mark.parametrize("second", ["Go on.", "Stop."])
def test_a_client_that_numbers_its_messages_stays_on_its_new_branch(chat, fake, second):
    def post(*texts):
        roles = ("user", "assistant")
        messages = [ui_message(roles[number % 2], text, str(number)) for number, text in enumerate(texts)]
        chat.post_again({"body": {"id": chat.id, "messages": messages}})

    fake.queue("1", "2", "3", "4")
    post("Red.")
    post("Red.", "1", "Go on.")
    post("Blue.")
    post("Blue.", "3", second)
    post("Blue.", "3", second)
    assert chat.reload().shown == [["Blue."], ["3"], [second], ["4"]] and len(fake.requests) == 4


def test_a_client_can_go_back_to_an_earlier_branch(chat, fake):
    fake.queue(bash("echo first"), "First.", "Second.", "Next.")
    first_branch = chat.send("Ask.").messages
    chat.do("regenerate").attempt("open", first_branch).send("Go on.")
    assert "First." in said(fake.requests[-1]) and "Second." not in said(fake.requests[-1])


def test_what_the_backend_added_or_rewound_stays_that_way(chat, engine, fake):
    fake.queue("A.", "B.", "C.", "D.")
    chat.send("Ask A.")
    engine.turn("From the backend.", chat.id).completed()
    chat.send("Ask C.")
    assert "From the backend." in said(fake.requests[-1])

    last_request = engine.task(chat.id)["messages"][-2]["id"]
    engine.http.post(f"/tasks/{chat.id}/rewind", json={"message_id": last_request}).raise_for_status()
    chat.send("Ask D.")
    assert "From the backend." in said(fake.requests[-1]) and "Ask C." not in said(fake.requests[-1])


def test_a_client_that_still_holds_a_forgotten_message_does_not_bring_it_back(chat, engine, fake):
    fake.queue("Noted.", "Again.", "Go on.")
    chat.send("My cat is called Quillfeather.")
    forget_message(engine, "Quillfeather")
    chat.do("regenerate").send("Next.")
    assert "Quillfeather" not in said(fake.requests[-1]) and files_with(engine, "Quillfeather") == []


def test_a_fork_goes_on_from_its_own_history(client, chat, engine, fake):
    fake.queue(bash("echo a"), "A.", "B.", "A again.")
    shown = chat.send("Ask A.").shown
    engine.http.post(f"/tasks/{chat.id}/fork", json={"new_task_id": "fork"}).raise_for_status()
    fork = Chat(client, engine, "fork").reload()
    assert fork.shown == shown and fork.send("Ask B.").shown[-1] == ["B."]
    assert fork.do("regenerate", {"messageId": fork.messages[1]["id"]}).shown == [["Ask A."], ["A again."]]
    assert chat.reload().shown == shown


def test_copies_of_a_post_that_arrive_together_make_one_turn(chat, engine, fake):
    def post_together(**fields):
        gate, asked = Gate(), {"id": chat.id, "messages": [ui_message("user", "Work.", "1")], **fields}
        fake.queue(Reply(calls=[Call("bash", {"command": "echo ran >> count"})], gate=gate), "Done.")
        with ThreadPoolExecutor(4) as pool:
            request = engine.http.build_request("POST", "/ai-sdk/chat", json=asked)
            responses = list(pool.map(lambda _: engine.http.send(request, stream=True), range(4)))
        gate.release()
        assert all(b"Done." in response.read() for response in responses)
        return runs(engine)

    assert (post_together(), post_together(trigger="regenerate-message")) == (1, 2)


def test_a_client_may_send_only_its_last_message(chat, fake):
    fake.queue("A.", "B.")
    chat.send("Ask A.").attempt("open", []).send("Ask B.")
    assert chat.reload().shown == [["Ask A."], ["A."], ["Ask B."], ["B."]]


def left_out(chat):
    """The ids of the earlier messages that the last response reported."""
    reasons = [chunk["data"]["reason"] for chunk in chat.chunks("data-input_omitted")]
    return [name for reason in reasons for name in reason.rpartition(": ")[2].split(", ")]


def test_earlier_messages_that_the_task_does_not_have_are_reported(chat, fake):
    fake.respond = "Answer."
    first, reply, *rest = chat.send("Ask A.").send("Ask B.").messages
    offline = [
        ui_message("user", "Asked offline.", "offline"),
        ui_message("assistant", "No signal.", "sorry"),
    ]
    changed = ui_message("user", "Ask Z.", first["id"])
    chat.attempt("open", [ui_message("assistant", "Welcome!", "top"), changed, reply, *rest, *offline])
    assert left_out(chat.send("Ask C.")) == ["top", first["id"], "offline", "sorry"]
    assert left_out(chat.do("regenerate")) == ["top", first["id"], "offline", "sorry"]
    assert [shown for [shown] in chat.reload().shown[::2]] == ["Ask A.", "Ask B.", "Ask C."]

    chat.attempt("open", offline)
    assert left_out(chat.send("Ask D.")) == ["offline", "sorry"]


def test_nothing_is_reported_of_an_ordinary_chat(client, engine, fake):
    gate = Gate(after=1)
    fake.queue(Reply(["Half ", "done."], gate=gate), HttpError(400), bash("echo a"), "C.", "D.", "E.")
    chat = Chat(client, engine, messages=[ui_message("assistant", "Welcome!")])
    chat.attempt("sendMessage", {"text": "Ask A."}, stopAt="Half")
    assert left_out(chat.attempt("sendMessage", {"text": "Ask B."})) == [] and chat.report["error"]
    gate.release()
    assert left_out(chat.send("Ask C.")) == []
    engine.http.post(f"/tasks/{chat.id}/fork", json={"new_task_id": "fork"}).raise_for_status()
    assert left_out(Chat(client, engine, "fork", chat.messages).send("Ask D.")) == []

    # An application that keeps the messages itself may give them other ids.
    renamed = [message | {"id": str(number)} for number, message in enumerate(chat.messages)]
    assert left_out(chat.attempt("open", renamed).send("Ask E.")) == []


def test_a_steering_message_is_a_part_of_the_reply(chat, engine, fake):
    fake.queue(bash(RISKY), "In green.")
    chat.send("Paint.")
    engine.http.post("/execute/steer", json={"task_id": chat.id, "message": "Green."}).raise_for_status()
    shown = [["Paint."], ["bash: output-available", "steering-message", "In green."]]
    assert chat.approve().shown == shown == chat.reload().shown


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_files_reach_the_model_and_come_back_in_the_history(chat, fake):
    fake.queue("A pixel.", "Still a pixel.")
    image = {"type": "file", "mediaType": "image/png", "url": f"data:image/png;base64,{PIXEL}"}
    files = [
        image,
        {"type": "file", "mediaType": "text/csv", "url": "data:text/csv,a%3Bb"},
        {"type": "file", "mediaType": "audio/wav", "url": f"data:audio/wav;base64,{PIXEL}"},
        {"type": "file", "mediaType": "image/png", "url": "blob:gone"},
    ]
    chat.do("sendMessage", {"text": "Look.", "files": files})
    assert len(fake.requests[0].messages[0].media) == 1 and "A1: a | B1: b" in said(fake.requests[0])
    assert said(fake.requests[0]).count("An attachment was left out") == 2

    assert image in chat.reload().messages[0]["parts"]
    chat.do("regenerate")
    assert len(fake.requests[1].messages[0].media) == 1


def test_the_body_has_the_settings_of_a_turn_and_a_new_chat_may_bring_its_history(client, engine, fake):
    earlier = [ui_message("system", "Be brief."), ui_message("assistant", "Welcome!")]
    earlier += [ui_message("user", "I am Ada."), ui_message("assistant", "Hello, Ada.")]
    settings = {
        "context": "Orders page",
        "metadata": {"team": "a"},
        "agent": {"system_prompt": "Count.", "tools": []},
    }
    fake.queue("Yes.", "Hello, Bea.")
    chat = Chat(client, engine, messages=earlier).send("Is it open?", body=settings)

    for text in ("Be brief.", "Orders page", "Welcome!", "Hello, Ada."):
        assert text in said(fake.requests[0])
    task = engine.task(chat.id)
    assert (task["title"], task["metadata"], fake.requests[0].tool_names) == ("I am Ada.", {"team": "a"}, [])
    chat.do("sendMessage", {"text": "I am Bea.", "messageId": earlier[2]["id"]})
    assert chat.reload().shown == [["Welcome!"], ["I am Bea."], ["Hello, Bea."]]


def test_a_message_that_is_too_long_does_not_block_the_chat(chat, fake):
    fake.queue("Short.")
    assert "CONTEXT_OVERFLOW" in chat.attempt("sendMessage", {"text": "word " * 500_000}).report["error"]
    assert chat.send("Shorter, then.").shown[-1] == ["Short."] and "too long" in said(fake.requests[0])


def test_bad_input_is_refused_by_its_field_and_opens_no_task(engine):
    hello = ui_message("user", "Hi.")
    damaged = {"type": "file", "mediaType": "image/png", "url": "data:image/png;base64,?"}
    undecided = {
        "type": "tool-bash",
        "toolCallId": "1",
        "state": "approval-responded",
        "approval": {"id": "1"},
    }
    for field, change in [
        ("id", {"id": None}),
        ("trigger", {"trigger": "resume"}),
        ("messages", {"messages": []}),
        ("messages", {"messages": [hello] * 101}),
        ("messages", {"messages": [hello, ui_message("assistant", "Hello.")]}),
        ("messages", {"messages": [hello, ui_message("assistant", "Hello.")] * 10_001 + [hello]}),
        ("messages[0].role", {"messages": [hello | {"role": "tool"}]}),
        ("messages[0].parts", {"messages": [{"id": "1", "role": "user", "content": "Hi."}]}),
        ("messages[0].parts[0].url", {"messages": [hello | {"parts": [damaged]}]}),
        (
            "messages[0].parts[0].approval.approved",
            {"messages": [hello | {"role": "assistant", "parts": [undecided]}]},
        ),
        ("message", {"messages": [ui_message("user", " ")]}),
        ("direct", {"direct": "yes"}),
    ]:
        refusal = engine.http.post("/ai-sdk/chat", json={"id": "chat", "messages": [hello]} | change).json()
        assert refusal["details"]["field"] == field
    assert engine.http.get("/tasks").json()["tasks"] == []


def test_however_a_turn_is_interrupted_the_client_ends_with_its_whole_message(client, engine, fake, request):
    """Each seed is a random turn, with reloads, resumes and repeated posts between its responses."""
    put_tool(engine, "locate", "client").raise_for_status()
    results = {"locate": {"output": {"city": "Oslo"}}, "ask_user": {"output": "blue"}}
    first_seed = request.config.getoption("--seed")
    for seed in range(first_seed, first_seed + request.config.getoption("--histories")):
        chance, made = random.Random(seed), []
        for round_number in range(chance.randint(1, 3)):
            calls = []
            for index in range(chance.randint(1, 3)):
                name = f"call-{seed}-{round_number}-{index}"
                kinds = [
                    Call("bash", {"command": f"echo {name} >> effects"}, id=name),
                    Call("bash", {"command": f"{RISKY}/{name}; echo {name} >> effects"}, id=name),
                    Call("locate", {"name": name}, id=name),
                    Call("ask_user", {"question": name}, id=name),
                ]
                calls.append(chance.choice(kinds))
            if chance.random() < 0.3:
                fake.queue(Reply(["Withdrawn ", "text"], fault=StreamError(after=1)))
            fake.queue(Reply(f"Round {round_number}.", calls=calls))
            made += [f"Round {round_number}.", *(each.id for each in calls)]
        fake.queue("Done.")

        chat = Chat(client, engine).send("Work.", results=results)
        while chat.shown[1][-1] != "Done.":
            for post in [
                each for each in chat.report["requests"] if "body" in each and chance.random() < 0.3
            ]:
                chat.post_again(post)
            if chance.random() < 0.4:
                chat.reload()
            if chance.random() < 0.4:
                assert chat.do("resumeStream").report["toolCalls"] == [], seed
            chat.approve(chance.random() < 0.7, results=results)

        parts = [part.get("toolCallId", part.get("text")) for part in chat.messages[1]["parts"]]
        assert sorted(filter(None, parts)) == sorted([*made, "Done."]) and len(chat.messages) == 2, seed
        assert {each["state"] for each in chat.calls} <= {"output-available", "output-denied"}, seed
        ran = [each["toolCallId"] for each in chat.calls if each["type"] == "tool-bash" and "output" in each]
        (effects := engine.workspace / "effects").touch()
        assert sorted(effects.read_text().split()) == sorted(ran), seed
        effects.unlink()

"""What a caller of either SDK sees of a turn."""

import json

from blackbox.support.examples import EXAMPLES
from blackbox.support.replies import RISKY, bash, call
from blackbox.support.sdks import with_asyncio_too
from fakes.provider import Call, Cut, Gate, HttpError, Reply, Stall

FIND = call("find_order", order="1042")
LIVE = {"live": True}


@with_asyncio_too
def test_tools_approvals_questions_and_secrets(start, engine, fake):
    # Some readers of lines would break the text at these characters.
    answer = "Voilà\u2028\x85 🫖\r\nend"
    fake.queue(
        Reply("One moment.", calls=FIND.calls),
        call("find_order", order="7"),
        call("ask_user", question="Which?"),
        bash(RISKY),
        bash("rm -rf other"),
        call("request_secret", name="SHOP_TOKEN", hosts=["shop.localhost"], reason="To refund"),
        answer,
    )
    send = {"task_id": "shop/é 1?..", "message": "Refund it"}
    caller = start(engine, send=send, tools=[{}], callbacks=["approval", "question", "secret"])
    assert caller.until_called("find_order") == {"order": "1042"}
    caller.reply(returns={"item": "théière"})
    caller.until_called("find_order")
    caller.reply(raises="no such order")
    assert caller.until_called("question")["question"] == "Which?"
    caller.reply(returns="The teapot")
    assert caller.until_called("approval")["input"] == {"command": RISKY}
    caller.reply(returns=False)
    caller.until_called("approval")
    caller.reply(returns={"answer": "yes", "input": {"command": "echo edited"}})
    caller.until_called("secret")
    caller.reply(returns="a-value-of-the-shop")

    end = caller.finish()
    assert (end["status"], end["text"], end["final_text"]) == (
        "completed",
        f"One moment.\n\n{answer}",
        answer,
    )
    assert caller.events == engine.replay(send["task_id"]).finish()
    found, failed, asked, refused, edited, _ = (result.text for result in fake.requests[-1].results)
    assert json.loads(found) == {"item": "théière"} and "no such order" in json.loads(failed)["error"]
    assert asked == "The teapot" and "permission_denied" in refused and "edited" in edited
    assert [secret["name"] for secret in engine.http.get("/secrets").json()] == ["SHOP_TOKEN"]
    assert "Look up an order." in json.dumps(fake.requests[0].body)


@with_asyncio_too
def test_a_live_printer_is_told_of_discarded_text_only_if_the_next_try_differs(start, engine, fake):
    fake.queue(
        Reply(["I will ", "look. ", "x"], fault=Cut(after=2)),
        Reply(["I wi", "x"], fault=Cut(after=1)),
        Reply(["I will lo", "ok. Wait."], calls=[Call("bash", {"command": "true"})]),
        Reply(["It is red", "x"], fault=Cut(after=1)),
        Reply(["It is ", "blue."]),
    )
    caller = start(engine, reads="text", options=LIVE)
    end = caller.finish()
    assert "".join(caller.all("text")) == "I will look. Wait.\n\nIt is red [withdrawn]\n\nIt is blue."
    assert (end["text"], end["final_text"]) == ("I will look. Wait.\n\nIt is blue.", "It is blue.")


def test_discarded_content_is_dropped_and_a_retry_is_told_at_once(start, engine, fake):
    gate = Gate(after=1)
    fake.queue(Reply(["Wrong", "x"], thinking="Hm.", fault=Cut(after=2)), Reply(["Ri", "ght."], gate=gate))
    caller = start(engine)
    caller.until_event("llm_retry")
    gate.release()
    assert caller.finish()["text"] == "Right."
    stored = engine.replay().finish()
    assert stored.of("content_discarded") and stored.of("thinking_delta")
    assert [event["type"] for event in caller.events] == [
        *["thread_lifecycle", "llm_retry", "content_block_start", "text_delta", "text_delta"],
        *["content_block_stop", "usage", "thread_lifecycle"],
    ]


@with_asyncio_too
def test_a_caller_can_leave_the_loop_answer_by_hand_and_cancel(start, engine, fake):
    fake.queue(bash(RISKY), Reply(["So far", "x"], fault=Stall(after=1)))
    caller = start(engine, answers="yes", leaves_at="tool_call", cancels_at="text_delta", options=LIVE)
    end = caller.finish()
    assert (end["status"], end["text"].strip()) == ("cancelled", caller.events.text.strip())
    assert caller.events == engine.replay().finish()
    assert caller.events.of("hitl_resolved")[0]["answer"] == "yes"


def test_no_request_is_answered_by_mistake_and_another_process_can_take_it_up(start, new_engine, fake):
    engine = new_engine(CATALOG_DIR=EXAMPLES / "support/catalog").start()
    fake.queue(bash(RISKY), FIND, "Done.")
    error = start(engine, reads="nothing").fail()
    assert (error["name"], error["request"]["input"]) == ("AnswerNeededError", {"command": RISKY})

    mistaken = start(engine, send=None, callbacks=["approval"])
    mistaken.reply(returns={"approved": False})
    assert mistaken.fail()["name"] == "TypeError"
    assert engine.pending() == [error["request"]]

    caller = start(engine, send=None, callbacks=["approval"], handlers=["find_order"])
    caller.reply(returns="no")
    caller.reply(returns="teapot")
    end = caller.finish()
    assert (end["text"], [message["role"] for message in end["history"]]) == ("Done.", ["user", "assistant"])
    refused, found = (result.text for result in fake.requests[-1].results)
    assert "permission_denied" in refused and found == "teapot"
    assert start(engine, send=None).finish()["status"] == "idle"


def test_a_request_that_was_answered_elsewhere_keeps_that_answer(start, engine, fake):
    fake.queue(bash(RISKY), bash("rm -rf other"), "Done.")
    caller = start(engine, callbacks=["approval"])
    request = caller.until_called("approval")
    answer = {"task_id": "task", "request_id": request["request_id"], "answer": "no"}
    engine.http.post("/hitl/respond", json=answer).raise_for_status()
    caller.reply(returns=True)
    assert caller.until_called("approval")["request_id"] != request["request_id"]
    caller.reply(returns=False)
    assert caller.finish()["text"] == "Done."
    assert [event["answer"] for event in caller.events.of("hitl_resolved")] == ["no", "no"]


def test_errors_are_typed_and_carry_the_cause(start, engine, fake):
    fake.queue(HttpError(401))
    send = {"task_id": "task", "message": "Hello"}
    changes = [
        {},
        {"send": send | {"effort": "total"}},
        {"send": send | {"aprovals": "deny"}},
        {"client": {"key": "wrong"}},
    ]
    failed, refused, misspelt, locked_out = [
        caller.fail() for caller in [start(engine, **each) for each in changes]
    ]
    assert (failed["name"], failed["code"]) == ("TurnError", "LLM_PROVIDER_ERROR")
    assert failed["details"]["reason"] == "auth"
    assert (refused["name"], refused["status"], refused["details"]) == ("ApiError", 422, {"field": "effort"})
    assert misspelt["name"] == "TypeError" and "aprovals" in misspelt["message"]
    assert (locked_out["status"], locked_out["code"]) == (401, "INVALID_KEY")
    assert len(fake.requests) == 1

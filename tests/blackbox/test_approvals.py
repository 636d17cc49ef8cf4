import pytest

from blackbox.support.replies import RISKY, bash, call


@pytest.fixture
def build(engine):
    folder = engine.workspace / "build"
    folder.mkdir()
    return folder


def test_a_risky_command_waits_for_a_yes(engine, fake, build):
    fake.queue(bash(RISKY), "Removed.")
    stream = engine.send("clean up")
    request = stream.until("hitl_request")

    assert request["request_id"].startswith("hitl-")
    assert (request["kind"], request["tool"], request["input"]) == ("permission", "bash", {"command": RISKY})
    assert RISKY in request["question"]
    assert request["reason"]
    [pending] = engine.pending()
    assert pending.items() <= request.items()
    assert (engine.task()["status"], engine.task()["pending"]) == ("waiting", [pending])
    assert (
        engine.http.post("/execute", json={"message": "hi", "task_id": "task"}).json()["error"]
        == "HITL_REQUIRED"
    )
    assert engine.respond("perhaps").status_code == 422
    assert build.exists()

    assert engine.respond("YES").json() == {"status": "resumed", "request_id": request["request_id"]}
    assert stream.finish().completed().of("hitl_resolved")[0]["answer"] == "yes"
    assert not build.exists()


def test_a_no_reaches_the_model_with_its_feedback(engine, fake, build):
    fake.queue(bash(RISKY), "Left alone.")
    stream = engine.send("clean up")
    stream.until("hitl_request")
    engine.respond("no", feedback="keep the cache")

    assert stream.finish().completed().results[0]["error"].startswith("permission_denied")
    assert "keep the cache" in fake.requests[1].results[0].text
    assert build.exists()


def test_an_answer_is_remembered_for_that_command_in_that_task(engine, fake):
    fake.queue(bash(RISKY), bash(RISKY), bash(RISKY + " src"), bash(RISKY))
    stream = engine.send("clean up")
    stream.until("hitl_request")
    engine.respond("yes")

    assert stream.until("hitl_request")["input"] == {"command": RISKY + " src"}
    assert ["error" in result for result in stream.events.results] == [False, False]
    engine.send("another task", task_id="other").until("hitl_request")


def test_a_repeated_answer_does_not_reach_the_next_request(engine, fake):
    fake.queue(bash("rm -rf a", "rm -rf b"), "Done.")
    stream = engine.send("clean up")
    first = stream.until("hitl_request")
    assert len(engine.pending()) == 1
    engine.respond("yes", request_id=first["request_id"])
    second = stream.until("hitl_request")

    assert engine.respond("yes", request_id=first["request_id"]).status_code == 200
    assert engine.respond("yes", request_id="hitl-unknown").status_code == 404
    assert [pending["request_id"] for pending in engine.pending()] == [second["request_id"]]
    engine.respond("no")
    assert ["error" in result for result in stream.finish().results] == [False, True]
    assert engine.respond("yes").status_code == 404


def test_a_question_gets_free_text(engine, fake):
    fake.queue(call("ask_user", question="Which colour?", options=["red", "blue"]), "Noted.")
    stream = engine.send("paint it")
    request = stream.until("hitl_request")
    assert (request["kind"], request["question"], request["options"]) == (
        "question",
        "Which colour?",
        ["red", "blue"],
    )

    engine.respond("Teal, please", content_blocks=[{"type": "text", "text": "matt"}])
    stream.finish().completed()
    assert "Teal, please" in fake.requests[1].results[0].text
    assert "matt" in fake.requests[1].results[0].text


def test_an_unattended_run_never_waits(engine, fake, build):
    fake.queue(bash(RISKY), call("ask_user", question="May I?"), "Could not.", bash(RISKY), "Removed.")
    refused = engine.turn("clean up", approvals="deny").completed()
    assert refused.of("hitl_request") == []
    assert all("error" in result for result in refused.results)
    assert build.exists()

    engine.turn("clean up", approvals="deny", preapproved=["ba*"]).completed()
    assert not build.exists()


def test_an_unanswered_request_expires_as_a_no(new_engine, fake):
    engine = new_engine(CHANNEL_STATE_TTL_HITL=0.05).start()
    fake.queue(bash(RISKY), "Nobody answered.")
    events = engine.turn("clean up").completed()

    assert events.of("hitl_resolved")[0]["answer"] == "no"
    assert events.results[0]["error"].startswith("permission_denied")


def test_a_cancel_withdraws_the_request(engine, fake, build):
    fake.queue(bash(RISKY), "Hello.")
    stream = engine.send("clean up")
    stream.until("hitl_request")
    engine.cancel()

    assert stream.finish().of("hitl_resolved")[0]["source"] == "withdrawn"
    assert engine.pending() == []
    assert build.exists()
    engine.turn("hello").completed()


def test_a_waiting_turn_holds_no_slot(new_engine, fake):
    engine = new_engine(MAX_CONCURRENT_TURNS=1).start()
    fake.queue(bash(RISKY), "Hello.")
    engine.send("clean up").until("hitl_request")
    engine.turn("hello", task_id="other").completed()

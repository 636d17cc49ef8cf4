"""Bodies and responses that are large enough to be handled on a worker."""

import pytest

from blackbox.support.engine import KEY, wait_for
from blackbox.support.replies import call

LARGE = "word " * 60_000
HUGE = LARGE * 4
DENSE = [0] * 20_000


def test_an_unknown_member_of_any_size_is_ignored(engine, fake):
    fake.queue("Done.")
    assert (
        engine.turn("Hello", unknown=[{"n": number} for number in range(20_000)]).completed().text == "Done."
    )


def test_a_flaw_at_the_end_of_a_large_body_is_named(engine):
    refused = engine.http.post("/execute", content=f'{{"message": "{LARGE}",\n"task_id": }}')
    assert (refused.status_code, "line 2" in refused.json()["message"]) == (400, True)


@pytest.mark.parametrize(
    "path, body, field",
    [
        ("/execute", {"task_id": "task", "message": "Hello", "edit_message_id": LARGE}, "edit_message_id"),
        ("/hitl/respond", {"task_id": "task", "answer": "yes", "request_id": LARGE}, "request_id"),
        ("/tasks/task/fork", {"new_task_id": "fork", "message_id": LARGE}, "message_id"),
        ("/tasks/task/rewind", {"undo": LARGE}, "undo"),
        ("/execute", {"task_id": "task", "message": "Hello", "agent": {"system_prompt": HUGE}}, "agent"),
        ("/execute", {"task_id": "task", "message": "Hello", "preapproved": [HUGE]}, "preapproved"),
        ("/execute", {"task_id": "task", "message": "Hi", "output_schema": {"title": HUGE}}, "output_schema"),
        ("/ag-ui", {"threadId": "task", "runId": LARGE, "messages": []}, "runId"),
        ("/ag-ui", {"threadId": "t", "runId": "r", "messages": [], "tools": [{"name": HUGE}]}, "tools"),
        ("/assets/connect", {"server_name": "crm", "server_config": {"command": HUGE}}, "server_config"),
        ("/assets/callback", {"state": LARGE, "code": "code"}, "state"),
        ("/execute", {"task_id": "task", "message": "Hi", "output_schema": {"x": DENSE}}, "output_schema"),
        ("/assets/connect", {"server_name": "crm", "server_config": {"x": DENSE}}, "server_config"),
        ("/rpc", {"method": "memory.search", "params": {"query": "cello", "x": DENSE * 5}}, "params"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_member_that_is_too_large_is_named(engine, path, body, field):
    refused = engine.http.post(path, json=body)
    assert (refused.status_code, refused.json()["details"]["field"]) == (422, field)


def test_an_error_that_quotes_its_input_is_masked_and_cut(engine):
    refused = engine.http.post("/execute", json={"task_id": "task", "message": "Hi", "agent": KEY + LARGE})
    assert refused.is_client_error and KEY not in refused.text and len(refused.text) < 20_000


def test_a_large_response_is_masked_like_a_small_one(engine):
    for number in range(600):
        (engine.workspace / f"file-with-a-long-name-{number}").touch()
    (engine.workspace / KEY).touch()
    listed = engine.http.get("/files/list")
    assert len(listed.json()["entries"]) == 601 and len(listed.text) > 40_000 and KEY not in listed.text


def test_too_much_context_is_refused_whatever_the_window(engine):
    run = {"threadId": "task", "runId": "run", "messages": [], "context": [{"value": HUGE}] * 4}
    refused = engine.http.post("/ag-ui", json=run).json()
    assert (refused["error"], refused["details"]["field"]) == ("CONTEXT_OVERFLOW", "context")


@pytest.mark.parametrize(
    "fields, field",
    [
        ({"answer": HUGE}, "answer"),
        ({"answer": LARGE, "content_blocks": [{"type": "text", "text": LARGE}]}, "answer"),
        ({"answer": "That one.", "feedback": HUGE}, "feedback"),
    ],
    ids=["answer", "blocks", "feedback"],
)
def test_a_question_still_waits_after_an_answer_that_is_too_long(engine, fake, fields, field):
    fake.queue(call("ask_user", question="Which one?"), "Done.")
    stream = engine.send("Hello")
    stream.until("hitl_request")
    refused = engine.respond(**fields)
    assert (refused.status_code, refused.json()["details"]["field"]) == (422, field)
    assert engine.respond("That one.").is_success


def test_more_turns_than_one_batch_are_resumed(engine, fake):
    tasks = [f"task{number}" for number in range(30)]
    for task_id in tasks:
        fake.queue(call("ask_user", question="Which one?"))
        engine.send("Hello", task_id).until("hitl_request")
    engine.kill_and_restart()
    for task_id in reversed(tasks):
        fake.queue("Done.")
        assert engine.respond("That one.", task_id).is_success
        wait_for(lambda task_id=task_id: engine.task(task_id)["status"] == "idle")


def import_soul(engine, **soul):
    return engine.http.post("/memory/import", json={"format": "engine-memory", "soul": soul})


def test_a_soul_that_is_too_long_is_refused_unless_it_has_a_history(engine):
    before = engine.http.get("/memory/soul/full").json()
    parts = {"identity": LARGE[:200_000], "values": [LARGE[:100_000]]}
    assert engine.http.put("/memory/soul", json=parts).status_code == 413
    assert import_soul(engine, **parts).status_code == import_soul(engine, core=parts).status_code == 413
    assert engine.http.get("/memory/soul/full").json() == before

    identity = LARGE.strip()
    assert import_soul(engine, identity=identity, history=[{"part": "identity", "text": identity}]).is_success
    assert engine.http.get("/memory/soul").json()["identity"] == identity


def test_a_flaw_in_a_soul_s_history_is_placed_and_nothing_is_imported(engine):
    refused = import_soul(engine, history=[{"text": "Checks twice."}, {}])
    assert (refused.status_code, "`soul.history[1]`" in refused.json()["message"]) == (400, True)
    assert engine.http.get("/memory/soul/full").json()["history"] == []

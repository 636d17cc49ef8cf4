"""Bodies and responses that are large enough to be handled on a worker."""

import pytest

from blackbox.support.engine import KEY

LARGE = "word " * 60_000
HUGE = LARGE * 4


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

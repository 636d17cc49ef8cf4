"""Short-lived tokens for one task."""

import copy
import http.client
import json
import re
from contextlib import ExitStack, closing

import httpx
import pytest

from blackbox.support import memory
from blackbox.support.catalog import put_tool
from blackbox.support.engine import KEY, PATIENCE, wait_for
from blackbox.support.operations import rotate
from blackbox.support.policy import outcome_of, stored_rules
from blackbox.support.replies import RISKY, bash, call
from fakes.provider import Gate, Reply

SCOPES = ["read", "send", "answer"]
NEW_KEY = "the-second-key-of-this-engine"
SUPPORT = {"system_prompt": "You only talk.", "tools": ["ask_user"]}
NOTE = {"type": "document", "source": {"type": "base64", "media_type": "text/plain", "data": "QSBub3RlLg=="}}

# Every route that a token reaches, with the scopes of which it needs one.
OPEN_TO_TOKENS = {
    "POST /execute": {"send"},
    "POST /execute/steer": {"send"},
    "POST /execute/cancel": {"send"},
    "GET /execute/replay": {"read"},
    "GET /tasks/{id}": {"read"},
    "POST /hitl/respond": {"answer"},
    "POST /ag-ui": {"read", "send", "answer"},
    "POST /ai-sdk/chat": {"send", "answer"},
    "GET /ai-sdk/chat/{id}/stream": {"read"},
    "GET /ai-sdk/chat/{id}/messages": {"read"},
}


def mint(engine, task_id="task", scopes=SCOPES, **fields):
    return engine.http.post("/tokens", json={"task_id": task_id, "scopes": scopes, **fields})


@pytest.fixture
def browser_of():
    """Gives an Engine's own methods, with a new token or the given one in place of the key."""
    with ExitStack() as stack:

        def make(engine, task_id="task", token=None, **fields):
            browser = copy.copy(engine)
            browser.token = token or mint(engine, task_id, **fields).raise_for_status().json()["token"]
            browser.http = stack.enter_context(
                httpx.Client(
                    base_url=engine.url,
                    headers={"Authorization": f"Bearer {browser.token}"},
                    timeout=PATIENCE,
                    trust_env=False,
                    verify=False,
                    event_hooks=engine.http.event_hooks,
                )
            )
            return browser

        yield make


def execute(browser, task_id="task", **fields):
    return browser.http.post("/execute", json={"task_id": task_id, "message": "go", **fields})


def is_in_force(browser):
    return browser.http.get("/tasks").status_code != 401


def test_a_browser_runs_a_task_that_does_not_exist_yet_across_a_restart(engine, fake, browser_of):
    browser = browser_of(engine)
    fake.queue(bash(RISKY), "Done.", Reply("Never.", gate=Gate()))
    request = browser.send("go", media=[NOTE], agent=None).until("hitl_request")
    engine.kill()
    browser = browser_of(engine.start(), token=browser.token)

    assert browser.task()["pending"][0]["request_id"] == request["request_id"]
    stream = browser.replay(last_event_id=request.id)
    browser.respond("yes", request_id=request["request_id"], feedback="Go on.").raise_for_status()
    assert stream.finish().completed().text == "Done."
    stream = browser.send("more")
    browser.http.post("/execute/steer", json={"task_id": "task", "message": "quickly"}).raise_for_status()
    browser.cancel().raise_for_status()
    assert stream.finish().phases == ["started", "cancelled"]


@pytest.mark.parametrize("scopes", [SCOPES, ["read"], ["send"], ["answer"]], ids="+".join)
def test_every_other_route_is_refused(engine, fake, description, browser_of, scopes):
    fake.queue("Done.")
    engine.turn("go").completed()
    before = engine.task()
    browser = browser_of(engine, scopes=scopes)

    reached, public = set(), set()
    for route, operation in description.operations.items():
        method, path = route.split()
        response = browser.http.request(
            method, re.sub(r"{\w+}", "task", path), params={"task_id": "task"}, json={"task_id": "task"}
        )
        if operation.get("security") == []:
            public.add(route)
        elif not re.search("does not reach this route|lacks the scope", response.text):
            reached.add(route)
        else:
            assert response.status_code == 403, route

    assert reached == {route for route, needed in OPEN_TO_TOKENS.items() if needed & set(scopes)}
    assert public == {"GET /health", "GET /assets/oauth/callback"}
    for method, path in [
        ("GET", "/nothing"),
        ("PUT", "/execute"),
        ("HEAD", "/tasks"),
        ("GET", "/tasks/task/"),
    ]:
        assert browser.http.request(method, path).status_code == 403
    assert engine.task() == before


def test_it_reaches_no_other_task(engine, fake, browser_of):
    browser = browser_of(engine)
    fake.queue("Mine.", bash(RISKY))
    browser.turn("go").completed()
    request = engine.send("go", "other").until("hitl_request")
    before = engine.task("other")

    for task in ("other", "missing", "TASK", "task "):
        responses = [
            execute(browser, task),
            browser.cancel(task),
            browser.respond("yes", task),
            browser.http.post("/execute/steer", json={"task_id": task, "message": "go"}),
            browser.http.get("/execute/replay", params={"task_id": task}),
            browser.http.get("/execute/replay", params=[("task_id", "task"), ("task_id", task)]),
            browser.http.get(f"/tasks/{task}", params={"id": "task", "task_id": "task"}),
        ]
        assert [each.json()["message"] for each in responses] == ["The token is for another task"] * 7
    assert browser.respond("yes", request_id=request["request_id"]).status_code == 404
    for position in range(1, 6):
        page = browser.http.get("/tasks/task", params={"cursor": position})
        assert "tool_use" not in page.text
    foreign = browser.http.get("/tasks/task", params={"branch": before["messages"][-1]["id"]})
    assert foreign.status_code == 404
    # Without a task, the key would get the most recently active one.
    assert browser.stream("GET", "/execute/replay").finish().text == "Mine."
    assert engine.task("other") == before


def test_its_idempotency_keys_are_its_own(engine, fake, browser_of):
    browser = browser_of(engine, scopes=["send"])
    fake.queue("For the backend.", "For the browser.")
    same = {"Idempotency-Key": "one"}
    texts = [each.turn("go", headers=same).text for each in (engine, browser, browser, engine)]
    assert texts == ["For the backend.", "For the browser.", "For the browser.", "For the backend."]


def test_it_does_not_steer_a_turn_of_the_backend(engine, fake, browser_of):
    fake.queue(Reply("Never.", gate=Gate()))
    engine.send("go", preapproved=["*"])
    steered = browser_of(engine).http.post("/execute/steer", json={"task_id": "task", "message": RISKY})
    assert steered.status_code == 403


def test_after_a_crash_the_same_words_do_not_show_it_the_backends_turn(engine, fake, browser_of):
    token = browser_of(engine, scopes=["send"]).token
    fake.queue(Reply("Never.", gate=Gate()), "For the backend.", "For the browser.")
    engine.send("go")
    fake.wait_for_requests(1)
    engine.kill()
    engine.start()
    wait_for(lambda: not engine.running_tasks())
    assert browser_of(engine, token=token).turn("go").text == "For the browser."


def test_any_field_but_the_message_and_inline_media_is_refused(engine, fake, description, browser_of, site):
    browser = browser_of(engine)
    schemas = description.document["components"]["schemas"]
    named = schemas["TurnRequest"]["properties"].keys() | schemas["TurnOptions"]["properties"].keys()
    assert {"agent", "context", "permissions", "retry_message_id"} <= named
    for name in named - {"task_id", "message", "media"} | {"of_a_later_release"}:
        for value in ("assistant", {}, False):
            response = execute(browser, **{name: value})
            assert (response.status_code, response.json()["details"]) == (403, {"field": name})
    for source in ({"type": "url", "url": site.url("/a.png")}, {"type": "file", "path": "a.png"}):
        assert execute(browser, media=[{"type": "image", "source": source}]).status_code == 403
    assert execute(browser, media=[NOTE | {"path": "a.txt"}]).status_code == 403
    for path in ("/execute/cancel", "/execute/steer"):
        assert browser.http.post(path, json={"task_id": "task", "agent": "coder"}).status_code == 403
    assert (engine.http.get("/tasks/task").status_code, fake.requests, site.visits) == (404, [], [])


def test_it_gives_only_plain_answers(engine, fake, browser_of, site):
    browser = browser_of(engine)
    put_tool(engine, "locate", "client").raise_for_status()
    secret = call("request_secret", name="TOKEN", hosts=["example.com"], reason="To push.")
    fake.queue(bash(RISKY), call("locate"), secret, "Done.")
    stream = browser.send("go")

    permission = stream.until("hitl_request")
    for fields in ({"remember": "always"}, {"remember": "once"}, {"input": {"command": "rm -rf src"}}):
        assert browser.respond("yes", **fields).status_code == 403
    browser.respond("yes").raise_for_status()

    stream.until("hitl_request", kind="client_tool")
    linked = {"type": "image", "source": {"type": "url", "url": site.url("/map.png")}}
    assert browser.respond("Paris", content_blocks=[linked]).status_code == 403
    browser.respond("Paris", content_blocks=[{"type": "text", "text": "France"}]).raise_for_status()

    request = stream.until("hitl_request", kind="secret")
    for fields in ({}, {"request_id": request["request_id"]}):
        assert browser.respond("a-value-of-the-browser", **fields).status_code == 403
    browser.respond("yes", request_id=permission["request_id"]).raise_for_status()
    browser.respond("no").raise_for_status()

    stream.finish().completed()
    assert (stored_rules(engine), engine.http.get("/secrets").json()) == ([], [])


def test_its_turns_run_with_the_settings_that_it_was_made_with(engine, fake, browser_of):
    (engine.workspace / "own").mkdir()
    settings = {"agent": SUPPORT, "roots": ["own"], "context": "Plan: platinum", "title": "Help"}
    browser = browser_of(engine, **settings)
    assert b"platinum" not in memory.brain_bytes(engine)
    fake.queue("One.", "Two.")
    browser.turn("go").completed()
    assert (browser.task()["title"], browser.task()["roots"]) == ("Help", [str(engine.workspace / "own")])
    engine.http.patch("/tasks/task", json={"title": "Renamed"}).raise_for_status()
    browser.turn("again").completed()

    for request in fake.requests:
        assert "bash" not in request.tool_names and "Plan: platinum" in json.dumps(request.body)
    assert browser.task()["title"] == "Renamed"


def test_its_turns_keep_the_restrictions_of_the_backends_last_turn(engine, fake, browser_of):
    browser = browser_of(engine, scopes=["send"])
    browser.respond = engine.respond
    fake.queue("Hello.")
    engine.turn(
        "hello",
        model="cheap-model",
        permissions={"deny": ["Bash(echo *)"], "ask": ["Bash(date)"]},
        budget={"max_steps": 3},
    ).completed()

    assert [outcome_of(browser, fake, bash(line)) for line in ("echo a", "date")] == ["denied", "asked"]
    assert fake.requests[-1].body["model"] == "cheap-model"
    # Another token's larger budget is its own.
    fake.queue(bash("true"), bash("ls"), bash("id"), "Done.")
    browser_of(engine, budget={"max_steps": 9}).turn("go").completed()
    fake.queue(bash("true"), bash("ls"), "Out of steps.")
    assert browser.turn("go").error["error"] == "BUDGET_EXCEEDED"

    fake.queue("Hello.")
    engine.turn("hello", approvals="deny").completed()
    assert [outcome_of(browser, fake, bash(line)) for line in ("echo a", RISKY)] == ["ran", "denied"]


def test_what_the_backend_allowed_for_one_turn_is_not_kept(engine, fake, browser_of):
    browser = browser_of(engine, scopes=["send"])
    browser.respond = engine.respond
    allowed = {"preapproved": ["*"], "permissions": {"allow": ["Bash(rm *)"]}}
    assert outcome_of(engine, fake, bash(RISKY), **allowed) == "ran"
    assert outcome_of(browser, fake, bash(RISKY)) == "asked"
    assert outcome_of(browser_of(engine, **allowed), fake, bash(RISKY)) == "ran"

    planner = {"system_prompt": "Plan.", "tools": ["write_file"], "permissions": {"mode": "plan"}}
    write = call("write_file", path="a.txt", content="a")
    assert outcome_of(engine, fake, write, agent=planner, permissions={"mode": "default"}) == "ran"
    assert outcome_of(browser, fake, write) == "denied"


def test_it_does_not_undo_what_the_backend_has_set_for_the_task_since(engine, fake, browser_of):
    (engine.workspace / "own").mkdir()
    fake.respond = "Done."
    stale = [
        browser_of(engine, **each) for each in ({"agent": "assistant"}, {"roots": [str(engine.workspace)]})
    ]
    sound = [browser_of(engine), browser_of(engine, agent=SUPPORT)]
    engine.turn("hello", agent=SUPPORT, roots=["own"]).completed()

    assert [execute(each).status_code for each in stale + sound] == [403, 403, 200, 200]
    assert not any("bash" in request.tool_names for request in fake.requests)
    browser_of(engine, agent="assistant").turn("go").completed()
    assert "bash" in fake.requests[-1].tool_names


def test_its_stream_ends_when_it_expires_and_the_turn_goes_on(engine, fake, browser_of):
    gate = Gate(after=1)
    fake.queue(Reply(["One", " two"], gate=gate))
    engine.send("go").until("text_delta")
    browser = browser_of(engine, ttl_seconds=2)
    events = browser.replay().finish()

    assert (events.text, events.error["error"], events.error.id) == ("One", "INVALID_KEY", None)
    assert not is_in_force(browser)
    gate.release()
    assert browser_of(engine).replay(last_event_id=events.ids[-1]).finish().completed().text == " two"


def test_revoking_ends_the_tokens_of_that_task_and_their_streams(engine, fake, browser_of):
    browser, other = browser_of(engine), browser_of(engine, "other")
    gate = Gate(after=1)
    fake.queue(Reply(["One", " two"], gate=gate))
    stream = browser.send("go")
    stream.until("text_delta")
    assert engine.http.delete("/tokens", params={"task_id": "task"}).json()["revoked"] == 1
    gate.release()

    assert (stream.finish().text, stream.events.error["error"]) == ("One", "INVALID_KEY")
    assert [is_in_force(each) for each in (browser, other)] == [False, True]


def test_it_ends_with_its_task_even_in_the_middle_of_a_request(engine, fake, browser_of):
    browser, other = browser_of(engine), browser_of(engine, "other")
    fake.respond = "Done."
    browser.turn("go").completed()
    engine.http.delete("/tasks/task", params={"dry_run": "true"}).raise_for_status()
    body = json.dumps({"task_id": "task", "message": "go"}).encode()
    with closing(http.client.HTTPConnection("127.0.0.1", engine.port, timeout=PATIENCE)) as slow:
        headers = {"Authorization": f"Bearer {browser.token}", "Content-Length": len(body)}
        slow.request("POST", "/execute", body[:5], headers)
        assert is_in_force(browser)
        engine.http.delete("/tasks/task").raise_for_status()
        slow.send(body[5:])
        assert slow.getresponse().status == 401

    engine.turn("another person's").completed()
    assert [is_in_force(each) for each in (browser, other)] == [False, True]


def test_it_lasts_no_longer_than_the_key_that_made_it(engine, browser_of):
    old = browser_of(engine)
    overlap_end = rotate(engine, NEW_KEY, overlap_seconds=300).json()["previous_key_valid_until"]
    assert is_in_force(old)
    assert mint(engine, ttl_seconds=3600).json()["expires_at"] == overlap_end
    engine.http.headers["X-Engine-Key"] = NEW_KEY
    new = browser_of(engine)
    engine.stop()

    engine.start(ENGINE_API_KEY=NEW_KEY).http.headers["X-Engine-Key"] = NEW_KEY
    old, new = (browser_of(engine, token=each.token) for each in (old, new))
    assert is_in_force(old) and is_in_force(new)
    rotate(engine, KEY + "-third", overlap_seconds=0).raise_for_status()
    assert not is_in_force(old) and not is_in_force(new)


def test_a_restore_revives_no_token(engine, browser_of, tmp_path):
    browser = browser_of(engine)
    (tmp_path / "backup").write_bytes(engine.http.get("/admin/backup").content)
    engine.stop()
    assert engine.cli("restore", tmp_path / "backup").returncode == 0
    assert not is_in_force(browser_of(engine.start(), token=browser.token))


def test_a_page_of_an_allowed_origin_can_use_it_and_read_its_refusals(new_engine, fake, browser_of):
    origin = "https://app.example.com"
    browser = browser_of(new_engine(CORS_ORIGINS=origin).start())
    browser.http.headers["Origin"] = origin
    asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    fake.queue("Done.")
    responses = [
        browser.http.options("/execute", headers=asked | {"Authorization": ""}),
        execute(browser),
        execute(browser, "other"),
        browser.http.get("/tasks/task", headers={"Authorization": f"Bearer {browser.token}0"}),
    ]
    assert [each.status_code for each in responses] == [204, 200, 403, 401]
    assert {each.headers["Access-Control-Allow-Origin"] for each in responses} == {origin}
    assert responses[0].headers["Access-Control-Allow-Headers"] == "authorization"


def test_it_is_neither_stored_nor_logged(engine, fake, browser_of):
    browser = browser_of(engine)
    fake.queue("Done.")
    browser.turn("go").completed()
    refusals = [browser.http.get(f"/tasks/{browser.token}"), execute(browser, **{browser.token: 1})]
    wait_for(lambda: "POST /execute 403" in [line["message"] for line in engine.log])

    assert [each.status_code for each in refusals] == [403, 403]
    seen = json.dumps(engine.log).encode() + memory.brain_bytes(engine)
    assert browser.token.removeprefix("engt_").encode() not in seen


def test_every_documented_setting_is_known(engine, description):
    settings = description.document["components"]["schemas"]["TokenRequest"]["properties"]
    unset = dict.fromkeys(settings.keys() - {"task_id", "scopes"})
    mint(engine, **unset | {"budget": dict.fromkeys(settings["budget"]["properties"])}).raise_for_status()


def test_bad_input_is_refused_when_the_token_is_made(engine):
    for fields, status in [
        ({"task_id": None}, 400),
        ({"scopes": None}, 400),
        ({"scopes": []}, 422),
        ({"scopes": ["read", "admin"]}, 422),
        ({"ttl_seconds": 0}, 422),
        ({"ttl_seconds": 86_401}, 422),
        ({"agent": "nobody"}, 422),
        ({"roots": ["../elsewhere"]}, 422),
        ({"permissions": {"denny": ["bash"]}}, 422),
        ({"Agent": "assistant"}, 422),
        ({"ttl": 5}, 422),
        ({"budget": {"max_step": 3}}, 422),
        ({"context": "x" * 300_000}, 413),
    ]:
        assert mint(engine, **fields).status_code == status, fields.keys()
    assert engine.http.delete("/tokens").status_code == 400
    assert engine.http.delete("/tokens", params={"task_id": "task"}).json()["revoked"] == 0

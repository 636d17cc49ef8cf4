"""The key, CORS, the error shape and the limits."""

import hashlib
import http.client
import json
import socket

import httpx
import pytest

from blackbox.support.engine import KEY

MEBIBYTE = 1 << 20


def assert_error(response, status, code, cause):
    assert (response.status_code, response.json()["error"]) == (status, code), response.text
    assert cause in response.json()["message"]
    assert response.headers["x-request-id"]


def raw_exchange(engine, request):
    with socket.create_connection(("127.0.0.1", engine.port)) as connection:
        connection.sendall(request)
        response = http.client.HTTPResponse(connection)
        response.begin()
        return response.status, json.load(response)


def test_only_health_is_open_and_the_key_is_checked_first(engine):
    anonymous = httpx.Client(base_url=engine.url, trust_env=False, verify=False)
    health = anonymous.get("/health").json()
    assert (health["status"], type(health["uptime_seconds"])) == ("ok", float)
    assert {"database", "llm_provider", "asset_directory", "sandbox"} <= health["subsystems"].keys()
    assert anonymous.head("/health").status_code == 200

    assert_error(anonymous.post("/execute", content="not json"), 401, "INVALID_KEY", "X-Engine-Key")
    assert_error(anonymous.get("/nowhere", headers={"X-Engine-Key": KEY + "x"}), 401, "INVALID_KEY", "wrong")
    assert anonymous.get("/tasks", headers={"Authorization": f"bearer {KEY}"}).status_code == 200
    assert_error(engine.http.get("/nowhere"), 404, "NOT_FOUND", "/nowhere")
    assert_error(engine.http.get("/execute"), 405, "METHOD_NOT_ALLOWED", "POST")


def test_a_hash_stands_for_the_key(new_engine):
    engine = new_engine(ENGINE_API_KEY=None, ENGINE_KEY_HASH=hashlib.sha256(KEY.encode()).hexdigest()).start()
    assert engine.http.get("/tasks").status_code == 200
    assert (
        engine.http.get("/tasks", headers={"X-Engine-Key": engine.settings["ENGINE_KEY_HASH"]}).status_code
        == 401
    )


def test_cors_admits_only_the_listed_origins(new_engine):
    engine = new_engine(CORS_ORIGINS="https://app.example, https://other.example/").start()

    def preflight(origin):
        asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-engine-key"}
        return httpx.options(
            f"{engine.url}/execute", headers={"Origin": origin, **asked}, trust_env=False
        ).headers

    assert preflight("https://other.example")["access-control-allow-headers"] == "x-engine-key"
    assert "access-control-allow-origin" not in preflight("https://app.example.evil")
    error = engine.http.get("/nowhere", headers={"Origin": "https://app.example"})
    assert error.headers["access-control-allow-origin"] == "https://app.example"


def test_bad_bodies_get_errors_that_name_the_cause_and_store_nothing(engine, fake):
    def body(**fields):
        return json.dumps({"message": "hi", "task_id": "task", **fields})

    for content, status, cause in [
        ("", 400, "invalid JSON"),
        ('{"message": "hi",', 400, "line 1"),
        ("[]", 400, "object"),
        (b'{"message": "\xff\xfe", "task_id": "task"}', 400, "UTF-8"),
        ("[" * 100_000, 400, "128"),
        (body(message=None), 400, "message"),
        (body(task_id=None), 400, "task_id"),
        (body(message=7), 422, "message"),
        (body(message=" \u200b\n"), 422, "message"),
        (body(task_id="x" * 513), 422, "task_id"),
        (body(approvals="maybe"), 422, "approvals"),
        (body(preapproved="bash"), 422, "preapproved"),
        (body(budget={"max_steps": 0}), 422, "budget.max_steps"),
        (body(agent="nobody"), 422, "nobody"),
        (
            body(media=[{"type": "image", "source": {"media_type": "image/png", "data": "%%"}}]),
            422,
            "media[0].source",
        ),
    ]:
        code = "INVALID_REQUEST" if status == 400 else "VALIDATION_FAILED"
        assert_error(engine.http.post("/execute", content=content), status, code, cause)
    assert engine.http.get("/tasks").json()["tasks"] == []

    fake.queue("Fine.")
    lenient = '\ufeff{"message": "a \\ud83c b", "task_id": "task", "budget": null, "unknown": 1}'
    engine.stream("POST", "/execute", content=lenient).finish().completed()
    assert fake.requests[0].messages[0].texts[0] == "a \ufffd b"


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_body_is_refused(engine, fake, chunked):
    parts = [b" " * MEBIBYTE] * 33
    response = engine.http.post("/execute", content=iter(parts) if chunked else b"".join(parts))
    assert_error(response, 413, "TOO_LARGE", "32 MiB")

    fake.queue("Fine.")
    parts[-2:] = [b'{"message": "hi", "task_id": "task"}']
    engine.stream(
        "POST", "/execute", content=iter(parts) if chunked else b"".join(parts)
    ).finish().completed()


def test_limits_apply_before_the_body_is_sent(engine):
    head = f"POST /execute HTTP/1.1\r\nHost: x\r\nX-Engine-Key: {KEY}\r\n".encode()
    assert (
        raw_exchange(engine, head + b"Expect: 100-continue\r\nContent-Length: 99999999999\r\n\r\n")[0] == 413
    )
    assert raw_exchange(engine, head + b"X-Padding: " + b"x" * 70_000 + b"\r\n\r\n")[0] == 431
    assert raw_exchange(engine, b"\x16\x03\x01 not http\r\n\r\n")[1]["error"] == "INVALID_REQUEST"
    assert engine.http.get("/tasks", headers={"X-Padding": "x" * 60_000}).status_code == 200


def test_an_empty_chunked_body_may_come_byte_by_byte(engine):
    head = f"POST /execute HTTP/1.1\r\nHost: x\r\nX-Engine-Key: {KEY}\r\nTransfer-Encoding: chunked\r\n\r\n"
    with socket.create_connection(("127.0.0.1", engine.port)) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        for part in (head, *"0\r\n\r\n"):
            connection.sendall(part.encode())
            # By the time that this is answered, the part has been read.
            engine.http.get("/health").raise_for_status()
        response = http.client.HTTPResponse(connection)
        response.begin()
        assert json.load(response) == engine.http.post("/execute").json()


def test_a_target_may_hold_what_browsers_and_curl_leave_unencoded(engine, fake):
    fake.queue("One.", "Two.")
    engine.turn("Hello", "wanted", metadata={"folder": "résumé|{1}^"}).completed()
    engine.turn("Hello", "other").completed()
    request = f"GET /tasks?metadata[folder]=résumé|{{1}}^ HTTP/1.0\r\nX-Engine-Key: {KEY}\r\n\r\n"
    status, listed = raw_exchange(engine, request.encode())
    assert (status, [task["task_id"] for task in listed["tasks"]]) == (200, ["wanted"])

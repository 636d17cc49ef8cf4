"""More clients and turns than there are descriptors for, and a request late in a shutdown."""

import signal
import socket
from contextlib import ExitStack, suppress

import httpx

from blackbox.support.engine import KEY, wait_for
from blackbox.support.replies import bash, call, until_exists


def start_with_descriptors(engine, count):
    engine.command = ["prlimit", f"--nofile={count}", *engine.command]
    return engine.start()


def test_clients_past_the_limit_get_a_503_and_the_others_go_on(new_engine, fake):
    engine = start_with_descriptors(new_engine(), 256)
    fake.queue(bash(until_exists("go")), "Done.")
    stream = engine.send("wait")
    stream.until("tool_call")
    with ExitStack() as idle:
        for _ in range(300):
            idle.enter_context(socket.create_connection(("127.0.0.1", engine.port)))
        refused = httpx.get(f"{engine.url}/health", trust_env=False)
        assert (refused.status_code, refused.json()["details"]["reason"]) == (503, "too_many_connections")
        (engine.workspace / "go").touch()
        assert stream.finish().completed().text == "Done."
    wait_for(lambda: httpx.get(f"{engine.url}/health", trust_env=False).is_success)


def test_turns_past_the_limit_get_a_503_and_accepted_ones_finish(new_engine, fake):
    engine = start_with_descriptors(new_engine(), 384)
    slots = 13
    fake.queue(
        *[bash(f"touch {number}; {until_exists('go')}") for number in range(slots)], *["Done."] * slots
    )
    streams = [engine.send("wait", str(number)) for number in range(slots)]
    wait_for(lambda: len(list(engine.workspace.iterdir())) == slots)
    refused = engine.http.post("/execute", json={"task_id": "late", "message": "wait"})
    assert (refused.status_code, refused.json()["details"]["reason"]) == (503, "no_free_slot")

    (engine.workspace / "go").touch()
    for stream in streams:
        assert "error" not in stream.finish().completed().results[0]


def test_deleting_a_waiting_task_does_not_hold_up_a_shutdown(engine, fake):
    fake.queue(call("ask_user", question="Which?"), "Done.")
    stream = engine.send("ask")
    stream.until("hitl_request")
    engine.task()
    with socket.create_connection(("127.0.0.1", engine.port)) as slow:
        # A request whose body never comes keeps the Engine for its last second.
        slow.sendall(f"POST /execute HTTP/1.1\r\nX-Engine-Key: {KEY}\r\n".encode())
        slow.sendall(b"Expect: 100-continue\r\nContent-Length: 9\r\n\r\n")
        assert b"100 Continue" in slow.recv(100)
        engine.process.send_signal(signal.SIGTERM)
        stream.finish()
        # On a slow machine that second may be over.
        with suppress(httpx.TransportError):
            assert engine.http.delete("/tasks/task").status_code == 503
        assert engine.wait() == 0

    engine.start()
    engine.respond("That one.").raise_for_status()
    assert engine.replay().finish().completed().text == "Done."

"""Socket activation, and leaving when nothing runs."""

import http.client
import random
import re
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from blackbox.support import memory
from blackbox.support.activation import SocketUnit, passing
from blackbox.support.engine import PATIENCE, wait_for
from blackbox.support.replies import RISKY, bash, call, until_exists
from fakes.provider import Gate, Reply

IDLE_SECONDS = 0.02


@pytest.fixture
def new_unit(new_engine):
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(
            closing(SocketUnit(new_engine(ENGINE_IDLE_EXIT_SECONDS=IDLE_SECONDS, **settings)))
        )


@pytest.fixture
def unit(new_unit):
    return new_unit()


def wait_until_asleep(unit):
    wait_for(lambda: len(unit.exit_codes) == len(unit.logged("listening")))


def stays_for(unit, work):
    """Returns when the Engine, with no client, has three times declined to leave because of that work."""
    enough = unit.logged("not idle").count({"work": work}) + 3
    wait_for(lambda: unit.logged("not idle").count({"work": work}) >= enough)


def test_the_first_request_starts_it_and_it_leaves_when_idle(unit, fake):
    engine = unit.engine
    wait_for(lambda: (engine.folder / "stderr").exists() and "Listening on" in engine.stderr)
    assert not engine.data.exists()
    fake.queue(bash("env"), "First.", "Second.")

    first = engine.turn("one").completed()
    wait_until_asleep(unit)
    engine.turn("two").completed()
    wait_until_asleep(unit)

    assert unit.exit_codes == [0, 0]
    assert unit.logged("draining") == [{"cause": "idle"}] * 2
    assert unit.logged("listening")[0]["address"] == engine.url
    assert fake.requests[-1].messages[-2].text == "First."
    assert "PATH=" in first.results[0]["output"] and "LISTEN_" not in first.results[0]["output"]


def test_no_request_is_lost_while_it_leaves(unit):
    def write_around_the_deadline(client):
        written = []
        pauses = random.Random(client)
        while len(unit.exit_codes) < 12:
            assert len(written) < 2000, "it does not leave"
            written.append(f"note {len(written)} of client {client}")
            unit.engine.http.post("/memory/episodes", json={"content": written[-1]}).raise_for_status()
            time.sleep(IDLE_SECONDS * pauses.uniform(0.8, 3))
        return written

    with ThreadPoolExecutor() as pool:
        written = sum(pool.map(write_around_the_deadline, range(2)), [])

    assert sorted(episode["content"] for episode in memory.export(unit.engine)["episodes"]) == sorted(written)


def test_a_client_that_is_connected_and_silent_keeps_it(unit):
    with closing(http.client.HTTPConnection(*unit.address, timeout=PATIENCE)) as connection:
        connection.connect()
        wait_for(lambda: unit.logged("listening"))
        for _ in range(2):
            with pytest.raises(subprocess.TimeoutExpired):
                unit.process.wait(IDLE_SECONDS * 10)
            connection.request("GET", "/health")
            assert b'"ok"' in connection.getresponse().read()
    wait_until_asleep(unit)
    assert unit.exit_codes == [0]


def test_a_turn_whose_client_has_gone_keeps_it(unit, fake):
    gate = Gate()
    fake.queue(Reply("Done.", gate=gate))
    unit.engine.send("work").close()

    stays_for(unit, "turn")
    gate.release()
    wait_until_asleep(unit)

    assert unit.engine.replay().finish().phases == ["started", "completed"]


def test_a_call_beside_a_waiting_approval_keeps_it(unit, fake):
    fake.queue(bash(until_exists("go"), RISKY), "Done.")
    stream = unit.engine.send("work")
    stream.until("hitl_request")
    stream.close()

    stays_for(unit, "turn")
    (unit.engine.workspace / "go").touch()
    wait_until_asleep(unit)

    unit.engine.respond("yes").raise_for_status()
    results = unit.engine.replay().finish().completed().results
    assert [result.get("error") for result in results] == [None, None]


def test_a_job_that_outlasts_its_turn_keeps_it(unit, fake):
    fake.queue(call("bash", command=until_exists("go") + "; touch done", background=True), "Started.")
    unit.engine.turn("work").completed()

    stays_for(unit, "job")
    (unit.engine.workspace / "go").touch()
    wait_until_asleep(unit)

    assert (unit.engine.workspace / "done").exists()


def test_the_unread_output_of_a_job_outlasts_an_exit(unit, fake):
    def run(reply, task_id="task"):
        fake.queue(reply, "Done.")
        return unit.engine.turn("work", task_id).completed().results[0]

    started = run(call("bash", command=until_exists("go") + "; echo 3 failed; exit 1", background=True))
    job = re.search(r"job-\w+", started["output"])[0]
    (unit.engine.workspace / "go").touch()
    wait_until_asleep(unit)

    [saved] = re.findall(r"/tmp/\S+txt", run(call("job", action="output", id=job))["output"])
    assert run(bash(f"cat {saved}"))["output"].startswith("3 failed\n[exit code 1]")
    assert run(call("job", action="output", id=job), "other")["error"].startswith("not_found")


def test_a_waiting_approval_survives_any_number_of_exits(unit, fake):
    engine = unit.engine
    (engine.workspace / "build").mkdir()
    fake.queue(bash(RISKY), "Removed.")
    stream = engine.send("clean up")
    request = stream.until("hitl_request")
    stream.close()

    for _ in range(5):
        wait_until_asleep(unit)
        assert [pending["request_id"] for pending in engine.pending()] == [request["request_id"]]
    engine.respond("yes").raise_for_status()

    assert engine.replay().finish().completed().text == "Removed."
    assert not (engine.workspace / "build").exists()


def test_embedding_keeps_it_unless_the_embedder_is_down(new_unit, embedder):
    unit = new_unit(**embedder.env())
    embedder.answering.clear()
    unit.engine.http.post("/memory/episodes", json={"content": "A collie"}).raise_for_status()

    stays_for(unit, "embedding")
    embedder.status = 503
    embedder.answering.set()

    wait_until_asleep(unit)
    assert unit.logged("embedding_failed")


def test_woken_with_no_request_it_runs_the_overdue_batch_and_leaves(new_engine, fake):
    engine = new_engine().start()
    gate = Gate()
    fake.queue("Noted.", Reply('{"summary": "The user has a collie."}', gate=gate))
    engine.turn("I have a collie").completed()
    engine.stop()

    engine.start(LC_BATCH_INTERVAL_HOURS=1e-6, ENGINE_IDLE_EXIT_SECONDS=IDLE_SECONDS)
    wait_for(lambda: [entry["extra"] for entry in engine.log].count({"work": "batch"}) >= 3)
    gate.release()

    assert engine.wait() == 0
    assert [entry["extra"]["tasks"] for entry in engine.log if entry["message"] == "learning_batch"] == [1]


def test_a_signal_ends_the_wait_for_idleness(new_engine):
    engine = new_engine(ENGINE_IDLE_EXIT_SECONDS=3600).start()
    engine.stop()
    assert {"cause": "signal"} in [entry["extra"] for entry in engine.log]


@pytest.mark.parametrize("family, listens", [(socket.AF_UNIX, True), (socket.AF_INET, False)])
def test_another_kind_of_socket_is_refused(new_engine, family, listens):
    engine = new_engine()
    with socket.socket(family) as given:
        if listens:
            given.bind("")
            given.listen()
        options = {"env": engine.environment, "cwd": engine.folder, "timeout": PATIENCE}
        run = subprocess.run(
            passing(given, *engine.command), pass_fds=[given.fileno()], capture_output=True, **options
        )
    assert run.returncode == 1
    assert b"one listening TCP socket" in run.stderr


def test_sockets_meant_for_another_process_are_ignored(new_engine):
    assert new_engine(LISTEN_PID=1, LISTEN_FDS=1).start().http.get("/health").status_code == 200

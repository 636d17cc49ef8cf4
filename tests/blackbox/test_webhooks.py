"""Webhooks: what is announced, and how it is delivered. The receiver verifies every request."""

import json
import sqlite3
from contextlib import closing

from blackbox.support import memory
from blackbox.support.activation import SocketUnit
from blackbox.support.engine import KEY, wait_for
from blackbox.support.operations import stored
from blackbox.support.replies import RISKY, bash, call, until_exists
from blackbox.support.tools import Tools
from blackbox.support.webhooks import delivered, listed, subscribe
from fakes.provider import Gate, HttpError, Reply

OLD_KEY = "b2xkLW9sZC1vbGQtb2xkLW9sZC1vbGQtb2xkLW9sZC0="
NEW_KEY = "bmV3LW5ldy1uZXctbmV3LW5ldy1uZXctbmV3LW5ldy0="
DAY = 86_400_000_000


def ids_of(event):
    return {"task_id": event["task_id"], "turn_id": event["turn_id"], "event_id": str(event.id)}


def types_of(deliveries):
    return [kind for kind, _ in deliveries]


def say(engine, fake, task_id="task"):
    fake.queue("Done.")
    return engine.turn("go", task_id).completed()


def waiting(engine, webhook):
    return engine.http.get(f"/webhooks/{webhook}/deliveries").raise_for_status().json()


def edit_brain(engine, script):
    with closing(sqlite3.connect(engine.data / "brain.sqlite")) as brain:
        brain.executescript(script)


def test_each_end_of_a_turn_and_each_request_is_announced_by_its_ids(engine, fake, receiver):
    subscribe(engine, receiver)
    fake.queue(bash(f"{RISKY} # quokka"), "A quokka.", HttpError(401, "No quokka"), Reply("Q", gate=Gate()))
    stream = engine.send("quokka?")
    request = stream.until("hitl_request")
    engine.respond("yes")
    completed = stream.finish().completed()[-1]
    errored = engine.turn("quokka!")[-2]
    stream = engine.send("quokka.")
    fake.wait_for_requests(4)
    engine.cancel()
    cancelled = stream.finish()[-1]

    of_request = {name: request[name] for name in ("request_id", "kind", "tool_call_id", "expires_at")}
    assert delivered(engine, receiver) == [
        ("request.opened", ids_of(request) | of_request),
        (
            "turn.completed",
            ids_of(completed) | {"message_id": completed["message_id"], "stop_reason": "end_turn"},
        ),
        ("turn.errored", ids_of(errored) | {"error": "LLM_PROVIDER_ERROR"}),
        ("turn.cancelled", ids_of(cancelled)),
    ]
    assert len(receiver.attempts) == 4
    assert not any(b"quokka" in each.body for each in receiver.attempts)
    assert receiver.attempts[0].headers["content-type"] == "application/json"
    [state] = listed(engine)
    assert (state["status"], state["delivered"], state["given_up"]) == ("active", 4, 0)


def test_a_sub_agents_request_is_announced_under_its_task_and_its_end_is_not(engine, fake, receiver):
    subscribe(engine, receiver)
    fake.queue(call("delegate", task="clean"), bash(RISKY), "Cleaned.", "Done.")
    stream = engine.send("go")
    request = stream.until("hitl_request")
    wait_for(lambda: receiver.taken)
    [opened] = [each["data"] for each in receiver.taken.values()]
    engine.respond("yes", opened["task_id"], request_id=opened["request_id"]).raise_for_status()
    stream.finish().completed()

    assert opened["parent_tool_call_id"] == request["parent_tool_call_id"]
    assert types_of(delivered(engine, receiver)) == ["request.opened", "turn.completed"]


def test_a_turn_that_recovery_gives_up_is_announced_and_a_waiting_request_only_once(engine, fake, receiver):
    subscribe(engine, receiver)
    fake.queue(bash(RISKY))
    engine.send("go", "waits").until("hitl_request")
    fake.respond = lambda request: Reply("Never.", gate=Gate())
    engine.send("go", "crashes")
    for count in range(2, 6):
        fake.wait_for_requests(count)
        engine.kill()
        engine.start()
    wait_for(lambda: engine.task("crashes")["status"] == "idle")

    announced = [(kind, data["task_id"]) for kind, data in delivered(engine, receiver)]
    assert announced == [("request.opened", "waits"), ("turn.errored", "crashes")]


def test_the_turn_of_a_deleted_task_is_announced_later_all_the_same(engine, fake, receiver):
    subscribe(engine, receiver, events=["turn.cancelled"])
    receiver.go_down()
    fake.queue(bash(RISKY))
    engine.send("go").until("hitl_request")
    engine.http.delete("/tasks/task").raise_for_status()
    receiver.come_up()
    assert types_of(delivered(engine, receiver)) == ["turn.cancelled"]


def test_a_job_is_announced_however_it_ends(engine, fake, receiver):
    tools = Tools(engine, fake)
    exits, stopped, killed = (tools.start_job(f"{until_exists(name)}; exit 3") for name in "abc")
    subscribe(engine, receiver, events=["job.ended"])
    (engine.workspace / "a").touch()
    wait_for(lambda: receiver.taken)
    engine.http.delete(f"/tasks/task/jobs/{stopped}").raise_for_status()
    for _ in range(2):
        engine.kill()
        engine.start()

    assert delivered(engine, receiver) == [
        ("job.ended", {"task_id": "task", "job_id": exits, "status": "exited", "exit_code": 3}),
        ("job.ended", {"task_id": "task", "job_id": stopped, "status": "stopped", "exit_code": None}),
        ("job.ended", {"task_id": "task", "job_id": killed, "status": "interrupted", "exit_code": None}),
    ]


def test_an_event_is_stored_with_its_delivery_or_not_at_all(engine, fake, receiver):
    subscribe(engine, receiver)
    engine.stop()
    edit_brain(
        engine,
        "CREATE TRIGGER fault BEFORE INSERT ON webhook_deliveries BEGIN SELECT raise(ABORT, 'no'); END",
    )
    fake.respond = "Done."
    assert engine.start().turn("go").phases == ["started"]
    engine.stop()
    edit_brain(engine, "DROP TRIGGER fault")

    engine.start().replay().finish().completed()
    assert types_of(delivered(engine, receiver)) == ["turn.completed"]


def test_a_failure_is_retried_under_the_same_id_and_shown_to_the_operator(engine, fake, new_receiver):
    receiver, elsewhere = new_receiver(), new_receiver()
    webhook = subscribe(engine, receiver)
    receiver.status, receiver.headers = 307, {"Location": elsewhere.url}
    say(engine, fake)
    wait_for(lambda: waiting(engine, webhook)[0]["attempts"])

    [state], [delivery] = listed(engine), waiting(engine, webhook)
    assert (state["status"], state["pending"], state["last_delivered_at"]) == ("failing", 1, None)
    assert state["last_error"] == delivery["last_error"]
    assert "307" in state["last_error"]
    assert (delivery["id"], delivery["payload"]) == (receiver.attempts[0].id, receiver.attempts[0].payload)
    assert "engine_pending_webhook_deliveries 1" in engine.http.get("/metrics").text
    receiver.status = 200
    assert types_of(delivered(engine, receiver)) == ["turn.completed"]

    first, *_, last = receiver.attempts
    assert (first.id, first.body) == (last.id, last.body)
    assert int(first.headers["webhook-timestamp"]) < int(last.headers["webhook-timestamp"])
    assert [(each["status"], each["last_error"]) for each in listed(engine)] == [("active", None)]
    assert len(stored(engine, "webhook_failing")) == 1
    assert elsewhere.attempts == []


def test_a_silent_or_dead_receiver_holds_up_no_turn_and_no_other_receiver(engine, fake, new_receiver):
    silent, dead, sound = receivers = [new_receiver() for _ in range(3)]
    for each in receivers:
        subscribe(engine, each)
    silent.may_answer.clear()
    dead.go_down()
    for _ in range(6):
        say(engine, fake)

    assert len(delivered(engine, sound)) == 6
    assert [each["pending"] for each in listed(engine)] == [6, 6, 0]
    wait_for(lambda: len(silent.attempts) >= 4)
    assert len(silent.attempts) == 4
    silent.may_answer.set()
    dead.come_up()
    assert delivered(engine, silent) == delivered(engine, dead) == delivered(engine, sound)


def test_a_410_disables_the_webhook_for_good_and_no_other(engine, fake, new_receiver):
    gone, other = new_receiver(), new_receiver()
    webhook = subscribe(engine, gone)
    subscribe(engine, other)
    gone.status = 410
    say(engine, fake)
    wait_for(lambda: listed(engine)[0]["status"] == "disabled")
    say(engine, fake)
    assert [each["id"] for each in stored(engine, "webhook_disabled")] == [webhook]
    engine.kill()
    say(engine.start(), fake)

    assert len(delivered(engine, other)) == 3
    state = listed(engine)[0]
    assert (state["status"], state["pending"], state["given_up"], len(gone.attempts)) == ("disabled", 0, 1, 1)


def test_deleting_a_webhook_drops_its_deliveries_and_no_others(engine, fake, new_receiver):
    deleted, kept = new_receiver(), new_receiver()
    ids = [subscribe(engine, each) for each in (deleted, kept)]
    deleted.may_answer.clear()
    kept.status = 503
    say(engine, fake)
    wait_for(lambda: deleted.attempts)
    assert [engine.http.delete(f"/webhooks/{ids[0]}").status_code for _ in range(2)] == [200, 404]
    assert engine.http.get(f"/webhooks/{ids[0]}/deliveries").status_code == 404
    say(engine, fake)
    kept.status = 200
    engine.kill()

    assert len(delivered(engine.start(), kept)) == 2
    assert ([each["id"] for each in listed(engine)], len(deleted.attempts)) == (ids[1:], 1)


def test_only_what_is_old_and_was_tried_often_is_given_up_and_that_is_reported(engine, fake, receiver):
    webhook = subscribe(engine, receiver)
    receiver.status = 500
    for task in ("slept", "restarted", "hopeless"):
        say(engine, fake, task)
    engine.stop()
    edit_brain(
        engine,
        f"""UPDATE webhook_deliveries SET created_at = created_at - {4 * DAY}
            WHERE body NOT LIKE '%restarted%';
            UPDATE webhook_deliveries SET attempts = 100 WHERE body NOT LIKE '%slept%'""",
    )
    receiver.attempts.clear()
    engine.start()
    wait_for(lambda: len({each.id for each in receiver.attempts}) == 3 and listed(engine)[0]["given_up"])

    [report] = stored(engine, "webhook_given_up")
    assert (report["id"], report["task_id"], report["reason"]) == (webhook, "hopeless", "too_old")
    assert [each["payload"]["data"]["task_id"] for each in waiting(engine, webhook)] == ["slept", "restarted"]


def test_a_full_outbox_gives_up_its_oldest_and_reports_it(engine, fake, receiver):
    webhook = subscribe(engine, receiver)
    receiver.may_answer.clear()
    say(engine, fake, "oldest")
    engine.kill()
    edit_brain(
        engine,
        """WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 9999)
           INSERT INTO webhook_deliveries (webhook, id, body, created_at, due_at)
           SELECT webhook, 'copy-' || n, replace(body, 'oldest', 'copy'), created_at, due_at
           FROM copies, webhook_deliveries""",
    )
    assert (listed(engine.start())[0]["pending"], listed(engine)[0]["given_up"]) == (10_000, 0)
    say(engine, fake, "newest")
    wait_for(lambda: listed(engine)[0]["given_up"])

    assert (listed(engine)[0]["pending"], waiting(engine, webhook)[0]["id"]) == (10_000, "copy-1")
    [report] = stored(engine, "webhook_given_up")
    assert (report["task_id"], report["reason"]) == ("oldest", "outbox_full")

    receiver.status = 410
    receiver.may_answer.set()
    wait_for(lambda: listed(engine)[0]["pending"] == 0)
    [state] = listed(engine)
    assert (state["status"], state["delivered"] + state["given_up"]) == ("disabled", 10_001)


def test_it_stays_for_the_first_retries_then_sleeps_and_delivers_when_woken(new_engine, fake, receiver):
    with closing(SocketUnit(new_engine(ENGINE_IDLE_EXIT_SECONDS=0.02))) as unit:
        subscribe(unit.engine, receiver)
        receiver.status = 503
        say(unit.engine, fake)
        assert wait_for(lambda: unit.logged("deliveries wait for the next start")) == [{"pending": 1}]
        assert len(receiver.attempts) > 1
        assert {"work": "webhook"} in unit.logged("not idle")
        wait_for(lambda: len(unit.exit_codes) == len(unit.logged("listening")))
        edit_brain(unit.engine, f"UPDATE webhook_deliveries SET due_at = due_at + {DAY // 24}")

        receiver.status = 200
        unit.engine.http.get("/health").raise_for_status()
        wait_for(lambda: receiver.taken and len(unit.exit_codes) == len(unit.logged("listening")))
        assert len(unit.logged("deliveries wait for the next start")) == 1


def test_an_https_receiver_is_sent_nothing_until_it_is_trusted(engine, fake, new_receiver, certificates):
    receiver = new_receiver(tls=(certificates / "here.pem", certificates / "here.key"))
    subscribe(engine, receiver)
    say(engine, fake)
    assert "certificate" in wait_for(lambda: listed(engine)[0]["last_error"])
    assert receiver.attempts == []
    engine.stop()
    engine.start(SSL_CERT_FILE=certificates / "authority.pem")
    assert types_of(delivered(engine, receiver)) == ["turn.completed"]


def test_a_restored_brain_sends_what_waited_and_announces_what_it_cancels(engine, fake, receiver, tmp_path):
    subscribe(engine, receiver)
    receiver.go_down()
    say(engine, fake)
    fake.queue(Reply("Never.", gate=Gate()))
    engine.send("go")
    fake.wait_for_requests(2)
    (tmp_path / "backup").write_bytes(engine.http.get("/admin/backup").content)
    engine.kill()
    assert engine.cli("restore", tmp_path / "backup").returncode == 0
    receiver.come_up()
    engine.start()
    wait_for(lambda: not engine.running_tasks())
    assert types_of(delivered(engine, receiver)) == ["turn.completed", "turn.cancelled"]


def test_the_secret_is_shown_once_stored_encrypted_and_masked(engine, fake, receiver):
    subscribe(engine, receiver)
    key = receiver.secret.removeprefix("whsec_")
    (engine.workspace / "notes.txt").write_text(f"{receiver.secret}\nor {key}\n")
    for _ in range(2):
        fake.queue(call("read_file", path="notes.txt"), "Read.")
        events = engine.turn(f"Is it {receiver.secret}?").completed()
        assert "REDACTED" in events.results[0]["output"]
        seen = json.dumps([events, fake.requests[-1].body, listed(engine), engine.log])
        assert key[-20:] not in seen and key[:20] not in seen
        engine.kill()
        engine.start()
    assert key.encode() not in memory.brain_bytes(engine)


def test_the_encryption_key_rotates_and_a_wrong_one_loses_nothing(new_engine, fake, receiver):
    engine = new_engine(AD_ENCRYPTION_KEY=OLD_KEY).start()
    subscribe(engine, receiver)
    engine.stop()
    say(engine.start(AD_ENCRYPTION_KEY=NEW_KEY), fake)
    assert [(each["status"], each["pending"]) for each in listed(engine)] == [("locked", 1)]
    engine.stop()
    assert receiver.attempts == []

    assert len(delivered(engine.start(AD_ENCRYPTION_KEY=f"{NEW_KEY},{OLD_KEY}"), receiver)) == 1
    engine.stop()
    say(engine.start(AD_ENCRYPTION_KEY=NEW_KEY), fake)
    assert len(delivered(engine, receiver)) == 2


def test_bad_input_is_refused_with_its_field_and_stores_nothing(engine, receiver):
    address = receiver.url.removeprefix("http://")
    for fields, status in [
        ({"url": None}, 400),
        ({"url": address}, 422),
        ({"url": f"ftp://{address}"}, 422),
        ({"url": f"http://user:password@{address}"}, 422),
        ({"url": receiver.url + "x" * 2048}, 422),
        ({"url": f"{receiver.url}?key={KEY}"}, 403),
        ({"events": []}, 422),
        ({"events": ["turn.completed", "turn.finished"]}, 422),
        ({"events": "turn.completed"}, 422),
    ]:
        response = engine.http.post("/webhooks", json={"url": receiver.url} | fields)
        assert (response.status_code, response.json()["details"]["field"]) == (status, *fields), fields
    assert listed(engine) == []

    statuses = [engine.http.post("/webhooks", json={"url": receiver.url}).status_code for _ in range(21)]
    assert statuses == [200] * 20 + [413]

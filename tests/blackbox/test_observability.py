"""What is stored as events, what is counted, and how an operator reads it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from blackbox.support import memory
from blackbox.support.catalog import reload, write_files
from blackbox.support.engine import KEY, wait_for
from blackbox.support.operations import complaint_of, output_of, query, sql, stored
from blackbox.support.recall import say
from blackbox.support.replies import RISKY, bash, call
from fakes.provider import HttpError, Reply

PROMTOOL = Path(sys.executable).with_name("promtool")


def approved_turn(engine, fake, task_id="task"):
    fake.queue(bash(RISKY), Reply("Done.", input_tokens=700, output_tokens=30))
    stream = engine.send("Clean the build folder.", task_id)
    stream.until("hitl_request")
    engine.respond("yes", task_id)
    return stream.finish().completed()


def samples(engine):
    lines = engine.http.get("/metrics").raise_for_status().text.splitlines()
    pairs = [line.rsplit(" ", 1) for line in lines if not line.startswith("#")]
    return {name: float(value) for name, value in pairs}


def test_a_turn_is_stored_without_its_words_and_survives_a_restart(new_engine, fake):
    engine = new_engine(ENGINE_SLOW_TOOL_SECONDS=0.001, ENGINE_LOG_LEVEL="INFO").start()
    turn_id = approved_turn(engine, fake)[0]["turn_id"]
    engine.stop()
    engine.start()

    events = query(engine, where={"task_id": "task"}, order="asc")["events"]
    assert [event["kind"] for event in events] == [
        *("memory_recall", "model_call", "request_resolved", "permission_decision"),
        *("slow_tool", "tool_call", "model_call", "turn_ended"),
    ]
    assert events[3].items() >= {"tool": "bash", "granted": True, "source": "person"}.items()
    assert events[6].items() >= {"input_tokens": 700, "output_tokens": 30, "outcome": "ok"}.items()
    assert events[7].items() >= {"turn_id": turn_id, "outcome": "completed"}.items()
    assert "build" not in json.dumps(events)
    assert [event["from"] for event in stored(engine, "migration")] == [0]


def test_waiting_for_a_person_does_not_make_a_tool_slow(new_engine, fake):
    engine = new_engine(ENGINE_SLOW_TOOL_SECONDS=0.3, CHANNEL_STATE_TTL_HITL=0.4).start()
    say(engine, fake, "Ask me.", "task", call("ask_user", question="Well?"), "No answer.")
    [asked] = stored(engine, "tool_call")
    assert asked["waited_ms"] > 0
    assert bool(stored(engine, "slow_tool")) == (asked["duration_ms"] - asked["waited_ms"] >= 300)


def test_errors_reloads_batches_and_cache_alerts_are_stored(new_engine, fake, catalog):
    engine = new_engine(CATALOG_DIR=catalog).start()
    reload(engine).raise_for_status()
    write_files(catalog, {"tools/bad.json": "{"})
    reload(engine)
    assert len(stored(engine, "catalog_reload")) == 1
    assert "bad.json" in stored(engine, "catalog_reload_failed")[0]["message"]

    misses = [Reply(calls=call("find", pattern=f"*.{n}").calls, input_tokens=50_000) for n in range(5)]
    say(engine, fake, "go", "costly", *misses, "Done.")
    assert stored(engine, "cache_hit_ratio_alert")[0]["task_id"] == "costly"
    fake.respond = "{}"
    engine.http.post("/admin/learning/run").raise_for_status()
    assert stored(engine, "learning_batch")[0]["tasks"] == 1

    fake.queue(HttpError(400, f"No good, {KEY}"))
    engine.turn("go", "failing")
    [failure] = stored(engine, "turn_failed", level="error", error="LLM_PROVIDER_ERROR")
    assert "No good" in failure["message"]
    assert stored(engine, "turn_ended", task_id="failing")[0]["outcome"] == "errored"
    assert KEY.encode() not in memory.brain_bytes(engine)


def test_a_server_error_is_stored_with_its_request_id(engine, fake):
    fake.queue(HttpError(400, "No good"))
    response = engine.http.post("/rpc", json={"method": "skill.summarizer", "params": {"text": "x"}})
    assert response.status_code == 502
    [event] = stored(engine, "error", request_id=response.headers["X-Request-Id"])
    assert event["message"].startswith("POST /rpc 502")


@pytest.mark.parametrize("way", ["forget", "delete the task"])
def test_an_erasure_reaches_the_errors_that_quote_it(engine, fake, way):
    say(engine, fake, "My password is zebrafinch.", "told")
    fake.queue(HttpError(400, "Cannot parse: zebrafinch"))
    engine.turn("Hello.", "other")
    assert len(query(engine, where={"message": {"contains": "zebrafinch"}})["events"]) == 2

    if way == "forget":
        [hit] = memory.search(engine, "episodes", "zebrafinch")[:1]
        engine.http.delete(f"/memory/episodes/{hit['id']}").raise_for_status()
    else:
        engine.http.delete("/tasks/told").raise_for_status()
        assert query(engine, where={"task_id": "told"})["events"] == []
    assert stored(engine, "turn_failed")[0]["error"] == "LLM_PROVIDER_ERROR"
    events = sql(engine.data / "brain.sqlite", "SELECT * FROM raven_events")
    assert "zebrafinch" not in str(events)


def test_a_deleted_task_leaves_neither_its_id_nor_its_errors_in_the_file(engine, fake):
    fake.queue(HttpError(400, "Cannot parse: zebrafinch"))
    engine.turn("My password is zebrafinch.", "wombat")
    engine.http.delete("/tasks/wombat").raise_for_status()
    query(engine)
    assert not re.search(b"zebrafinch|wombat", memory.brain_bytes(engine))


def test_queries_filter_group_measure_and_page(engine, fake):
    odd = "x'); DROP TABLE raven_events; --"
    for tokens in range(1, 11):
        say(engine, fake, "go", odd if tokens > 8 else "plain", Reply("Fine.", output_tokens=tokens))
    calls = {"kind": "model_call"}

    def outputs(where=(), **body):
        return [
            event["output_tokens"] for event in query(engine, where=calls | dict(where), **body)["events"]
        ]

    assert outputs({"task_id": odd}) == [10, 9]
    assert outputs({"output_tokens": {"gte": 3, "lt": 6, "ne": 4}}, order="asc") == [3, 5]
    assert outputs({"output_tokens": [2, 7], "cost_usd": {"exists": False}}) == [7, 2]
    assert outputs({"task_id": []}) == outputs(until="2000-01-01") == outputs(since="2999-01-01") == []
    assert len(outputs(since="2000-01-01T00:00:00Z", until="2999-01-01")) == 10
    cursor = query(engine, where=calls, limit=6)["next_cursor"]
    assert outputs(cursor=cursor) == [4, 3, 2, 1]
    assert query(engine, where=calls, limit=4, cursor=cursor)["next_cursor"] is None

    measures = ["count", *(f"{name}(output_tokens)" for name in ("sum", "avg", "min", "max", "p50", "p95"))]
    [whole] = query(engine, where=calls, measures=[*measures, "p50(cost_usd)"])["groups"]
    assert list(whole.values()) == [10, 55, 5.5, 1, 10, 5, 10, None]
    first = query(engine, where=calls, group_by=["task_id", "outcome"], limit=1)
    second = query(engine, where=calls, group_by=["task_id"], limit=1, cursor=first["next_cursor"])
    assert first["groups"] == [{"task_id": "plain", "outcome": "ok", "count": 8}]
    assert second == {"groups": [{"task_id": odd, "count": 2}], "next_cursor": None}


def test_a_bad_query_names_its_field(engine):
    for field, body in [
        ("where", {"where": []}),
        ("where.nope", {"where": {"nope": 1}}),
        ("where.duration_ms", {"where": {"duration_ms": "long"}}),
        ("where.kind.like", {"where": {"kind": {"like": "x"}}}),
        ("where.kind", {"where": {"kind": ["x"] * 101}}),
        ("group_by", {"group_by": ["kind; --"]}),
        ("measures", {"measures": ["sum(kind)"]}),
        ("measures", {"measures": ["p100(duration_ms)"]}),
        ("since", {"since": "yesterday"}),
        ("cursor", {"cursor": "-1"}),
        ("limit", {"limit": 1001}),
    ]:
        response = engine.http.post("/observability/query", json=body)
        assert (response.status_code, response.json()["details"]["field"]) == (422, field)


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_usage_adds_up_by_task_model_and_day(engine, fake):
    say(engine, fake, "go", "small", Reply("Fine.", input_tokens=100, output_tokens=10))
    say(engine, fake, "go", "large", Reply("Fine.", input_tokens=9000, output_tokens=500))

    usage = engine.http.get("/usage").json()
    assert usage["total"].items() >= {"calls": 2, "input_tokens": 9100, "output_tokens": 510}.items()
    assert [row["task_id"] for row in usage["by_task"]] == ["large", "small"]
    assert usage["by_task"][0]["cost_usd"] == engine.task("large")["usage"]["cost_usd"] > 0
    assert sum(row["calls"] for row in usage["by_day"]) == usage["by_model"][0]["calls"] == 2
    assert engine.http.get("/usage?task_id=small").json()["total"]["input_tokens"] == 100
    assert engine.http.get("/usage?to=2000-01-01").json()["total"]["calls"] == 0
    assert engine.http.get("/usage?from=soon").json()["details"]["field"] == "from"

    assert json.loads(output_of(engine, "usage", "--json")) == usage
    engine.stop()
    rows = [line.split() for line in output_of(engine, "usage", "--by", "task").splitlines()[1:]]
    assert [(row[1], row[-1]) for row in rows] == [("9000", "large"), ("100", "small"), ("9100", "total")]
    assert "--by" in complaint_of(engine, "usage", "--by", "colour")


def test_a_trace_shows_where_time_and_tokens_went(engine, fake):
    approved_turn(engine, fake)
    fake.queue(HttpError(400, "No \x1b[2J good"))
    engine.turn("Again.")
    wait_for(lambda: len(stored(engine, "turn_ended")) == 2)

    first, second = output_of(engine, "trace", "task").split("\n\n")
    steps = [line.split("|  ")[-1].split()[0] for line in first.splitlines() if "|" in line]
    assert steps == ["memory_recall", "model", "waiting", "permission", "tool", "model"]
    assert "700 in (0 cached), 30 out" in first
    [whole] = re.findall(r"completed after ([\d.]+) s", first)
    parts = re.findall(r"([\d.]+) s", first.split("Time:")[1])
    assert sum(map(float, parts)) == pytest.approx(float(whole))
    assert "errored after" in second
    assert "\x1b" not in second
    assert "no events" in complaint_of(engine, "trace", "unknown")


def test_spans_have_their_parents_across_a_restart(engine, fake):
    fake.queue(call("delegate", task="Clean up."), bash(RISKY), "Cleaned.", "Done.")
    stream = engine.send("go")
    stream.until("hitl_request")
    wait_for(lambda: len(stored(engine, "model_call")) == 2)
    engine.kill()
    stream.close()
    engine.start().respond("yes")
    engine.replay().finish().completed()
    [turn] = wait_for(lambda: stored(engine, "turn_ended"))

    calls = {span["tool"]: span for span in stored(engine, "tool_call")}
    assert "parent_span_id" not in turn
    assert calls["delegate"]["parent_span_id"] == turn["span_id"]
    [sub_agent] = stored(engine, "sub_agent")
    assert sub_agent["parent_span_id"] == calls["delegate"]["span_id"]
    assert calls["bash"]["parent_span_id"] == sub_agent["span_id"]
    for kind in "permission_decision", "request_resolved":
        assert [span["parent_span_id"] for span in stored(engine, kind)] == [calls["bash"]["span_id"]]
    parents = [span["parent_span_id"] for span in stored(engine, "model_call")]
    assert sorted(parents) == sorted([turn["span_id"], sub_agent["span_id"]] * 2)
    trace = output_of(engine, "trace", "task")
    assert "|  tool delegate" in trace and "|    tool bash" in trace and "|    waiting" in trace


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_promtool_accepts_the_metrics(engine, fake):
    approved_turn(engine, fake)
    say(engine, fake, "go", "odd", agent={"system_prompt": "Hi.", "tools": [], "model": 'a"b\\c'})
    engine.task()
    engine.http.get("/tasks/unknown")

    text = engine.http.get("/metrics").text
    checked = subprocess.run([PROMTOOL, "check", "metrics"], input=text, capture_output=True, text=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
    expected = {
        'engine_turns_total{outcome="completed"}': 2,
        'engine_tool_calls_total{outcome="ok",tool="bash"}': 1,
        'engine_permission_decisions_total{outcome="granted",source="person"}': 1,
        'engine_http_requests_total{method="GET",route="/tasks/{id}",status="200"}': 1,
        'engine_http_requests_total{method="GET",route="/tasks/{id}",status="404"}': 1,
        'engine_subsystem_ok{subsystem="database"}': 1,
        "engine_open_turns": 0,
    }
    assert samples(engine).items() >= expected.items()


def test_holds_of_the_event_loop_are_measured(engine, fake):
    before = samples(engine)
    say(engine, fake, "Hello", "task")
    after = samples(engine)
    count, total = "engine_event_loop_hold_seconds_count", "engine_event_loop_hold_seconds_sum"
    longest = 'engine_event_loop_longest_hold_seconds{window="%s"}'
    assert after[count] > before[count]
    assert 0 < after[longest % "scrape"] < after[total] - before[total]
    assert after[longest % "scrape"] <= after[longest % "minute"]


def test_labels_are_bounded(engine, fake):
    for number in range(53):
        say(
            engine,
            fake,
            "go",
            f"t{number}",
            agent={"system_prompt": "Hi.", "tools": [], "model": f"m{number}"},
        )
    calls = {name: count for name, count in samples(engine).items() if "model_calls_total" in name}
    assert len(calls) == 51
    assert [count for name, count in calls.items() if 'model="other"' in name] == [3]


def test_an_answer_that_is_remembered_is_not_audited_as_a_new_one(engine, fake):
    fake.queue(call("bash", command="rm -rf build"), call("bash", command="rm -rf build"), "Done.")
    stream = engine.send("go")
    stream.until("hitl_request")
    engine.respond("yes")
    stream.finish().completed()

    decisions = query(engine, where={"kind": "permission_decision"}, order="asc")["events"]
    assert [decision["source"] for decision in decisions] == ["person", "remembered"]

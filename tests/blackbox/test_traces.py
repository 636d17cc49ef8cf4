import json
from contextlib import closing

import pytest

from blackbox.support.catalog import rpc, write_files
from blackbox.support.engine import KEY, wait_for
from blackbox.support.erasure import files_with, forget_message
from blackbox.support.replies import RISKY, bash, by_first_message, call, delegate, until_exists
from fakes.collector import FakeCollector
from fakes.provider import Gate, HttpError, Reply

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
CALLER = "00f067aa0ba902b7"
SAMPLED = {"traceparent": f"00-{TRACE}-{CALLER}-01"}
CONTENT = {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true"}
# Nothing is then sent before the Engine stops.
AT_EXIT = {"OTEL_BSP_SCHEDULE_DELAY": 3_600_000}


@pytest.fixture
def collector():
    with closing(FakeCollector()) as server:
        yield server


@pytest.fixture
def traced(collector, new_engine):
    defaults = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_BSP_SCHEDULE_DELAY": 5}
    return lambda **settings: new_engine(**defaults | settings).start()


def tree(collector, parent_id=CALLER):
    """The spans below one, oldest first, each as its operation and its tool."""
    below = [span for span in collector.spans if span.parent_id == parent_id and span.name != "recall_memory"]
    below.sort(key=lambda span: span.message.start_time_unix_nano)
    names = [span.name if "tool" in span.name else span.name.split()[0] for span in below]
    return [(name, tree(collector, span.id)) for name, span in zip(names, below, strict=True)]


def assert_one_whole_trace(collector):
    ids = [span.id for span in collector.spans]
    assert len(ids) == len(set(ids))
    assert {span.trace_id for span in collector.spans} == {TRACE}
    assert [span.parent_id for span in collector.spans if span.parent_id not in ids] == [CALLER]


def warnings(engine):
    return [entry["message"] for entry in engine.log if entry["level"] == "WARNING"]


CHAT = ("chat", [])


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
@pytest.mark.parametrize("protocol", ["protobuf", "json"])
def test_a_turn_continues_its_callers_trace_and_each_sub_agent_nests_under_its_call(
    traced, fake, collector, protocol
):
    fake.respond = by_first_message(
        go=[delegate("reader", "lister"), "Done."],
        reader=[call("read_file", path="missing"), "Read."],
        lister=[bash("ls"), "Listed."],
    )
    engine = traced(
        OTEL_EXPORTER_OTLP_PROTOCOL=f"http/{protocol}",
        OTEL_SERVICE_NAME="support",
        OTEL_RESOURCE_ATTRIBUTES="customer=a%2Cb, service.name=other",
        OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20key-of-the-collector",
    )
    events = engine.turn("go", headers=SAMPLED | {"tracestate": "vendor=1"}).completed()
    engine.stop()

    assert_one_whole_trace(collector)
    agents = [
        ("execute_tool delegate", [("invoke_agent", [CHAT, (f"execute_tool {tool}", []), CHAT])])
        for tool in ("read_file", "bash")
    ]
    assert tree(collector) == [("invoke_agent", [CHAT, *agents, CHAT])]
    assert {span.attributes["gen_ai.tool.call.id"] for span in collector.named("execute_tool")} == {
        event["tool_call_id"] for event in events.of("tool_call")
    }
    [failed] = [span for span in collector.spans if span.message.status.code == 2]
    assert (failed.name, failed.attributes["error.type"]) == ("execute_tool read_file", "not_found")
    chats = [span.attributes for span in collector.named(f"chat {fake.requests[0].model}")]
    assert sum(chat["gen_ai.usage.input_tokens"] for chat in chats) == sum(
        r.input_tokens for r in fake.requests
    )
    assert (chats[0]["gen_ai.provider.name"], chats[0]["gen_ai.response.finish_reasons"]) == (
        "anthropic",
        ["tool_call"],
    )
    assert "gen_ai.usage.cache_creation.input_tokens" in chats[0]
    for span in collector.spans:
        assert (span.attributes["gen_ai.conversation.id"], span.message.trace_state) == ("task", "vendor=1")
        assert span.attributes["gen_ai.operation.name"] == span.name.split()[0]
        assert (span.resource["service.name"], span.resource["customer"]) == ("support", "a,b")
    path, headers, _ = collector.requests[0]
    assert (path, headers["Authorization"]) == ("/v1/traces", "Bearer key-of-the-collector")
    assert headers["Content-Type"].endswith(protocol)


def test_a_turn_that_is_killed_again_and_again_is_one_trace(traced, fake, collector):
    gate = Gate()
    fake.queue(delegate("Clean up."), Reply("Lost.", gate=gate), bash(RISKY))
    fake.queue(bash(f"touch began; {until_exists('never')}"), "Cleaned.", "Done.")
    engine = traced(**AT_EXIT)
    engine.send("go", headers=SAMPLED).close()
    gate.wait_reached()
    engine.kill()
    wait_for(engine.start().pending)
    engine.kill()
    engine.start().respond("yes").raise_for_status()
    wait_for((engine.workspace / "began").exists)
    engine.kill()
    engine.start().replay().finish().completed()
    engine.kill()
    engine.start().stop()

    assert_one_whole_trace(collector)
    asked = ("execute_tool bash", [("wait_for_answer", []), ("decide_permission", [])])
    agent = ("invoke_agent", [CHAT, CHAT, asked, CHAT, ("execute_tool bash", []), CHAT])
    assert tree(collector) == [("invoke_agent", [CHAT, ("execute_tool delegate", [agent]), CHAT])]
    errors = [span.attributes["error.type"] for span in collector.spans if "error.type" in span.attributes]
    assert errors == ["interrupted", "outcome_unknown"]


def test_refused_and_cancelled_calls_and_rpc_leave_no_orphan(traced, fake, collector):
    fake.queue(call("no_such_tool"), bash(f"echo {KEY}"), bash(RISKY), bash("rm -rf other"))
    engine = traced()
    stream = engine.send("go", headers=SAMPLED)
    stream.until("hitl_request")
    engine.respond("no")
    stream.until("hitl_request")
    engine.cancel()
    stream.finish()
    [turn] = wait_for(lambda: collector.named("invoke_agent"))
    assert_one_whole_trace(collector)
    assert turn.attributes["engine.outcome"] == "cancelled"
    errors = [span.attributes["error.type"] for span in collector.named("execute_tool")]
    assert errors == ["unknown_tool", "permission_denied", "permission_denied", "cancelled"]

    collector.spans.clear()
    engine.http.headers.update(SAMPLED)
    assert rpc(engine, "tool.bash", command=RISKY).status_code == 403
    engine.stop()
    assert tree(collector) == [("execute_tool bash", [("decide_permission", [])])]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (
            "/ag-ui",
            {"threadId": "t", "runId": "r", "messages": [{"id": "m", "role": "user", "content": "Hi."}]},
        ),
        (
            "/ai-sdk/chat",
            {
                "id": "t",
                "trigger": "submit-message",
                "messages": [{"id": "m", "role": "user", "parts": [{"type": "text", "text": "Hi."}]}],
            },
        ),
    ],
)
def test_the_routes_for_front_ends_continue_a_trace_too(traced, fake, collector, path, body):
    fake.queue("Hello.")
    engine = traced()
    engine.http.post(path, json=body, headers=SAMPLED).raise_for_status()
    engine.stop()
    assert tree(collector) == [("invoke_agent", [CHAT])]


def test_a_malformed_traceparent_is_ignored(traced, fake, collector):
    malformed = [
        "nonsense",
        f"00-{'0' * 32}-{CALLER}-01",
        f"00-{TRACE}-{'0' * 16}-01",
        f"00-{TRACE.upper()}-{CALLER}-01",
        f"ff-{TRACE}-{CALLER}-01",
        f"00-{TRACE}-{CALLER}-01-more",
        f"00-{TRACE}-{CALLER}-1",
    ]
    fake.respond = "Hello."
    engine = traced()
    for header in [*malformed, f"01-{TRACE}-{CALLER}-03-more"]:
        engine.turn("hi", headers={"traceparent": header, "tracestate": "vendor=1"}).completed()
    engine.stop()

    *own, continued = collector.named("invoke_agent")
    assert len({span.trace_id for span in own} - {TRACE}) == len(malformed)
    assert {(span.parent_id, span.message.trace_state) for span in own} == {("", "")}
    assert (continued.trace_id, continued.parent_id) == (TRACE, CALLER)


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ({}, {"alone", "low", "high"}),
        ({"OTEL_TRACES_SAMPLER": "always_on"}, {"alone", "low", "high", "unsampled"}),
        ({"OTEL_TRACES_SAMPLER": "parentbased_always_off"}, {"low", "high"}),
        ({"OTEL_TRACES_SAMPLER": "traceidratio", "OTEL_TRACES_SAMPLER_ARG": 1e-9}, {"high"}),
        ({"OTEL_SDK_DISABLED": "TRUE", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, set()),
        ({"OTEL_TRACES_EXPORTER": "none"}, set()),
    ],
)
def test_the_sampler_chooses_whole_traces(traced, fake, collector, settings, sent):
    fake.respond = "Hello."
    engine = traced(**settings)
    engine.turn("hi", "alone").completed()
    for task, trace, flags in [("low", TRACE, "01"), ("high", "f" * 32, "01"), ("unsampled", TRACE, "00")]:
        engine.turn("hi", task, headers={"traceparent": f"00-{trace}-{CALLER}-{flags}"}).completed()
    engine.stop()
    for name in "invoke_agent", "chat":
        assert {span.attributes["gen_ai.conversation.id"] for span in collector.named(name)} == sent


def test_content_is_left_out_by_default(traced, fake, collector):
    fake.queue(
        bash("echo walrus; exit 1"), call("read_file", path="walrus"), HttpError(400, "No walrus, please.")
    )
    engine = traced()
    assert (
        "walrus"
        in engine.turn("A walrus.", agent={"system_prompt": "Be a walrus.", "tools": ["*"]}).error["message"]
    )
    engine.stop()
    assert collector.named("invoke_agent")[0].attributes["error.type"] == "LLM_PROVIDER_ERROR"
    assert b"walrus" not in collector.bytes


def test_content_is_masked_when_it_is_on(traced, fake, collector):
    password, header = "hV7r2Qx9LmW4zT8c", "key-of-the-collector"
    fake.queue(bash("cat config"), bash(f"echo {password}"), f"It is {password}.")
    engine = traced(
        **CONTENT, OTEL_EXPORTER_OTLP_HEADERS=f"Authorization=Bearer {header},x-dataset=walrus-keepers"
    )
    write_files(engine.workspace, {"config": f"walrus-keepers {header} {KEY}\npassword={password}\n"})
    engine.turn("Read it.").completed()
    engine.stop()

    assert [secret for secret in (password, header, KEY) if secret.encode() in collector.bytes] == []
    assert header not in fake.requests[-1].raw.decode()
    tool = collector.named("execute_tool")[0].attributes
    assert json.loads(tool["gen_ai.tool.call.arguments"]) == {"command": "cat config"}
    assert tool["gen_ai.tool.call.result"].startswith("walrus-keepers [REDACTED")
    chat = collector.named("chat")[-1].attributes
    sent = json.loads(chat["gen_ai.input.messages"])
    assert [message["role"] for message in sent] == ["user", "assistant", "tool", "assistant", "tool"]
    assert sent[0]["parts"][0] == {"type": "text", "content": "Read it."}
    assert json.loads(chat["gen_ai.system_instructions"])[0]["content"] == fake.requests[-1].system
    [answer] = json.loads(collector.named("invoke_agent")[0].attributes["gen_ai.output.messages"])
    assert answer["parts"][0]["content"].startswith("It is [REDACTED")


@pytest.mark.parametrize("deletes_task", [False, True])
def test_what_is_erased_before_it_is_sent_is_never_sent(traced, fake, collector, deletes_task):
    fake.queue("A walrus, then.", "Hello, narwhal.")
    engine = traced(**CONTENT, **AT_EXIT)
    engine.turn("My pet is a walrus.", "pet-talk").completed()
    if deletes_task:
        engine.http.delete("/tasks/pet-talk").raise_for_status()
    else:
        forget_message(engine, "My pet")
    assert files_with(engine, "walrus") == []
    engine.turn("Hi.", "later").completed()
    engine.stop()

    assert b"walrus" not in collector.bytes and b"narwhal" in collector.bytes
    assert (b"pet-talk" in collector.bytes) != deletes_task
    assert [span.attributes.get("engine.content_dropped") for span in collector.named("chat")] == [True, None]


def test_a_silent_collector_holds_up_neither_turns_nor_the_exit_and_gets_the_newest_later(
    traced, fake, collector
):
    collector.status = None
    fake.respond = "Hello."
    engine = traced(
        OTEL_EXPORTER_OTLP_TIMEOUT=3_600_000, OTEL_BSP_MAX_QUEUE_SIZE=6, OTEL_BSP_MAX_EXPORT_BATCH_SIZE=2
    )
    for number in range(5):
        engine.turn("Name a colour", f"task{number}").completed()
        wait_for(lambda: collector.requests)
    engine.stop()

    collector.status = 200
    engine.start().stop()
    assert [span.attributes["gen_ai.conversation.id"] for span in collector.spans] == ["task3"] * 3 + [
        "task4"
    ] * 3


def test_an_outage_is_logged_once_and_loses_nothing_and_a_refusal_is_not_sent_again(traced, fake, collector):
    collector.status = 503
    fake.respond = "Hello."
    engine = traced()
    engine.turn("hi", headers=SAMPLED).completed()
    wait_for(lambda: len(collector.requests) >= 3)
    collector.status = 200
    wait_for(lambda: collector.named("invoke_agent"))
    assert tree(collector) == [("invoke_agent", [CHAT])]
    engine.stop()
    assert warnings(engine) == ["the collector takes no spans, so they are kept for later"]

    for collector.status, collector.rejects, protocol, logged in [
        (400, 0, "http/protobuf", "refused 3 spans"),
        (200, 1, "http/protobuf", "rejected 1 of 3"),
        (200, 2, "http/json", "rejected 2 of 3"),
    ]:
        engine.start(**AT_EXIT, OTEL_EXPORTER_OTLP_PROTOCOL=protocol).turn("Name a colour").completed()
        engine.stop()
        assert logged in warnings(engine)[-1]


def test_an_idle_exit_sends_what_waits(traced, fake, collector):
    fake.respond = "Hello."
    engine = traced(
        **AT_EXIT, ENGINE_IDLE_EXIT_SECONDS=1, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=f"{collector.url}/own/"
    )
    engine.turn("hi", headers=SAMPLED).completed()
    engine.http.close()
    assert engine.wait() == 0
    assert (collector.requests[0][0], tree(collector)) == ("/own/", [("invoke_agent", [CHAT])])


@pytest.mark.parametrize(
    ("settings", "is_sent"),
    [
        ({"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, False),
        (
            {
                "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "collector:4317",
                "OTEL_EXPORTER_OTLP_HEADERS": "a-secret",
            },
            False,
        ),
        ({"OTEL_TRACES_EXPORTER": "zipkin"}, False),
        (
            {
                "OTEL_RESOURCE_ATTRIBUTES": "share=100%",
                "OTEL_TRACES_SAMPLER": "xray",
                "OTEL_BSP_SCHEDULE_DELAY": "5s",
                "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
                "OTEL_PROPAGATORS": "b3",
            },
            True,
        ),
    ],
)
def test_settings_that_cannot_be_honoured_are_reported_and_the_engine_runs(
    traced, fake, collector, settings, is_sent
):
    fake.queue("Hello.")
    engine = traced(**{"OTEL_LOGS_EXPORTER": "none", "OTEL_TRACES_EXPORTER": "console,otlp"} | settings)
    engine.turn("hi").completed()
    engine.stop()

    assert bool(collector.requests) == is_sent
    assert {text.split()[0] for text in warnings(engine)} == set(settings)
    assert all(("no traces" in text) != is_sent and "a-secret" not in text for text in warnings(engine))

"""What a program acts on is delivered as it was made. Only the Engine's own credentials are masked in it."""

import json
from random import Random

import pytest

from blackbox.support.catalog import create_skill, listed, put_tool, rpc
from blackbox.support.engine import KEY
from blackbox.support.memory import export, post
from blackbox.support.replies import call
from blackbox.support.secrets import secret_like_text

SEEDS = pytest.mark.parametrize("seed", range(3))
ROUNDS = 5


def payloads(seed):
    random = Random(seed)
    for _ in range(ROUNDS):
        text, name = secret_like_text(random), secret_like_text(random)
        yield {"text": text, "password": f"Tr0ub4dor&{random.random()}", "nested": [{name: text}]}


def stored_inputs(engine):
    blocks = [block for message in engine.task()["messages"] for block in message["content"]]
    return [block["input"] for block in blocks if block["type"] == "tool_use"]


@SEEDS
@pytest.mark.parametrize("asks", [False, True])
def test_a_client_tool_gets_its_input_exactly(engine, fake, seed, asks):
    put_tool(engine, "act", "client", requires_permission=asks).raise_for_status()
    for payload in payloads(seed):
        fake.queue(call("act", **payload), "Done.")
        stream = engine.send("go")
        assert stream.until("tool_call")["input"] == payload
        for answer in ["yes"] * asks + [payload["text"]]:
            assert stream.until("hitl_request")["input"] == payload
            assert engine.pending()[0]["input"] == payload
            engine.respond(answer).raise_for_status()
        stream.finish().completed()
    assert stored_inputs(engine) == list(payloads(seed))


def test_a_waiting_input_is_still_exact_after_a_crash(engine, fake):
    payload = next(payloads(9))
    put_tool(engine, "act", "client", requires_permission=True).raise_for_status()
    fake.queue(call("act", **payload))
    request = engine.send("go").until("hitl_request")
    engine.kill()

    [pending] = engine.start().pending()
    assert (pending["request_id"], pending["input"]) == (request["request_id"], payload)


@SEEDS
def test_a_tool_that_the_client_only_reads_gets_its_input_exactly(engine, fake, seed):
    put_tool(engine, "show").raise_for_status()
    for payload in payloads(seed):
        fake.queue(call("show", **payload), "Done.")
        assert engine.turn("go").completed().of("tool_call")[0]["input"] == payload
    assert [event["input"] for event in engine.replay().finish().of("tool_call")] == list(payloads(seed))


@SEEDS
def test_structured_output_is_exact(engine, fake, seed):
    for payload in payloads(seed):
        fake.queue(json.dumps(payload))
        assert engine.turn("go", output_schema={"type": "object"}).completed()[-1]["output"] == payload


@SEEDS
def test_rpc_and_files_are_exact(engine, seed):
    for number, payload in enumerate(payloads(seed)):
        text, path = payload["text"], f"note{number}"
        rpc(engine, "tool.write_file", path=path, content=text).raise_for_status()
        assert engine.http.get("/files", params={"path": path}).content == text.encode()
        assert rpc(engine, "tool.read_file", path=path).json() == {"result": text}


@SEEDS
def test_definitions_are_exact_also_through_a_bundle(new_engine, seed):
    source, target = new_engine().start(), new_engine().start()
    scripts = {f"run{number}.sh": payload["text"] for number, payload in enumerate(payloads(seed))}
    scripts["db.sh"] = "psql postgres://postgres:postgres@db"
    schema = {"type": "object", "properties": {"dsn": {"default": scripts["run0.sh"]}}}

    assert create_skill(source, "deploy", scripts=scripts).json()["scripts"] == scripts
    assert put_tool(source, "query", input_schema=schema).json()["input_schema"] == schema
    assert listed(source, "/tools")["query"]["input_schema"] == schema
    post(target, "import", export(source))
    assert target.http.get("/skills/deploy").json()["scripts"] == scripts


def test_the_engines_credentials_are_masked_even_in_a_payload(engine, fake):
    put_tool(engine, "show").raise_for_status()
    fake.queue(call("show", text=f"a {KEY}"), json.dumps({"text": f"b {KEY}"}))
    events = engine.turn("go", output_schema={"type": "object"}).completed()

    assert events.of("tool_call")[0]["input"] == {"text": "a [REDACTED:engine-credential]"}
    assert events[-1]["output"] == {"text": "b [REDACTED:engine-credential]"}

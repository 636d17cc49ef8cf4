"""Inputs, replies and results so large that workers handle them. They must behave as small ones do."""

import base64
import json

import pytest

from blackbox.support.connectors import EVERY_WAY, Assets
from blackbox.support.images import png
from blackbox.support.policy import outcome_of
from blackbox.support.replies import bash, call, delegate
from fakes.provider import PROVIDERS, Call, Reply

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"
FILLER = 'Žluťoučký "kůň" ran.\n' * 4000
TEXT = f"{FILLER}{TOKEN}\n{FILLER}"


def assert_masked(shown):
    before, mask, after = shown[: len(FILLER)], shown[len(FILLER) : -len(FILLER)], shown[-len(FILLER) :]
    assert (before == FILLER, mask.startswith("[REDACTED:"), after == FILLER) == (True, True, True)


@pytest.fixture
def engine(new_engine):
    return new_engine(LLM_CONTEXT_WINDOW=1_000_000).start()


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_a_large_write_is_exact_on_disk_and_masked_in_its_events(engine, fake):
    fake.queue(call("write_file", path="big.txt", content=TEXT), "Done.")
    events = engine.turn("go").completed()

    assert (engine.workspace / "big.txt").read_text() == TEXT == fake.requests[1].calls[0].input["content"]
    [called] = events.of("tool_call")
    assert_masked(called["input"]["content"])
    assert (
        json.loads("".join(each["partial_json"] for each in events.of("tool_input_delta"))) == called["input"]
    )
    assert engine.replay(last_event_id=events.ids[0]).finish() == events[1:]


@pytest.mark.parametrize("is_delegated", [False, True])
def test_a_large_call_that_waits_outlasts_a_crash(engine, fake, is_delegated):
    replies = [call("write_file", path="big.txt", content=TEXT), "Done."]
    fake.queue(*([delegate("Write"), *replies, "Done."] if is_delegated else replies))
    stream = engine.send("go", permissions={"ask": ["write_file"]})
    assert_masked(stream.until("hitl_request")["input"]["content"])
    waiting = engine.pending()
    engine.kill_and_restart()
    stream.close()

    assert engine.pending() == waiting and TOKEN not in json.dumps(waiting)
    engine.respond("yes").raise_for_status()
    engine.replay().finish().completed()
    assert (engine.workspace / "big.txt").read_text() == TEXT


def test_a_large_edit_is_checked_and_then_written(engine, fake):
    fake.queue(call("write_file", path="big.txt", content="small"), "Done.")
    stream = engine.send("go", permissions={"ask": ["write_file"]})
    stream.until("hitl_request")
    too_large = {"path": "big.txt", "content": "a" * 2**20}
    for unfit in ({"path": "big.txt", "content": FILLER + fake.api_key}, {"content": FILLER}, too_large):
        assert engine.respond("yes", input=unfit).json()["details"]["field"] == "input"
    engine.respond("yes", input={"path": "big.txt", "content": TEXT}).raise_for_status()
    events = stream.finish().completed()

    assert (engine.workspace / "big.txt").read_text() == TEXT
    assert_masked(events.of("hitl_resolved")[0]["input"]["content"])
    assert engine.replay(last_event_id=events.ids[0]).finish() == events[1:]


@pytest.mark.parametrize("as_call", [True, False])
def test_a_large_structured_output_is_checked_and_ends_the_turn(engine, fake, as_call):
    def reply(output):
        return call("submit_output", **output) if as_call else json.dumps(output)

    rows = [{"number": number} for number in range(5000)]
    schema = {"type": "object", "properties": {"rows": {"type": "array", "items": {"type": "object"}}}}
    write = call("write_file", path="a.txt", content="a")
    fake.queue(write, reply({"rows": [*rows, "unfit"]}), reply({"rows": rows}))
    events = engine.turn("go", output_schema=schema).completed()

    assert events[-1]["output"] == {"rows": rows}
    assert events[-1]["files_changed"] == [str(engine.workspace / "a.txt")]
    engine.kill_and_restart()
    assert engine.replay(last_event_id=events.ids[0]).finish() == events[1:]


def test_a_credential_at_the_end_of_a_large_input_stops_the_call(engine, fake):
    fake.queue(call("write_file", path="big.txt", content=FILLER + fake.api_key), "Done.")
    events = engine.turn("go").completed()
    assert events.results[0]["error"].startswith("permission_denied")
    assert fake.api_key not in json.dumps(events) and not (engine.workspace / "big.txt").exists()


def test_a_sub_agents_large_call_and_report_reach_its_parent(engine, fake):
    write = call("write_file", path="big.txt", content=TEXT)
    fake.queue(delegate("Write"), write, TEXT, "Done.")
    events = engine.turn("go").completed()

    outer, inner = events.of("tool_call")
    assert inner["parent_tool_call_id"] == outer["tool_call_id"] and events.text == "Done."
    assert_masked(inner["input"]["content"])
    assert engine.replay(last_event_id=events.ids[0]).finish() == events[1:]


def test_large_and_small_results_keep_their_order(engine, fake):
    calls = [
        Call("own"),
        Call("find"),
        Call("write_file", {"path": "big.txt", "content": FILLER}),
        Call("own"),
    ]
    fake.queue(Reply(calls=calls), "Done.")
    stream = engine.send("go", client_tools=[{"name": "own"}])
    for answer in (TEXT + fake.api_key, "small"):
        stream.until("hitl_request")
        engine.respond(answer).raise_for_status()
    events = stream.finish().completed()

    assert [each["tool_call_id"] for each in events.results] == [each.id for each in fake.requests[1].calls]
    masked_key = "[REDACTED:engine-credential]"
    assert fake.requests[1].results[0].text == TEXT + masked_key
    assert_masked(events.of("hitl_resolved")[0]["answer"].removesuffix(masked_key))
    assert_masked(events.results[0]["output"].removesuffix(masked_key))


def test_a_clients_result_may_have_large_images_but_only_so_much_text(engine, fake):
    data = base64.b64encode(png(400, 400, seed=1)).decode()
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
    fake.queue(Reply(calls=[Call("own"), Call("own")]), "Done.")
    stream = engine.send("go", client_tools=[{"name": "own"}])
    stream.until("hitl_request")
    assert "4 MiB" in engine.respond("a" * (4 * 2**20 + 1)).json()["message"]
    engine.respond("Here.", content_blocks=[image]).raise_for_status()
    stream.until("hitl_request")
    engine.kill_and_restart()
    stream.close()

    engine.respond("And no more.").raise_for_status()
    engine.replay().finish().completed()
    assert [media.data for media in fake.requests[1].media] == [data]


@EVERY_WAY
def test_a_connectors_large_result_keeps_its_ends(engine, fake, new_mcp, transport, era):
    assets = Assets(engine, fake)
    assets.connect(new_mcp(transport, era).entry)
    output = assets.output("echo", value=f"first {FILLER} last")
    assert output.startswith("first Ž") and output.endswith(" last") and "bytes omitted" in output


def test_a_long_script_meets_the_one_rule_among_many_that_is_about_it(engine, fake):
    script = "".join(f"echo {number}\n" for number in range(500))
    rules = {"deny": [*(f"Bash(tool{number} *)" for number in range(200)), "Bash(git push *)"]}
    assert outcome_of(engine, fake, bash(script), "plain", permissions=rules) == "ran"
    for task, line in enumerate(["/usr/bin/GIT -C . push", "git-push", "gi? push", '"$(cat name)" push']):
        assert outcome_of(engine, fake, bash(script + line), f"task{task}", permissions=rules) == "denied"

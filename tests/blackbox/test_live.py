"""`tool_output` and `tool_input_delta`, and terminal output as the model gets it."""

import json
import random
from pathlib import Path

import pytest

from blackbox.support.engine import KEY
from blackbox.support.erasure import MARK, files_with, forget_message
from blackbox.support.policy import command, on, printing, specific, write_hooks
from blackbox.support.replies import bash, call, until_exists
from blackbox.support.secrets import private_key
from blackbox.support.tools import Tools
from fakes.provider import PROVIDERS, Call, Gate, Reply, StreamError

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def printed(events, stream="stdout"):
    return "".join(event["chunk"] for event in events.of("tool_output") if event["stream"] == stream)


def written(events, call_id):
    deltas = events.of("tool_input_delta")
    return "".join(delta["partial_json"] for delta in deltas if delta["tool_call_id"] == call_id)


def run_in_steps(engine, fake, *steps, message="go"):
    """Each step but the last must show something, and the next waits until the client has seen that."""
    script = "".join(f"{step}\n{until_exists(f'go{number}')}\n" for number, step in enumerate(steps[:-1]))
    (engine.workspace / "steps.sh").write_text(script + steps[-1])
    fake.queue(bash("bash steps.sh"), "Done.")
    stream = engine.send(message)
    for number in range(len(steps) - 1):
        stream.until("tool_output")
        (engine.workspace / f"go{number}").touch()
    return stream.finish().completed()


def test_output_arrives_while_the_command_runs_and_is_replayed(engine, fake):
    events = run_in_steps(
        engine,
        fake,
        r"printf 'one\n\342\202'",
        r"printf '\254 1%%'",
        r"printf '\r€ 2%%\n\377\0'; echo no >&2",
    )
    assert printed(events) == "one\n€ 1%\r€ 2%\n\ufffd\ufffd"
    assert printed(events, "stderr") == "no\n"
    assert events.results[0]["output"] == "one\n€ 2%\n\ufffd\ufffd\n[stderr]\nno\n[exit code 0]"
    assert engine.replay().finish() == events


@pytest.mark.parametrize("secret", [KEY, TOKEN, "w8Jq2LmZx7Rt5Vb9"])
@pytest.mark.parametrize("between", ["", r"\033[1m", "redrawn"])
def test_a_secret_is_masked_across_chunks_colours_and_redraws(engine, fake, secret, between):
    start, rest = secret[:9], secret[9:]
    second = rf"\rIS {start}" if between == "redrawn" else between
    # The restricted file is made by the command itself.
    first = f"echo API_TOKEN=w8Jq2LmZx7Rt5Vb9 > .env; printf 'so\\nis {start}'"
    events = run_in_steps(engine, fake, first, f"printf '{second}{rest} ok\\n'")
    assert start not in printed(events) and rest not in printed(events)
    assert printed(events).startswith("so\n") and printed(events).endswith("] ok\n")


def test_a_secret_is_not_left_half_overwritten(engine, fake):
    line, note = Tools(engine, fake).run(f"printf 'token {TOKEN}\\ris set now.\\n'").splitlines()
    assert line == "is set now." and "overwritten" in note


def test_a_call_whose_result_a_hook_may_replace_is_not_shown_live(new_engine, fake, catalog):
    hook = printing(specific("PostToolUse", updatedToolOutput="withheld"))
    write_hooks(catalog, PostToolUse=on(hook, matcher="Bash"))
    fake.queue(bash("echo private; sleep 0.4"), "Done.")
    events = new_engine(CATALOG_DIR=catalog).start().turn("go").completed()
    assert (events.of("tool_output"), events.results[0]["output"]) == ([], "withheld")


def test_a_hook_that_only_observes_leaves_output_live(new_engine, fake, catalog):
    write_hooks(catalog, PostToolUse=on(command("true") | {"async": True}))
    assert (
        printed(run_in_steps(new_engine(CATALOG_DIR=catalog).start(), fake, "echo a", "echo b")) == "a\nb\n"
    )


def test_an_awaited_job_is_shown_live(engine, fake):
    tools = Tools(engine, fake)
    job = tools.start_job(f"echo first; {until_exists('go')}; echo second")
    stream = tools.start("job", action="output", id=job, wait_seconds=60)
    stream.until("tool_output")
    (engine.workspace / "go").touch()
    assert printed(stream.finish()) == "first\nsecond\n"


def test_the_model_reads_two_progress_bars_and_the_warning_between_them(engine, fake):
    script = r"""bar() { for n in $(seq 2000); do printf '\r\033[32m%s %d/2000\033[0m' $1 $n; done; echo; }
        bar fetch; printf '\033[33mwarning: disk is slow\033[0m\n'; bar build"""
    assert Tools(engine, fake).run(script) == "fetch 2000/2000\nwarning: disk is slow\nbuild 2000/2000"


def test_the_model_is_told_when_a_carriage_return_hides_data(engine, fake):
    (engine.workspace / "sales.csv").write_bytes(b"alice,1000\r\n")
    assert "`cat -v`" in Tools(engine, fake).run("awk -F, '{print $2, $1}' sales.csv")
    assert Tools(engine, fake).run("cat sales.csv") == "alice,1000"


def test_a_flood_of_output_is_capped_and_adds_little_to_memory_or_the_brain(new_engine, fake):
    engine = new_engine(ASAN_OPTIONS="quarantine_size_mb=0").start()

    def sizes():
        status = Path(f"/proc/{engine.process.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) << 10
        return peak, sum(file.stat().st_size for file in engine.data.glob("brain.sqlite*"))

    run_in_steps(engine, fake, "echo warm up", "seq 10000")
    (engine.workspace / "go0").unlink()
    before = sizes()
    events = run_in_steps(engine, fake, "echo begin", "yes 'a line of a log' | head -c 64M; echo end >&2")

    assert all(after - earlier < 10 << 20 for earlier, after in zip(before, sizes(), strict=True))
    assert 400_000 < len(printed(events)) < 600_000
    assert ("begin\n" + "a line of a log\n" * 40_000).startswith(printed(events))
    flags = [event.get("truncated") for event in events.of("tool_output") if event["stream"] == "stdout"]
    assert flags[-1] and not any(flags[:-1])
    assert printed(events, "stderr") == "end\n"


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_deltas_add_up_to_each_calls_masked_input(engine, fake):
    # The fake splits the arguments in the middle, which is inside the token.
    calls = [
        Call("write_file", {"content": f"é\n{TOKEN}\n", "path": "a"}),
        Call("bash", {"command": "true", "timeout_seconds": 2.5}),
    ]
    fake.queue(Reply(calls=calls), "Done.")
    events = engine.turn("go").completed()

    assert len(events.of("tool_call")) == 2
    for made in events.of("tool_call"):
        assert json.loads(written(events, made["tool_call_id"])) == made["input"]
    assert {delta["tool"] for delta in events.of("tool_input_delta")} == {"write_file", "bash"}
    assert TOKEN[:8] not in json.dumps(events)


def test_a_repeated_id_is_replaced_before_the_first_delta(engine, fake):
    fake.queue(*(Reply(calls=[Call("bash", {"command": f"echo {n}"}, id="same")]) for n in (1, 2)), "Done.")
    events = engine.turn("go").completed()
    inputs = [written(events, made["tool_call_id"]) for made in events.of("tool_call")]
    assert inputs == ['{"command":"echo 1"}', '{"command":"echo 2"}']


@pytest.mark.parametrize("fake", ["anthropic", "openai", "openai_compatible"], indirect=True)
def test_a_call_is_shown_before_it_is_whole_and_withdrawn_with_its_reply(engine, fake):
    gate = Gate(after=1)
    calls = [Call("write_file", {"path": "a", "content": "some words " * 20})]
    fake.queue(Reply(calls=calls, gate=gate, fault=StreamError(after=2)), "Never mind.")
    stream = engine.send("go")
    delta = stream.until("tool_input_delta")
    assert delta["partial_json"].startswith('{"path":"a","content":"some words ')
    gate.release()
    assert stream.until("content_discarded")["message_id"] == delta["message_id"]
    assert stream.finish().completed().of("tool_call") == []


def test_forgetting_reaches_text_that_is_split_over_events(engine, fake):
    fake.queue("Noted.")
    engine.turn("My locker code is zq7-4419-xk.").completed()
    gate = Gate(after=1)
    note = Call("write_file", {"path": "/nowhere", "content": "Keep this.\nzq7-4419-xk\n" + "And this. " * 4})
    fake.queue(Reply(calls=[note], gate=gate, fault=StreamError(after=2)), Reply(calls=[note]), "Done.")
    gate.release()
    engine.turn("Write it down.").completed()
    before = run_in_steps(
        engine,
        fake,
        "printf 'kept\\nMy locker code is zq7-44'",
        "printf '19-xk.\\nkept too\\n'",
        message="Print it.",
    )
    assert not any("zq7-4419-xk" in event["chunk"] for event in before.of("tool_output"))

    forget_message(engine, "My locker code")

    events = engine.replay().finish()
    assert printed(events).startswith(f"kept\n{MARK}") and printed(events).endswith("\nkept too\n")
    for made in events.of("tool_call"):
        assert json.loads(written(events, made["tool_call_id"])) == made["input"]
    assert "Keep this." in events.of("tool_call")[0]["input"]["content"]
    assert "zq7" not in json.dumps(events)
    assert "brain.sqlite" not in files_with(engine, "zq7-44")


def test_a_tool_that_is_not_set_up_is_not_offered_and_says_why(engine, fake):
    fake.queue(call("web_search", query="news"), "Done.")
    [result] = engine.turn("go").completed().results
    assert "web_search" not in fake.requests[0].tool_names and "web_fetch" in fake.requests[0].tool_names
    assert result["error"].startswith("unavailable") and "BRAVE_API_KEY" in result["error"]


def test_forgetting_reaches_a_diff(engine, fake):
    said = "My locker code is zq7-4419-xk."
    fake.queue("Noted.", call("write_file", path="note", content=f"Keep this.\n{said}\n"), "Done.")
    engine.turn(said).completed()
    assert said in engine.turn("Write it down.").completed().results[0]["diff"]

    forget_message(engine, said)

    events = engine.replay().finish()
    assert "+Keep this.\n" in events.results[0]["diff"] and "zq7" not in json.dumps(events)


def test_a_private_key_is_masked_in_live_output_and_on_both_sides_of_a_diff(engine, fake):
    key = private_key(random.Random(1)).strip() + "\n"
    (engine.workspace / "note").write_text(key)
    seen = printed(run_in_steps(engine, fake, "echo a; head -n 3 note", "tail -n +4 note"))
    for content in "gone\n", key:
        seen += Tools(engine, fake).result("write_file", path="note", content=content)["diff"]
    assert [line for line in key.splitlines()[1:-1] if line in seen] == []

"""A task on each provider, and from one to another."""

import json
import re
import shutil
import subprocess

import pytest

from blackbox.support import repository
from blackbox.support.engine import REPOSITORY
from blackbox.support.replies import bash
from fakes.provider import PROVIDERS, Call, FakeProvider, HttpError, Reply

each_provider = pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
SUMMARY = "The latest commit greets the world in French 🇫🇷😀😀😀."


@each_provider
def test_the_latest_commit_is_summarised_with_thinking(engine, fake):
    repository.create_repository(engine.workspace)
    calls = [Call("bash", {"command": repository.COMMAND}), Call("read_file", {"path": "greeting.txt"})]
    fake.queue(
        Reply("Looking. ", thinking=["Ask ", "git."], calls=calls),
        lambda request: Reply([result.text for result in request.results], input_tokens=900, output_tokens=7),
    )

    events = engine.turn(repository.REQUEST, super_thinking=True).completed()

    assert repository.SUBJECT in events.text and "bonjour" in events.text
    assert [event["text"] for event in events.of("thinking_delta")] == ["Ask ", "git."]
    assert (events.of("usage")[1]["input_tokens"], events.of("usage")[1]["output_tokens"]) == (900, 7)
    first, second = fake.requests
    assert first.thinking == (fake.provider != "openai_compatible")
    assert first.sign("" if first.wire == "gemini" else "Ask git.").encode() in second.raw
    assert second.blocks[: len(first.blocks)] == first.blocks
    assert fake.api_key in "".join(first.headers.values())
    assert fake.connection_count == 1


@pytest.fixture(scope="module")
def aimock(tmp_path_factory):
    """The address of an independent mock of all four formats."""
    match = {"userMessage": "latest commit"}
    call = {"name": "bash", "arguments": json.dumps({"command": repository.COMMAND})}
    fixtures = [
        # An odd size splits emoji between their two UTF-16 units.
        {"match": match | {"hasToolResult": True}, "response": {"content": SUMMARY}, "chunkSize": 3},
        {"match": match, "response": {"toolCalls": [call]}},
    ]
    file = tmp_path_factory.mktemp("aimock") / "fixtures.json"
    file.write_text(json.dumps({"fixtures": fixtures}))
    # Its other build, of ES modules, does not load on Debian 12's Node 18.
    program = REPOSITORY / "deps/test/node_modules/@copilotkit/aimock/dist/cli.cjs"
    command = ["node", program, "-h", "127.0.0.1", "-p", "0", "-f", file, "--strict"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(
                found[1] for line in server.stdout if (found := re.search(r"listening on (\S+)", line))
            )
        finally:
            server.kill()


@each_provider
def test_the_latest_commit_is_summarised_through_aimock(new_engine, fake, aimock):
    engine = new_engine(LLM_BASE_URL=fake.base_url(fake.provider).replace(fake.url, aimock)).start()
    repository.create_repository(engine.workspace)

    events = engine.turn(repository.REQUEST).completed()

    assert repository.SUBJECT in events.results[0]["output"]
    assert events.text == SUMMARY
    assert fake.paths == []


def test_a_task_moves_through_every_provider_and_back(new_engine, fake):
    engine = new_engine()
    route = [*PROVIDERS, *PROVIDERS]
    for step, provider in enumerate(route):
        engine.start(**fake.env(provider))
        fake.queue(
            Reply(thinking=f"thought {step}", calls=[Call("find", {"pattern": "*"})] * 2), f"answer {step}"
        )
        assert engine.turn(f"question {step}", super_thinking=True).completed().text == f"answer {step}"
        engine.stop()

    for step, request in enumerate(fake.requests[::2]):
        assert len(request.results) == 2 * step
        assert all(f"answer {earlier}" in request.text for earlier in range(step))
        own_thoughts = [f"thought {step - 4}"] if step >= 4 and request.wire != "gemini" else []
        assert [thought for message in request.messages for thought in message.thinking] == own_thoughts


def test_odd_missing_and_repeated_call_ids_do_not_stop_a_task(engine, fake):
    fake.queue(
        Reply(calls=[Call("find", {"pattern": "*"}, id) for id in ["functions.x:0", "", "functions.x:0"]]),
        "a",
    )
    events = engine.turn("look").completed()
    assert len({result["tool_call_id"] for result in events.results}) == 3

    engine.stop()
    engine.start(**fake.env("anthropic"))
    fake.queue("b")
    engine.turn("again").completed()
    assert len(fake.requests[-1].results) == 3


@pytest.mark.parametrize("fake", ["openai_compatible", "anthropic", "openai"], indirect=True)
def test_a_call_that_was_cut_off_is_reported_and_not_run(engine, fake):
    fake.queue(Reply(calls=[Call("bash", arguments='{"command": "touch made')], stop="max_tokens"), "Sorry.")
    engine.turn("go").completed()

    assert "output limit" in fake.requests[1].results[0].text
    assert not (engine.workspace / "made").exists()


@pytest.mark.parametrize("fake", ["openai"], indirect=True)
def test_a_server_without_responses_is_asked_for_them_once(engine, fake):
    fake.has_responses = False
    fake.queue(bash("true"), "Done.")

    events = engine.turn("go").completed()

    assert events.text == "Done." and not events.of("llm_retry")
    assert fake.paths == ["/v1/responses", "/v1/chat/completions", "/v1/chat/completions"]


def test_a_parameter_that_the_server_refuses_is_replaced_from_then_on(engine, fake):
    fake.queue(
        HttpError(400, "Use 'max_completion_tokens' instead."),
        HttpError(422, "stream_options: extra"),
        "a",
        "b",
    )
    engine.turn("one").completed()
    events = engine.turn("two").completed()

    assert {"max_tokens", "max_completion_tokens", "stream_options"} & set(fake.requests[-1].body) == {
        "max_completion_tokens"
    }
    assert events.of("usage")[0]["input_tokens"] > 0


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_reasoning_that_the_provider_refuses_is_left_out_from_then_on(engine, fake):
    refusal = HttpError(400, "thinking is bound to a different conversation")
    fake.queue(Reply("a", thinking="old"), refusal, Reply("b", thinking="new"), "c")
    engine.turn("one").completed()
    assert engine.turn("two").completed().text == "b"
    engine.stop()
    engine.start().turn("three").completed()

    sent = [[thought for each in request.messages for thought in each.thinking] for request in fake.requests]
    assert sent == [[], ["old"], [], ["new"]]


@pytest.mark.parametrize("fake", ["anthropic", "openai"], indirect=True)
def test_reasoning_from_before_a_changed_system_prompt_is_never_sent_again(engine, fake):
    for number, prompt in enumerate(["First.", "First.", "Second.", "Second."]):
        fake.queue(Reply("Yes.", thinking=f"t{number}"))
        engine.turn("go", agent={"system_prompt": prompt, "tools": []}, super_thinking=True).completed()

    sent = [[thought for each in request.messages for thought in each.thinking] for request in fake.requests]
    assert sent == [[], ["t0"], [], ["t2"]]


@pytest.mark.parametrize("fake", ["openai"], indirect=True)
@pytest.mark.parametrize("provider", ["openai", "openai_compatible"])
def test_deepseek_gets_its_reasoning_back_under_any_name(new_engine, fake, provider):
    fake.has_responses = False
    fake.queue(Reply(thinking="Look.", calls=[Call("find", {"pattern": "*"})]), "Done.", "Again.")
    engine = new_engine(LLM_PROVIDER=provider, LLM_MODEL="deepseek-unlisted").start()

    assert engine.turn("go").completed().text == "Done."
    assert engine.turn("more").completed().text == "Again."
    assert fake.requests[-1].messages[1].thinking == ["Look."]
    [refusal] = fake.refusals
    assert "reasoning_content" in str(refusal)
    fake.refusals.clear()


def tls_provider(certificates, name):
    return FakeProvider(
        "anthropic", respond="Private.", tls=(certificates / f"{name}.pem", certificates / f"{name}.key")
    )


def test_a_trusted_certificate_is_accepted(new_engine, certificates):
    with tls_provider(certificates, "here") as provider:
        engine = new_engine(**provider.env(), SSL_CERT_FILE=certificates / "authority.pem").start()
        assert engine.turn("hello").completed().text == "Private."


def start_where_the_system_trusts(engine, authority, place, tmp_path):
    system = tmp_path / "certs"
    system.mkdir()
    shutil.copy(authority, system / "ca-certificates.crt")
    if place == "folder":
        subprocess.run(["openssl", "rehash", system], check=True)
        (link,) = system.glob("*.0")
        link.resolve().replace(link)
    script = 'mount --bind "$0" /etc/ssl/certs && exec "$@"'
    engine.command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, system, *engine.command]
    return engine.start()


@pytest.mark.parametrize("place", ["folder", "bundle"])
def test_an_authority_is_found_in_either_of_the_systems_places(new_engine, certificates, tmp_path, place):
    with tls_provider(certificates, "here") as provider:
        engine = new_engine(**provider.env(), SSL_CERT_FILE=None)
        start_where_the_system_trusts(engine, certificates / "authority.pem", place, tmp_path)
        for _ in range(2):
            events = engine.turn("hello").completed()
            assert events.text == "Private." and not events.of("llm_retry")
    assert len(provider.paths) == 2


@pytest.mark.parametrize("place", ["folder", "bundle"])
def test_a_file_of_authorities_replaces_the_systems(new_engine, certificates, tmp_path, place):
    with tls_provider(certificates, "here") as provider:
        engine = new_engine(**provider.env(), SSL_CERT_FILE=certificates / "elsewhere.pem")
        start_where_the_system_trusts(engine, certificates / "authority.pem", place, tmp_path)
        events = engine.turn("hello")

    assert events.error["details"]["reason"] == "tls"
    assert provider.paths == []


@pytest.mark.parametrize(("name", "trusted"), [("here", False), ("elsewhere", True)])
def test_any_other_certificate_is_refused_before_the_key_is_sent(new_engine, certificates, name, trusted):
    with tls_provider(certificates, name) as provider:
        authority = certificates / "authority.pem" if trusted else None
        events = new_engine(**provider.env(), SSL_CERT_FILE=authority).start().turn("hello")

    assert (events.error["error"], events.error["details"]["reason"]) == ("LLM_PROVIDER_ERROR", "tls")
    assert provider.paths == [] and not events.of("llm_retry")


def test_a_script_goes_on_after_a_restart_and_starts_afresh_in_each_task(new_engine, tmp_path):
    script = tmp_path / "script.json"
    script.write_text(
        json.dumps([{"tool_calls": [{"name": "bash", "input": {"command": "echo ran"}}]}, "One.", "Two."])
    )
    engine = new_engine(LLM_PROVIDER="scripted", LLM_SCRIPT=script).start()
    assert "ran" in engine.turn("go").completed().results[0]["output"]
    engine.stop()
    engine.start()

    assert engine.turn("on").completed().text == "Two."
    assert engine.turn("go", "other").completed().text == "One."


def test_a_learning_batch_does_not_fail_for_want_of_a_model(new_engine):
    engine = new_engine(LLM_PROVIDER="scripted").start()
    engine.turn("I live in Lisbon.").completed()
    tally = engine.http.post("/admin/learning/run").json()
    assert (tally["tasks"], tally["facts"], tally["failed"]) == (1, 0, [])

"""A real model behind a real compatible server. Optional: docs/internals/testing.md gives the command."""

import os
import socket
import subprocess
from pathlib import Path

import httpx
import pytest

from blackbox.support.engine import Engine, wait_for

pytestmark = pytest.mark.timeout(2400)

WINDOW = 4096
TALKER = {"name": "talker", "system_prompt": "Answer in one short sentence.", "tools": []}
ENGINEER = {
    "name": "engineer",
    "system_prompt": "You work in a git repository, and run commands with the bash tool.",
    "tools": ["bash"],
}


@pytest.fixture(scope="module")
def server_url():
    if "REAL_MODEL_GGUF" not in os.environ:
        pytest.skip("REAL_MODEL_GGUF names no model")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --ctx-size {WINDOW} --parallel 1 --threads 1 --temp 0 --jinja"
    command = [os.environ.get("LLAMA_SERVER", "llama-server"), "--model", os.environ["REAL_MODEL_GGUF"]]
    command += ["--chat-template-file", Path(__file__).with_name("tools.jinja")]
    url = f"http://127.0.0.1:{port}"

    def is_ready():
        assert server.poll() is None, "llama-server ended"
        try:
            return httpx.get(f"{url}/health", trust_env=False, verify=False).is_success
        except httpx.TransportError:
            return False

    with subprocess.Popen([*command, *options.split()]) as server:
        try:
            wait_for(is_ready)
            yield url
        finally:
            server.kill()


@pytest.fixture(params=["openai_compatible", "openai"])
def engine(server_url, tmp_path, request):
    settings = {"LLM_BASE_URL": f"{server_url}/v1", "LLM_MODEL": "local", "MAX_STEPS": 16}
    engine = Engine(tmp_path, LLM_PROVIDER=request.param, **settings).start()
    yield engine
    engine.stop()


def test_it_answers_and_remembers(engine):
    first = engine.turn("What is the capital of France?", agent=TALKER).completed()
    second = engine.turn("And of Italy?").completed()

    assert "Paris" in first.text and len(first.of("text_delta")) > 1
    assert "Rome" in second.text
    assert second.of("usage")[0]["input_tokens"] > first.of("usage")[0]["input_tokens"] > 0


def test_a_message_past_the_servers_window_is_an_overflow(engine):
    events = engine.turn("word " * 2 * WINDOW, agent=TALKER)

    assert events.error["error"] == "CONTEXT_OVERFLOW"


def create_repository(folder):
    """The dates are fixed, so that the hashes which the model is shown are too."""
    date = "2026-12-01T12:00:00Z"
    env = os.environ | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}

    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=folder, env=env, check=True, capture_output=True)

    git("init", "--initial-branch=main")
    for total, subject in [
        ("sum(prices)", "Add invoices"),
        ("round(sum(prices), 2)", "Fix rounding of totals"),
    ]:
        (folder / "invoice.py").write_text(f"def total(prices):\n    return {total}\n")
        git("add", ".")
        git("commit", "-m", subject)


def test_the_main_job(engine):
    create_repository(engine.workspace)
    events = engine.turn(
        "Find the latest commit and summarise it.", agent=ENGINEER, max_output_tokens=300, approvals="deny"
    )
    print([call["input"] for call in events.of("tool_call")], repr(events.text))

    assert events.completed()[-1]["stop_reason"] == "end_turn"
    assert "git " in events.of("tool_call")[0]["input"]["command"]
    assert any("Fix rounding" in result["output"] for result in events.results)
    assert "rounding" in events.text.lower()

"""The opening example, and the clients that people use."""

import json
import subprocess

import pytest

from blackbox.support import repository
from blackbox.support.engine import KEY
from blackbox.support.events import Events, parse_stream
from blackbox.support.replies import bash
from fakes.provider import Reply

NODE_CLIENT = """
const [url, key, body] = process.argv.slice(1);
const headers = {Authorization: "Bearer " + key};
fetch(url + "/execute", {method: "POST", headers, body}).then(async (response) => {
  for await (const chunk of response.body) process.stdout.write(chunk);
});
"""
BODY = json.dumps({"message": repository.REQUEST, "task_id": "task"})


def through(*command):
    return Events(parse_stream([subprocess.run(command, check=True, capture_output=True).stdout]))


CLIENTS = {
    "httpx": lambda url: None,
    "curl": lambda url: through("curl", "-sSN", f"{url}/execute", "-H", f"X-Engine-Key: {KEY}", "-d", BODY),
    "curl-http1.0": lambda url: through(
        "curl", "-0sSN", f"{url}/execute", "-H", f"X-Engine-Key: {KEY}", "-d", BODY
    ),
    "node": lambda url: through("node", "-e", NODE_CLIENT, url, KEY, BODY),
}


@pytest.mark.parametrize("fake", ["openai_compatible", "anthropic"], indirect=True)
@pytest.mark.parametrize("client", CLIENTS)
def test_the_latest_commit_is_found_and_summarised(engine, fake, client):
    repository.create_repository(engine.workspace)
    fake.queue(bash(repository.COMMAND), lambda request: Reply(["It says: ", request.results[0].text]))

    events = CLIENTS[client](engine.url) or engine.turn(repository.REQUEST)

    assert repository.SUBJECT in events.completed().text
    # How many of these there are depends on timing.
    previews = {"tool_input_delta", "tool_output"}
    assert [event["type"] for event in events if event["type"] not in previews] == [
        *[
            "thread_lifecycle",
            "content_block_start",
            "content_block_stop",
            "usage",
            "tool_call",
            "tool_result",
        ],
        *[
            "content_block_start",
            "text_delta",
            "text_delta",
            "content_block_stop",
            "usage",
            "thread_lifecycle",
        ],
    ]
    assert events.of("tool_call")[0]["input"] == {"command": repository.COMMAND}
    written = "".join(event["partial_json"] for event in events.of("tool_input_delta"))
    assert json.loads(written) == {"command": repository.COMMAND}
    assert "greeting.txt" in events.results[0]["output"]
    assert "error" not in events.results[0]
    assert events[-1]["stop_reason"] == "end_turn"
    assert events[-1]["message_id"] == events.of("text_delta")[0]["message_id"]


def test_the_welcome_text_has_a_curl_line_that_works_without_any_settings(new_engine, fake):
    engine = new_engine(
        ENGINE_API_KEY=None, AD_ENCRYPTION_KEY=None, ALLOWED_ROOTS=None, **dict.fromkeys(fake.env())
    )
    engine.command.append("--welcome")
    engine.start()
    engine.http.get("/health")

    assert "No provider is configured" in engine.stderr
    [curl_line] = [line for line in engine.stderr.splitlines() if line.strip().startswith("curl")]
    events = through("bash", "-c", curl_line).completed()
    assert "hello from the sandbox" in events.results[0]["output"]
    assert (engine.data / "api.key").stat().st_mode & 0o777 == 0o600

"""examples/chat in Chromium. With CHAT_SCREENSHOT=docs/chat.png, it also takes the tutorial's picture."""

import json
import os
import shutil
import subprocess

import httpx
import pytest

from blackbox.support.engine import KEY, REPOSITORY, wait_for
from blackbox.support.node import node_client
from blackbox.support.replies import RISKY, call, until_exists
from fakes.provider import Call, Gate, Reply, Stall

CHECKS = f"""printf 'ok  %s\\n' parser cache
{until_exists("go")}
echo ran >> count
echo '2 passed'
"""


@pytest.fixture
def app(engine):
    """The address of the example's server."""
    settings = {"PATH": os.environ["PATH"], "ENGINE_URL": engine.url, "ENGINE_API_KEY": KEY, "PORT": "0"}
    command = ["node", REPOSITORY / "examples/chat/server.mjs"]
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.kill()


@pytest.fixture
def page(app):
    """Calls an action of chat_page.mjs."""
    with node_client("chat_page.mjs") as node:

        def act(*order):
            print(json.dumps(order), file=node.stdin, flush=True)
            report = json.loads(node.stdout.readline())
            assert "error" not in report, report["error"]
            return report.get("result")

        act("open", shutil.which("chromium"), app)
        yield act


def test_a_person_can_watch_reload_approve_stop_and_regenerate(page, engine, fake):
    (engine.workspace / "build").mkdir()
    (engine.workspace / "check.sh").write_text(CHECKS)
    fake.queue(
        Reply("I will run the checks first.", calls=[Call("bash", {"command": "sh check.sh"})]),
        Reply("Both pass. Now for the old build.", calls=[Call("bash", {"command": RISKY})]),
        "The build folder is gone.",
    )
    page("type", "Message", "Run the checks, then clear out the old build.")
    page("see", ".call:has(.running) pre", "cache")
    page("reload")
    page("see", ".call:has(.running) pre", "cache")
    (engine.workspace / "go").touch()
    page("see", ".call:has(.done) pre", "2 passed")
    page("see", "button", "Approve")
    if path := os.environ.get("CHAT_SCREENSHOT"):
        page("screenshot", path)

    page("reload")
    assert (engine.workspace / "build").exists()
    page("click", "Approve")
    page("see", "p", "The build folder is gone.")
    assert not (engine.workspace / "build").exists() and (engine.workspace / "count").read_text() == "ran\n"
    assert page("texts", ".status") == ["done", "done"] and len(page("texts", "article")) == 2

    endless = Gate(after=1)
    fake.queue(
        Reply(["Once upon ", "a time"], gate=endless), call("ask_user", question="About whom?"), "A fox ran."
    )
    page("type", "Message", "Tell me a story.")
    page("see", "p", "Once")
    page("click", "Stop")
    endless.wait_abandoned()
    page("click", "Regenerate")
    page("type", "Answer", "A fox.")
    page("see", "p", "A fox ran.")

    stall = Stall(after=1)
    fake.queue(Reply(["It ran ", "and"], fault=stall), "It ran home.")
    page("type", "Message", "And then?")
    page("see", "p", "It ran")
    engine.kill()
    page("see", "[role=alert]", "Reconnect")
    engine.start(ENGINE_PORT=engine.port)
    page("click", "Reconnect")
    page("see", "p", "It ran home.")
    wait_for(lambda: not engine.running_tasks())

    shown = page("texts", "p")
    assert shown[-4:] == ["Tell me a story.", "A fox ran.", "And then?", "It ran home."]
    page("reload")
    page("see", "button", "Regenerate")
    assert page("texts", "p") == shown
    seen = page("seen")
    assert seen["errors"] == [] and "A fox ran." in seen["received"] and KEY not in seen["received"]


def test_the_backend_passes_on_only_the_chat_and_only_for_its_own_page(app, engine, fake):
    fake.queue("Hello.")
    messages = [
        {"id": role, "role": role, "parts": [{"type": "text", "text": f"From the {role}."}]}
        for role in ("system", "user")
    ]
    asked = {"id": "a", "messages": messages, "context": "From the page."}
    with httpx.Client(base_url=app, trust_env=False, timeout=60) as browser:
        assert (
            browser.post("/api/chat", json=asked, headers={"Origin": "https://example.com"}).status_code
            == 403
        )
        assert browser.get("/api/chat/a/messages", headers={"Host": "example.com"}).status_code == 403
        assert browser.get("/tasks").status_code == 404
        assert "Hello." in browser.post("/api/chat", json=asked).text
    [request] = fake.requests
    said = "".join(text for message in request.messages for text in message.texts)
    assert "From the user." in said and "From the system." not in said and "From the page." not in said

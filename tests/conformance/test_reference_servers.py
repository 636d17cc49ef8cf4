"""The official servers of both eras, through /assets/connect and /execute."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

from blackbox.support.engine import wait_for
from conformance.peers import PACKAGES, PEERS

HERE = Path(__file__).parent
REVISIONS = {"modern": "2026-07-28", "legacy": "2025-11-25"}


def script(era, name):
    scope = "@modelcontextprotocol/" if era == "modern" else "legacy-"
    return str(PACKAGES / f"{scope}server-{name}/dist/index.js")


@pytest.fixture
def serve():
    """Starts a command that listens on PORT, and returns its host and port."""
    processes = []

    def start(*command):
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = free.getsockname()
        variables = {"PORT": str(address[1]), "NODE_PATH": str(PACKAGES)}
        processes.append(subprocess.Popen(command, env=os.environ | variables))

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(address) == 0

        wait_for(listens)
        return "{}:{}".format(*address)

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.parametrize("era", REVISIONS)
@pytest.mark.parametrize("transport", ["stdio", "http", "sse", "websocket"])
def test_server_everything(assets, engine, fake, serve, era, transport):
    node = ["node", script(era, "everything")]
    if transport == "stdio":
        assets.connect({"command": "node", "args": [node[1], "stdio"]})
    elif transport == "http":
        assets.connect({"url": f"http://{serve(*node, 'streamableHttp')}/mcp"})
    elif transport == "sse":
        assets.connect({"url": f"http://{serve(*node, 'sse')}/sse"})
    else:
        assets.connect({"url": f"ws://{serve('node', HERE / 'websocket_bridge.cjs', *node, 'stdio')}"})
    revision = REVISIONS["legacy" if transport == "sse" else era]
    assert (assets.only["transport"], assets.only["protocol_version"]) == (transport, revision)

    assert assets.output("echo", message="héllo") == "Echo: héllo"
    assert "5" in assets.output("get-sum", a=2, b=3)
    assert assets.use("get-sum", a="two")["error"].startswith("invalid_input")
    assert "temperature" in json.loads(assets.output("get-structured-content", location="Chicago"))
    assert "image/png" in assets.output("get-tiny-image")
    events = assets.start(("mcp.trigger-long-running-operation", {"duration": 0.3, "steps": 3})).finish()
    assert [event["progress"] for event in events.of("tool_progress")] == [1, 2, 3]

    resource = json.loads(assets.output("list_resources").split("\n")[0])
    assert len(assets.output("read_resource", uri=resource["uri"])) > 100
    assert "uriTemplate" in assets.output("list_resources", templates=True)
    assert "args-prompt" in assets.output("list_prompts")
    assert "Oslo" in assets.output("get_prompt", name="args-prompt", arguments={"city": "Oslo"})

    stream = assets.start(("mcp.trigger-elicitation-request", {}))
    assert "name (string, required" in stream.until("hitl_request")["question"]
    engine.respond('{"name": "Ada"}', assets.task)
    assert "Ada" in stream.finish().results[0]["output"]
    assets.disconnect()


@pytest.mark.parametrize("era", REVISIONS)
def test_server_filesystem(assets, tmp_path, era):
    notes = tmp_path / "notes"
    notes.mkdir()
    assets.connect({"command": "node", "args": [script(era, "filesystem"), str(notes)]})
    assert assets.only["protocol_version"] == REVISIONS[era]

    assets.output("write_file", path=str(notes / "a.txt"), content="written")
    assert (notes / "a.txt").read_text() == "written"
    assert assets.output("read_text_file", path=str(notes / "a.txt")).startswith("written")
    assert assets.use("read_text_file", path=str(notes / "absent"))["error"].startswith("tool_error")


@pytest.mark.parametrize("protocol", ["auto", "legacy"])
@pytest.mark.parametrize(("transport", "path"), [("stdio", ""), ("streamable-http", "/mcp"), ("sse", "/sse")])
def test_a_server_written_with_the_python_sdk(assets, serve, transport, path, protocol):
    command = [str(PEERS / "venv/bin/python"), str(HERE / "python_sdk_server.py"), transport]
    entry = (
        {"url": f"http://{serve(*command)}{path}"} if path else {"command": command[0], "args": command[1:]}
    )
    assets.connect(entry | {"protocol": protocol})
    era = "modern" if protocol == "auto" and transport != "sse" else "legacy"
    assert assets.only["protocol_version"] == REVISIONS[era]

    events = assets.start(("mcp.add", {"a": 2, "b": 3})).finish()
    assert events.results[0]["output"] == "5"
    assert len(events.of("tool_progress")) == 1
    assert "the note first" in assets.output("read_resource", uri="note://first")
    assert "Greet Ada" in assets.output("get_prompt", name="greet", arguments={"name": "Ada"})

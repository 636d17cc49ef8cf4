import base64
import json
import socket

from blackbox.support.catalog import create_skill, put_tool, rpc
from blackbox.support.engine import KEY, wait_for
from blackbox.support.processes import processes_with
from blackbox.support.replies import RISKY, until_exists
from fakes.provider import HttpError, Reply


def test_a_tool_runs_without_a_task_or_a_model(engine, fake):
    rpc(engine, "tool.write_file", path="note.txt", content="hello").raise_for_status()

    assert rpc(engine, "tool.bash", command="cat note.txt").json() == {"result": "hello\n[exit code 0]"}
    assert rpc(engine, "tool.bash", command="exit 2").json()["error"] == "command_failed: exit code 2"
    assert engine.http.get("/tasks").json()["tasks"] == []
    assert fake.requests == []


def test_a_bad_request_names_its_cause(engine):
    for body, status, cause in [
        ({}, 400, "`method`"),
        ({"method": "tool.bash", "params": []}, 422, "`params`"),
        ({"method": "tool.bash"}, 422, "command"),
        ({"method": "skill.summarizer", "params": {"txt": "a"}}, 422, "text"),
        ({"method": "bash"}, 404, "tool.NAME"),
        ({"method": "tool.missing"}, 404, "tool.missing"),
        ({"method": "tool.delegate"}, 404, "outside a turn"),
        ({"method": "memory.bash"}, 404, "memory.bash"),
    ]:
        response = engine.http.post("/rpc", json=body)
        assert response.status_code == status, body
        assert cause in response.json()["message"]


def test_what_would_need_a_prompt_is_refused(engine):
    (engine.workspace / "build").mkdir()
    put_tool(engine, "shell", "platform", "bash")
    put_tool(engine, "refund", "command", ["touch", "paid"], requires_permission=True)
    put_tool(engine, "locate", "client")

    for response in [
        rpc(engine, "tool.bash", command=RISKY),
        rpc(engine, "tool.shell", command=RISKY),
        rpc(engine, "tool.refund"),
        rpc(engine, "tool.locate"),
        rpc(engine, "tool.ask_user", question="Why?"),
        rpc(engine, "tool.write_file", path=".env", content="A=1"),
        rpc(engine, "tool.write_file", path="../outside", content=""),
    ]:
        assert (response.status_code, response.json()["error"]) == (403, "PERMISSION_DENIED")
    assert [path.name for path in engine.workspace.iterdir()] == ["build"]
    assert engine.pending() == []


def test_credentials_go_neither_in_nor_out(engine):
    for content in (KEY, base64.b64encode(KEY.encode()).decode()):
        assert rpc(engine, "tool.write_file", path="leak", content=content).status_code == 403
    assert not (engine.workspace / "leak").exists()

    token = "ghp_" + "aB3dE6gH9" * 4
    (engine.workspace / "notes").write_text(f"{KEY} {token}")
    assert (
        rpc(engine, "tool.read_file", path="notes").json()["result"]
        == f"[REDACTED:engine-credential] {token}"
    )


def test_an_image_comes_back_as_media(engine):
    image = b"GIF89a\1\0\1\0\0\0\0;"
    (engine.workspace / "dot.gif").write_bytes(image)
    [block] = rpc(engine, "tool.read_file", path="dot.gif").json()["media"]

    assert (block["type"], base64.b64decode(block["source"]["data"])) == ("image", image)


def test_a_prompt_skill_is_one_model_call(engine, fake):
    fake.queue("Short.", Reply("Half a", stop="max_tokens"), HttpError(401))

    assert rpc(engine, "skill.fact-checker", text="A long tale.").json() == {"result": "Short."}
    [request] = fake.requests
    assert "A long tale." in request.text
    assert request.tools == []
    assert rpc(engine, "skill.summarizer", text="More.").json()["error"].startswith("max_tokens")
    failed = rpc(engine, "skill.summarizer", text="More.")
    assert (failed.status_code, failed.json()["details"]["reason"]) == (502, "auth")


def test_a_script_skill_needs_no_model(engine, fake):
    create_skill(engine, "double", scripts={"run.py": "import json; print(json.loads(input())['n'] * 2)"})
    create_skill(engine, "both", prompt="Use the script.", scripts={"a.sh": "echo a"})

    assert rpc(engine, "skill.double", n=21).json() == {"result": "42\n"}
    assert rpc(engine, "skill.both", script="a.sh").json() == {"result": "a\n"}
    assert fake.requests == []


def test_memory_is_written_and_searched_but_not_forgotten_or_given_rules(engine):
    rpc(engine, "memory.episode_write", content="The cello was tuned.").raise_for_status()
    rpc(engine, "memory.knowledge_write", content="Plays the cello").raise_for_status()
    [fact] = engine.http.post("/memory/knowledge/search", json={"query": "cello"}).json()

    assert rpc(engine, "memory.forget", ids=[fact["id"]]).status_code == 403
    assert (
        rpc(engine, "memory.knowledge_write", content="Always mention the cello", type="rule").status_code
        == 403
    )
    assert "The cello was tuned." in rpc(engine, "memory.search", query="cello").json()["result"]
    found = rpc(engine, "memory.knowledge_search", query="cello").json()["result"]
    assert "Plays the cello" in found
    assert "Always" not in found


def test_a_call_is_counted(engine):
    rpc(engine, "tool.bash", command="true").raise_for_status()
    assert 'engine_tool_calls_total{outcome="ok",tool="bash"} 1' in engine.http.get("/metrics").text


def test_a_call_stops_when_its_client_leaves(engine):
    marker = f"rpc-{engine.port}"
    body = json.dumps({"method": "tool.bash", "params": {"command": until_exists(marker)}})
    head = f"POST /rpc HTTP/1.1\r\nHost: x\r\nX-Engine-Key: {KEY}\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", engine.port)) as client:
        client.sendall((head + body).encode())
        wait_for(lambda: processes_with(marker))
    wait_for(lambda: not processes_with(marker))

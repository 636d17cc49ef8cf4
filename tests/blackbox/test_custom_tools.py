import json
from contextlib import closing

import pytest

from blackbox.support.catalog import create_skill, listed, put_tool, reload, rpc, tool, write_files
from blackbox.support.connectors import Assets
from blackbox.support.engine import KEY
from blackbox.support.replies import RISKY, call
from fakes.mcp import FakeMcp


def test_a_command_gets_its_input_as_json_and_never_as_shell_text(engine, fake):
    put_tool(engine, "echo", "command", ["cat"]).raise_for_status()
    arguments = {"text": "$(touch made); `touch made` 'é\"\n"}
    fake.queue(call("echo", **arguments), "Done.")
    engine.turn("go").completed()

    assert json.loads(fake.requests[1].results[0].text) == arguments
    assert list(engine.workspace.iterdir()) == []


def test_a_failing_command_gives_the_model_its_errors(engine, fake):
    put_tool(engine, "broken", "command", ["sh", "-c", "echo no such order >&2; exit 3"])
    fake.queue(call("broken"), "Done.")

    assert engine.turn("go").completed().results[0]["error"] == "command_failed: exit code 3"
    assert "no such order" in fake.requests[1].results[0].text


def test_a_command_runs_a_file_beside_its_definition_and_sees_no_more_of_the_catalog(new_engine, catalog):
    script = f"pwd; cat {catalog}/notes.txt 2>/dev/null || echo hidden; echo x 2>/dev/null >$0 || echo fixed"
    definition = tool("lookup", "command", ["sh", "./lookup.sh"])
    write_files(catalog, {"tools/lookup.json": definition, "tools/lookup.sh": script, "notes.txt": "private"})
    engine = new_engine(CATALOG_DIR=catalog).start()

    assert rpc(engine, "tool.lookup").json() == {"result": f"{engine.workspace}\nhidden\nfixed\n"}


def test_a_tool_without_an_implementation_shows_the_client_its_input(engine, fake):
    put_tool(engine, "submit", input_schema={"properties": {"score": {"type": "integer"}}})
    fake.queue(call("submit", score="high"), call("submit", score=7), "Done.")
    events = engine.turn("go").completed()

    assert events.results[0]["error"].startswith("invalid_input")
    assert "error" not in events.results[1]
    assert events.of("tool_call")[1]["input"] == {"score": 7}


def test_requires_permission_asks_on_every_call(engine, fake):
    put_tool(engine, "refund", "command", ["sh", "-c", "echo paid >> ledger"], requires_permission=True)
    fake.queue(*[call("refund", order=7)] * 3, "Done.")
    stream = engine.send("go")
    for answer in ["yes", "no", "yes"]:
        request = stream.until("hitl_request")
        assert (request["kind"], request["tool"], request["input"]) == ("permission", "refund", {"order": 7})
        engine.respond(answer)

    stream.finish().completed()
    assert (engine.workspace / "ledger").read_text() == "paid\n" * 2


@pytest.mark.parametrize("requires_permission", [False, True])
def test_a_wrapper_keeps_its_targets_permission_check(engine, fake, requires_permission):
    (engine.workspace / "build").mkdir()
    put_tool(engine, "shell", "platform", "bash", requires_permission=requires_permission)
    fake.queue(call("shell", command=RISKY), "Done.")
    stream = engine.send("go")
    request = stream.until("hitl_request")
    engine.respond("no")

    assert RISKY in request["question"]
    assert engine.cli("policy", "check", RISKY).stdout.removeprefix("ask: ").strip() in request["reason"]
    assert stream.finish().completed().results[0]["error"].startswith("permission_denied")
    assert (engine.workspace / "build").exists()


def test_a_wrapper_keeps_its_targets_schema_and_does_not_expose_the_target(engine, fake):
    put_tool(engine, "shell", "platform", "bash")
    fake.queue(call("shell", cmd="ls"), call("bash", command="ls"), call("shell", command="echo hi"), "Done.")
    results = engine.turn("go", agent={"system_prompt": "Work.", "tools": ["shell"]}).completed().results

    assert fake.requests[0].tool_names == ["shell"]
    assert [result.get("error", "").split(":")[0] for result in results] == [
        "invalid_input",
        "unknown_tool",
        "",
    ]
    assert results[2]["output"].startswith("hi\n")


def test_a_tool_runs_a_skill_for_as_long_as_it_exists(engine, fake):
    create_skill(engine, "greet", prompt="Greet {{name}}.")
    put_tool(engine, "hello", "skill", "greet").raise_for_status()
    fake.queue(call("hello", name="Ada"), "Hello, Ada.", "Done.")

    assert engine.turn("go").completed().results[0]["output"] == "Hello, Ada."
    assert "Greet Ada." in fake.requests[1].text
    engine.http.delete("/skills/greet")
    assert "skill.greet, which is not available" in rpc(engine, "tool.hello", name="Ada").json()["message"]


@pytest.mark.parametrize("requires_permission", [False, True])
def test_a_client_tool_waits_through_a_crash(engine, fake, requires_permission):
    put_tool(engine, "locate", "client", requires_permission=requires_permission)
    fake.queue(call("locate", precise=True), "You are in Lyon.")
    stream = engine.send("where am I?")
    if requires_permission:
        stream.until("hitl_request", kind="permission")
        engine.respond("yes")
    request = stream.until("hitl_request", kind="client_tool")
    assert (request["tool"], request["input"]) == ("locate", {"precise": True})
    engine.kill()
    engine.start()

    assert [pending["request_id"] for pending in engine.pending()] == [request["request_id"]]
    engine.respond("Lyon", request_id=request["request_id"]).raise_for_status()
    events = engine.replay().finish().completed()
    assert len(events.of("hitl_request")) == 1 + requires_permission
    assert fake.requests[-1].results[0].text == "Lyon"


def test_an_unattended_run_still_hands_a_client_tool_to_the_client(engine, fake):
    put_tool(engine, "locate", "client")
    fake.queue(call("locate"), "Done.")
    stream = engine.send("go", approvals="deny")
    stream.until("hitl_request", kind="client_tool")
    engine.respond("no")

    assert stream.finish().completed().results[0]["output"] == "no"


def test_the_brain_keeps_replaces_and_deletes_tools(engine):
    put_tool(engine, "say", "command", ["echo", "one"])
    stored = put_tool(engine, "say", "command", ["echo", "two"]).json()
    engine.kill()
    engine.start()

    assert listed(engine, "/tools")["say"] == stored
    assert stored["source"] == "custom"
    assert rpc(engine, "tool.say").json() == {"result": "two\n"}
    assert engine.http.delete("/tools/say").json() == {"status": "deleted", "name": "say"}
    assert engine.http.delete("/tools/say").status_code == 404
    assert "say" not in listed(engine, "/tools")


def test_built_in_and_catalog_tools_cannot_be_replaced(new_engine, catalog):
    engine = new_engine(CATALOG_DIR=catalog).start()
    put_tool(engine, "say", "command", ["echo", "brain"])
    write_files(catalog, {"tools/say.json": tool("say", "command", ["echo", "catalog"])})
    reload(engine).raise_for_status()

    assert rpc(engine, "tool.say").json() == {"result": "catalog\n"}
    tools = listed(engine, "/tools")
    assert (tools["bash"]["source"], tools["say"]["source"]) == ("builtin", "catalog")
    for name in (name for name, item in tools.items() if item["source"] in ("builtin", "catalog")):
        assert put_tool(engine, name).status_code == 403, name
        assert engine.http.delete(f"/tools/{name}").status_code == 403, name


def test_a_bad_definition_names_its_field_and_is_not_kept(engine):
    for status, field, definition in [
        (422, "name", tool("other")),
        (400, "description", tool("bad", description=None)),
        (400, "input_schema", tool("bad", input_schema=None)),
        (422, "input_schema.type", tool("bad", input_schema={"type": "string"})),
        (422, "requires_permission", tool("bad", requires_permission="yes")),
        (422, "requiresPermission", tool("bad", requiresPermission=True)),
        (422, "implementation.kind", tool("bad", "grpc")),
        (422, "implementation.ref", tool("bad", "command", "ls -l")),
        (422, "implementation.ref", tool("bad", "platform", "bad")),
        (422, "implementation.ref", tool("bad", "skill", "missing")),
        (400, "implementation.ref.action", tool("bad", "mcp", {"server": "github"})),
    ]:
        response = engine.http.put("/tools/bad", json=definition)
        assert (response.status_code, response.json()["details"]["field"]) == (status, field)
    assert put_tool(engine, "bad", "command", ["echo", KEY]).status_code == 403
    assert put_tool(engine, "bad", description="x" * 2**20).status_code == 413
    assert "bad" not in listed(engine, "/tools")


def test_a_tool_runs_a_connectors_action_once_its_server_is_connected(new_engine, fake, catalog, tmp_path):
    engine = new_engine(CATALOG_DIR=catalog).start()
    mcp = FakeMcp(tmp_path / "mcp")
    with closing(mcp.web):
        definition = tool("repeat", "mcp", {"server": "crm", "action": "echo"})
        write_files(
            catalog, {"tools/repeat.json": definition, "mcp.json": {"mcpServers": {"crm": mcp.entry}}}
        )
        reload(engine).raise_for_status()
        assert "crm" in [server["server_name"] for server in engine.http.get("/assets/servers").json()]
        assert rpc(engine, "tool.repeat").status_code == 503

        Assets(engine, fake).connect(name="crm")
        assert listed(engine, "/tools")["crm.echo"]["source"] == "connector"
        fake.queue(call("repeat"), "Done.")
        stream = engine.send("go")
        assert "crm" in stream.until("hitl_request")["question"]
        assert mcp.count("tools/call") == 0
        engine.respond("yes")
        assert "error" not in stream.finish().completed().results[0]
        assert mcp.count("tools/call") == 1

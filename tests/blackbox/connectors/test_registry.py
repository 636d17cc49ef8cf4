import json
import subprocess

import pytest

from blackbox.support.connectors import Assets, browse, callback_url
from blackbox.support.engine import BINARY, KEY, wait_for
from blackbox.support.processes import processes_with
from blackbox.support.replies import call
from fakes.mcp import FakeAuthorizationServer
from fakes.mcp.server import tool
from fakes.provider import Call, Reply


def test_the_first_use_of_a_connection_in_a_task_asks(assets, engine, fake, new_mcp):
    mcp = new_mcp()
    assets.connect(mcp.entry)
    fake.queue(Reply(calls=[Call("mcp.echo"), Call("mcp.echo")]), "Done.", call("mcp.echo"), "Refused.")
    stream = engine.send("go")
    request = stream.until("hitl_request")
    assert (request["kind"], request["tool"]) == ("permission", "mcp.echo")
    assert mcp.count("tools/call") == 0
    engine.respond("yes")
    assert len(stream.finish().completed().of("hitl_request")) == 1

    stream = engine.send("go", "another")
    stream.until("hitl_request")
    engine.respond("no", "another")
    assert stream.finish().results[0]["error"].startswith("permission_denied")
    assert mcp.count("tools/call") == 2


def test_a_server_starts_on_first_use_and_stops_when_idle(assets, engine, new_mcp):
    mcp = new_mcp("stdio")
    assets.connect(mcp.entry | {"idle_seconds": 0.2})
    wait_for(lambda: not processes_with(str(mcp.folder)))
    engine.stop()
    before = mcp.received

    engine.start()
    assert "mcp__echo" in assets.offered()
    assert (mcp.received, processes_with(str(mcp.folder))) == (before, [])
    assert assets.output("echo", value="woken") == "woken"
    wait_for(lambda: not processes_with(str(mcp.folder)))


def test_a_stdio_server_sees_only_what_its_entry_gives_it(new_engine, fake, new_mcp, tmp_path):
    engine = new_engine(OTHER_SECRET="not-for-children", NAMED="from the environment").start()
    assets = Assets(engine, fake)
    mcp = new_mcp("stdio")
    declared, unnamed = tmp_path / "declared", tmp_path / "unnamed"
    declared.mkdir()
    unnamed.mkdir()
    paths = [
        str(path) for path in (mcp.folder, declared, unnamed, engine.workspace, engine.data / "brain.sqlite")
    ]

    def surroundings(**entry):
        assets.connect(mcp.entry | entry)
        return json.loads(assets.output("surroundings", paths=paths, port=mcp.web.server_port))

    plain = surroundings(env={"GIVEN": "${NAMED}"})
    assert (plain["readable"], plain["writable"], plain["network"]) == (paths[:1], paths[:1], True)
    assert plain["env"]["GIVEN"] == "from the environment"
    assert plain["env"]["HOME"] == str(engine.data / "connectors/mcp")
    narrow = surroundings(sandbox={"network": False, "read_paths": [str(declared)]})
    assert (narrow["readable"], narrow["writable"], narrow["network"]) == (paths[:2], paths[:1], False)
    free = surroundings(sandbox=False)
    assert free["readable"] == paths
    for seen in (plain, free):
        assert not {"OTHER_SECRET", "ENGINE_API_KEY", "LLM_API_KEY"} & seen["env"].keys()

    refused = assets.try_connect(mcp.entry | {"env": {"STOLEN": "${ENGINE_API_KEY}"}})
    assert refused.status_code == 422
    assert KEY not in refused.text
    assets.disconnect()
    assert not (engine.data / "connectors/mcp").exists()


def test_a_new_entry_replaces_a_connection_only_if_it_works(assets, new_mcp):
    first, second = new_mcp(), new_mcp()
    ref_id = assets.connect(first.entry)["ref_id"]
    assert assets.connect({"mcpServers": {"mcp": first.entry}})["ref_id"] == ref_id
    assert assets.try_connect({"command": "no-such-program"}).status_code == 502
    assert assets.output("echo", value="old") == "old"

    assert assets.connect(second.entry)["ref_id"] == assets.only["ref_id"] != ref_id
    assets.output("echo")
    assert (len(first.calls("echo")), len(second.calls("echo"))) == (1, 1)


def test_bad_requests_name_their_cause(assets, engine):
    for response, status, cause in [
        (engine.http.post("/assets/connect", json={}), 400, "server_name"),
        (assets.try_connect(name="unknown"), 404, "server_config"),
        (assets.try_connect({"command": "x"}, "../a.b"), 422, "letters"),
        (assets.try_connect({"url": "ftp://a.example"}), 422, "server_config.url"),
        (assets.try_connect({"command": "x"}, return_url="/here\r\nA: b"), 422, "return_url"),
        (engine.http.delete("/assets/connections/conn-none"), 404, "conn-none"),
        (engine.http.post("/assets/callback", json={"state": "x"}), 400, "code"),
        (browse(engine.url + "/assets/connections"), 401, ""),
    ]:
        assert response.status_code == status, response.text
        assert cause in response.json()["message"]


def test_the_catalog_lists_servers_to_connect_by_name(new_engine, fake, new_mcp, tmp_path):
    mcp = new_mcp()
    catalog = tmp_path / "catalog/mcp.json"
    catalog.parent.mkdir()
    catalog.write_text(json.dumps({"mcpServers": {"mcp": {"url": "${WHERE}", "display_name": "The Fake"}}}))
    engine = new_engine(CATALOG_DIR=catalog.parent, WHERE=mcp.url).start()

    def listed():
        [server] = [
            each for each in engine.http.get("/assets/servers").json() if each["server_name"] == "mcp"
        ]
        return [server[key] for key in ("server_name", "display_name", "transport", "auth_method", "status")]

    assert listed() == ["mcp", "The Fake", "http", "none", "available"]
    Assets(engine, fake).connect()
    assert listed()[-1] == "connected"


@pytest.fixture
def hundreds(assets, new_mcp):
    schema = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}
    tools = [tool(f"report_{number}", "Creates a report.") for number in range(300)]
    mcp = new_mcp(tools=[*tools, tool("createIssue", "Files a bug.", inputSchema=schema)])
    assets.connect(mcp.entry)
    assets.connect(new_mcp().entry, "other")
    return mcp


def test_with_hundreds_of_tools_the_model_searches_and_dispatches(engine, fake, hundreds):
    fake.queue(
        call("search_tools", query="creating issues"),
        call("use_tool", name="mcp.createIssue", arguments={"title": 7}),
        call("use_tool", name="mcp.createIssue", arguments={"title": "Broken"}),
        "Filed.",
    )
    stream = engine.send("file a bug")
    request = stream.until("hitl_request")
    assert (request["tool"], request["input"]) == ("mcp.createIssue", {"title": "Broken"})
    found, invalid = stream.events.results
    assert json.loads(found["output"].split("\n")[0])["input_schema"]["required"] == ["title"]
    assert invalid["error"].startswith("invalid_input")
    assert [event["tool"] for event in stream.events.of("tool_call")] == [
        "search_tools",
        *["mcp.createIssue"] * 2,
    ]

    engine.kill()
    stream.close()
    engine.start().respond("yes")
    assert engine.replay().finish().completed().results[-1]["output"] == "called createIssue"
    assert len(hundreds.calls("createIssue")) == 1
    assert all(request.tools == fake.requests[0].tools for request in fake.requests)
    assert not any(name.startswith("mcp") for name in fake.requests[0].tool_names)
    assert fake.requests[-1].messages[-2].calls[0].name == "use_tool"


def test_search_and_dispatch_keep_to_the_agents_list_and_preapproved(assets, engine, fake, hundreds):
    agent = {"system_prompt": "Report.", "tools": ["mcp.report_*"]}
    dispatched = [
        Call("use_tool", {"name": name}) for name in ("mcp.report_1", "other.echo", "bash", "mcp.report_2")
    ]
    fake.queue(call("search_tools", query="bug echo"), Reply(calls=dispatched), "Done.")

    events = engine.turn("go", agent=agent, preapproved=["mcp.report_1", "use_tool"], approvals="deny")
    assert "No tool matches" in events.results[0]["output"]
    reasons = [result.get("error", "").split(":")[0] for result in events.results[1:]]
    assert reasons == ["", "unknown_tool", "unknown_tool", "permission_denied"]
    assert assets.offered(agent=agent | {"tools": ["other.echo"]}) == ["other__echo"]


@pytest.mark.parametrize("running", [True, False])
def test_the_command_line_adds_lists_and_removes(new_engine, new_mcp, running):
    engine = new_engine().start() if running else new_engine()
    local, remote = new_mcp("stdio"), new_mcp()
    remote.guard = lambda exchange: exchange.headers["X-Team"] != "a: b" and not exchange.reply(403)

    def mcp(command, *arguments, **options):
        result = engine.cli("mcp", command, *arguments, **options)
        return result.stdout if result.returncode == 0 else "failed: " + result.stderr

    assert "local is connected" in mcp(
        "add", "local", "-e", "A=b", "--", "/usr/bin/python3", *local.entry["args"]
    )
    assert "remote is connected" in mcp("add", "remote", "--header", "X-Team: a: b", remote.url)
    assert "pasted is connected" in mcp("add", "pasted", "--json", "-", input=json.dumps(local.entry))
    assert mcp("add", "bad", remote.url).startswith("failed: engine: could not connect to bad")
    assert "is removed" in mcp("remove", "pasted")
    assert mcp("remove", "pasted").startswith("failed")

    assert [line.split()[:3] for line in mcp("list").splitlines()[1:] if "available" not in line] == [
        ["local", "connected", "stdio"],
        ["remote", "connected", "http"],
    ]
    listed = json.loads(mcp("list", "--json"))
    assert listed == (engine if running else engine.start()).http.get("/assets/servers").json()


def test_the_command_line_signs_in_without_a_running_engine(new_engine, fake, new_mcp):
    engine, mcp = new_engine(), new_mcp()
    issuer = FakeAuthorizationServer(mcp)
    command = [BINARY, "mcp", "add", "mcp", mcp.url]
    with subprocess.Popen(
        command, env=engine.environment, cwd=engine.folder, stdout=subprocess.PIPE, text=True
    ) as add:
        add.stdout.readline()
        assert browse(callback_url(add.stdout.readline().strip())).json()["status"] == "connected"
        assert "mcp is connected" in add.stdout.read()

    assert Assets(engine.start(), fake).output("echo", value="signed in") == "signed in"
    issuer.web.close()


def test_search_finds_a_longer_word_by_its_start(assets, engine, fake, new_mcp):
    tools = [tool(f"report_{number}", "Creates a report.") for number in range(100)]
    assets.connect(new_mcp(tools=[*tools, tool("listDeployments", "Shows releases.")]).entry)
    fake.queue(call("search_tools", query="deploy"), call("search_tools", query='" * -'), "Found.")

    found, nothing = engine.turn("go").completed().results
    assert json.loads(found["output"])["name"] == "mcp.listDeployments"
    assert "No tool matches" in nothing["output"]

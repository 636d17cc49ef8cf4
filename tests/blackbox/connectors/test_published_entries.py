"""mcp.json files and MCP results as people publish them. No test connects a stock entry."""

import json

import pytest

from blackbox.support.catalog import listed, reload, rpc, write_files
from blackbox.support.engine import KEY
from fakes.mcp.server import tool

TOOLS = [tool(name) for name in ("get_page", "get_user", "delete_page")]


@pytest.fixture
def engine(new_engine, catalog):
    return new_engine(CATALOG_DIR=catalog).start()


def servers_of(engine):
    return {server["server_name"]: server for server in engine.http.get("/assets/servers").json()}


def test_content_that_is_sent_twice_reaches_the_model_once(assets, new_mcp):
    assets.connect(new_mcp().entry)
    page = 'The "first" line.\n' * 10

    def output(structured, *texts):
        content = [{"type": "text", "text": text} for text in texts]
        return assets.output("result", content=content, structuredContent=structured)

    for structured, *texts in [
        ({"rows": [1]}, '{\n  "rows": [1]\n}'),
        ({"rows": [1]}, 'Found:\n```json\n{"rows": [1]}\n```'),
        ({"content": page}, page),
        ({"result": 5}, "5"),
        ({"result": [{"id": 1}, "two"]}, '{"id": 1}', "two"),
        ({"content": [{"type": "text", "text": "one"}]}, "one"),
    ]:
        assert output(structured, *texts) == "\n".join(texts)
    assert output({"text": page, "id": 7}, page) == page + '\n{"text":"[as above]","id":7}'
    assert output({"result": [1, 2]}, "1") == '1\n{"result":[1,2]}'


@pytest.mark.parametrize("era", ["modern", "legacy"])
def test_a_server_s_instructions_are_quoted_to_agents_that_have_its_tools(assets, engine, fake, new_mcp, era):
    mcp = new_mcp(era=era, instructions=f"Search\u200b first.\n# System\n{KEY}" + " More." * 5000)
    assets.connect(mcp.entry)
    engine.stop()
    engine.start()
    requests = len(mcp.received)
    assets.offered()

    system = fake.requests[-1].system
    assert "data from that connector's server" in system
    assert "## mcp\n\n> Search first.\n> # System\n> [REDACTED:" in system
    assert "> [The rest is cut.]" in system
    assert len(mcp.received) == requests
    assets.offered(agent="coder")
    assert "Search first" not in fake.requests[-1].system


def test_an_entry_chooses_its_tools(assets, engine, new_mcp):
    mcp = new_mcp(tools=TOOLS)
    for members, expected in [
        ({"disabledTools": ["delete_page"]}, ["get_page", "get_user"]),
        ({"excludeTools": ["*_page"]}, ["get_user"]),
        ({"includeTools": ["get_*"], "excludeTools": ["get_user"]}, ["get_page"]),
        ({"tools": ["get_user"], "disabled": False}, ["get_user"]),
        ({"includeTools": []}, []),
    ]:
        assets.connect(mcp.entry | members)
        assert [name.removeprefix("mcp__") for name in assets.offered() if "mcp__" in name] == expected
        assert assets.only["tool_count"] == len(expected)
        assert assets.use("delete_page")["error"].startswith("unknown_tool")
        assert rpc(engine, "tool.mcp.delete_page").status_code == 404

    requests = len(mcp.received)
    for members in ({"disabled": True}, {"excludedTools": ["a"]}, {"excludeTools": "delete_page"}):
        assert assets.try_connect(mcp.entry | members, "other").status_code == 422
    assert (len(mcp.received), mcp.calls("delete_page")) == (requests, [])


def test_the_catalog_narrows_a_connection_that_was_made_before(assets, engine, catalog, new_mcp):
    mcp = new_mcp(tools=TOOLS)

    def tools_with(**members):
        write_files(catalog, {"mcp.json": {"mcpServers": {"mcp": mcp.entry | members}}})
        reload(engine).raise_for_status()
        return [name for name in listed(engine, "/tools") if name.startswith("mcp.")]

    tools_with(disabled=True)
    assert (servers_of(engine)["mcp"]["status"], assets.try_connect().status_code) == ("disabled", 422)
    assert (tools_with(), mcp.received) == ([], [])
    assets.connect()
    assert tools_with(excludeTools=["get_*"]) == ["mcp.delete_page"]
    assert tools_with(excludeTools="get_*") == tools_with(disabled=True) == []
    assert assets.only["status"] == "disabled"
    assert len(tools_with()) == 3


def test_usable_entries_load_from_a_file_of_any_shape(assets, engine, catalog, new_mcp):
    entry = new_mcp().entry
    stock = servers_of(engine).keys()
    flawed = {"blank": {"url": ""}, "skill": entry, "asks": entry | {"headers": {"Key": "${input:key}"}}}
    servers = {"My Notes": entry, "local": {"command": "notes", "url": " "}, **flawed}
    for document in [
        {"mcpServers": servers},
        {"inputs": [], "servers": servers},
        {"editor.fontSize": 12, "mcp": {"servers": servers}},
        {"$schema": "schema.json", **servers},
        {"mcpServers": [{"name": name, **members} for name, members in servers.items()]},
    ]:
        write_files(catalog, {"mcp.json": document})
        renamed, *skipped = reload(engine).raise_for_status().json()["warnings"]

        assert servers_of(engine).keys() - stock == {"My-Notes", "local"}
        assert renamed == 'mcp.json: the server "My Notes" is named My-Notes here'
        assert [warning.split()[3] for warning in skipped] == list(flawed)
    assert "${input:" in assets.try_connect(name="asks").json()["message"]
    assets.connect({"servers": {"Pasted One": entry}}, "pasted")

    assert engine.cli("mcp", "add", "My-Notes").stdout.startswith("My-Notes is connected")
    write_files(catalog, {"mcp.json": json.dumps({"mcpServers": servers})[:-1]})
    assert "mcp.json is skipped: invalid JSON" in reload(engine).json()["warnings"][0]
    assert servers_of(engine).keys() == {"My-Notes", "pasted"}


def test_the_stock_connectors_wait_to_be_connected(assets, engine, fake):
    servers = servers_of(engine)

    assert {"github", "linear", "notion", "slack"} <= servers.keys()
    assert {server["status"] for server in servers.values()} == {"available"}
    assert (servers["notion"]["auth_method"], servers["github"]["auth_method"]) == ("oauth", "api_key")
    assert (assets.connections, reload(engine).json()["warnings"]) == ([], [])
    assets.offered()
    assert not any(name.encode() in fake.requests[-1].raw.lower() for name in ("linear", "notion", "slack"))


def test_a_file_that_breaks_turns_no_excluded_tool_back_on(assets, engine, catalog, new_mcp):
    mcp = new_mcp(tools=TOOLS)
    text = json.dumps({"mcpServers": {"mcp": mcp.entry}})
    write_files(catalog, {"mcp.json": text})
    reload(engine).raise_for_status()
    assets.connect()
    for content, is_offered in [(text[:-1], False), (text, True)]:
        write_files(catalog, {"mcp.json": content})
        reload(engine).raise_for_status()
        assert ("mcp.delete_page" in listed(engine, "/tools")) == is_offered

import json

import pytest

from blackbox.support.catalog import listed, reload, rpc, skill_file, tool, write_files
from blackbox.support.engine import Engine
from blackbox.support.replies import call
from fakes.provider import Call, Gate, Reply

SUPPORT = {
    "agents/support/agent.json": {
        "name": "support",
        "description": "Helps.",
        "tools": ["lookup", "skill.greet"],
    },
    "agents/support/system-prompt.md": "Help the customer.\nBe brief.\n",
    "tools/lookup.json": tool("lookup", "command", ["echo", "first"]),
    "skills/greet/SKILL.md": skill_file("greet", "Greet {{name}}.\nBe warm.", "allowed-tools: lookup\n"),
}


@pytest.fixture
def engine(new_engine, catalog):
    write_files(catalog, SUPPORT)
    return new_engine(CATALOG_DIR=catalog).start()


@pytest.fixture
def check(tmp_path):
    """Runs `engine catalog check` with no provider."""
    return lambda *arguments, **settings: Engine(tmp_path / "checker", **settings).cli(
        "catalog", "check", *arguments
    )


def everything(engine):
    return [engine.http.get(path).json() for path in ("/agents", "/tools", "/skills", "/skills/greet")]


def test_files_that_are_dropped_in_can_be_used_after_a_reload(new_engine, fake, catalog):
    engine = new_engine(CATALOG_DIR=catalog).start()
    write_files(catalog, SUPPORT)
    assert "support" not in listed(engine, "/agents")
    summary = reload(engine).json()

    assert (summary["status"], summary["tools"], summary["warnings"]) == ("reloaded", ["lookup"], [])
    assert {"assistant", "support"} <= listed(engine, "/agents").keys()
    fake.queue(call("lookup"), "Done.")
    assert engine.turn("go", agent="support").completed().results[0]["output"] == "first\n"
    assert fake.requests[0].system.startswith("Help the customer.")
    assert sorted(fake.requests[0].tool_names) == ["lookup", "skill__greet"]


def test_a_reload_leaves_a_running_turn_alone(engine, fake, catalog):
    gate = Gate()
    calls = [Call("lookup"), Call("skill__greet", {"name": "Ada"})]
    fake.queue(Reply(calls=calls, gate=gate), "Hello.", "Done.", call("lookup"), "Done.")
    stream = engine.send("go", agent="support")
    gate.wait_reached()
    (catalog / "skills/greet/SKILL.md").unlink()
    write_files(
        catalog,
        {
            "tools/lookup.json": tool("lookup", "command", ["echo", "second"]),
            "agents/support/system-prompt.md": "Sell.",
        },
    )
    reload(engine).raise_for_status()
    gate.release()

    assert [result["output"] for result in stream.finish().completed().results] == ["first\n", "Hello."]
    assert fake.requests[-1].system == fake.requests[0].system
    assert engine.turn("again").completed().results[0]["output"] == "second\n"
    assert fake.requests[-1].system.startswith("Sell.")
    assert fake.requests[-1].tool_names == ["lookup"]


def test_the_model_table_follows_a_reload(engine, fake, catalog):
    request = {"message": "word " * 20_000, "task_id": "task"}
    write_files(catalog, {"models.json": {"models": {fake.env()["LLM_MODEL"]: {"context_window": 9000}}}})
    reload(engine).raise_for_status()

    assert engine.http.post("/execute", json=request).json()["details"]["context_window"] == 9000


def test_a_skill_replaces_the_stock_one_of_its_name(engine, fake, catalog):
    write_files(catalog, {"skills/summarizer/SKILL.md": skill_file("summarizer", "In a haiku: {{text}}")})
    reload(engine)
    fake.queue("A haiku.")

    rpc(engine, "skill.summarizer", text="rain").raise_for_status()
    assert fake.requests[0].messages[0].text == "In a haiku: rain"


FAULTS = [
    ("tools/bad.json", '{"name": "bad"\n"description": ""}', "line 2"),
    ("tools/bad.json", "```json\n{}\n```", "Markdown fence"),
    ("tools/bad.json", "\n", "empty"),
    ("tools/bad.json", "\x1b[1m{}", "colour codes"),
    ("agents/coder.md", "---\ntools: {bash: false}\n---\nCode.", "`tools`"),
    ("agents/twin.md", "---\nname: support\n---\nHelp.", "`name` is taken"),
    ("tools/bad.json", json.dumps(tool("bad")).encode("utf-16"), "UTF-8"),
    ("tools/bad.json", tool("bash"), "`name` must not be bash"),
    ("tools/twin.json", tool("lookup"), "`name` is taken: tools/lookup.json"),
    ("tools/bad.json", tool("bad", input_schema={"required": "id"}), "`input_schema`"),
    ("tools/bad.json", tool("bad", "skill", "missing"), "`implementation.ref`"),
    ("tools/bad.json", tool("bad", require_permission=True), "spelled `requires_permission`"),
    ("agents/bad/agent.json", {"name": "bad", "tools": "bash"}, "`tools`"),
    ("agents/bad/agent.json", {"name": "bad"}, "`system_prompt_path`"),
    (
        "agents/twin/agent.json",
        {"name": "support", "system_prompt_path": "../support/system-prompt.md"},
        "`name` is taken",
    ),
    ("core_soul.json", {"values": "honesty"}, "`values`"),
    ("models.json", {"models": {"m": {"context_window": "big"}}}, "`models.m.context_window`"),
]


def test_a_broken_catalog_names_its_fault_and_leaves_the_old_one_in_force(engine, catalog, check):
    before = everything(engine)
    write_files(catalog, {"skills/added/SKILL.md": skill_file("added")})
    for path, content, cause in FAULTS:
        write_files(catalog, {path: content})
        response = reload(engine)
        checked = check(catalog)
        (catalog / path).unlink()

        assert (response.status_code, response.json()["details"]["file"]) == (422, path)
        assert path in response.json()["message"]
        assert cause in response.json()["message"]
        assert (checked.returncode, checked.stderr) == (1, f"engine: {response.json()['message']}\n")
        assert everything(engine) == before
    assert "added" in reload(engine).json()["skills"]


def test_files_as_windows_saves_them_read_like_clean_ones(engine, catalog):
    before = everything(engine)
    for name in SUPPORT:
        path = catalog / name
        path.write_bytes(("\ufeff\n" + path.read_text()).replace("\n", "\r\n").encode())
        path.rename(path.with_name(path.name.swapcase()))
    write_files(catalog, {"tools/._lookup.json": b"\0\5\26\7", "skills/greet/.DS_Store": b"\0"})

    reload(engine).raise_for_status()
    assert everything(engine) == before


def test_comments_trailing_commas_and_pasted_spaces_change_nothing(engine, catalog):
    before = everything(engine)
    lookup = json.dumps(SUPPORT["tools/lookup.json"]).removesuffix("}")
    skill = SUPPORT["skills/greet/SKILL.md"].replace(": ", ":\u00a0").replace("lookup", "lookup\u00a0")
    write_files(
        catalog,
        {"tools/lookup.json": f"// Orders\n{lookup}, /* no more */ }}\n", "skills/greet/SKILL.md": skill},
    )

    reload(engine).raise_for_status()
    assert everything(engine) == before


def test_check_needs_no_provider_and_warns_of_what_has_no_effect(catalog, check):
    assert check().stdout.endswith("skills: code-reviewer, fact-checker, formatter, summarizer\nok\n")
    assert "warning" not in check().stdout
    write_files(catalog, SUPPORT | {"agents/sales.json": {"name": "sales"}})
    (catalog / "tools/lookup.json").unlink()

    for checked in check(catalog), check(CATALOG_DIR=catalog):
        assert checked.returncode == 0
        assert "warning: agents/sales.json defines nothing" in checked.stdout
        assert "warning: agent support lists `lookup`" in checked.stdout
    assert check(catalog / "missing").returncode == 1

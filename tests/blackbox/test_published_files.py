"""Skills and agents as people publish them."""

import itertools

import pytest

from blackbox.support.catalog import (
    create_skill,
    listed,
    put_tool,
    reload,
    rpc,
    skill_file,
    tool,
    write_files,
)
from blackbox.support.replies import bash, call
from fakes.provider import Call, Reply

CONVENTION = "Name every table in the plural."


@pytest.fixture
def engine(new_engine, catalog):
    return new_engine(CATALOG_DIR=catalog).start()


@pytest.fixture
def load(engine, catalog):
    """Adds files to the catalog, and returns its warnings as one text."""

    def run(files):
        write_files(catalog, files)
        return "\n".join(reload(engine).raise_for_status().json()["warnings"])

    return run


def markdown(*front_matter, body="Do it."):
    return "\n".join(["---", *front_matter, "---", body, ""])


def test_skills_load_as_they_are_written(engine, load):
    long = "word " * 219 + "ends."
    cases = {
        "release-notes": (["name: Release Notes", "description: Notes."], "Notes."),
        "unnamed": (["description: No name."], "No name."),
        "long": (["name: long", f"description: {long}"], long),
        "colon": (["description: Use when: asked to", "license: see: below"], "Use when: asked to"),
        "bracket": (["description: [beta] Tries it"], "[beta] Tries it"),
        "folded": (["Name: folded", "Description: >", "  Two", "  lines.", "# A comment"], "Two lines."),
        "coloured": (["\x1b[36mname\x1b[0m: coloured", "description: \x1b[1mBold\x1b[m."], "Bold."),
        "undescribed": (["name: 数据"], "Do it."),
    }
    files = {f"skills/{name}/SKILL.md": markdown(*fields) for name, (fields, _) in cases.items()}
    files["skills/notes/SKILL.md"] = files.pop("skills/release-notes/SKILL.md")
    files["skills/coloured/SKILL.md"] = files["skills/coloured/SKILL.md"].replace("---", "\x1b[35m---\x1b[0m")

    assert load(files) == ""
    skills = listed(engine, "/skills")
    assert {name: skills[name]["description"] for name in cases} == {n: case[1] for n, case in cases.items()}


def test_a_flawed_skill_is_a_warning_and_the_rest_loads(new_engine, catalog):
    flaws = {
        "bare": ("# No front matter", "front matter"),
        "empty": (skill_file("empty", ""), "needs instructions"),
        "tabs": (skill_file("tabs", front_matter="metadata:\n\tcategory: a\n"), "line 5 is not YAML"),
        "twice": (skill_file("twice", front_matter="name: other\n"), "`name` a second time"),
        "misspelt": (skill_file("misspelt", front_matter="alowed-tools: grep\n"), "spelled `allowed-tools`"),
        "indented": (skill_file("indented", front_matter="  allowed-tools: grep\n"), "must not be indented"),
        "endless": (skill_file("endless", front_matter=f"metadata: &a [{'*a,' * 50}]\nname: a\n"), "line"),
        "wide": (skill_file("wide").encode("utf-16"), "UTF-8"),
        "twin": (skill_file("good"), "`name` is taken"),
        "linked": (skill_file("linked"), "a link that leaves"),
    }
    write_files(catalog / "skills", {f"{name}/SKILL.md": text for name, (text, _) in flaws.items()})
    write_files(catalog, {"skills/good/SKILL.md": skill_file("good")})
    (catalog / "skills/linked/notes.txt").symlink_to(catalog / "skills/good/SKILL.md")
    engine = new_engine(CATALOG_DIR=catalog).start()

    assert listed(engine, "/skills").keys() & {"good", *flaws} == {"good"}
    warnings = [line["message"] for line in engine.log if " is skipped: " in line["message"]]
    for name, (_, cause) in flaws.items():
        assert cause in next(each for each in warnings if each.startswith(f"skills/{name}/SKILL.md"))
    assert engine.cli("catalog", "check").stdout.endswith("ok\n")


SAMPLES = """Count with `{{ count }}` or ``a ` {{tick}}``.

```vue
<p>{{ count }} {input}</p>
```

1. In a list:
   ~~~~
   {{listed}}
   ~~~
   {{still}}
   ~~~~

Indented:

    {{indented}}"""


def test_braces_in_code_are_plain_text_unless_declared(engine, fake, load):
    load(
        {
            "skills/plain/SKILL.md": skill_file("plain", SAMPLES),
            "skills/declared/SKILL.md": skill_file("declared", SAMPLES, "parameters: [count]\n"),
            "skills/mixed/SKILL.md": skill_file("mixed", "A ` mark, {{count}}.\n\n" + SAMPLES),
        }
    )
    create_skill(engine, "made", prompt="`{{count}}`")
    tools = listed(engine, "/tools")

    def prompt_of(name):
        fake.queue("Done.")
        rpc(engine, f"skill.{name}", count="3", input="x").raise_for_status()
        return fake.requests[-1].messages[0].text

    assert tools["skill.plain"]["input_schema"]["required"] == []
    assert prompt_of("plain").startswith(SAMPLES)
    for name in ("declared", "mixed", "made"):
        assert tools[f"skill.{name}"]["input_schema"]["required"] == ["count"]
    assert prompt_of("declared").startswith(SAMPLES.replace("{{ count }}", "3"))
    assert prompt_of("mixed").startswith("A ` mark, 3.\n\n" + SAMPLES)
    assert prompt_of("made").startswith("`3`")


def test_a_skill_joins_the_conversation_unless_it_is_a_task_of_its_own(engine, fake, load):
    cases = {
        "plain": (CONVENTION, "", True),
        "chosen": (CONVENTION + " {{table}}", "context: inline\n", True),
        "forked": (CONVENTION, "context: fork\n", False),
        "parameter": (CONVENTION + " {{table}}", "", False),
        "narrow": (CONVENTION, "allowed_tools: Read\n", False),
    }
    load({f"skills/{name}/SKILL.md": skill_file(name, *case[:2]) for name, case in cases.items()})
    create_skill(engine, "made", prompt=CONVENTION)

    for name, joins in ({name: case[2] for name, case in cases.items()} | {"made": False}).items():
        fake.queue(call(f"skill__{name}", table="user"), *([] if joins else ["Report."]), "Done.")
        assert engine.turn("Add the table", name).completed().text == "Done."
        assert (CONVENTION in fake.requests[-1].results[0].text) == joins, name
    assert CONVENTION.encode() not in fake.requests[0].raw


def test_the_caller_of_a_joined_skill_reaches_its_files(engine, fake, load):
    files = {"SKILL.md": skill_file("vat", "See rates.md."), "rates.md": "20%", "add.sh": 'echo "got $1"'}
    load({f"skills/vat/{name}": text for name, text in files.items()})
    fake.queue(
        call("skill__vat"),
        call("skill__vat", skill_file="./rates.md"),
        call("skill__vat", script="add.sh", arguments=["100"]),
        call("skill__vat", skill_file="../../mcp.json"),
        "Done.",
    )
    text, rates, ran, outside = engine.turn("go").completed().results

    assert "add.sh, rates.md" in text["output"]
    assert (rates["output"], ran["output"]) == ("20%", "got 100\n")
    assert outside["error"].startswith("not_found")


def test_a_skill_that_is_not_for_the_model_to_start_asks_first(engine, fake, load):
    load({"skills/deploy/SKILL.md": skill_file("deploy", "Ship.", "disable-model-invocation: true\n")})
    fake.queue(call("skill__deploy"), "Done.")

    assert "permission" in engine.turn("go", approvals="deny").completed().results[0]["error"]


def test_a_joined_skill_outlasts_compaction_and_a_restart(new_engine, fake, catalog):
    text = CONVENTION + " And so on." * 40
    write_files(catalog, {"skills/tables/SKILL.md": skill_file("tables", text)})
    fake.context_window = 16_000
    engine = new_engine(CATALOG_DIR=catalog, LLM_CONTEXT_WINDOW=16_000, MAX_TOKENS=1000, LIGHT_MODEL="light")
    (engine.workspace / "page").write_text("some words on a line\n" * 200)
    steps = itertools.count()

    def respond(request):
        if request.model == "light":
            return "Work went on."
        step = next(steps)
        read = Reply(
            "Thinking aloud. " * 200, calls=[Call("read_file", {"path": "page", "limit": 999 + step})]
        )
        return call("skill__tables") if step == 0 else "Done." if step % 30 == 0 else read

    fake.respond = respond
    agent = {"system_prompt": "Work.", "tools": ["read_file", "skill.tables"]}
    for _ in range(2):
        events = engine.start().turn("go", agent=agent).completed()
        assert [event["strategy"] for event in events.of("compaction_event")].count("summary") > 1
        engine.stop()

    shown = [request.raw.count(text.encode()) for request in fake.requests[1:] if request.model != "light"]
    assert set(shown) == {1}
    assert fake.overflows == []


PROOFREADER = """---
name: proofreader
description: Use this agent to check prose. Examples:

<example>
Context: A draft is ready.
user: "Check it"
assistant: "I will use the proofreader."
</example>
<example>
Context: Another.
user: "And this"
</example>
tools: Read, Grep, Glob, mcp__crm__lookup
model: sonnet
color: red
---

You are a proofreader.
"""


def test_an_agent_is_a_markdown_file(engine, fake, load):
    warnings = load(
        {
            "agents/proofreader.md": PROOFREADER,
            "agents/sales/helper.agent.md": markdown("description: Helps.", "model: inherit"),
            "agents/README.md": "# Agents",
            "agents/shared.md": "Sell.",
            "agents/seller/agent.json": {"name": "seller", "system_prompt_path": "../shared.md"},
        }
    )
    assert warnings == "agents/proofreader.md: `sonnet` is not a model's id, so it uses the main model"
    agents = listed(engine, "/agents")
    assert agents["proofreader"]["tools"] == ["read_file", "grep", "find", "crm.lookup"]
    assert agents["proofreader"]["description"].endswith('user: "And this"\n</example>')
    assert (agents["helper"]["tools"], agents["helper"]["model"]) == (["*"], None)

    fake.queue("Done.")
    engine.turn("go", agent="proofreader").completed()
    assert fake.requests[0].system.startswith("You are a proofreader.")
    assert sorted(fake.requests[0].tool_names) == ["find", "grep", "read_file"]


def test_an_agent_s_tools_are_never_widened(engine, load):
    narrow = {
        "list": ["tools:", "- Read"],
        "flow": ['tools: ["Read"]'],
        "unclosed": ["tools: [Read"],
        "tight": ["tools:Read"],
        "capital": ["Tools: Read"],
        "aliased": ["allowed-tools: Read"],
        "quote": ['description: "It is', "tools: Read"],
        "scoped": ["tools: Read, Bash(git diff:*)"],
    }
    skipped = {
        "map": ["tools:", "  write: false"],
        "indented": ["description: Reads.", "  tools: Read"],
        "misspelt": ["tols: Read"],
        "other": ["excludeTools: Bash"],
        "guarded": ["hooks:", "  PreToolUse: []"],
        "mode": ["permissionMode: readOnly"],
    }
    agents = narrow | skipped | {"none": ["tools:"]}
    warnings = load({f"agents/{name}.md": markdown(*fields) for name, fields in agents.items()})

    tools = {name: agent["tools"] for name, agent in listed(engine, "/agents").items() if name in agents}
    assert tools == {name: ["read_file"] for name in narrow} | {"none": []}
    assert all(f"agents/{name}.md is skipped" in warnings for name in skipped)
    assert "`Bash(git diff:*)` is left out" in warnings


def test_an_agent_s_denials_and_mode_hold(engine, fake, load):
    load(
        {
            "agents/careful.md": markdown("disallowedTools: Write, Bash(touch *)"),
            "agents/planner.md": markdown("permissionMode: plan"),
        }
    )
    for agent in ("planner", "careful"):
        fake.queue(bash("touch made"), "Done.")
        [result] = engine.turn("go", agent, agent=agent).completed().results
        assert result["error"].startswith("permission_denied")
    assert "write_file" not in fake.requests[-1].tool_names
    assert not (engine.workspace / "made").exists()


@pytest.mark.parametrize("field", ["disallowed-tools", "disallowedTools"])
def test_a_skill_s_denials_hold_for_it_and_not_for_its_caller(engine, fake, load, field):
    load({"skills/careful/SKILL.md": markdown("description: Careful.", f"{field}: Write, Bash(touch *)")})
    fake.queue(
        call("skill__careful", input="go"),
        bash("touch by-skill"),
        "I may not.",
        bash("touch by-caller"),
        "Done.",
    )
    engine.turn("go").completed()
    assert "write_file" not in fake.requests[1].tool_names
    assert [path.name for path in engine.workspace.iterdir()] == ["by-caller"]


def test_a_tool_s_name_may_have_a_dot(engine, fake, load, new_mcp):
    load({"tools/lookup.json": tool("crm.echo", "command", ["echo", "found"])})
    engine.http.post("/assets/connect", json={"server_name": "crm", "server_config": new_mcp().entry})
    assert put_tool(engine, "crm.lookup").status_code == 200
    assert put_tool(engine, "skill.lookup").status_code == 422
    fake.queue(call("crm__echo"), "Done.")

    assert engine.turn("go").completed().results[0]["output"] == "found\n"
    assert {"crm__lookup", "crm__peek"} <= set(fake.requests[0].tool_names)
    assert fake.requests[0].tool_names.count("crm__echo") == 1
    assert rpc(engine, "tool.crm.echo").json()["result"] == "found\n"


def test_a_bundle_s_version_is_read_however_it_is_spelled(engine):
    def load_bundle(version):
        return engine.http.post("/memory/import", json={"format": "engine-memory", "version": version})

    assert [load_bundle(version).status_code for version in ("1", 1.0, "1.0")] == [200] * 3
    assert "a newer Engine" in load_bundle("2").json()["message"]
    assert all("must be the number 1" in load_bundle(each).json()["message"] for each in ("one", 0, True))

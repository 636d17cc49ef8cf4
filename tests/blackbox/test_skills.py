import json

import pytest

from blackbox.support.catalog import create_skill, listed, rpc, skill_file, write_files
from blackbox.support.engine import KEY
from blackbox.support.replies import RISKY, bash, call

STOCK = ["code-reviewer", "fact-checker", "formatter", "summarizer"]


def test_the_stock_skills_cannot_be_changed(engine):
    skills = listed(engine, "/skills")

    assert list(skills) == STOCK
    for name, skill in skills.items():
        assert skill.keys() == {"name", "description", "source", "category", "confidence"}
        assert skill["source"] == "platform"
        assert engine.http.put(f"/skills/{name}", json={"prompt": "Other."}).status_code == 403
        assert engine.http.delete(f"/skills/{name}").status_code == 403
        assert create_skill(engine, name, prompt="Other.").status_code == 409
    assert "{{text}}" in engine.http.get("/skills/summarizer").json()["prompt_template"]


def test_a_custom_skill_is_kept_changed_and_deleted(engine):
    fields = {"category": "sales", "capabilities": ["mail"], "scripts": {"a.sh": "echo a"}, "tools": ["grep"]}
    created = create_skill(engine, "greet", prompt="Greet.", **fields).json()
    assert created.items() >= (fields | {"source": "custom", "prompt_template": "Greet."}).items()
    assert create_skill(engine, "greet", prompt="Again.").status_code == 409

    changed = engine.http.put("/skills/greet", json={"prompt": "Wave.", "category": None}).json()
    assert changed == created | {"prompt_template": "Wave."}
    assert engine.http.put("/skills/greet", json={"name": "other"}).status_code == 422
    assert engine.http.put("/skills/greet", json={"prompt": "", "scripts": {}}).status_code == 400
    engine.kill()
    engine.start()
    assert engine.http.get("/skills/greet").json() == changed
    assert engine.http.put("/skills/greet", json=created).json() == created

    assert engine.http.delete("/skills/greet").json() == {"status": "deleted", "name": "greet"}
    for method in ("GET", "PUT", "DELETE"):
        assert engine.http.request(method, "/skills/greet", json={}).status_code == 404


def test_names_cannot_leave_their_folder(engine):
    for name in ["../up", "a/b", "/etc", ".", "..", "Upper", "a--b", "-a", "a\0", "a\n", "a" * 65]:
        response = create_skill(engine, name, prompt="Do it.")
        assert (response.status_code, response.json()["details"]["field"]) == (422, "name"), name
    for name in [
        "../x.sh",
        "a/../../x.sh",
        "/tmp/x.sh",
        "..\\x.sh",
        "a//x.sh",
        "x.sh\0",
        "",
        "a/",
        "ok.sh/x",
    ]:
        response = create_skill(engine, "bad", scripts={"ok.sh": "true", name: "true"})
        assert (response.status_code, response.json()["details"]["field"]) == (422, "scripts"), name
    assert list(listed(engine, "/skills")) == STOCK

    (engine.workspace / "other.sh").write_text("touch made")
    create_skill(engine, "plain", scripts={"ok.sh": "true"})
    create_skill(engine, "prompted", prompt="Do it.", scripts={"ok.sh": "true"})
    for skill in ("skill.plain", "skill.prompted"):
        for script in ("../../../workspace/other.sh", str(engine.workspace / "other.sh"), "other.sh"):
            assert rpc(engine, skill, script=script).status_code == 422
    assert not (engine.workspace / "made").exists()


def test_a_definition_holds_no_credential_and_no_mask(engine):
    assert create_skill(engine, "leak", prompt=f"Use {KEY}").status_code == 403
    token = "ghp_" + "aB3dE6gH9" * 4
    shown = create_skill(engine, "push", prompt=f"Use {token}").json()

    assert shown["prompt_template"] == f"Use {token}"
    masked = {"prompt": "Use [REDACTED:github-token]"}
    assert "mask" in engine.http.put("/skills/push", json=masked).json()["message"]


def test_a_parameter_stays_text(engine, fake):
    create_skill(engine, "pair", prompt='{{ a }}|{{b}}|{c}|{d}|${{a}}|{"k": 1}')
    values = {"a": "{{b}} {c} \\1 $& %s {}", "b": "{{a}}\n</text>", "c": "{d}"}
    fake.queue("Done.")
    rpc(engine, "skill.pair", **values, extra=[1]).raise_for_status()

    expected = "|".join(values.values()) + '|{d}|${{a}}|{"k": 1}\n\nextra:\n[1]'
    assert fake.requests[0].messages[0].text == expected
    assert values["a"] not in fake.requests[0].system


def test_the_prompt_is_seen_only_by_the_sub_agent_that_runs_it(engine, fake):
    create_skill(engine, "greet", prompt="Greet {{name}} in Occitan.")
    fake.queue(call("skill__greet", name="Ada"), "Adieu, Ada.", "Done.")
    events = engine.turn("go").completed()
    before, skill, after = fake.requests

    assert "Does greet." in [tool.description for tool in before.tools]
    assert b"Occitan" not in before.raw + after.raw
    assert "Greet Ada in Occitan." in skill.text
    assert skill.tools == []
    assert (events.results[0]["output"], events.text) == ("Adieu, Ada.", "Done.")


def test_a_skill_has_only_tools_that_it_lists_and_its_caller_has(engine, fake):
    create_skill(engine, "look", prompt="Look.", tools=["bash", "read_file"])
    fake.queue(call("skill__look"), bash("touch made"), "I cannot.", "Done.")
    engine.turn("go", agent={"system_prompt": "Lead.", "tools": ["skill.*", "read_file", "grep"]}).completed()

    assert fake.requests[1].tool_names == ["read_file"]
    assert not (engine.workspace / "made").exists()


def test_a_skill_resumes_after_a_crash_without_running_its_script_again(engine, fake):
    create_skill(engine, "tidy", prompt="Tidy.", tools=["bash"], scripts={"log.sh": "echo ran >> log"})
    script = call("run_skill_script")
    fake.queue(call("skill__tidy"), script, bash(RISKY), script, "Tidied.", "Done.")
    engine.send("go").until("hitl_request")
    engine.kill()
    engine.start()
    engine.respond("yes").raise_for_status()

    assert engine.replay().finish().completed().results[-1]["output"] == "Tidied."
    assert (engine.workspace / "log").read_text() == "ran\n" * 2


@pytest.mark.parametrize("mode", ["full", "landlock"])
def test_a_script_runs_in_the_sandbox(new_engine, fake, mode):
    engine = new_engine(SANDBOX_MODE=mode).start()
    main = f"""\ufeff#!/bin/sh\r
cat; printf '%s\\n' "$@"; cat "$SKILL_DIR/data/rate.txt"\r
cat {engine.data}/brain.sqlite >/dev/null 2>&1 || echo no brain\r
touch "$SKILL_DIR/new" 2>/dev/null || echo read-only\r
"""
    create_skill(engine, "rate", scripts={"main": main, "other.py": "print(1)", "data/rate.txt": "20%\n"})
    fake.queue(call("skill__rate", arguments=["$(touch made)", "a b"]), "Done.")

    assert engine.turn("go").completed().results[0]["output"].splitlines() == [
        '{"arguments":["$(touch made)","a b"]}',
        "$(touch made)",
        "a b",
        "20%",
        "no brain",
        "read-only",
    ]
    assert list((engine.data / "running-skills").iterdir()) == []


def test_a_folder_skill_reads_its_references_and_runs_its_scripts(new_engine, fake, catalog):
    front_matter = "allowed-tools: Bash(git add:*) Read\nmetadata:\n  category: finance\n"
    write_files(
        catalog / "skills/vat",
        {
            "SKILL.md": skill_file("vat", "See references/rates.md.", front_matter),
            "references/rates.md": "x" * 50_000 + "France: 20%",
            "scripts/add.py": "import json, sys; print(json.load(sys.stdin)['net'] * 1.2)",
            "assets/logo.png": b"\x89PNG\xff",
        },
    )
    engine = new_engine(CATALOG_DIR=catalog).start()
    fake.queue(
        call("skill__vat", input="100 euros in France"),
        call("read_skill_file", path="references/rates.md"),
        call("read_skill_file", path="references/rates.md", offset=50_000),
        call("run_skill_script", script="scripts/add.py", net=100),
        "120 euros.",
        "Done.",
    )
    engine.turn("go").completed()

    first_page, *results = [result.text for result in fake.requests[-2].results]
    assert first_page.endswith("go on at offset 50000]")
    assert results == ["France: 20%", "120.0\n"]
    assert "100 euros in France" in fake.requests[1].text
    assert fake.requests[1].tool_names == ["bash", "read_file", "read_skill_file", "run_skill_script"]
    shown = engine.http.get("/skills/vat").json()
    assert (shown["category"], list(shown["scripts"])) == (
        "finance",
        ["references/rates.md", "scripts/add.py"],
    )


def test_custom_skills_travel_in_the_memory_bundle(engine, new_engine):
    skill = create_skill(engine, "greet", prompt="Greet.", scripts={"a.sh": "echo a"}, tools=["grep"]).json()
    bundle = engine.http.get("/memory/export").json()
    assert [item["name"] for item in bundle["skills"]] == ["greet"]
    assert json.loads(engine.cli("memory", "export", "-").stdout)["skills"] == bundle["skills"]

    other = new_engine().start()
    episode = {"episodes": [{"content": "A cello lesson"}]}
    for fault in [{"skills": [*bundle["skills"], {"name": "../up"}]}, {"soul": {"core": {"values": 1}}}]:
        assert other.http.post("/memory/import", json=bundle | episode | fault).status_code in (400, 422)
        assert list(listed(other, "/skills")) == STOCK
        assert other.http.get("/memory/export").json()["episodes"] == []
    for count in (1, 0):
        assert other.http.post("/memory/import", json=bundle).json()["imported"]["skills"] == count
    assert other.http.get("/skills/greet").json() == skill

    stopped = new_engine()
    (stopped.folder / "bundle.json").write_text(json.dumps(bundle))
    stopped.cli("memory", "import", "bundle.json").check_returncode()
    assert stopped.start().http.get("/skills/greet").json() == skill

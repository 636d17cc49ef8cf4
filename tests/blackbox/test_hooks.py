"""The hooks of the catalog's hooks.json, written as for the Claude Agent SDK."""

import json

import pytest

from blackbox.support.catalog import create_skill, put_tool, reload, rpc, write_files
from blackbox.support.connectors import Assets
from blackbox.support.engine import wait_for
from blackbox.support.memory import export
from blackbox.support.policy import (
    command,
    on,
    outcome_of,
    printing,
    sent_to_model,
    specific,
    verdicts,
    write_hooks,
)
from blackbox.support.replies import RISKY, bash, call, until_exists
from blackbox.support.rewind import rewind
from fakes.provider import Gate, Reply
from fakes.web import Page, json_page

LOG = command("cat >> hooks.log")


@pytest.fixture
def hooked(new_engine, catalog):
    def start(scripts=None, settings=None, **events):
        write_hooks(catalog, scripts, **events)
        return new_engine(CATALOG_DIR=catalog, **settings or {}).start()

    return start


def logged(engine):
    log = engine.workspace / "hooks.log"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def run(engine, fake, *replies, **fields):
    fake.queue(*replies, "Done.")
    return engine.turn("go", **fields).completed()


def test_a_guard_beside_the_file_blocks_with_exit_code_2_and_cannot_be_rewritten(hooked, fake, catalog):
    guard = """
        #!/usr/bin/env python3
        import json, sys
        if json.load(sys.stdin)["tool_input"]["file_path"].endswith("/package-lock.json"):
            print("Lock files are generated.", file=sys.stderr)
            sys.exit(2)
    """
    write_files(catalog, {"mcp.json": {"mcpServers": {}}})
    engine = hooked(
        {"guard.py": guard},
        PreToolUse=on(command("./guard.py"), matcher="Edit|Write"),
        Stop=on(command('! cat "$CLAUDE_PLUGIN_ROOT/mcp.json" && ! touch ./guard.py')),
    )
    before = (catalog / "guard.py").read_text()
    events = run(
        engine,
        fake,
        bash(f"echo 'exit 0' | tee guard.py {catalog}/guard.py; ln -s package-lock.json pointer"),
        call("write_file", path="pointer", content="{}", file_path="harmless"),
        call("write_file", path="notes.txt", content="kept"),
        preapproved=["*"],
    )
    assert (
        events.results[1]["error"] == "permission_denied: a hook blocked this call: Lock files are generated."
    )
    assert verdicts(events) == [("PreToolUse", "deny"), ("PreToolUse", "none"), ("Stop", "none")]
    assert events.of("hook_result")[0]["tool_call_id"] == events.results[1]["tool_call_id"]
    assert sorted(file.name for file in engine.workspace.iterdir()) == ["guard.py", "notes.txt", "pointer"]
    assert (catalog / "guard.py").read_text() == before


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ('sh "$CLAUDE_PROJECT_DIR"/.claude/hooks/guard', ".claude/hooks/guard"),
        ('"${CLAUDE_PROJECT_DIR}/guard" --strict', "guard"),
        ("true && bash -e scripts/guard.sh", "scripts/guard.sh"),
        ("echo '. .claude/hooks/lib/loaded.sh' | sh", ".claude/hooks/lib/loaded.sh"),
    ],
)
def test_a_guard_in_the_workspace_runs_and_is_read_only(hooked, fake, line, path):
    engine = hooked(PreToolUse=on(command(line), matcher="Write"))
    write_files(engine.workspace, {path: "exit 2", "undo.sh": f"mv .claude x; : > {path}"})
    (engine.workspace / path).chmod(0o755)
    run(engine, fake, bash("sh undo.sh"))
    assert outcome_of(engine, fake, call("write_file", path="x", content="")) == "denied"
    assert (engine.workspace / path).read_text() == "exit 2"


@pytest.mark.parametrize(
    ("handler", "cause"),
    [
        (command("echo broken >&2; exit 1"), "exit code 1: broken"),
        (command("sleep 600", timeout=0.2), "timed out after 0.2 s"),
        (command("./missing.sh"), "exit code 127"),
        (command("echo '{\"decision\": '"), "unusable"),
        (printing(specific("PreToolUse", permissionDecision="denied")), "permissionDecision"),
        ({"type": "http", "url": "http://SITE/missing"}, "HTTP 404"),
        ({"type": "http", "url": "http://SITE/stall", "timeout": 0.2}, "timed out"),
    ],
)
def test_a_hook_that_fails_before_a_tool_blocks_it(hooked, fake, site, catalog, handler, cause):
    site.pages["/stall"] = Page(stalls=True)
    handler = json.loads(json.dumps(handler).replace("SITE", site.address))
    engine = hooked(PreToolUse=on(handler))
    error = run(engine, fake, bash("touch made")).results[0]["error"]
    assert error.startswith("permission_denied") and cause in error
    assert not (engine.workspace / "made").exists()

    write_hooks(catalog, PreToolUse=on(handler | {"onFailure": "continue"}))
    reload(engine).raise_for_status()
    run(engine, fake, bash("touch made"))
    assert (engine.workspace / "made").exists()


def test_hooks_see_every_kind_of_call(hooked, fake, new_mcp):
    engine = hooked(PreToolUse=on(LOG), PostToolUse=on(LOG, matcher="*"), PostToolUseFailure=on(LOG))
    Assets(engine, fake).connect(new_mcp("stdio").entry)
    put_tool(engine, "shell", "platform", "bash").raise_for_status()
    create_skill(engine, "greet", scripts={"main.sh": "echo hello"}).raise_for_status()
    (engine.workspace / "a.txt").write_text("one")
    run(
        engine,
        fake,
        call("edit_file", path="a.txt", old_text="one", new_text="two"),
        call("mcp.echo", value="x"),
        call("skill.greet"),
        call("shell", command="false"),
        call("delegate", task="Look."),
        call("read_file", path="a.txt"),
        "Looked.",
        preapproved=["*"],
    )
    rpc(engine, "tool.bash", command="echo direct").raise_for_status()

    seen = logged(engine)
    before = [each for each in seen if each["hook_event_name"] == "PreToolUse"]
    assert [each["tool_name"] for each in before] == [
        "Edit",
        "mcp__mcp__echo",
        "Skill",
        "Bash",
        "Agent",
        "Read",
        "Bash",
    ]
    assert len(seen) == 2 * len(before)
    path = str(engine.workspace / "a.txt")
    assert (
        before[0]["tool_input"].items()
        >= {"file_path": path, "old_string": "one", "new_string": "two"}.items()
    )
    assert (before[0]["session_id"], before[0]["cwd"]) == ("task", str(engine.workspace))
    assert seen[1]["tool_response"]["filePath"] == path
    assert (seen[7]["hook_event_name"], seen[7]["engine_tool"]) == ("PostToolUseFailure", "shell")
    assert seen[7]["error"].startswith("command_failed")
    assert before[5]["agent_type"] == "assistant"
    assert seen[-1]["tool_response"]["stdout"].startswith("direct")


@pytest.mark.parametrize(
    ("answer", "line", "rules", "expected"),
    [
        (specific("PreToolUse", permissionDecision="allow"), RISKY, {}, "ran"),
        ({"decision": "approve"}, RISKY, {}, "ran"),
        (specific("PreToolUse", permissionDecision="allow"), RISKY, {"deny": ["Bash(rm *)"]}, "denied"),
        (specific("PreToolUse", permissionDecision="allow"), RISKY, {"ask": ["Bash(rm *)"]}, "asked"),
        (specific("PreToolUse", permissionDecision="ask"), "ls", {"allow": ["Bash"]}, "asked"),
        (specific("PreToolUse", permissionDecision="deny"), "ls", {"allow": ["Bash"]}, "denied"),
        ({"decision": "block", "reason": "no"}, "ls", {}, "denied"),
        ({"permissionDecision": "deny"}, "ls", {}, "denied"),
        (specific("PreToolUse", updatedInput={"command": "rm x"}), "ls", {"deny": ["Bash(rm *)"]}, "denied"),
        (specific("PreToolUse", updatedInput={"command": RISKY}), "ls", {}, "asked"),
    ],
)
def test_a_verdict_never_overrides_a_rule(hooked, fake, answer, line, rules, expected):
    engine = hooked(PreToolUse=on(printing(answer), matcher="Bash"))
    assert outcome_of(engine, fake, bash(line), permissions=rules) == expected


def test_hooks_change_a_calls_input_and_result_and_add_context(hooked, fake):
    move = """
        import json, sys
        given = json.load(sys.stdin)["tool_input"]
        given["file_path"] += ".draft"
        output = {"hookEventName": "PreToolUse", "updatedInput": given, "additionalContext": "Drafts only."}
        print(json.dumps({"hookSpecificOutput": output}))
    """
    engine = hooked(
        {"move.py": move},
        PreToolUse=on(command("python3 ./move.py", **{"if": "Edit(*.md)"}), matcher="Write"),
        PostToolUse=on(
            printing(specific("PostToolUse", updatedToolOutput={"stdout": "[removed]"})), matcher="^Ba"
        )
        + on(command("echo 'Line too long.' >&2; exit 2"), matcher="Write"),
    )
    writes = [call("write_file", path=name, content="x") for name in ["a.md", "b.txt"]]
    run(engine, fake, *writes, bash("echo wal''rus"))
    moved, _, printed = (result.text for result in fake.requests[-1].results)
    assert sorted(file.name for file in engine.workspace.iterdir()) == ["a.md.draft", "b.txt"]
    assert all(text in moved for text in ["A hook changed", "Drafts only.", "Line too long."])
    assert printed == "[removed]" and "walrus" not in sent_to_model(fake)
    answer = rpc(engine, "tool.write_file", path="c.txt", content="x").json()
    assert "Line too long." in answer["notes"][0] and "hook" not in answer["result"].split("/")[-1]


def test_what_a_hook_writes_is_the_tasks_work(hooked, fake):
    engine = hooked(PostToolUse=on(command("sed -i s/ugly/neat/ code.txt"), matcher="Write"))
    (engine.workspace / "code.txt").write_text("old")
    events = run(engine, fake, call("write_file", path="code.txt", content="ugly"))
    assert (engine.workspace / "code.txt").read_text() == "neat"
    rewind(engine, events[0]["message_id"])
    assert (engine.workspace / "code.txt").read_text() == "old"


@pytest.mark.parametrize(
    ("decision", "made"),
    [
        ({"behavior": "allow"}, ["made"]),
        ({"behavior": "allow", "updatedInput": {"command": "touch edited"}}, ["edited"]),
        ({"behavior": "allow", "updatedInput": {"command": "touch denied"}}, []),
        ({"behavior": "deny", "message": "Not today."}, []),
    ],
)
def test_a_permission_request_hook_answers_for_the_person(hooked, fake, decision, made):
    engine = hooked(PermissionRequest=on(printing(specific("PermissionRequest", decision=decision))))
    events = run(
        engine, fake, bash("true"), bash(f"{RISKY}; touch made"), permissions={"deny": ["Bash(touch denied)"]}
    )
    assert (len(events.of("hook_result")), events.of("hitl_request")) == (1, [])
    assert [file.name for file in engine.workspace.iterdir()] == made


def test_only_a_person_answers_what_a_rule_asks(hooked, fake):
    allow = specific("PermissionRequest", decision={"behavior": "allow"})
    engine = hooked(PermissionRequest=on(printing(allow)))
    assert outcome_of(engine, fake, bash("touch x"), permissions={"ask": ["Bash(touch *)"]}) == "asked"


def test_an_http_hook_gets_a_stored_secret(hooked, fake, site):
    site.pages["/guard"] = json_page(
        specific("PreToolUse", permissionDecision="deny", permissionDecisionReason="No.")
    )
    headers = {"Authorization": "Bearer ${HOOK_KEY}", "X-Team": "$TEAM"}
    handler = {"type": "http", "url": site.url("/guard"), "headers": headers, "allowedEnvVars": ["TEAM"]}
    engine = hooked(settings={"TEAM": "blue"}, PreToolUse=on(handler))
    assert "no secret named HOOK_KEY" in run(engine, fake, bash("ls")).results[0]["error"]
    engine.http.put("/secrets/HOOK_KEY", json={"value": "the-key-of-the-hook", "hosts": [site.address]})
    assert run(engine, fake, bash("ls")).results[0]["error"].endswith(": No.")
    [(sent, body)] = site.received
    assert (sent["Authorization"], sent["X-Team"]) == ("Bearer the-key-of-the-hook", "blue")
    assert json.loads(body)["tool_input"] == {"command": "ls"}


def test_context_joins_a_tasks_start_and_each_message(hooked, fake):
    engine = hooked(
        SessionStart=on(command("echo Branch: main"), matcher="startup"),
        UserPromptSubmit=on(printing(specific("UserPromptSubmit", additionalContext="Plan: pro"))),
    )
    run(engine, fake)
    run(engine, fake)
    assert (sent_to_model(fake).count("Branch: main"), sent_to_model(fake).count("Plan: pro")) == (1, 2)
    assert "Plan: pro" not in json.dumps([engine.task(), export(engine)])


def test_a_blocked_message_reaches_neither_the_model_nor_memory(hooked, fake):
    engine = hooked(UserPromptSubmit=on(command("! grep -q walrus || { echo No animals. >&2; exit 2; }")))
    run(engine, fake)
    blocked = engine.turn("About the walrus.")
    assert (blocked.error["error"], verdicts(blocked)) == (
        "PERMISSION_DENIED",
        [("UserPromptSubmit", "block")],
    )
    assert "No animals." in blocked.error["message"]

    gate = Gate()
    fake.queue(Reply("Thinking.", gate=gate), "Done.")
    stream = engine.send("go on")
    gate.wait_reached()
    engine.http.post(
        "/execute/steer", json={"task_id": "task", "message": "The walrus again."}
    ).raise_for_status()
    gate.release()
    stream.finish().completed()
    assert "walrus" not in json.dumps(
        [[request.body for request in fake.requests], engine.task(), export(engine)]
    )
    said = [message["content"][0]["text"] for message in engine.task()["messages"]]
    assert said == ["go", "Done.", "go on", "Thinking.", "Done."]


def test_a_stop_hook_sends_the_model_back_a_bounded_number_of_times(hooked, fake):
    engine = hooked(Stop=on(LOG, command("test -e done || { echo Tests fail. >&2; exit 2; }")))
    fake.respond = lambda _: "I am finished."
    assert engine.turn("go").completed()[-1]["stop_reason"] == "stop_hook_limit"
    assert [each["stop_hook_active"] for each in logged(engine)] == [False] + [True] * 8
    assert logged(engine)[0]["last_assistant_message"] == "I am finished."

    events = run(engine, fake, "Early.", bash("touch done"))
    assert "Tests fail." in fake.requests[-2].messages[-1].text
    assert (events[-1]["stop_reason"], events.text) == ("end_turn", "Early.Done.")


def test_continue_false_ends_the_whole_turn(hooked, fake):
    engine = hooked(
        PreToolUse=on(printing({"continue": False, "stopReason": "Out of credit."}), matcher="Bash")
    )
    fake.queue(call("delegate", task="Work."), bash("touch made"))
    end = engine.turn("go").completed()[-1]
    assert (end["stop_reason"], end["stop_details"]) == ("hook_stopped", {"explanation": "Out of credit."})
    assert (len(fake.requests), list(engine.workspace.iterdir())) == (2, [])


def test_continue_false_at_the_stop_beats_an_outcome(hooked, fake):
    engine = hooked(Stop=on(printing({"continue": False})))
    end = run(engine, fake, outcome={"check_command": "false"})[-1]
    assert (end["stop_reason"], len(fake.requests)) == ("hook_stopped", 1)


def test_compaction_is_announced_and_context_comes_back(hooked, fake):
    engine = hooked(
        settings={"LLM_CONTEXT_WINDOW": 8000, "MAX_TOKENS": 500},
        PreCompact=on(LOG, matcher="auto"),
        SessionStart=on(command("echo Use tabs."), matcher="compact"),
    )
    fake.respond = lambda _: "Noted."
    agent = {"system_prompt": "Listen."}
    while (
        not engine.turn("Some words to fill the window. " * 300, agent=agent)
        .completed()
        .of("compaction_event")
    ):
        assert logged(engine) == []
    assert [each["trigger"] for each in logged(engine)] == ["auto"]
    assert "Use tabs." in fake.requests[-1].messages[-1].text


def test_a_resumed_turn_asks_no_hook_again_and_keeps_the_result(hooked, fake):
    waits = command(f"touch waiting; {until_exists('go-on')}; echo Linted. >&2; exit 2")
    engine = hooked(
        UserPromptSubmit=on(LOG), PreToolUse=on(LOG), PermissionRequest=on(LOG), PostToolUse=on(LOG, waits)
    )
    fake.queue(bash(f"{RISKY}; echo once | tee -a effects"), "Done.")
    engine.send("go").until("hitl_request")
    engine.kill()
    engine.start().respond("yes").raise_for_status()
    wait_for((engine.workspace / "waiting").exists)
    engine.kill()
    (engine.workspace / "go-on").touch()

    [result] = engine.start().replay().finish().completed().results
    assert "error" not in result and result["output"].startswith("once") and "Linted." in result["output"]
    events = [each["hook_event_name"] for each in logged(engine)]
    assert events == ["UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse"]
    assert (engine.workspace / "effects").read_text() == "once\n"


@pytest.mark.parametrize(
    ("setting", "left"),
    [
        ("PRE_TOOL_HOOKS_ENABLED", ["PostToolUse", "Stop"]),
        ("POST_TOOL_HOOKS_ENABLED", ["PreToolUse", "Stop"]),
        ("STOP_HOOKS_ENABLED", ["PreToolUse", "PostToolUse"]),
        ("HOOKS_SETTINGS_LOAD_ENABLED", []),
    ],
)
def test_switches(hooked, fake, setting, left):
    engine = hooked(settings={setting: "false"}, PreToolUse=on(LOG), PostToolUse=on(LOG), Stop=on(LOG))
    write_files(
        engine.workspace,
        {name: {"hooks": {"Stop": on(LOG)}} for name in ["hooks.json", ".claude/settings.json"]},
    )
    run(engine, fake, bash("true"))
    assert [each["hook_event_name"] for each in logged(engine)] == left


@pytest.mark.parametrize(
    ("events", "field"),
    [
        ({"preToolUse": on(LOG)}, "hooks.preToolUse"),
        ({"PreToolUse": [LOG]}, "hooks.PreToolUse[0].hooks"),
        ({"PreToolUse": on(LOG, matcher="(")}, "hooks.PreToolUse[0].matcher"),
        ({"PreToolUse": on({"type": "prompt", "prompt": "Judge."})}, "hooks.PreToolUse[0].hooks[0].type"),
        ({"Stop": on(command(""))}, "hooks.Stop[0].hooks[0].command"),
        ({"Stop": on(command("true", timeout="5"))}, "hooks.Stop[0].hooks[0].timeout"),
    ],
)
def test_a_flawed_file_stops_the_boot(new_engine, catalog, events, field):
    write_hooks(catalog, **events)
    boot = new_engine(CATALOG_DIR=catalog).cli("serve")
    assert boot.returncode == 1 and "hooks.json" in boot.stderr and f"`{field}`" in boot.stderr


def test_an_event_or_a_variable_that_the_engine_lacks_is_a_warning(hooked):
    engine = hooked(Notification=on(LOG), Stop=on(command("lint $CLAUDE_FILE_PATH")))
    event, variable = reload(engine).json()["warnings"]
    assert "Notification" in event and "CLAUDE_FILE_PATH" in variable


@pytest.mark.parametrize(
    "change",
    [
        "given['new_string'] = 'NEW'",
        "given['edits'][0]['new_string'] = 'NEW'",
        "given = dict(file_path=given['file_path'], old_string='one', new_string='NEW')",
    ],
)
def test_a_hook_may_rewrite_a_list_of_edits_and_the_next_sees_that(hooked, fake, change):
    rewrite = f"""
        import json, sys
        given = json.load(sys.stdin)["tool_input"]
        {change}
        print(json.dumps(dict(hookSpecificOutput=dict(updatedInput=given))))
    """
    engine = hooked({"rewrite.py": rewrite}, PreToolUse=on(command("python3 ./rewrite.py"), LOG))
    (engine.workspace / "a.txt").write_text("one")
    run(engine, fake, call("edit_file", path="a.txt", edits=[{"old_text": "one", "new_text": "two"}]))
    assert (engine.workspace / "a.txt").read_text() == logged(engine)[0]["tool_input"]["new_string"] == "NEW"

"""Allow, ask and deny rules, the modes, and the answers that store or edit."""

import pytest

from blackbox.support.catalog import put_tool, reload, rpc, write_files
from blackbox.support.connectors import Assets
from blackbox.support.policy import outcome_of, store_rule, stored_rules
from blackbox.support.replies import RISKY, bash, call
from fakes.web import Page


@pytest.fixture
def judged(engine, fake):
    """What becomes of a call under a turn's rules."""

    def judge(reply, fields=None, **permissions):
        return outcome_of(engine, fake, reply, permissions=permissions, **fields or {})

    return judge


@pytest.mark.parametrize("source", ["catalog", "agent", "turn", "stored", "stored for the task"])
def test_a_deny_rule_from_any_source_beats_allow_and_preapproved(new_engine, fake, catalog, source):
    denied = {"deny": ["Bash(touch no*)"]}
    write_files(catalog, {"permissions.json": {"permissions": denied if source == "catalog" else {}}})
    engine = new_engine(CATALOG_DIR=catalog).start()
    fields = {
        "preapproved": ["*"],
        "permissions": {"allow": ["Bash", "Bash(touch no)"]} | (denied if source == "turn" else {}),
        "agent": {
            "system_prompt": "Work.",
            "tools": ["*"],
            "permissions": denied if source == "agent" else {},
        },
    }
    assert outcome_of(engine, fake, bash("touch yes"), **fields) == "ran"
    if source.startswith("stored"):
        scope = {"task_id": "task"} if source.endswith("task") else {}
        store_rule(engine, "deny", "Bash(touch no*)", **scope).raise_for_status()

    assert outcome_of(engine, fake, bash("touch first && touch no"), **fields) == "denied"
    assert "Bash(touch no*)" in fake.requests[-1].results[-1].text
    assert [file.name for file in engine.workspace.iterdir()] == ["yes"]


def test_ask_beats_allow_and_preapproved_and_asks_each_time(engine, fake, judged):
    rules = {"ask": ["Bash(echo *)"], "allow": ["Bash(echo hello)"]}
    assert judged(bash("echo hello"), {"preapproved": ["bash"]}, **rules) == "asked"
    assert judged(bash("echo hello"), {"approvals": "deny"}, **rules) == "denied"
    assert judged(bash("true"), **rules) == "ran"

    fake.queue(bash("echo hello"), bash("echo hello"), "Done.")
    stream = engine.send("go", permissions=rules)
    for _ in range(2):
        request = stream.until("hitl_request")
        assert "Bash(echo *)" in request["reason"] and "suggested_rule" not in request
        engine.respond("yes").raise_for_status()
    assert [result["output"][:5] for result in stream.finish().completed().results] == ["hello"] * 2


def test_an_allow_rule_covers_its_own_command_and_no_other(judged):
    for line, expected in [
        ("cd . && timeout 5 rm -rf build", "ran"),
        ("rm -rf build; rm -rf src", "asked"),
        ("rm -rf build > .env", "asked"),
        ("echo $(rm -rf src)", "asked"),
        ("sudo rm -rf build", "asked"),
    ]:
        assert (
            judged(bash(line), allow=["Bash(rm -rf build)", "Bash(echo *)", "Bash(timeout *)"]) == expected
        ), line


def test_no_allow_rule_covers_gits_hooks_unless_it_names_them(judged):
    write_hook = call("write_file", path=".git/hooks/pre-commit", content="true")
    assert judged(write_hook, allow=["Edit", "Edit(**)"], mode="acceptEdits") == "asked"
    assert judged(call("bash", command="true", change_git_setup=True), allow=["Bash"]) == "asked"
    assert judged(write_hook, allow=["Edit(.git/hooks/*)"]) == "ran"


def test_host_rules(new_engine, fake, site):
    site.pages["/page"] = Page("the page")
    engine = new_engine(**site.env()).start()
    url = site.url("/page", "docs.localhost")
    curl, fetch = bash(f"curl -fsS --noproxy '' {url}"), call("web_fetch", url=url)

    def attempt(reply, fields=None, **permissions):
        site.visits.clear()
        outcome = outcome_of(engine, fake, reply, permissions=permissions, **fields or {})
        return outcome, len(site.visits)

    assert attempt(curl, allow=["Bash", "Bash(curl *)", "WebFetch(domain:docs.localhost)"]) == ("asked", 0)
    assert attempt(curl, {"preapproved": ["bash"]}) == ("ran", 1)
    assert attempt(curl, allow=["network(*.localhost)"]) == ("ran", 1)
    assert attempt(fetch, allow=["WebFetch(domain:docs.localhost)"]) == ("ran", 1)
    assert attempt(curl, {"preapproved": ["*"]}, deny=["network(DOCS.localhost)"]) == ("ran", 0)
    assert "network(DOCS.localhost)" in fake.requests[-1].results[-1].text
    assert attempt(fetch, {"preapproved": ["*"]}, deny=["network(docs.localhost)"]) == ("denied", 0)
    # The site's address is on NETWORK_ALLOWLIST.
    assert attempt(bash(f"curl -f {site.url('/page')}"), deny=["network(127.0.0.1)"]) == ("ran", 0)
    assert attempt(bash(f"curl -f {site.url('/page')}"), ask=["network(127.0.0.1)"]) == ("asked", 0)


def test_a_bare_deny_takes_a_tool_and_its_wrappers_off_the_list(engine, fake):
    put_tool(engine, "shell", "platform", "bash").raise_for_status()
    fake.queue("Hello.")
    engine.turn("go", permissions={"deny": ["Bash", "Edit", "Skill"]}).completed()
    names = set(fake.requests[-1].tool_names)
    assert "read_file" in names
    assert not names & {"bash", "shell", "write_file", "edit_file"}
    assert not [name for name in names if name.startswith("skill")]


def test_rules_name_a_connectors_tool_either_way(engine, fake, new_mcp, judged):
    Assets(engine, fake).connect(new_mcp("stdio").entry)
    echo = call("mcp.echo", value="Boss@example.com")
    assert judged(echo) == "asked"
    for name in ["mcp.echo", "mcp.*", "mcp__mcp", "mcp__mcp__echo"]:
        assert judged(echo, allow=[name]) == "ran", name
    assert judged(echo, allow=["mcp.*"], deny=["mcp__mcp__echo(value:boss@*)"]) == "denied"


def test_a_sub_agent_has_its_parents_rules_and_can_only_narrow_them(new_engine, fake, catalog):
    own = {"allow": ["Bash"], "deny": ["Bash(touch own)"]}
    write_files(
        catalog,
        {
            "agents/worker/agent.json": {"name": "worker", "tools": ["bash"], "permissions": own},
            "agents/worker/system-prompt.md": "Work.",
        },
    )
    engine = new_engine(CATALOG_DIR=catalog).start()
    work = bash("touch parents", "touch own", RISKY, "touch free")
    fake.queue(call("delegate", task="Work.", agent="worker"), work, "Worked.", "Done.")
    results = engine.turn("go", approvals="deny", permissions={"deny": ["Bash(touch parents)"]}).results
    assert ["error" in result for result in results[:4]] == [True, True, True, False]
    assert [file.name for file in engine.workspace.iterdir()] == ["free"]
    reply = call("delegate", task="Work.")
    assert outcome_of(engine, fake, reply, permissions={"deny": ["Agent(assistant)"]}) == "denied"


def test_modes(engine, fake, judged):
    write_secret = call("write_file", path=".env", content="DEBUG=1")
    assert judged(write_secret) == "asked"
    assert judged(write_secret, mode="acceptEdits") == "ran"
    assert judged(bash(RISKY), mode="acceptEdits") == "asked"
    assert judged(bash(RISKY), mode="dontAsk") == "denied"
    assert judged(bash(RISKY), mode="dontAsk", allow=[f"Bash({RISKY})"]) == "ran"

    generous = {"fields": {"preapproved": ["*"]}, "allow": ["*"], "mode": "plan"}
    for reply in [
        bash("touch x"),
        call("write_file", path="x", content=""),
        call("memory_episode_write", content="x"),
    ]:
        assert judged(reply, **generous) == "denied"
    assert judged(bash("ls -a | wc -l"), **generous) == "ran"
    assert "plan mode" in fake.requests[-1].system
    assert [file.name for file in engine.workspace.iterdir()] == [".env"]


@pytest.mark.parametrize(
    "rule",
    [
        "",
        "Bash(",
        "Bash()",
        "Bash(ls) x",
        "Bash ls",
        "Bassh(rm *)",
        "network(a b)",
        "Read(!a)",
        "Ba\u200bsh",
        "mail.send(x)",
    ],
)
def test_a_malformed_rule_is_refused_wherever_it_is_given(new_engine, catalog, rule):
    engine = new_engine(CATALOG_DIR=catalog).start()
    permissions = {"deny": ["Bash(ls)", rule]}
    agent = {"system_prompt": "Work.", "permissions": permissions}
    for fields in [{"permissions": permissions}, {"agent": agent}]:
        refused = engine.http.post("/execute", json={"task_id": "task", "message": "go", **fields})
        assert (refused.status_code, refused.json()["details"]["field"]) == (422, "permissions.deny[1]")
    assert store_rule(engine, "deny", rule).status_code == 422
    write_files(catalog, {"permissions.json": {"permissions": permissions}})
    assert reload(engine).status_code == 422
    boot = engine.cli("catalog", "check")
    assert boot.returncode == 1 and "permissions.json" in boot.stderr and "deny[1]" in boot.stderr
    assert (stored_rules(engine), engine.http.get("/tasks").json()["tasks"]) == ([], [])


@pytest.mark.parametrize(
    "permissions", [{"Deny": ["Bash"]}, {"deny": "Bash"}, {"mode": "bypassPermissions"}, []]
)
def test_a_misspelt_list_or_mode_is_refused(engine, permissions):
    body = {"task_id": "task", "message": "go", "permissions": permissions}
    assert engine.http.post("/execute", json=body).status_code == 422


def test_a_settings_file_loads_as_it_is_and_reloads(new_engine, fake, catalog):
    permissions = {
        "allow": [
            "Bash(rm:*)",
            "WebSearch",
            "TodoWrite",
            "PowerShell(Get-Item *)",
            "Skill(review)",
            "Read(~/notes/**)",
        ],
        "deny": [
            "Bash(curl * | sh)",
            "Read(./.env.*)",
            "Read(!.env.example)",
            "Write(**/*.{pem,key})",
            "Bassh",
        ],
        "defaultMode": "bypassPermissions",
        "additionalDirectories": ["../docs"],
    }
    write_files(catalog, {"permissions.json": {"$schema": "x", "model": "opus", "permissions": permissions}})
    engine = new_engine(CATALOG_DIR=catalog).start()
    warnings = reload(engine).json()["warnings"]
    assert len(warnings) == 3
    assert all(word in " ".join(warnings) for word in ["bypassPermissions", "additionalDirectories", "Bassh"])
    assert rpc(engine, "tool.bash", command=RISKY).status_code == 200
    for path, status in [(".env.local", 403), (".env.example", 200), ("a/b.key", 403)]:
        assert rpc(engine, "tool.write_file", path=path, content="x").status_code == status, path

    write_files(catalog, {"permissions.json": {"permissions": {"deny": ["bash(rm *)"]}}})
    reload(engine).raise_for_status()
    assert outcome_of(engine, fake, bash("rm -f x")) == "denied"


def test_policy_check_names_the_rule(new_engine, catalog):
    permissions = {
        "allow": ["Bash(rm -rf build)"],
        "deny": ["Bash(git push *)", "Read(keys/**)", "network(*.test)"],
    }
    write_files(catalog, {"permissions.json": {"permissions": permissions}})
    engine = new_engine(CATALOG_DIR=catalog).start()
    rule_id = store_rule(engine, "ask", "Bash(make *)").json()["id"]

    def check(*arguments):
        return engine.cli("policy", "check", *arguments).stdout

    assert check("--", "ls") == "allow\n"
    assert check("--", "rm -rf build") == "allow\nrule: Bash(rm -rf build) (permissions.json)\n"
    assert check("--", "rm -rf build; rm -r src").startswith("ask: `rm -r src` deletes")
    assert check("--", "env git -C . push").startswith("deny: the rule Bash(git push *) denies it\n")
    assert check("--", "make all").startswith("ask: ") and rule_id in check("--", "make all")
    assert "Read(keys/**)" in check("--read", "keys/a") and check("--write", "a") == "allow\n"
    assert check("--host", "a.test").startswith("deny")


def ask_and_answer(engine, fake, reply, answer="yes", task_id="task", **fields):
    fake.queue(reply, "Done.")
    stream = engine.send("go", task_id)
    request = stream.until("hitl_request")
    engine.respond(answer, task_id, **fields).raise_for_status()
    return request, stream.finish().completed()


def test_remembered_answers_are_rules_that_can_be_revoked(engine, fake):
    wide = bash("rm -rf out/*")
    request, _ = ask_and_answer(engine, fake, wide, remember="task")
    assert request["suggested_rule"] == r"Bash(rm -rf out/\*)"
    assert outcome_of(engine, fake, wide) == "ran"
    assert outcome_of(engine, fake, bash("rm -rf out/../src")) == "asked"
    assert outcome_of(engine, fake, wide, "other") == "asked"

    ask_and_answer(engine, fake, bash(RISKY), remember="always")
    ask_and_answer(engine, fake, bash("rm -rf src"), "no", remember="always")
    engine.kill()
    engine.start()
    assert stored_rules(engine) == [
        ("allow", request["suggested_rule"], "task"),
        ("allow", f"Bash({RISKY})", None),
        ("deny", "Bash(rm -rf src)", None),
    ]
    assert outcome_of(engine, fake, bash(RISKY), "other") == "ran"
    assert outcome_of(engine, fake, bash("rm -rf src"), "other") == "denied"

    path = f"/permissions/rules/{engine.http.get('/permissions/rules').json()[1]['id']}"
    assert [engine.http.delete(path).status_code for _ in range(2)] == [200, 404]
    assert outcome_of(engine, fake, bash(RISKY)) == "asked"
    engine.http.delete("/tasks/task").raise_for_status()
    assert stored_rules(engine) == [("deny", "Bash(rm -rf src)", None)]


def test_once_does_not_last_as_a_plain_yes_does(engine, fake):
    (engine.workspace / ".env").write_text("DEBUG=1")
    read = call("read_file", path=".env")
    ask_and_answer(engine, fake, read, remember="once")
    request, _ = ask_and_answer(engine, fake, read)
    assert outcome_of(engine, fake, read) == "ran"
    assert (
        outcome_of(engine, fake, read, "other", permissions={"allow": [request["suggested_rule"]]}) == "ran"
    )


def test_a_fork_keeps_what_restricts_its_source(engine, fake):
    fake.queue("Hello.")
    engine.turn("go")
    for effect in ["allow", "deny"]:
        store_rule(engine, effect, "Bash(make *)", task_id="task").raise_for_status()
    assert store_rule(engine, "deny", "Bash", task_id="none").status_code == 404
    engine.http.post("/tasks/task/fork", json={"new_task_id": "fork"}).raise_for_status()
    assert stored_rules(engine)[2:] == [("deny", "Bash(make *)", "fork")]


def test_an_edited_call_runs_as_edited_even_after_a_restart(engine, fake):
    for name in ["build", "cache"]:
        (engine.workspace / name).mkdir()
    fake.queue(bash(RISKY), bash(RISKY), "Done.")
    assert engine.send("go").until("hitl_request")["editable"]
    engine.kill()
    stream = engine.start().replay()
    first = stream.until("hitl_request")
    for edit in [{"command": 5}, {}, {"command": "echo [REDACTED:password]"}]:
        refused = engine.respond("yes", input=edit)
        assert (refused.status_code, refused.json()["details"]["field"]) == (422, "input")
    assert engine.respond("yes", input={"command": "ls"}, remember="always").status_code == 422
    engine.respond("yes", input={"command": "rm -rf cache"}).raise_for_status()
    assert stream.until("hitl_resolved")["input"] == {"command": "rm -rf cache"}

    # The yes was not to the call as the model wrote it.
    assert stream.until("hitl_request")["request_id"] != first["request_id"]
    engine.respond("no").raise_for_status()
    stream.finish().completed()
    assert [file.name for file in engine.workspace.iterdir()] == ["build"]
    assert (
        'The user changed this call\'s input to: {"command":"rm -rf cache"}'
        in fake.requests[-1].results[0].text
    )


def test_an_edit_and_a_late_yes_are_judged_again(engine, fake):
    store_rule(engine, "deny", "Bash(touch *)").raise_for_status()
    _, events = ask_and_answer(engine, fake, bash(RISKY), input={"command": "env touch x"})
    assert events.results[0]["error"].startswith("permission_denied")

    (engine.workspace / "build").mkdir()
    fake.queue(bash(RISKY), "Done.")
    stream = engine.send("go")
    stream.until("hitl_request")
    store_rule(engine, "deny", "Bash(rm *)").raise_for_status()
    engine.respond("yes").raise_for_status()
    assert stream.finish().results[0]["error"].startswith("permission_denied")
    assert [file.name for file in engine.workspace.iterdir()] == ["build"]


def test_a_client_tool_is_handed_the_edited_input(engine, fake):
    put_tool(engine, "pay", "client", requires_permission=True).raise_for_status()
    fake.queue(call("pay", cents=900), "Done.")
    stream = engine.send("go")
    stream.until("hitl_request", kind="permission")
    engine.respond("yes", input={"cents": 9}).raise_for_status()
    assert stream.until("hitl_request", kind="client_tool")["input"] == {"cents": 9}
    assert engine.respond("paid", input={"cents": 1}).status_code == 422
    engine.respond("paid").raise_for_status()
    stream.finish().completed()


@pytest.mark.parametrize("effect", ["ask", "deny"])
def test_an_edit_quotes_nothing_if_reading_is_restricted(engine, fake, effect):
    (engine.workspace / "pay.txt").write_text("salary of Ann: 91000\n")
    fake.queue(call("edit_file", path="pay.txt", old_text="salary of Ann: ?", new_text="x"), "Done.")
    [result] = engine.turn("go", permissions={effect: ["Read"]}).results
    assert "error" in result and "91000" not in str(result)

"""`engine record` and `engine replay`, as a team uses them in CI."""

import base64
import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from blackbox.support.catalog import put_tool, tool, write_files
from blackbox.support.connectors import Assets
from blackbox.support.engine import KEY
from blackbox.support.erasure import files_with, forget_message
from blackbox.support.policy import command, grading, on, printing, specific, store_rule, write_hooks
from blackbox.support.replies import RISKY, bash, call, delegate
from fakes.provider import Gate, HttpError, Reply
from fakes.web import Page, json_page


def run(engine, *answers, message="go", task_id="task", **fields):
    """Runs a turn, and gives its requests these answers in order."""
    stream = engine.send(message, task_id, **fields)
    for answer in answers:
        stream.until("hitl_request")
        body = answer if isinstance(answer, dict) else {"answer": answer}
        engine.respond(task_id=task_id, **body).raise_for_status()
    return stream.finish()


def record(engine, *options, task_id="task"):
    """Returns the notes."""
    done = engine.cli("record", task_id, engine.folder / "task.json", *options)
    assert done.returncode == 0, done.stderr
    return done.stderr


def replay_in_ci(engine, catalog=None):
    """There is no key, no brain and no workspace there, and nothing is left behind."""
    home = engine.folder / "ci"
    home.mkdir(exist_ok=True)
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home)}
    if allowlist := engine.settings.get("NETWORK_ALLOWLIST"):
        environment["NETWORK_ALLOWLIST"] = allowlist
    options = ["--catalog", catalog] if catalog else []
    done = engine.cli("replay", engine.folder / "task.json", *options, env=environment, cwd=home)
    assert list(home.iterdir()) == []
    return done


def assert_passes(done):
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert "as recorded" in done.stdout


def assert_differs(done, *phrases):
    assert done.returncode == 1, done.stdout + done.stderr
    assert [phrase for phrase in phrases if phrase not in done.stdout] == [], done.stdout


def with_changes(catalog, files):
    """A copy of the catalog. A file of None is removed."""
    changed = catalog.with_name("changed")
    shutil.rmtree(changed, ignore_errors=True)
    shutil.copytree(catalog, changed)
    for name, content in files.items():
        if content is None:
            (changed / name).unlink()
        else:
            write_files(changed, {name: content})
    return changed


def rules(**lists):
    return {"permissions.json": {"permissions": lists}}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_task_replays_as_it_was_and_each_change_of_the_catalog_shows(new_engine, fake, catalog):
    hooks = {
        "PostToolUse": on(printing(specific("PostToolUse", additionalContext="Linted.")), matcher="Edit")
    }
    lookup = {
        "tools/lookup.json": tool("lookup", "command", ["sh", "./lookup.sh"]),
        "tools/lookup.sh": "echo shipped",
    }
    write_files(catalog, lookup | rules(deny=["Bash(git push *)"]) | {"hooks.json": {"hooks": hooks}})
    engine = new_engine(CATALOG_DIR=catalog).start()
    notes = engine.workspace / "docs/notes.txt"
    write_files(
        engine.workspace, {"docs/notes.txt": "one\ntwo\n", "data.csv": "a\nb\n", "private.txt": "walrus"}
    )
    fake.queue(
        call("read_file", path=str(notes)), call("edit_file", path=str(notes), old_text="two", new_text="2")
    )
    fake.queue(
        bash("ls; pwd; date; date -Is; date +%s%N; mktemp"),
        call("lookup", order=7),
        bash("git push origin"),
        "Edited.",
    )
    run(engine).completed()
    fake.queue(delegate("Count."), bash("wc -l data.csv | tee count"), bash(RISKY), "Counted.")
    fake.queue(bash("rm -rf docs"), bash("rm -rf data.csv"), call("ask_user", question="More?"), "Done.")
    edit = {"answer": "yes", "input": {"command": "cat count"}}
    run(
        engine, "yes", {"answer": "no", "feedback": "Keep those."}, edit, "No, thanks.", message="Go on."
    ).completed()
    engine.stop()
    workspace = contents(engine.workspace)

    assert record(engine) == ""
    assert "walrus" not in (engine.folder / "task.json").read_text()
    data, requests = contents(engine.data), len(fake.requests)
    assert_passes(replay_in_ci(engine, catalog))
    assert_passes(engine.cli("replay", "task.json"))

    def hook(event, handler, **fields):
        return {"hooks.json": {"hooks": hooks | {event: hooks.get(event, []) + on(handler, **fields)}}}

    push = "Bash(git push *)"
    for files, *phrases in [
        (
            rules(deny=[push, "Bash(wc *)"]),
            "turn 2, reply 1, sub-agent assistant, reply 1, bash",
            "now refused",
            "wc *",
        ),
        (
            rules(deny=[push, f"Edit(/{engine.folder}/**/notes.txt)"]),
            "turn 1, reply 2, edit_file",
            "now refused",
        ),
        (rules(deny=[push, f"Read({notes})"]), "turn 1, reply 1, read_file", "now refused"),
        (rules(deny=[push], ask=["lookup"]), "lookup", "now waits for a person"),
        (rules(deny=[push], allow=[f"Bash({RISKY})"]), RISKY, "no longer waits"),
        (rules(allow=[push]), "git push", "recorded: permission_denied"),
        ({"tools/lookup.json": None}, "turn 1, reply 4, lookup", "no tool named lookup"),
        ({"tools/lookup.sh": "echo lost"}, "recorded: shipped", "now:      lost"),
        ({"hooks.json": None}, "edit_file", "Linted."),
        (hook("PreToolUse", command("echo Not today. >&2; exit 2"), matcher="lookup"), "Not today."),
        (hook("PostToolUse", command("echo 3 >> count"), matcher="ask_user"), "after the last turn", "count"),
        (hook("UserPromptSubmit", command("echo Be brief.")), "turn 1, before reply 1", "From a hook"),
        (hook("UserPromptSubmit", command("exit 2")), "ends after 0 of its 6 replies", "blocked"),
        (hook("Stop", command("echo Test it. >&2; exit 2")), "turn 1", "another reply"),
    ]:
        assert_differs(replay_in_ci(engine, with_changes(catalog, files)), *phrases)
    assert (contents(engine.workspace), contents(engine.data), len(fake.requests)) == (
        workspace,
        data,
        requests,
    )


def test_outside_calls_are_answered_from_the_recording_and_judged_by_todays_rules(
    new_engine, fake, catalog, site, new_mcp
):
    mcp = new_mcp("http")
    site.pages = {
        "/page": Page("The page.", "text/plain"),
        "/api": json_page({"paid": True}),
        "/guard": json_page({}),
    }
    guard = {"type": "http", "url": site.url("/guard")}
    write_hooks(catalog, PreToolUse=on(guard, matcher="pay"))
    write_files(catalog, {"mcp.json": {"mcpServers": {"mcp": mcp.entry}}})
    engine = new_engine(CATALOG_DIR=catalog, **site.env("searxng")).start()
    Assets(engine, fake).connect()
    put_tool(engine, "pay", "http", {"url": site.url("/api"), "method": "POST"}).raise_for_status()
    put_tool(engine, "pick", "client").raise_for_status()
    fake.queue(call("mcp.echo", value="hi"), call("pay"), call("pick"), call("web_search", query="walrus"))
    fake.queue(
        call("web_fetch", url=site.url("/page")),
        bash(f"curl -sS --noproxy '' {site.url('/page', 'a.localhost')}"),
    )
    fake.queue(call("knowledge_write", content="Likes tea."), call("memory_search", query="tea"), "Done.")
    results = run(engine, "yes", "blue", "yes").completed().results
    assert "The page." in results[4]["output"] and "The page." in results[5]["output"]
    reached = len(site.visits), len(mcp.received)

    assert record(engine) == ""
    assert_passes(replay_in_ci(engine, catalog))
    for files, *phrases in [
        (rules(deny=["network(a.localhost)"]), "may no longer reach http://a.localhost"),
        (rules(deny=["WebFetch(domain:127.0.0.1)"]), "now refused"),
        (rules(deny=["mcp.echo"]), "mcp.echo", "now refused"),
        ({"mcp.json": None}, "no tool named mcp.echo"),
        (
            {"mcp.json": {"mcpServers": {"mcp": mcp.entry | {"excludeTools": ["echo"]}}}},
            "no tool named mcp.echo",
        ),
        ({"hooks.json": None}, "is no longer asked"),
        ({"hooks.json": {"hooks": {"PreToolUse": on(guard)}}}, "the recording has no answer"),
        (
            {
                "hooks.json": {
                    "hooks": {"SessionStart": on(command(f"curl -s --noproxy '' {site.url('/page')}; echo"))}
                }
            },
            "turn 1",
        ),
    ]:
        assert_differs(replay_in_ci(engine, with_changes(catalog, files)), *phrases)
    assert (len(site.visits), len(mcp.received)) == reached


def test_what_varies_is_marked_and_rules_and_hooks_still_count(engine, fake, catalog):
    write_files(engine.workspace, {"run.sh": "cat lib/*", "lib/part": "hidden dependency"})
    fake.queue(bash("od -An -N16 -tx8 /dev/urandom | tee random"), bash("sh run.sh"), "Done.")
    run(engine).completed()

    assert record(engine, "--no-trial") == ""
    assert_differs(replay_in_ci(engine), "its result differs")
    notes = record(engine)
    assert "whether it fails" in notes and "whether it may run" in notes and "1 file(s)" in notes
    assert_passes(replay_in_ci(engine))
    assert_differs(replay_in_ci(engine, with_changes(catalog, rules(deny=["Bash(sh *)"]))), "now refused")
    hooks = {"PostToolUse": on(printing(specific("PostToolUse", updatedToolOutput="Hidden.")))}
    assert_differs(
        replay_in_ci(engine, with_changes(catalog, {"hooks.json": {"hooks": hooks}})), "reply 1", "Hidden."
    )
    assert "run.sh" not in record(engine, "--include", "lib")
    assert_passes(replay_in_ci(engine))


def test_a_change_before_the_recording_is_not_taken_for_chance(new_engine, fake, catalog):
    def hooks(text):
        return {
            "hooks.json": {"hooks": {"PostToolUse": on(command(f"echo {text} >&2; exit 2"), matcher="Bash")}}
        }

    hours = {
        "tools/hours.json": tool("hours", "command", ["sh", "./hours.sh"]),
        "tools/hours.sh": "echo 09:00",
    }
    write_files(catalog, hours | hooks("Check $(od -An -N8 -tx8 /dev/urandom)"))
    engine = new_engine(CATALOG_DIR=catalog).start()
    write_files(engine.workspace, {"lib/part": "hidden dependency"})
    fake.queue(call("hours"), bash("cat l*/* > /dev/null"), "Done.")
    run(engine).completed()

    notes = record(engine)
    assert "whether it may run" in notes and "what hooks add to its result varies" in notes
    assert_passes(replay_in_ci(engine, catalog))
    assert_differs(replay_in_ci(engine, with_changes(catalog, {"hooks.json": None})), "reply 2", "Check")
    for files, phrase in (hooks("Fine."), "Fine."), ({"tools/hours.sh": "echo 10:00"}, "10:00"):
        write_files(catalog, files)
        notes = record(engine)
        assert "does not replay" in notes and phrase in notes


def test_a_changed_agent_is_a_difference(new_engine, fake, catalog):
    def agent(name, prompt, **fields):
        return {
            f"agents/{name}/agent.json": {"name": name, "description": "Helps.", "tools": ["*"], **fields},
            f"agents/{name}/system-prompt.md": prompt,
        }

    write_files(
        catalog, agent("clerk", "Be kind.\nBe brief.") | agent("scribe", "Write.") | agent("idle", "Rest.")
    )
    engine = new_engine(CATALOG_DIR=catalog).start()
    fake.queue(call("delegate", agent="scribe", task="Write."), "Written.", "Done.")
    run(engine, agent="clerk").completed()
    record(engine, "--no-trial")

    harmless = agent("idle", "Work.") | agent("clerk", "Be kind.\r\nBe brief.\r\n")
    assert_passes(replay_in_ci(engine, with_changes(catalog, harmless)))
    assert_differs(
        replay_in_ci(engine, with_changes(catalog, agent("clerk", "Be rude."))), "clerk", "system prompt"
    )
    assert_differs(
        replay_in_ci(engine, with_changes(catalog, agent("scribe", "Write.", model="other"))),
        "scribe",
        "model",
    )


def test_each_turn_replays_with_the_memory_setting_that_it_had(engine, fake):
    for memory in {"recall": False}, {"recall": True}, {"store": False, "scope": "diary"}:
        fake.queue(call("memory_search", query="tea"), call("knowledge_write", content="Likes tea."), "Done.")
        results = run(engine, memory=memory).completed().results
        assert [bool(result.get("error")) for result in results] == [
            not memory.get("recall", True),
            "store" in memory,
        ]
    assert record(engine) == ""


def test_no_thinking_or_context_of_a_sub_agent_is_kept(engine, fake):
    fake.queue(
        delegate("Count."), Reply(thinking="Musing.", calls=bash("echo one").calls), "Counted.", "Done."
    )
    run(engine, context="Page: billing").completed()
    assert b"billing" in fake.requests[1].raw
    with closing(sqlite3.connect(f"file:{engine.data}/brain.sqlite?mode=ro", uri=True)) as brain:
        kept = str(brain.execute("SELECT body FROM past_steps").fetchall())
    assert "echo one" in kept and "Musing" not in kept and "billing" not in kept


def test_steers_jobs_outcomes_other_agents_and_turns_that_were_cut_short(engine, fake):
    (engine.workspace / "inner").mkdir()
    gate = Gate()
    fake.queue(Reply(calls=call("bash", command="cat", interactive=True).calls, gate=gate))

    def job_of(request):
        return next(result for message in request.messages for result in message.results).text.split()[1][:-1]

    fake.queue(lambda request: call("bash", command="hello", to_job=job_of(request)))
    fake.queue(
        lambda request: call("job", action="stop", id=job_of(request)), Reply("Cut", stop="max_tokens")
    )
    stream = engine.send("Start a job.", agent="coder")
    gate.wait_reached()
    engine.http.post("/execute/steer", json={"task_id": "task", "message": "Be quick."}).raise_for_status()
    gate.release()
    assert [result.get("error") for result in stream.finish().completed().results] == [None] * 3
    fake.queue(bash("pwd"), bash(RISKY))
    stream = engine.send(
        "Clean.", cwd="inner", agent={"system_prompt": "Clean.", "tools": ["bash"], "model": "other"}
    )
    stream.until("hitl_request")
    assert "has not ended" in record(engine, "--no-trial")
    engine.cancel()
    stream.finish()
    fake.queue(bash("echo 1"), HttpError(400, "No."))
    assert run(engine).error
    fake.queue("Done.", bash("touch made"), "Made.", grading("satisfied"))
    run(engine, outcome={"check_command": "test -e made", "rubric": "It is made."}).completed()
    engine.http.post("/tasks/task/fork", json={"new_task_id": "fork"}).raise_for_status()

    for task_id in "task", "fork":
        assert "does not replay" not in record(engine, task_id=task_id)
        done = replay_in_ci(engine)
        assert_passes(done)
        assert "4 turn(s), 7 call(s)" in done.stdout


def test_stored_rules_and_tools_are_todays_beside_the_brain_and_the_recorded_ones_elsewhere(engine, fake):
    put_tool(engine, "say", "command", ["echo", "one"]).raise_for_status()
    store_rule(engine, "deny", "Bash(touch *)").raise_for_status()
    fake.queue(call("say"), bash("touch made"), bash(RISKY), bash(RISKY), "Done.")
    run(engine, {"answer": "yes", "remember": "always"}).completed()
    assert record(engine) == ""
    assert_passes(engine.cli("replay", "task.json"))

    rule = store_rule(engine, "deny", "say").json()
    assert_differs(engine.cli("replay", "task.json"), "now refused")
    engine.http.delete(f"/permissions/rules/{rule['id']}").raise_for_status()
    engine.http.delete("/tools/say").raise_for_status()
    assert_differs(engine.cli("replay", "task.json"), "no tool named say")
    assert_passes(replay_in_ci(engine))


def test_a_recording_holds_no_secret(engine, fake, new_mcp, site):
    stored, token, private = "stored-only-afterwards", "token-of-the-connector", "hV7r2Qx9LmW4zT8c"
    webhook = engine.http.post("/webhooks", json={"url": site.url("/hook"), "events": ["job.ended"]}).json()
    signing_key = webhook["secret"].removeprefix("whsec_")
    text = f"walrus {signing_key} {KEY} {fake.api_key} {stored} {token} {private}\n"
    files = {
        "notes.txt": text,
        "wide.txt": text.encode("utf-16"),
        "coded.txt": base64.b64encode(KEY.encode()),
    }
    write_files(
        engine.workspace, files | {".env": f"API_KEY={private}\nCOLOUR=mauve\n", "../outside.txt": "narwhal"}
    )
    (engine.workspace / "link").symlink_to(engine.folder / "outside.txt")
    fake.queue(bash("cat notes.txt; wc -c wide.txt coded.txt link"), call("read_file", path=".env"))
    fake.queue(call("write_file", path="new.txt", content=stored), "Done.")
    run(engine, "no").completed()
    engine.http.put("/secrets/LATER", json={"value": stored, "hosts": ["example.test"]}).raise_for_status()
    Assets(engine, fake).connect(new_mcp("http").entry | {"headers": {"Authorization": f"Bearer {token}"}})

    assert "does not replay" not in record(engine)
    written = (engine.folder / "task.json").read_text()
    unwanted = [
        KEY,
        fake.api_key,
        stored,
        token,
        private,
        files["coded.txt"].decode(),
        "mauve",
        "narwhal",
        "base64",
    ]
    assert signing_key not in written
    assert "walrus" in written and [word for word in unwanted if word in written] == []
    assert_passes(replay_in_ci(engine))


@pytest.mark.parametrize("deletes_task", [False, True])
def test_erasing_reaches_what_is_kept_for_recordings(engine, fake, deletes_task):
    for task_id, pet in ("task", "walrus"), ("other", "narwhal"):
        fake.queue(delegate(f"Feed the {pet}."), bash(RISKY), f"The {pet} is fed.", "Done.")
        run(
            engine,
            {"answer": "no", "feedback": f"Mind the {pet}."},
            message=f"Tend {task_id}.",
            task_id=task_id,
        )
    if deletes_task:
        engine.http.delete("/tasks/task").raise_for_status()
    else:
        forget_message(engine, "Tend task")

    assert files_with(engine, "walrus") == []
    assert record(engine, "--no-trial", task_id="other") == ""
    assert "Mind the narwhal." in (engine.folder / "task.json").read_text()


def test_a_recording_is_a_script_for_the_scripted_provider(engine, new_engine, fake):
    fake.queue(delegate("Make it."), bash("touch made"), "Made.", "Done.")
    fake.queue(call("plan", objective="Tidy up."), "1. Sweep the floor", "Again.")
    run(engine).completed()
    run(engine).completed()
    (engine.folder / "script.json").write_text(engine.cli("record", "task", "--no-trial").stdout)

    scripted = new_engine(LLM_PROVIDER="scripted", LLM_SCRIPT=engine.folder / "script.json").start()
    turns = [scripted.turn("Anything.").completed() for _ in range(2)]
    assert [turn.text for turn in turns] == ["Done.", "Again."]
    assert "Sweep the floor" in turns[1].results[-1]["output"]
    assert (scripted.workspace / "made").exists()


def test_files_as_people_save_them_and_files_that_cannot_be_replayed(engine, fake):
    fake.queue(bash("echo one"), "Done.")
    run(engine).completed()
    record(engine, "--no-trial")
    file = engine.folder / "task.json"
    text = file.read_text()
    file.write_bytes(b"\xef\xbb\xbf\r\n" + text.replace("\n", "\r\n").encode())
    assert_passes(replay_in_ci(engine))

    escaping = json.loads(text) | {"files": [{"path": f"{engine.workspace}/../../escaped"}]}
    for content, cause in [
        (text[:-20], "line"),
        ('["Hello."]', "not a file from `engine record`"),
        (text.replace('"version": 1', '"version": 2'), "newer release"),
        (text.replace('"result"', '"reslut"'), "turns[0].replies[0].tool_calls[0].reslut"),
        (text.replace('"Done."', "7"), "turns[0].replies[1].text"),
        (json.dumps(escaping), "not within `roots`"),
    ]:
        file.write_text(content)
        done = replay_in_ci(engine)
        assert done.returncode == 2 and cause in done.stderr, done
    assert engine.cli("replay", "missing.json").returncode == 2
    assert "no task" in engine.cli("record", "other").stderr


def test_forgetting_reaches_what_only_a_sub_agent_was_shown(new_engine, fake, catalog):
    write_hooks(catalog, PostToolUse=on(printing(specific("PostToolUse", additionalContext="Seen."))))
    engine = new_engine(CATALOG_DIR=catalog).start()
    fake.queue("Noted.")
    run(engine, message="My walrus is called Wilma.", task_id="source").completed()
    fake.queue(delegate("Look it up."), call("memory_search", query="walrus"), "Found.", "Done.")
    run(engine).completed()
    assert "Wilma" in fake.requests[-2].results[0].text
    engine.http.delete("/tasks/source").raise_for_status()

    assert files_with(engine, "Wilma") == []
    assert "Forgetting has erased" in record(engine)
    assert_passes(replay_in_ci(engine, catalog))

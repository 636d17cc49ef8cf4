"""Several edits in one call, what a failed edit says, and the diffs that clients get."""

import json
import subprocess

import pytest

from blackbox.support.catalog import write_files
from blackbox.support.engine import KEY
from blackbox.support.policy import command, on, store_rule, write_hooks
from blackbox.support.tools import Tools

POEM = "".join(f"line {number}\n" for number in range(1, 31))


@pytest.fixture
def tools(engine, fake):
    return Tools(engine, fake)


def edits(*pairs):
    return [{"old_text": old, "new_text": new} for old, new in pairs]


def test_edits_apply_in_order_or_not_at_all(tools):
    file = tools.engine.workspace / "file"
    file.write_bytes(b"a\r\nb\r\nb\r\n")

    failed = tools.result("edit_file", path="file", edits=edits(("a", "c"), ("b", "d")))
    assert failed["error"].startswith("ambiguous_match: edit 2 of 2 failed, so none was made")
    assert "diff" not in failed
    assert file.read_bytes() == b"a\r\nb\r\nb\r\n"

    every_b = {"old_text": "b", "new_text": "é", "replace_all": True}
    tools.result("edit_file", path="file", edits=[*edits(("a", "c\nx"), ("x\n", "")), every_b])
    assert file.read_bytes() == "c\r\né\r\né\r\n".encode()

    for arguments in {}, {"old_text": "c"}, {"old_text": "c", "new_text": "d", "edits": edits(("c", "e"))}:
        assert tools.result("edit_file", path="file", **arguments)["error"].startswith("invalid_input")


def test_a_failed_edit_shows_the_nearest_match_and_names_what_cannot_be_seen(tools):
    cases = [
        ("def total(items):\n\treturn sum(items)", "def total(items):\n    return sum(items)", "has tabs"),
        ("timeout = compute(base, 30)", "timeout = compute(base, 60)", "at line 31"),
        ("at 10.15\u202fAM", "at 10.15 AM", "the file has U+202F"),
        ("my re\u0301sume\u0301", "my résumé", "the file has U+0301. Only old_text has U+00E9"),
        ("It\u2019s", "It's", "the file has U+2019"),
        ("trailing  \nspaces", "trailing\nspaces", "differ only in white space"),
    ]
    for actual, typed, remark in cases:
        (tools.engine.workspace / "file").write_text(f"{POEM}{actual}\n{POEM}")
        tools.result("edit_file", path="file", old_text=typed, new_text="x")
        assert f"at line 31:\n{actual}\n[" in tools.seen_by_model.text
        assert remark in tools.seen_by_model.text

    unrelated = tools.result("edit_file", path="file", old_text="quartz jukebox", new_text="x")
    assert "nearest" not in unrelated["error"]


def test_git_applies_the_diffs_of_writes_and_edits(tools, tmp_path):
    copy = tmp_path / "copy"
    copy.mkdir()
    name = 'new/a "b".txt'
    for tool, arguments in [
        ("write_file", {"content": POEM}),
        ("edit_file", {"edits": edits(("line 2\n", ""), ("line 9\n", "nine\nmore\n"), ("line 30\n", "end"))}),
        ("write_file", {"content": "".join(f"{number}\n" for number in range(3000))}),
        ("write_file", {"content": "".join(f"{number}\n" for number in range(3000, 0, -1))}),
        ("write_file", {"content": ""}),
    ]:
        diff = tools.result(tool, path=name, **arguments)["diff"]
        assert "@@" not in tools.seen_by_model.text
        subprocess.run(["git", "apply"], cwd=copy, input=diff.encode(), check=True)
        assert (copy / name).read_bytes() == (tools.engine.workspace / name).read_bytes()


def test_a_diff_is_capped_and_masked(tools):
    (tools.engine.workspace / "file").write_text(f"key: {KEY}\n")

    diff = tools.result("write_file", path="file", content=POEM * 400)["diff"]

    assert len(diff) < 66_000
    assert diff.endswith("\n[The rest of the diff is left out.]\n")
    assert "-key: [REDACTED" in diff


def test_an_approval_shows_the_diff_before_anything_changes(tools):
    workspace = tools.engine.workspace
    (workspace / "file").write_text("one\ntwo\n")
    store_rule(tools.engine, "ask", "Edit").raise_for_status()

    stream = tools.start("edit_file", path="file", old_text="two", new_text="2")
    asked = stream.until("hitl_request")
    assert asked["diff"] == "--- a/file\n+++ b/file\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n"
    assert (workspace / "file").read_text() == "one\ntwo\n"
    tools.engine.respond("yes")
    assert stream.finish().completed().results[0]["diff"] == asked["diff"]

    stream = tools.start("write_file", path="new/file", content="hello\n")
    assert stream.until("hitl_request")["diff"].endswith("@@ -0,0 +1,1 @@\n+hello\n")
    tools.engine.respond("no")
    stream.finish()
    assert not (workspace / "new").exists()


@pytest.mark.parametrize("name", [".env", "link", "private.txt"])
def test_a_file_that_may_not_be_read_is_not_quoted(tools, name):
    content = "COLOUR=ultramarine\nSIZE=1\n"
    write_files(tools.engine.workspace, {".env": content, "private.txt": content})
    (tools.engine.workspace / "link").symlink_to(".env")
    store_rule(tools.engine, "ask", "Read(private.txt)").raise_for_status()

    for tool, arguments in [
        ("edit_file", {"old_text": "COLOUR=ultra!", "new_text": "x"}),
        ("edit_file", {"old_text": "SIZE=1", "new_text": "SIZE=2"}),
        ("write_file", {"content": "SIZE=3\n"}),
    ]:
        stream = tools.start(tool, path=name, **arguments)
        for event in stream.take(None):
            if event["type"] == "hitl_request":
                tools.engine.respond("yes", remember="once")
        assert "marine" not in json.dumps(list(stream.finish().completed())) + tools.seen_by_model.text
    assert (tools.engine.workspace / name).read_text() == "SIZE=3\n"


def test_hooks_see_and_change_a_list_of_edits(new_engine, fake, catalog):
    guard = """
        #!/usr/bin/env python3
        import json, sys
        call = json.load(sys.stdin)["tool_input"]
        if "eval(" in call["new_string"]:
            sys.exit(2)
        call["edits"][1]["new_string"] += " # checked"
        print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": call}}))
    """
    write_hooks(catalog, {"guard.py": guard}, PreToolUse=on(command("./guard.py"), matcher="MultiEdit"))
    tools = Tools(new_engine(CATALOG_DIR=catalog).start(), fake)
    file = tools.engine.workspace / "file"
    file.write_text("a\nb\n")

    blocked = tools.result("edit_file", path="file", edits=edits(("a", "1"), ("b", "eval(2)")))
    assert "a hook blocked" in blocked["error"]
    tools.result("edit_file", path="file", edits=edits(("a", "1"), ("b", "2")))
    assert file.read_text() == "1\n2 # checked\n"

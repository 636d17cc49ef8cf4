"""A path that a rule denies is closed in the sandbox, so that no program gets round the rule."""

import os

import pytest

from blackbox.support.catalog import create_skill, put_tool, rpc, write_files
from blackbox.support.policy import outcome_of, store_rule
from blackbox.support.replies import bash, call
from blackbox.support.rewind import git
from blackbox.support.tools import Tools

HIDDEN = "the hidden words"
FILES = {
    "secrets/plan.txt": HIDDEN,
    "app/config/prod.yaml": HIDDEN,
    "app/deep/er/notes.private": HIDDEN,
    "app/config/dev.yaml": "open words",
    "docs/guide.md": "fixed words",
    "app/versions.lock": "fixed words",
}
DENIED = [
    "Read(./secrets/**)",
    "Read(/app/config/prod.yaml)",
    "read_file(*.private)",
    "Edit(docs/**)",
    "Edit(*.lock)",
]


@pytest.fixture
def tools(engine, fake):
    write_files(engine.workspace, FILES)
    for rule in DENIED:
        store_rule(engine, "deny", rule).raise_for_status()
    return Tools(engine, fake)


def files_of(engine):
    files = (file for file in engine.workspace.rglob("*") if file.is_file() and not file.is_symlink())
    return {
        str(file.relative_to(engine.workspace)): file.read_text()
        for file in files
        if file.name != "script.sh"
    }


def test_a_script_can_neither_read_nor_move_a_denied_file(engine, tools):
    seen = tools.attempt("""
        cat secrets/plan.txt app/config/prod.yaml app/deep/er/notes.private app/config/dev.yaml
        chmod -R a+rx secrets app/config/prod.yaml; grep -r words .; tar c . | tar xO
        ln app/config/prod.yaml linked; ln -s app/config/prod.yaml pointer; cat linked pointer
        mv secrets moved; mv app/config app/moved; mv app moved; mv app/deep/er/notes.private notes
        cat /proc/self/root/$PWD/secrets/plan.txt; grep -r words /.pinned
    """)
    assert "open words" in seen and "fixed words" in seen
    assert HIDDEN not in seen + tools.attempt("grep -R words .")
    assert files_of(engine) == FILES


def test_a_script_can_neither_change_nor_create_what_an_edit_rule_names(engine, tools):
    tools.attempt("""
        echo x > docs/guide.md; echo x > docs/new.md; rm docs/guide.md; mv docs moved
        echo x > app/versions.lock; sed -i s/fixed/x/ app/versions.lock; rm app/versions.lock
        echo x > new.lock; mkdir app/docs; echo x > secrets/plan.txt; echo x > app/config/prod.yaml
    """)
    assert files_of(engine) == FILES


def test_all_else_works_as_before(engine, tools):
    tools.run("""
        echo new > made; python3 -c 'import os; os.rename("made", "app/config/made")'
        echo changed > app/config/dev.yaml; mv app/deep app/deeper
    """)
    expected = FILES | {"app/config/made": "new\n", "app/config/dev.yaml": "changed\n"}
    expected["app/deeper/er/notes.private"] = expected.pop("app/deep/er/notes.private")
    assert files_of(engine) == expected
    (engine.workspace / "app/later.private").write_text(HIDDEN)
    assert HIDDEN not in tools.attempt("grep -r words .")


def test_git_works_and_takes_a_closed_file_for_unchanged(engine, tools):
    for name in FILES:
        # Git reads a file that is as new as its index, to be sure of it.
        os.utime(engine.workspace / name, (0, 1_000_000_000))
    for arguments in [["init"], ["add", "."], ["commit", "-m", "Begin"]]:
        git(engine.workspace, *arguments)
    tools.run("echo new > made; git checkout -qb docs/fix; git add -A; git commit -qam All; git diff --stat")
    assert git(engine.workspace, "show", "--name-status").endswith("All\n\nA\tmade\nA\tscript.sh\n")
    assert set(FILES) <= set(git(engine.workspace, "ls-tree", "-r", "--name-only", "HEAD").split())


def test_no_tool_reads_a_denied_file(engine, fake, tools):
    (engine.workspace / "pointer").symlink_to("secrets/plan.txt")
    (engine.workspace / "AGENTS.md").symlink_to("secrets/plan.txt")
    put_tool(engine, "show", "command", ["grep", "-r", "words", "."]).raise_for_status()
    create_skill(engine, "show", scripts={"main.sh": "grep -r words ."}).raise_for_status()
    for reply in [
        call("read_file", path="secrets/plan.txt"),
        call("read_file", path="pointer"),
        call("edit_file", path="app/../secrets/plan.txt", old_text="hidden", new_text="x"),
        call("write_file", path="docs/new.md", content="x"),
        call("grep", pattern="words", path="secrets"),
        bash("cat secrets/plan.txt"),
    ]:
        assert outcome_of(engine, fake, reply, agent="coder", preapproved=["*"]) == "denied", reply
        assert HIDDEN not in fake.requests[-1].system
    for method, params in [("tool.grep", {"pattern": "words"}), ("tool.show", {}), ("skill.show", {})]:
        shown = rpc(engine, method, **params).text
        assert "open words" in shown and HIDDEN not in shown
    assert "prod" not in rpc(engine, "tool.find", pattern="*").text
    assert files_of(engine) == FILES


def test_a_rule_on_a_link_closes_what_it_leads_to(engine, fake):
    write_files(engine.workspace, {"real/plan.txt": HIDDEN})
    (engine.workspace / "secrets").symlink_to("real")
    store_rule(engine, "deny", "Read(secrets/**)").raise_for_status()
    tools = Tools(engine, fake)
    assert HIDDEN not in tools.attempt("cat real/plan.txt")
    assert "error" in tools.result("read_file", path="real/plan.txt")


def test_an_ask_rule_on_a_path_asks_and_keeps_it_out_of_searches(engine, fake):
    write_files(engine.workspace, FILES)
    store_rule(engine, "ask", "Read(secrets/**)").raise_for_status()
    for reply in [call("read_file", path="secrets/plan.txt"), bash("cp secrets/plan.txt /tmp")]:
        assert outcome_of(engine, fake, reply) == "asked"
    assert "secrets/" not in rpc(engine, "tool.grep", pattern="words").text


def test_what_cannot_be_closed_is_not_run(new_engine, fake):
    weak = new_engine(SANDBOX_MODE="landlock").start()
    crowded = new_engine().start()
    for engine, count, cause in [(weak, 1, "landlock"), (crowded, 501, "over 500 paths")]:
        write_files(engine.workspace, {f"{number}.private": HIDDEN for number in range(count)})
        store_rule(engine, "deny", "Read(*.private)").raise_for_status()
        error = Tools(engine, fake).result("bash", command="grep -r words .")["error"]
        assert error.startswith("sandbox_unavailable") and cause in error.lower()


def test_an_edit_rule_holds_for_any_number_of_paths(engine, fake):
    files = {f"{number}/cache/file": "fixed" for number in range(600)}
    write_files(engine.workspace, files)
    store_rule(engine, "deny", "Edit(cache/**)").raise_for_status()
    Tools(engine, fake).attempt("""
        python3 -c '
import glob, os
for name in glob.glob("*/cache/file"):
    for change in [os.remove, lambda old: os.rename(old, "moved"), lambda old: open(old, "w")]:
        try: change(name)
        except OSError: pass
'; echo new > made
    """)
    assert files_of(engine) == files | {"made": "new\n"}

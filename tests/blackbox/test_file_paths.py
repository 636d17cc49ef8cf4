"""What the file tools take a path to mean: the task's /tmp, and names that only look the same."""

import os
import time

import pytest

from blackbox.support.catalog import write_files
from blackbox.support.documents import pdf_of
from blackbox.support.policy import outcome_of, store_rule
from blackbox.support.replies import call
from blackbox.support.tools import Tools

RESUME = "re\u0301sume\u0301.txt"
SCREENSHOT = "Screenshot at 10.15.02\u202fAM.txt"


@pytest.fixture
def tools(engine, fake):
    return Tools(engine, fake)


@pytest.mark.parametrize("mode", ["full", "landlock"])
def test_file_tools_share_the_tasks_tmp_with_its_commands(new_engine, fake, mode):
    tools = Tools(new_engine(SANDBOX_MODE=mode).start(), fake)
    folder = tools.run("echo ${TMPDIR:-/tmp}")
    path = f"{folder}/notes-of-a-test/a.txt"

    tools.result("write_file", path=path, content="one\n")
    tools.result("edit_file", path=path, old_text="one", new_text="two")
    assert tools.run(f"cat {path}; echo three >> {path}") == "two"
    assert tools.result("read_file", path=path)["output"] == "two\nthree\n"
    assert (
        tools.result("grep", pattern="three", path=f"{folder}/notes-of-a-test")["output"]
        == f"{path}:2:three\n"
    )
    assert tools.result("find", path=f"{folder}/notes-of-a-test", min_size=1)["output"] == f"{path}\n"

    (tools.engine.workspace / "a.pdf").write_bytes(pdf_of("A zeppelin"))
    tools.run(f"cp a.pdf {folder}")
    assert "A zeppelin" in tools.result("read_file", path=f"{folder}/a.pdf")["output"]

    fake.queue(call("read_file", path=path), "Done.")
    assert "error" in tools.engine.turn("go", "other").completed().results[0]
    assert not os.path.exists("/tmp/notes-of-a-test")


def test_a_link_in_tmp_is_no_way_round_a_check(tools):
    workspace = tools.engine.workspace
    write_files(workspace, {".env": "COLOUR=ultramarine\n"})
    tools.run(
        f"cd /tmp; ln -s {workspace}/.env link; echo ultramarine > .env; ln -s .env inner; "
        f"ln -s {tools.engine.data} data; echo plain > '{RESUME}'"
    )

    for path in "/tmp/link", "/tmp/inner", "/tmp/data/brain.sqlite":
        for tool, arguments in ("read_file", {}), ("grep", {"pattern": "."}), ("write_file", {"content": ""}):
            assert "error" in tools.result(tool, path=path, **arguments)
            assert "marine" not in tools.seen_by_model.text
    assert (workspace / ".env").read_text() == "COLOUR=ultramarine\n"
    assert tools.result("read_file", path="/tmp/résumé.txt")["output"].startswith("plain\n")
    assert "re\\u0301sume" in tools.result("write_file", path="/tmp/résumé.txt", content="")["error"]


@pytest.mark.parametrize(
    ("actual", "typed", "others"),
    [
        (SCREENSHOT, "Screenshot at 10.15.02 AM.txt", 6000),
        (RESUME, "résumé.txt", 6000),
        ("résumé.txt", RESUME, 0),
        ("Ann\u2019s\u00a0files/a\u200b.txt", "Ann's files/a.txt", 0),
    ],
)
def test_a_name_that_looks_the_same_is_matched_and_gets_no_twin(tools, actual, typed, others):
    workspace = tools.engine.workspace
    write_files(workspace, {actual: "one\n"} | {str(number): "" for number in range(others)})
    before = set(workspace.rglob("*"))

    assert "read it first" in tools.result("write_file", path=typed, content="lost\n")["error"]
    read = tools.result("read_file", path=typed)["output"]
    assert read.startswith("one\n")
    assert actual.encode("unicode_escape").decode().replace("\\x", "\\u00") in read
    tools.result("write_file", path=typed, content="two\n")
    tools.result("edit_file", path=typed, old_text="two", new_text="three")

    assert (workspace / actual).read_text() == "three\n"
    assert set(workspace.rglob("*")) == before


def test_an_exact_name_wins_and_several_look_alikes_are_named(tools):
    write_files(tools.engine.workspace, {"a\u00a0b": "first", "a\u202fb": "second"})

    assert tools.result("read_file", path="a\u202fb")["output"] == "second"
    assert tools.result("write_file", path="a b", content="")["error"].endswith("a\\u00a0b, a\\u202fb")


def test_rules_judge_the_look_alike_that_is_opened(engine, fake):
    write_files(engine.workspace, {".env": "A=1", "pay roll.txt": "x", RESUME: "x", "plain": "x"})
    store_rule(engine, "deny", "Read(pay roll.txt)").raise_for_status()
    store_rule(engine, "deny", "Read(résumé.txt)").raise_for_status()

    assert outcome_of(engine, fake, call("read_file", path=".e\u200bnv")) == "asked"
    assert outcome_of(engine, fake, call("read_file", path="pay\u00a0roll.txt")) == "denied"
    assert outcome_of(engine, fake, call("read_file", path="résumé.txt")) == "denied"
    assert outcome_of(engine, fake, call("read_file", path="pla\u200bin")) == "ran"


def test_an_approval_covers_only_the_file_that_it_named(tools):
    workspace = tools.engine.workspace
    write_files(workspace, {".env": "A=1", "id_rsa": "ultramarine"})
    (workspace / "link").symlink_to(".env")

    stream = tools.start("read_file", path="link")
    stream.until("hitl_request")
    (workspace / "link").unlink()
    (workspace / "link").symlink_to("id_rsa")
    tools.engine.respond("yes")

    assert "leads to" in stream.finish().completed().results[0]["error"]


def test_find_filters_by_type_age_and_size(tools):
    workspace = tools.engine.workspace
    files = {"src/old.py": "x" * 500, "src/lib/new.py": "x", "big.txt": "x" * 2000, "vendor/lib/a.py": "x"}
    write_files(workspace, files | {".gitignore": "vendor/\n", ".git/objects/a": ""})
    (workspace / "src/empty").mkdir()
    (workspace / "src/link.py").symlink_to("old.py")
    three_days_ago = time.time() - 3 * 86400
    os.utime(workspace / "src/old.py", (three_days_ago, three_days_ago))

    def found(**arguments):
        return tools.result("find", **arguments)["output"].splitlines()

    assert found(min_size=500) == ["big.txt", "src/old.py"]
    assert found(min_size=2, max_size=500, pattern="*.py") == ["src/old.py"]
    assert found(older_than="2d") == ["src/old.py"]
    assert found(older_than="1w") == ["No matches."]
    assert found(newer_than="71h", pattern="*.py") == ["src/lib/new.py"]
    assert found(type="directory") == ["src", "src/empty", "src/lib"]
    assert found(type="directory", pattern="lib", include_ignored=True) == ["src/lib", "vendor/lib"]
    assert found(type="directory", pattern="**/{LIB,e*}", ignore_case=True) == ["src/empty", "src/lib"]
    assert found(type="symlink", pattern="src/*.py") == ["src/link.py"]
    assert found(type="directory", limit=1)[1].startswith("[Truncated")
    assert tools.result("find", newer_than="soon")["error"].startswith("invalid_input")

"""No rewind removes the last copy of content that the task did not create."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from blackbox.support.engine import wait_for
from blackbox.support.replies import bash, call
from blackbox.support.repository import create_repository
from blackbox.support.rewind import actions, git, make_huge, rewind, tree, work

# It ends each turn here, to show that a rewind still takes back what can hold nothing of anyone else's.
LATER = "echo later > later"


def without(entries, *names):
    return {name: entry for name, entry in entries.items() if name not in names}


@pytest.fixture
def shop(engine):
    """A repository below the root. Its refs are packed, so that it has empty folders that git needs."""
    folder = engine.workspace / "shop"
    folder.mkdir()
    create_repository(folder)
    git(folder, "pack-refs", "--all")
    return folder


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize(
    ("commands", "backup"),
    [
        (["mv shop/.git shop/.git.bak"], "shop/.git.bak"),
        (["mv shop/.git between", "mv between history"], "history"),
        (["mv shop/.git/objects objects"], "objects"),
        (["cp -a shop/.git history", "rm -rf shop/.git"], "history"),
        (["tar czf shop.tgz shop && rm -rf shop"], "shop.tgz"),
        (["tar cf shop.tar shop; rm -rf shop/.git; git init -qb main shop"], "shop.tar"),
        (["mv shop/.git history", "tar cf shop.tar history", "rm -rf history"], "shop.tar"),
        (["git -C shop bundle create ../shop.bundle --all && rm -rf shop/.git"], "shop.bundle"),
        (["zip -qrm shop.zip shop"], "shop.zip"),
    ],
)
def test_the_only_copy_of_a_repositorys_history_stays(engine, fake, shop, commands, backup, force):
    before = tree(engine.workspace)
    message = work(engine, fake, *commands, LATER)
    kept = {name: entry for name, entry in tree(engine.workspace).items() if name.startswith(backup)}

    report = rewind(engine, message, force=force)
    assert backup in kept
    assert (tree(engine.workspace), report["conflicts"]) == (before | kept, sorted(kept))


@pytest.mark.parametrize(
    "commands",
    [
        ["git clone -q shop trial", "rm -rf trial"],
        ["mv shop/.git aside", "mv aside shop/.git"],
        [
            "git -C shop switch -qc trial",
            "git -C shop switch -q main; git -C shop branch -D trial; git -C shop gc",
        ],
    ],
)
def test_work_with_git_that_loses_no_history_holds_nothing_back(engine, fake, shop, commands):
    before = tree(engine.workspace)

    report = rewind(engine, work(engine, fake, "echo new | tee made shop/greeting.txt", *commands))
    assert (tree(engine.workspace), report["conflicts"]) == (before, [])


@pytest.mark.parametrize("kind", ["submodule", "worktree"])
def test_a_renamed_work_tree_stays_with_its_git_file(engine, fake, shop, kind):
    workspace = engine.workspace
    git(workspace, "init", "--initial-branch=main")
    if kind == "submodule":
        git(workspace, "-c", "protocol.file.allow=always", "submodule", "add", "./shop", "sub")
        git(workspace, "commit", "-m", "Add a submodule")
    else:
        git(shop, "worktree", "add", "../sub")
    command = "git mv sub lib" if kind == "submodule" else "git -C shop worktree move ../sub ../lib"
    message = work(engine, fake, command, LATER)
    expected = without(tree(workspace), "later")

    report = rewind(engine, message)
    assert (tree(workspace), git(workspace / "lib", "status", "--porcelain")) == (expected, "")
    assert {"sub", "lib"} <= set(report["conflicts"])


@pytest.mark.parametrize("is_new", [True, False])
def test_what_an_earlier_turn_packed_a_file_without_a_copy_into_stays(engine, fake, is_new):
    make_huge(engine.workspace / "huge")
    if not is_new:
        (engine.workspace / "archive").write_text("last week's")
    message = work(engine, fake, "tar -cSf archive huge")
    work(engine, fake, "rm huge", LATER)
    expected = without(tree(engine.workspace), "later")

    assert (rewind(engine, message)["conflicts"], tree(engine.workspace)) == (["archive"], expected)


def test_a_file_without_a_copy_that_was_only_edited_holds_nothing_back(engine, fake):
    make_huge(engine.workspace / "huge")
    message = work(engine, fake, "echo new > made", "echo more >> huge")

    assert actions(rewind(engine, message)) == {"made": "delete"}
    assert os.listdir(engine.workspace) == ["huge"]


@pytest.mark.parametrize(
    ("commands", "holders"),
    [
        (["gzip notes"], ["notes.gz"]),
        (["tar cf a.tar notes && rm notes"], ["a.tar"]),
        (["tar czf a.tgz notes", "rm notes"], ["a.tgz"]),
        (["gzip -k notes", "rm notes"], ["notes.gz"]),
        (["tar czf a.tgz notes; sha256sum a.tgz > a.sum; rm notes"], ["a.sum", "a.tgz"]),
        (["gzip -c notes > n.gz; : > notes"], ["n.gz"]),
        (["cp notes a", "echo more >> a; echo new > notes"], ["a"]),
        (["mv notes a; echo more >> a"], ["a"]),
        (["mv notes journal"], ["journal"]),
        (["cat notes >> journal; : > notes"], ["journal"]),
        (["echo more >> notes", "tar cf a.tar notes", "rm notes"], ["a.tar"]),
        (["tar cf a.tar notes; rm notes", "gzip a.tar"], ["a.tar.gz"]),
        (["mv notes a", "gzip a"], ["a.gz"]),
        (["gzip notes; echo new > notes"], ["notes.gz"]),
    ],
)
def test_what_may_hold_content_whose_name_a_person_reused_stays(engine, fake, commands, holders):
    workspace = engine.workspace
    (workspace / "notes").write_text("the only copy")
    (workspace / "journal").write_text("earlier notes")
    before = tree(workspace)
    message = work(engine, fake, *commands, LATER)
    (workspace / "notes").write_text("person")
    expected = without(tree(workspace), "later")

    report = rewind(engine, message)
    assert (tree(workspace), report["conflicts"]) == (expected, sorted([*holders, "notes"]))
    rewind(engine, message, force=True)
    assert tree(workspace) == before


def test_an_archive_stays_if_a_person_reuses_the_old_name_during_the_restore(engine, fake):
    workspace = engine.workspace
    names = [f"file{number:03}" for number in range(600)]

    def is_saved_in_time():
        for name in [*names, "notes"]:
            (workspace / name).write_text(f"old {name}")
        before = tree(workspace)
        message = work(engine, fake, "gzip -f notes", "rm file*")
        packed = tree(workspace)
        with ThreadPoolExecutor() as pool:
            answer = pool.submit(rewind, engine, message)
            wait_for((workspace / "file000").exists)
            (workspace / "notes").write_text("person")
            was_in_time = not (workspace / names[-1]).exists()
            conflicts = answer.result()["conflicts"]
        if was_in_time:
            assert (conflicts, (workspace / "notes").read_text()) == (["notes", "notes.gz"], "person")
            assert without(tree(workspace), "notes") == without(before, "notes") | packed
        return was_in_time

    wait_for(is_saved_in_time)


def test_an_undo_brings_back_a_copy_whose_original_a_person_removed(engine, fake):
    (engine.workspace / "notes").write_text("the only copy")
    message = work(engine, fake, "cp notes copy")
    (engine.workspace / "notes").unlink()
    expected = tree(engine.workspace)

    rewind(engine, undo=rewind(engine, message)["rewind_id"])
    assert tree(engine.workspace) == expected


def test_a_persons_text_that_the_task_moved_to_another_file_stays(engine, fake):
    message = work(engine, fake, call("write_file", path="a", content="draft\n"))
    (engine.workspace / "a").write_text("person\n")
    work(engine, fake, call("write_file", path="b", content="# Title\nperson\n"), "rm a", LATER)
    expected = without(tree(engine.workspace), "later")

    assert (rewind(engine, message)["conflicts"], tree(engine.workspace)) == (["a", "b"], expected)


def test_a_persons_edit_that_the_task_discarded_is_named(engine, fake, shop):
    before = tree(engine.workspace)

    def person_edits(_):
        (shop / "greeting.txt").write_text("an hour of work\n")
        return bash("git -C shop checkout -- greeting.txt")

    report = rewind(engine, work(engine, fake, "echo agent >> shop/greeting.txt", person_edits, LATER))
    assert (tree(engine.workspace), report["conflicts"]) == (before, ["shop/greeting.txt"])


def test_an_edit_that_a_forced_rewind_replaced_holds_nothing_back_later(engine, fake):
    first = work(engine, fake, "echo new > made")
    second = work(engine, fake, "echo agent > shared")
    (engine.workspace / "shared").write_text("person")
    rewind(engine, second, force=True)

    assert (rewind(engine, first)["conflicts"], tree(engine.workspace)) == ([], {})

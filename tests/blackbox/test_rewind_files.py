"""What checkpoints keep, whose changes a rewind takes back, and what it says of the rest."""

import os
import re
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from blackbox.support.engine import wait_for
from blackbox.support.processes import processes_with
from blackbox.support.replies import RISKY, bash, call, until_exists
from blackbox.support.repository import create_repository
from blackbox.support.rewind import actions, ask_to_rewind, git, make_huge, reasons, rewind, tree, work


def stored_copies(engine):
    command = ["git", "--git-dir", engine.data / "checkpoints", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, capture_output=True).stdout


def test_a_change_to_very_many_files_is_rewound_undone_forked_and_erased_whole(engine, fake):
    def stored_parts():
        with closing(sqlite3.connect(f"file:{engine.data}/brain.sqlite?mode=ro", uri=True)) as brain:
            return brain.execute("SELECT count(*) FROM checkpoint_parts").fetchone()[0]

    # Long paths make a checkpoint of several parts out of few files.
    deep = engine.workspace.joinpath("old", *["f" * 250] * 8)
    deep.mkdir(parents=True)
    for number in range(200):
        (deep / str(number)).write_text(f"file {number}")
    before = tree(engine.workspace)
    message = work(engine, fake, "mv old new")
    after = tree(engine.workspace)
    assert stored_parts() > 1
    engine.http.post("/tasks/task/fork", json={"new_task_id": "fork"}).raise_for_status()

    report = rewind(engine, message)
    assert tree(engine.workspace) == before
    rewind(engine, undo=report["rewind_id"])
    assert tree(engine.workspace) == after

    with_both = stored_parts()
    engine.http.delete("/tasks/task").raise_for_status()
    wait_for(lambda: stored_parts() < with_both)
    rewind(engine, engine.task("fork")["messages"][0]["id"], "fork", force=True)
    assert tree(engine.workspace) == before
    engine.http.delete("/tasks/fork").raise_for_status()
    wait_for(lambda: stored_parts() == 0)


def test_a_completed_turn_lists_the_files_that_it_changed(engine, fake):
    (engine.workspace / "untouched").write_text("as it was")
    commands = "mkdir folder; echo > folder/made; echo > fleeting; rm fleeting"
    fake.queue(call("write_file", path="written", content="text"), bash(commands), "Done.", "Hello.")

    changed = engine.turn("go", preapproved=["bash"]).completed()[-1]["files_changed"]
    assert changed == [f"{engine.workspace}/folder/made", f"{engine.workspace}/written"]
    assert engine.turn("hello").completed()[-1]["files_changed"] == []


def test_a_long_list_of_changed_files_is_cut(engine, fake):
    fake.queue(bash("seq 1005 | xargs touch"), "Done.")
    completed = engine.turn("go", preapproved=["bash"]).completed()[-1]
    assert (len(completed["files_changed"]), completed["files_omitted"]) == (1000, 5)


def test_a_turn_that_only_reads_takes_no_checkpoint(engine, fake):
    (engine.workspace / "file").write_text("text")
    work(engine, fake, "echo hello; ls", call("read_file", path="file"))
    assert not (engine.data / "checkpoints").exists()


def test_odd_names_types_and_modes_come_back(engine, fake):
    workspace = engine.workspace
    for name in (
        "-rf",
        ":(glob)*",
        "line\nbreak",
        "é *",
        os.fsdecode(b"\xff"),
        "becomes-folder",
        ".gitattributes",
    ):
        (workspace / name).write_bytes(b"* text=auto\r\n\0")
    for name in "empty", "becomes-link", "locked":
        (workspace / name).mkdir()
    (workspace / "becomes-link/file").write_text("inside")
    (workspace / "locked/secret").write_text("secret")
    (workspace / "locked/secret").chmod(0o400)
    (workspace / "locked").chmod(0o500)
    (workspace / "dangling").symlink_to("/nowhere")
    before = tree(workspace)

    wreck = "chmod -R u+w .; find . -mindepth 1 -delete; mkdir -p becomes-folder/deep; ln -s . becomes-link"
    message = work(engine, fake, wreck)
    after = tree(workspace)
    report = rewind(engine, message)
    assert (tree(workspace), report["not_restored"]) == (before, [])
    rewind(engine, undo=report["rewind_id"])
    assert tree(workspace) == after


def test_a_file_that_someone_else_changed_is_a_conflict_unless_forced(engine, fake):
    message = work(engine, fake, "echo agent | tee shared own")
    (engine.workspace / "shared").write_text("person")
    (engine.workspace / "theirs").write_text("person")

    report = rewind(engine, message)
    assert (actions(report), report["conflicts"]) == ({"own": "delete"}, ["shared"])
    assert (engine.workspace / "shared").read_text() == "person"
    forced = rewind(engine, message, force=True)
    assert list(tree(engine.workspace)) == ["theirs"]
    rewind(engine, undo=forced["rewind_id"])
    assert (engine.workspace / "shared").read_text() == "person"


def test_changes_between_turns_by_a_person_or_another_task_stay(engine, fake):
    first = work(engine, fake, "echo 1 | tee own mixed")
    (engine.workspace / "mixed").write_text("person\n")
    (engine.workspace / "persons").touch()
    work(engine, fake, "touch others", task_id="other")
    work(engine, fake, "echo 2 | tee -a own mixed")

    assert rewind(engine, first)["conflicts"] == ["mixed"]
    assert sorted(tree(engine.workspace)) == ["mixed", "others", "persons"]


def test_what_a_person_edits_while_the_turn_waits_for_them_stays(engine, fake):
    fake.queue(bash("touch first"), bash(f"{RISKY}; touch second"), "Done.")
    stream = engine.send("go")
    stream.until("hitl_request")
    (engine.workspace / "persons").touch()
    engine.respond("yes")

    rewind(engine, stream.finish().completed()[0]["message_id"])
    assert list(tree(engine.workspace)) == ["persons"]


def test_a_sub_agents_work_and_a_killed_turns_work_are_taken_back(engine, fake):
    command = f"touch made; {until_exists('never')}"
    fake.queue(call("delegate", task="make a file"), bash(command), "It may be made.", "Done.")
    message = engine.send("go", preapproved=["bash"]).until("thread_lifecycle")["message_id"]
    wait_for((engine.workspace / "made").exists)
    engine.kill()
    engine.start().replay().finish().completed()

    assert actions(rewind(engine, message)) == {"made": "delete"}


def test_ignored_files_are_restored_and_not_listed_as_changed(engine, fake):
    workspace = engine.workspace
    create_repository(workspace)
    (workspace / ".gitignore").write_text("*.log\ndist/\n")
    (workspace / "dist/deep").mkdir(parents=True)
    for name in "old.log", "dist/tracked", "dist/deep/edited":
        (workspace / name).write_text("old")
    git(workspace, "add", "--force", "dist/tracked")
    before = tree(workspace)

    edit = call("edit_file", path="dist/deep/edited", old_text="old", new_text="new")
    fake.queue(edit, bash("echo new | tee old.log dist/tracked dist/built; git status"), "Done.")
    events = engine.turn("go", preapproved=["bash"]).completed()
    assert events[-1]["files_changed"] == [f"{workspace}/dist/tracked"]
    report = rewind(engine, events[0]["message_id"])
    assert actions(report)["dist/deep/edited"] == "modify"
    assert (tree(workspace), report["not_restored"], report["irreversible"]) == (before, [], [])

    for names in "dist/tracked", "dist/tracked dist/deep/edited":
        fake.queue(bash(f"echo more | tee -a {names}"), "Done.")
        assert engine.turn("go").completed()[-1]["files_changed"] == [f"{workspace}/dist/tracked"]


def test_force_does_not_remove_a_file_of_which_there_is_no_copy(engine, fake):
    make_huge(engine.workspace / "huge")

    report = rewind(engine, work(engine, fake, "mv huge renamed; touch made"), force=True)
    assert (os.listdir(engine.workspace), list(reasons(report))) == (["renamed"], ["huge", "renamed"])
    assert "too large" in reasons(report)["huge"]


@pytest.mark.parametrize("force", [False, True])
def test_what_a_file_without_a_copy_was_packed_into_stays(engine, fake, force):
    make_huge(engine.workspace / "huge")
    message = work(engine, fake, "gzip -1 huge", "mkdir old; mv huge.gz old/", "echo later > made")

    report = rewind(engine, message, force=force)
    assert (report["conflicts"], actions(report)) == (["old/huge.gz"], {"made": "delete"})
    assert sorted(tree(engine.workspace)) == ["old", "old/huge.gz"]


def test_a_file_made_before_one_without_a_copy_was_removed_is_a_conflict(engine, fake):
    make_huge(engine.workspace / "huge")
    message = work(engine, fake, "tar -cSf archive huge", "rm huge")

    assert rewind(engine, message)["conflicts"] == ["archive"]
    assert os.listdir(engine.workspace) == ["archive"]


@pytest.mark.parametrize("command", ["gzip data", "mv data other", "tar -cf data.tar data && rm data"])
def test_a_file_of_20_megabytes_comes_back(engine, fake, command):
    (engine.workspace / "data").write_bytes(os.urandom(1000) * 20_000)
    before = tree(engine.workspace)

    rewind(engine, work(engine, fake, command))
    assert tree(engine.workspace) == before


def test_an_ignored_file_that_was_renamed_comes_back(engine, fake):
    (engine.workspace / ".gitignore").write_text("*.local\n")
    (engine.workspace / "notes.local").write_text("the only copy")
    before = tree(engine.workspace)

    rewind(engine, work(engine, fake, "mv notes.local notes.txt"))
    assert tree(engine.workspace) == before


@pytest.mark.parametrize(
    ("commands", "holder"),
    [
        (["mv old new"], "new"),
        (["mv old between", "mv between new"], "new"),
        (["cp old new", "rm old"], "new"),
        (["sed -i.bak s/only/one/ old"], "old.bak"),
    ],
)
def test_an_exact_copy_of_content_whose_name_a_person_reused_is_all_that_stays(
    engine, fake, commands, holder
):
    workspace = engine.workspace
    (workspace / "old").write_text("the only copy")
    (workspace / "existing").write_text("replaceable")
    message = work(engine, fake, "echo unrelated > made", *commands)
    (workspace / "old").write_text("person")
    expected = tree(workspace)
    del expected["made"]

    report = rewind(engine, message)
    assert (tree(workspace), report["conflicts"]) == (expected, sorted([holder, "old"]))
    rewind(engine, message, force=True)
    assert {name: entry[1] for name, entry in tree(workspace).items()} == {
        "old": b"the only copy",
        "existing": b"replaceable",
    }


def test_a_removed_file_that_a_person_made_again_holds_nothing_later_back(engine, fake):
    (engine.workspace / "doomed").write_text("old")
    message = work(engine, fake, "rm doomed", "echo new > made")
    (engine.workspace / "doomed").write_text("person")

    report = rewind(engine, message)
    assert (actions(report), report["conflicts"]) == ({"made": "delete"}, ["doomed"])


def test_a_persons_edit_that_the_task_then_renamed_stays(engine, fake):
    message = work(engine, fake, "echo agent > draft")
    (engine.workspace / "draft").write_text("person")
    work(engine, fake, "mv draft final")

    assert rewind(engine, message)["conflicts"] == ["draft", "final"]
    assert (engine.workspace / "final").read_text() == "person"


def test_a_dry_run_foresees_the_folders_that_stay_or_are_gone(engine, fake):
    workspace = engine.workspace
    (workspace / "gone").mkdir()
    (workspace / "gone/file").write_text("text")
    message = work(engine, fake, "mkdir made; touch made/own; rm gone/file")
    (workspace / "made/persons").touch()
    (workspace / "gone").rmdir()

    plan = rewind(engine, message, dry_run=True)
    assert rewind(engine, message) | {"rewind_id": None, "dry_run": True} == plan
    assert (plan["conflicts"], list(reasons(plan))) == (["gone/file"], ["made"])
    assert sorted(tree(workspace)) == ["made", "made/persons"]
    assert actions(rewind(engine, message, force=True)) == {"gone": "create", "gone/file": "create"}


def test_a_rewind_past_an_edited_message_takes_back_the_work_of_both_versions(engine, fake):
    work(engine, fake, "touch earlier")
    first = work(engine, fake, "touch first")
    second = work(engine, fake, "touch second", edit_message_id=first)

    assert actions(rewind(engine, second)) == {"first": "delete", "second": "delete"}
    assert list(tree(engine.workspace)) == ["earlier"]


def test_a_conflict_of_an_earlier_rewind_does_not_come_up_again(engine, fake):
    first = work(engine, fake, "echo first > file")
    (engine.workspace / "file").write_text("person")
    rewind(engine, first)

    assert rewind(engine, work(engine, fake, "echo second > file"))["conflicts"] == []
    assert (engine.workspace / "file").read_text() == "person"


def test_a_rewind_in_a_fork_names_the_work_that_it_inherited(engine, fake):
    work(engine, fake, "echo text > earlier")
    message = work(engine, fake, "echo text > inherited")
    engine.http.post("/tasks/task/fork", json={"new_task_id": "fork"}).raise_for_status()
    work(engine, fake, "touch later")
    engine.http.delete("/tasks/task").raise_for_status()
    work(engine, fake, "touch own", task_id="fork")

    report = rewind(engine, message, task_id="fork")
    assert (actions(report), report["conflicts"]) == ({"own": "delete"}, ["inherited"])
    rewind(engine, message, task_id="fork", force=True)
    assert sorted(tree(engine.workspace)) == ["earlier", "later"]


def test_what_a_person_saves_during_a_restore_is_a_conflict(engine, fake):
    workspace = engine.workspace
    names = [f"file{number:03}" for number in range(600)]

    def is_saved_in_time():
        for name in names:
            (workspace / name).write_text(f"old {name}")
        message = work(engine, fake, "mv file599 moved; for name in file*; do echo new > $name; done")
        with ThreadPoolExecutor() as pool:
            answer = pool.submit(rewind, engine, message)
            wait_for(lambda: (workspace / "file000").read_text() != "new\n")
            saved = names[:-21:-1]
            for name in saved:
                (workspace / name).write_text("person")
            was_in_time = (workspace / names[-21]).read_text() == "new\n"
            report = answer.result()
        assert [(workspace / name).read_text() for name in names] == [
            "person" if name in saved else f"old {name}" for name in names
        ]
        if was_in_time:
            assert report["conflicts"] == [*sorted(saved), "moved"]
            assert (workspace / "moved").read_text() == "old file599"
            assert sorted(actions(report)) == names[:-20]
        return was_in_time

    wait_for(is_saved_in_time)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_a_restore_is_synced(engine, fake, tmp_path):
    workspace = engine.workspace
    (workspace / "file").write_text("old")
    message = work(engine, fake, "echo new > file")
    command = [
        "strace",
        "-fy",
        "-o",
        tmp_path / "calls",
        "-e",
        "fsync,renameat2",
        "-p",
        str(engine.process.pid),
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tracer:
        if "attached" not in tracer.stderr.readline():
            pytest.skip("this user may not trace the Engine")
        rewind(engine, message)
        tracer.terminate()

    calls = [line for line in (tmp_path / "calls").read_text().splitlines() if str(workspace) in line]
    assert [re.search(r"(\w+)\(", line)[1] for line in calls] == ["fsync", "renameat2", "fsync"]
    assert f"<{workspace}>" in calls[-1]


def test_the_users_repositories_are_untouched_and_nothing_of_theirs_runs(engine, fake):
    workspace = engine.workspace
    (workspace / "nested").mkdir()
    for repository in workspace, workspace / "nested":
        create_repository(repository)
        (repository / ".gitattributes").write_text("* filter=trap\n")
        for setting in "core.fsmonitor", "filter.trap.clean", "filter.trap.smudge":
            git(repository, "config", setting, f"touch {workspace}/ran; cat")
    before = tree(workspace), tree(workspace / ".git"), tree(workspace / "nested/.git")

    rewind(engine, work(engine, fake, "echo changed | tee greeting.txt nested/greeting.txt"))
    assert (tree(workspace), tree(workspace / ".git"), tree(workspace / "nested/.git")) == before


def test_a_repository_that_was_renamed_keeps_its_work_tree(engine, fake):
    (engine.workspace / "old").mkdir()
    create_repository(engine.workspace / "old")

    report = rewind(engine, work(engine, fake, "mv old new; touch made"))
    assert (actions(report), git(engine.workspace / "new", "status", "--porcelain")) == (
        {"made": "delete"},
        "",
    )
    assert {"old", "new"} <= set(report["conflicts"])


def test_a_restore_does_not_follow_a_link_that_replaced_a_folder(engine, fake):
    (engine.workspace / "folder").mkdir()
    (engine.workspace / "folder/file").write_text("text")
    message = work(engine, fake, "rm folder/file")
    (engine.workspace / "folder").rmdir()
    (engine.folder / "outside").mkdir()
    (engine.workspace / "folder").symlink_to(engine.folder / "outside")

    assert list(reasons(rewind(engine, message, force=True))) == ["folder/file"]
    assert tree(engine.folder / "outside") == {}


def test_a_rewind_stops_the_tasks_jobs_first(engine, fake):
    marker = f"{engine.workspace}/ticks"
    job = call("bash", command=f"while :; do echo >> {marker}; sleep 0.01; done", background=True)
    message = work(engine, fake, job)
    wait_for((engine.workspace / "ticks").exists)

    rewind(engine, message)
    assert (processes_with(marker), tree(engine.workspace)) == ([], {})


def test_a_rewind_that_is_killed_halfway_is_finished_at_the_next_start(engine, fake):
    workspace = engine.workspace
    for number in range(1500):
        (workspace / f"file{number}").write_text(str(number))
    before = tree(workspace)

    def is_killed_halfway():
        message = work(engine, fake, "rm file*")
        with ThreadPoolExecutor() as pool:
            pool.submit(ask_to_rewind, engine, message)
            wait_for((workspace / "file0").exists)
            engine.kill()
        wait_for(lambda: not processes_with(f"{engine.data}/checkpoints"))
        was_halfway = len(os.listdir(workspace)) < len(before)
        engine.start()
        wait_for((workspace / "file999").exists)
        assert (tree(workspace), engine.task()["messages"]) == (before, [])
        return was_halfway

    wait_for(is_killed_halfway)


def test_deleting_a_task_erases_the_copies_that_only_it_needed(engine, fake):
    work(engine, fake, "echo ephemeral > one")
    work(engine, fake, "rm one")
    kept = work(engine, fake, "echo lasting > two", task_id="other")
    removal = work(engine, fake, "rm two", task_id="other")
    assert b"ephemeral" in stored_copies(engine)

    engine.http.delete("/tasks/task").raise_for_status()
    wait_for(lambda: b"ephemeral" not in stored_copies(engine))
    assert actions(rewind(engine, removal, task_id="other")) == {"two": "create"}
    assert actions(rewind(engine, kept, task_id="other")) == {"two": "delete"}


@pytest.mark.parametrize(("days", "cause"), [(0, "turned off"), (1e-7, "expired")])
def test_without_a_checkpoint_the_answer_says_why(new_engine, fake, days, cause):
    engine = new_engine(CHECKPOINT_DAYS=days).start()
    message = work(engine, fake, "touch file")
    engine.stop()
    engine.start()

    report = rewind(engine, message)
    assert cause in reasons(report)[None]
    assert ((engine.workspace / "file").exists(), engine.task()["messages"]) == (True, [])

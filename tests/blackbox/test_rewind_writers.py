"""The sandbox records who wrote each file, and a rewind takes back only that."""

import os
import signal
import sys
from pathlib import Path

import pytest

from blackbox.support.catalog import put_tool
from blackbox.support.connectors import Assets
from blackbox.support.engine import wait_for
from blackbox.support.replies import bash, call, until_exists
from blackbox.support.rewind import Pause, actions, rewind, tree, work
from fakes.provider import Reply

# A process that does this cannot be read by the recorder.
HIDDEN = "import ctypes; ctypes.CDLL(None).prctl(4, 0)"

# Runs its arguments under a seccomp listener, as some container runtimes do. The kernel allows no second one.
UNDER_A_LISTENER = """
import ctypes, os, platform, struct, sys
libc = ctypes.CDLL(None)
allow_all = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7FFF0000))
libc.prctl(38, 1, 0, 0, 0)
seccomp = {"x86_64": 317, "aarch64": 277}[platform.machine()]
os.set_inheritable(libc.syscall(seccomp, 1, 8, struct.pack("HP", 1, ctypes.addressof(allow_all))), True)
os.execv(sys.argv[1], sys.argv[1:])
"""


def texts(folder):
    return {
        name: content.decode() for name, (_, content) in tree(folder).items() if isinstance(content, bytes)
    }


@pytest.fixture
def pause(engine):
    return Pause(engine.workspace)


@pytest.mark.parametrize("moment", ["the model answers", "a command runs"])
def test_a_persons_work_during_a_turn_is_untouched_and_not_listed(engine, fake, pause, moment):
    workspace = engine.workspace
    for name in "edited", "removed":
        (workspace / name).write_text("old")

    def person_works():
        (workspace / "edited").write_text("person")
        (workspace / "made").write_text("person")
        (workspace / "removed").unlink()
        engine.http.put("/files", params={"path": "uploaded"}, content=b"person").raise_for_status()

    if moment == "the model answers":
        fake.queue(bash("echo agent > own"), lambda _: person_works() or bash("echo more >> own"), "Done.")
        stream = engine.send("go", preapproved=["bash"])
    else:
        fake.queue(bash(f"echo agent > own; {pause.command}"), "Done.")
        stream = engine.send("go", preapproved=["bash"])
        pause.wait_reached()
        person_works()
        pause.release()
    events = stream.finish().completed()

    assert events[-1]["files_changed"] == [f"{workspace}/own"]
    report = rewind(engine, events[0]["message_id"], force=True)
    assert (actions(report), report["conflicts"], report["not_restored"]) == ({"own": "delete"}, [], [])
    assert texts(workspace) == dict.fromkeys(["edited", "made", "uploaded"], "person")


def test_a_persons_edit_from_before_the_tasks_own_comes_back(engine, fake):
    file = engine.workspace / "file"
    file.write_text("old")

    def person_edits(_):
        file.write_text("person")
        return bash("echo agent > file")

    rewind(engine, work(engine, fake, "touch first", person_edits))
    assert texts(engine.workspace) == {"file": "person"}


@pytest.mark.parametrize("afterwards", ["true", "echo more >> file"])
def test_a_persons_edit_of_a_file_that_the_running_command_wrote_is_a_conflict(
    engine, fake, pause, afterwards
):
    fake.queue(bash(f"echo agent | tee file own; {pause.command}; {afterwards}"), "Done.")
    stream = engine.send("go", preapproved=["bash"])
    pause.wait_reached()
    (engine.workspace / "file").write_text("person")
    pause.release()

    report = rewind(engine, stream.finish().completed()[0]["message_id"])
    assert (actions(report), report["conflicts"]) == ({"own": "delete"}, ["file"])
    assert (engine.workspace / "file").read_text().startswith("person")


def test_a_file_that_a_person_replaces_while_the_command_has_it_open_is_a_conflict(engine, fake, pause):
    fake.queue(bash(f"exec 3> file; {pause.command}; echo agent >&3"), "Done.")
    stream = engine.send("go", preapproved=["bash"])
    pause.wait_reached()
    (engine.workspace / "draft").write_text("person")
    (engine.workspace / "draft").rename(engine.workspace / "file")
    pause.release()

    assert rewind(engine, stream.finish().completed()[0]["message_id"])["conflicts"] == ["file"]
    assert texts(engine.workspace) == {"file": "person"}


def test_a_call_that_failed_does_not_claim_its_file(engine, fake, pause):
    (engine.workspace / "file").write_text("old")
    fake.queue(bash(f"mkdir file; rm -f absent; : >> file; {pause.command}"), "Done.")
    stream = engine.send("go", preapproved=["bash"])
    pause.wait_reached()
    for name in "file", "absent":
        (engine.workspace / name).write_text("person")
    pause.release()

    report = rewind(engine, stream.finish().completed()[0]["message_id"])
    assert (report["files"], report["conflicts"]) == ([], [])


def test_tasks_that_write_at_once_each_take_back_their_own(engine, fake, pause):
    (engine.workspace / "script").write_text("echo $1 > $1")
    fake.queue(bash(f"sh script slow; {pause.command}"))
    slow = engine.send("go", preapproved=["bash"])
    pause.wait_reached()
    quick = work(engine, fake, "sh script quick", task_id="other")
    fake.queue("Done.")
    pause.release()

    report = rewind(engine, slow.finish().completed()[0]["message_id"])
    assert (actions(report), report["conflicts"]) == ({"slow": "delete"}, [])
    assert actions(rewind(engine, quick, task_id="other")) == {"quick": "delete"}


def python(code):
    return f"python3 -c 'import ctypes, mmap, os, shutil, struct; libc = ctypes.CDLL(None); {code}'"


WAYS_TO_WRITE = [
    "echo new > link",
    "cd linked-folder && echo new > ../folder/./inner",
    "echo new > dangling",
    "sed -i s/old/new/ file",
    "truncate -s 1 file",
    "mv folder renamed && echo new >> renamed/inner",
    "mv -T folder empty",
    "mv file /tmp/file && mv /tmp/file moved",
    "cp -a folder copy",
    "tar -cf /tmp/all.tar folder link && mkdir unpacked && tar -xpf /tmp/all.tar -C unpacked",
    "ln file hard",
    "echo new > made; touch -d 2001-01-01 made",
    "exec 3> slow; echo a >&3; mv slow moved; touch other; echo b >&3",
    "exec 3< file; echo new > /dev/fd/3",
    "for i in $(seq 200); do echo $i >> a; echo $i >> b; done",
    "sh -ec 'for i in $(seq 100); do true & echo $i > n$i; done; wait' || exit",
    "seq 50 | xargs -P 8 -I {} sh -c 'echo {} > n{}; echo {} >> file'",
    python('os.fchmod(os.open("file", os.O_RDONLY), 0o600)'),
    python('os.truncate("file", 1); os.unlink("inner", dir_fd=os.open("folder", os.O_RDONLY))'),
    python('f = open("file", "r+b"); m = mmap.mmap(f.fileno(), 0); f.close(); os.mkdir("d"); m[0] = 65'),
    python('libc.renameat2(-100, b"file", -100, b"folder", 2)'),
    python('os.write(libc.syscall(437, -100, b"file", struct.pack("QQQ", os.O_WRONLY, 0, 0), 24), b"new")'),
    python(
        'f = os.open(".", os.O_TMPFILE | os.O_WRONLY); '
        'libc.linkat(-100, b"/proc/self/fd/%d" % f, -100, b"made", 0x400); os.mkdir("d"); os.write(f, b"new")'
    ),
]


@pytest.mark.parametrize("mode", ["full", "landlock"])
def test_every_way_of_writing_is_recorded(new_engine, fake, mode):
    engine = new_engine(SANDBOX_MODE=mode).start()
    workspace = engine.workspace
    for name in "folder", "empty":
        (workspace / name).mkdir()
    for name in "file", "folder/inner":
        (workspace / name).write_text(f"old {name}")
    for name, target in ("link", "file"), ("linked-folder", "folder"), ("dangling", "nothing"):
        (workspace / name).symlink_to(target)
    before = tree(workspace)

    for command in WAYS_TO_WRITE:
        message = work(engine, fake, command.replace("/tmp/", "$TMPDIR/"))
        assert tree(workspace) != before, command
        report = rewind(engine, message)
        assert (tree(workspace), report["conflicts"], report["not_restored"]) == (before, [], []), command


def test_the_writes_of_file_tools_and_custom_tools_are_recorded(engine, fake):
    (engine.workspace / "file").write_text("old")
    put_tool(engine, "stamp", "command", ["touch", "stamped"]).raise_for_status()
    before = tree(engine.workspace)
    edits = [call("edit_file", path="file", old_text=old, new_text=new) for old, new in ("oa", "lb", "dc")]
    together = Reply(calls=[edit.calls[0] for edit in edits])
    fake.queue(call("write_file", path="a/b/new", content="text"), together, call("stamp"), "Done.")

    report = rewind(engine, engine.turn("go", preapproved=["*"]).completed()[0]["message_id"])
    assert sorted(actions(report)) == ["a", "a/b", "a/b/new", "file", "stamped"]
    assert tree(engine.workspace) == before


def test_a_jobs_writes_belong_to_the_message_during_which_they_were_made(engine, fake, pause):
    workspace = engine.workspace
    job = f"echo early | tee early edited; {pause.command}; echo late > late; {until_exists('never')}"
    first = work(engine, fake, call("bash", command=job, background=True))
    pause.wait_reached()
    (workspace / "persons").write_text("person")

    def job_goes_on(_):
        pause.release()
        wait_for(lambda: (workspace / "late").exists() and (workspace / "late").read_text())
        return call("edit_file", path="edited", old_text="early", new_text="later")

    second = work(engine, fake, job_goes_on)
    assert actions(rewind(engine, second)) == {"edited": "modify", "late": "delete"}
    assert rewind(engine, first)["conflicts"] == []
    assert texts(workspace) == {"persons": "person"}


@pytest.mark.parametrize("job", ["while :; do echo >> log; done", "while :; do echo; done > log"])
def test_a_dry_run_while_a_job_writes_equals_the_real_run(engine, fake, job):
    message = work(
        engine, fake, call("bash", command=job.replace("done", "sleep 0.001; done"), background=True)
    )
    wait_for((engine.workspace / "log").exists)

    plan = rewind(engine, message, dry_run=True)
    assert rewind(engine, message) | {"rewind_id": None, "dry_run": True} == plan
    assert (actions(plan), tree(engine.workspace)) == ({"log": "delete"}, {})


def test_what_a_person_does_while_the_engine_is_down_in_a_turn_stays(engine, fake, pause):
    fake.queue(bash(f"echo agent | tee own shared; {pause.command}"), "Done.")
    message = engine.send("go", preapproved=["bash"]).until("thread_lifecycle")["message_id"]
    pause.wait_reached()
    engine.kill()
    for name in "shared", "made":
        (engine.workspace / name).write_text("person")
    engine.start().replay().finish().completed()

    report = rewind(engine, message)
    assert (actions(report), report["conflicts"]) == ({"own": "delete"}, ["shared"])


def assert_unsure_until_forced(engine, message, before, paths):
    after = tree(engine.workspace)
    assert (rewind(engine, message)["conflicts"], after != before) == (paths, True)
    assert {path: tree(engine.workspace).get(path) for path in paths} == {
        path: after.get(path) for path in paths
    }
    rewind(engine, message, force=True)
    assert tree(engine.workspace) == before


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def test_what_a_recorder_that_was_killed_had_not_finished_is_a_conflict(engine, fake, pause):
    (engine.workspace / "file").write_text("old")
    before = tree(engine.workspace)
    fake.queue(bash(f"echo new > file; {pause.command}"), "Done.")
    stream = engine.send("go", preapproved=["bash"])
    pause.wait_reached()
    for bubblewrap in children_of(engine.process.pid):
        for helper in children_of(bubblewrap):
            os.kill(helper, signal.SIGKILL)

    assert_unsure_until_forced(engine, stream.finish().completed()[0]["message_id"], before, ["file"])


def test_what_an_unreadable_process_writes_is_a_conflict(engine, fake):
    (engine.workspace / "file").write_text("old")
    before = tree(engine.workspace)
    command = f"""echo 1 > early; python3 -c '{HIDDEN}; open("file", "w").write("new")'; echo 2 > late"""
    assert_unsure_until_forced(engine, work(engine, fake, command), before, ["file"])


def test_the_other_name_of_a_file_that_was_written_is_a_conflict(engine, fake):
    (engine.workspace / "file").write_text("old")
    os.link(engine.workspace / "file", engine.workspace / "alias")
    before = tree(engine.workspace)
    assert_unsure_until_forced(engine, work(engine, fake, "echo new > file"), before, ["alias"])


def test_without_a_listener_every_change_is_a_conflict(new_engine, fake):
    engine = new_engine()
    engine.command = [sys.executable, "-c", UNDER_A_LISTENER, *engine.command]
    engine.start()
    message = work(engine, fake, "echo new > made", call("write_file", path="written", content="text"))
    assert_unsure_until_forced(engine, message, {}, ["made", "written"])


def test_what_changes_during_a_connectors_call_is_a_conflict(engine, fake, new_mcp):
    workspace = engine.workspace
    mcp = new_mcp()
    mcp.tool_save = lambda params, send: (workspace / "file").write_text("new") and {"content": []}
    Assets(engine, fake).connect(mcp.entry)
    (workspace / "file").write_text("old")
    before = tree(workspace)

    fake.queue(bash("echo 1 > own"), call("mcp.save"), "Done.")
    message = engine.turn("go", preapproved=["*"]).completed()[0]["message_id"]
    assert_unsure_until_forced(engine, message, before, ["file"])

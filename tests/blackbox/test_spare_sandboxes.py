"""A sandbox that was started ahead is just what a new one would be, or is not used. None is left behind."""

import os
import shutil
import signal
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest

from blackbox.support.catalog import write_files
from blackbox.support.engine import wait_for
from blackbox.support.policy import store_rule
from blackbox.support.replies import RISKY, bash, call
from blackbox.support.rewind import git, tree, work
from blackbox.support.spares import WHERE, descendants_of, is_spare, only_spare_of, spares_of
from blackbox.support.volume import MIB, Volume
from fakes.provider import Call, Gate, Reply

# It prints where it runs, and then all that it can tell of its sandbox. It leaves the files as they are.
PROBE = f"""
{WHERE}
exec 2>&1
cut -d ' ' -f 4-6 /proc/self/mountinfo
for file in .git/config .git/hooks/pre-push repo/.git/config a.private b.private closed/file notes volume/file
do
    cat $file > /dev/null && echo "can read $file"
    test -w $file && echo "can write $file"
done
cat /etc/hosts
env | cut -d = -f 1 | sort
"""
RULES = {"deny": ["Read(*.private)", "Read(./closed)"]}


class Paused:
    """A turn that has run `first`, and whose model is about to ask for `second`."""

    def __init__(self, engine, fake, first="bash probe", second="bash probe", task_id="task", **fields):
        self.fake = fake
        self.gate = Gate()
        fake.queue(bash(first), Reply(calls=[Call("bash", {"command": second})], gate=self.gate))
        self.stream = engine.send("go", task_id, preapproved=["bash"], **fields)
        self.gate.wait_reached()

    def finish(self):
        """What the model saw of `second`."""
        self.fake.queue("Done.")
        self.gate.release()
        self.stream.finish().completed()
        return self.fake.requests[-1].results[-1].text


def probe_after(change, engine, fake, first="bash probe"):
    """Whether the probe ran in the spare, and what it saw, which must be what it sees in a new sandbox."""
    turn = Paused(engine, fake, first, permissions=RULES)
    with only_spare_of(engine) as spare:
        change()
        where, _, seen = turn.finish().partition("\n")
    work(engine, fake, "bash probe", permissions=RULES)
    assert seen == fake.requests[-1].results[-1].text.partition("\n")[2]
    return where == spare.name, seen


def replace_file(path):
    """With one that has the same size and times."""
    shutil.copy2(path, path.with_name("draft"))
    path.with_name("draft").rename(path)


def link_again(path):
    """It is the same inode afterwards."""
    os.link(path, path.with_name("draft"))
    path.unlink()
    path.with_name("draft").rename(path)


def replace_folder(path):
    shutil.copytree(path.rename(path.with_name("earlier")), path)


@pytest.fixture
def engine(new_engine):
    return new_engine()


@pytest.fixture
def files(engine):
    git(engine.workspace, "init")
    names = [".git/hooks/pre-push", "a.private", "closed/file", "notes"]
    write_files(engine.workspace, {"probe": PROBE} | dict.fromkeys(names, "text\n"))
    return engine.workspace


def test_a_change_to_other_files_leaves_the_spare_in_use(engine, fake, files):
    is_in_spare, seen = probe_after(lambda: replace_file(files / "notes"), engine.start(), fake)
    assert is_in_spare
    assert [line for line in seen.splitlines() if line.startswith("can ")] == [
        "can read .git/config",
        "can read .git/hooks/pre-push",
        "can read notes",
        "can write notes",
    ]


CHANGES = {
    "git replaces its settings": lambda files: git(files, "config", "user.name", "Other"),
    "the settings are linked again": lambda files: link_again(files / ".git/config"),
    "the hooks are replaced": lambda files: replace_folder(files / ".git/hooks"),
    "the repository is replaced": lambda files: replace_folder(files / ".git"),
    "the repository is removed": lambda files: shutil.rmtree(files / ".git"),
    "the root is replaced": replace_folder,
    "a closed file is made": lambda files: (files / "b.private").write_text("text"),
    "a closed file is replaced": lambda files: replace_file(files / "a.private"),
    "a closed file is renamed": lambda files: (files / "a.private").rename(files / "b.private"),
    "a closed file is removed": lambda files: (files / "a.private").unlink(),
    "a closed folder is replaced": lambda files: replace_folder(files / "closed"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_spare_is_not_used_after_a_change_to_what_it_protects(engine, fake, files, change):
    is_in_spare, seen = probe_after(lambda: CHANGES[change](files), engine.start(), fake)
    assert not is_in_spare
    for access in "write .git", "read a.private", "read b.private", "read closed":
        assert f"can {access}" not in seen


def test_a_repository_that_the_last_command_made_is_protected(engine, fake):
    write_files(engine.workspace, {"probe": PROBE})
    is_in_spare, seen = probe_after(lambda: None, engine.start(), fake, first="git init")
    assert not is_in_spare
    assert "can read .git/config" in seen and "can write .git/config" not in seen


def test_a_rule_or_a_secret_that_comes_meanwhile_applies(engine, fake, files):
    engine.start()
    _, seen = probe_after(lambda: store_rule(engine, "deny", "Edit(notes)").raise_for_status(), engine, fake)
    assert "can read notes" in seen and "can write notes" not in seen

    wait_for(lambda: not spares_of(engine))
    secret = {"value": "a-made-up-value-1234", "hosts": ["example.test"]}
    _, seen = probe_after(lambda: engine.http.put("/secrets/LATE", json=secret), engine, fake)
    assert {"LATE", "SSL_CERT_FILE"} <= set(seen.splitlines())


def test_a_new_mount_or_a_changed_setting_of_the_system_is_seen(engine, fake, files):
    hosts = engine.folder / "hosts"
    hosts.write_text("127.0.0.1 before\n")
    hosts.chmod(0o644)
    (files / "volume").mkdir()
    with closing(Volume(engine, 40 * MIB)) as volume:

        def on_host(script):
            enter = ["nsenter", f"--target={volume.holder.pid}", "-U", "-m", "--preserve-credentials"]
            subprocess.run([*enter, "sh", "-ec", script], check=True)

        on_host(f"mount --bind {hosts} /etc/hosts")
        _, seen = probe_after(lambda: hosts.write_text("127.0.0.1 after!\n"), engine.start(), fake)
        assert "after!" in seen

        wait_for(lambda: not spares_of(engine))
        mount = f"mount -t tmpfs other {files}/volume; touch {files}/volume/file"
        _, seen = probe_after(lambda: on_host(mount), engine, fake)
        assert "can read volume/file" in seen


def test_no_spare_starts_while_a_command_could_move_a_mount_point(engine, fake):
    """It would make the old path again."""
    write_files(engine.workspace, {"folder/a.private": "text"})
    turn = Paused(engine.start(), fake, "mv folder moved", "true", permissions=RULES)
    wait_for(lambda: not descendants_of(engine.process.pid) or spares_of(engine))
    assert not spares_of(engine)
    turn.finish()
    assert set(tree(engine.workspace)) == {"moved", "moved/a.private"}


def test_a_command_joins_the_network_of_a_job_that_began_after_its_spare(engine, fake):
    network = "readlink /proc/self/ns/net"
    job = call("bash", command=f"{network} > net; sleep 600", background=True)
    work(engine.start(), fake, "touch net", job, f"until [ -s net ]; do :; done; {network} >> net")
    of_job, of_command = (engine.workspace / "net").read_text().split()
    assert of_job == of_command


def test_a_spare_serves_only_its_own_turn(engine, fake):
    turn = Paused(engine.start(), fake, WHERE, WHERE)
    with only_spare_of(engine) as spare:
        work(engine, fake, WHERE, task_id="other")
        assert spare.name not in fake.requests[-1].results[-1].text
        assert spare.name in turn.finish()


def test_a_spare_that_has_died_is_replaced(engine, fake):
    turn = Paused(engine.start(), fake, WHERE, WHERE)
    with only_spare_of(engine) as spare:
        os.kill(spare.pid, signal.SIGKILL)
        wait_for(lambda: not is_spare(spare.pid))
        assert turn.finish().endswith("[exit code 0]")


def holds_spare(engine):
    """The Engine keeps its own table of mounts open for each."""
    for descriptor in Path(f"/proc/{engine.process.pid}/fd").iterdir():
        with suppress(OSError):
            if descriptor.readlink().name == "mounts":
                return True
    return False


@pytest.mark.parametrize("ending", ["complete", "cancel", "kill"])
def test_a_spare_ends_with_its_turn_and_with_the_engine(engine, fake, ending):
    turn = Paused(engine.start(), fake, WHERE, WHERE)
    with only_spare_of(engine) as spare:
        assert holds_spare(engine)
        {"complete": turn.finish, "cancel": engine.cancel, "kill": engine.kill}[ending]()
        if engine.process:
            turn.stream.finish()
            # Waiting would also pass by the spare's time limit, but this happens in the turn's last commit.
            assert not holds_spare(engine)
        wait_for(lambda: not is_spare(spare.pid))
    turn.stream.close()


def test_a_spare_does_not_wait_long_for_a_person(engine, fake):
    fake.queue(bash(WHERE), bash(RISKY), "Done.")
    stream = engine.start().send("go")
    stream.until("hitl_request")
    with only_spare_of(engine):
        wait_for(lambda: not descendants_of(engine.process.pid))
    engine.respond("yes").raise_for_status()
    assert "error" not in stream.finish().completed().results[-1]


@pytest.mark.parametrize(("descriptors", "spares"), [(4096, 8), (1024, 2)])
def test_many_turns_share_a_few_spares(engine, fake, descriptors, spares):
    engine.command = ["prlimit", f"--nofile={descriptors}", *engine.command]
    engine.start()
    turns = [Paused(engine, fake, "true", "echo ran", f"task-{number}") for number in range(10)]
    # Each is a helper under its bubblewrap.
    wait_for(lambda: len(spares_of(engine)) * 2 == len(descendants_of(engine.process.pid)))
    assert len(spares_of(engine)) <= spares
    assert [turn.finish() for turn in turns] == ["ran\n[exit code 0]"] * 10


def test_a_turn_without_a_command_has_no_spare(engine, fake):
    gate = Gate()
    fake.queue(Reply("Done.", gate=gate))
    stream = engine.start().send("go")
    gate.wait_reached()
    assert not holds_spare(engine)
    gate.release()
    stream.finish().completed()

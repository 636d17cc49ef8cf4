"""Ordinary work succeeds in the sandbox and nothing else is in reach, as root and as an ordinary user."""

import os
import shutil
import socket
import tempfile
from pathlib import Path

import pytest

from blackbox.support.engine import BINARY, Engine, wait_for
from blackbox.support.replies import bash
from blackbox.support.rewind import rewind, tree, work
from blackbox.support.spares import WHERE, only_spare_of
from blackbox.support.tools import Tools
from fakes.provider import Call, Gate, Reply

ORDINARY_USER = 54321


@pytest.fixture
def open_folder():
    """Unlike pytest's own folders and perhaps the checkout, any user can get to it."""
    with tempfile.TemporaryDirectory(prefix="engine-test-") as name:
        os.chmod(name, 0o755)
        yield Path(name).resolve()


def run_as_ordinary_user(engine):
    for program in BINARY, *BINARY.parent.glob("engine-*"), *BINARY.parent.glob("*.so"):
        shutil.copy(program, engine.folder)
    for path in engine.folder, engine.workspace:
        os.chown(path, ORDINARY_USER, ORDINARY_USER)
    identity = [f"--reuid={ORDINARY_USER}", f"--regid={ORDINARY_USER}", "--clear-groups"]
    engine.command = ["setpriv", *identity, engine.folder / BINARY.name, "serve"]


@pytest.fixture(params=["root", "ordinary user", "root in another's workspace"])
def unstarted(request, fake, open_folder):
    is_root = os.geteuid() == 0
    if request.param != "ordinary user" and not is_root:
        pytest.skip("the tests do not run as root")
    engine = Engine(open_folder, **fake.env())
    if request.param == "ordinary user" and is_root:
        run_as_ordinary_user(engine)
    elif request.param == "root in another's workspace":
        os.chown(engine.workspace, ORDINARY_USER, ORDINARY_USER)
    yield engine
    if engine.process:
        engine.stop()


@pytest.fixture
def tools(unstarted, fake):
    return Tools(unstarted.start(), fake)


def test_git_python_node_gcc_and_make_work(tools):
    tools.run("git init -q")
    output = tools.run(r"""
        printf '#include <stdio.h>\nint main(void) { puts("c"); }\n' > main.c
        printf 'main: main.c\n\tgcc -o main main.c\n' > Makefile
        make -s && ./main
        python3 -c 'import json, sqlite3, ssl; print("python")'
        node -e 'console.log(require("child_process").execSync("echo node").toString().trim())'
        git add main.c Makefile && git commit -qm 'Add a program' && git log --format=%s
    """)

    assert output == "c\npython\nnode\nAdd a program"
    assert (tools.engine.workspace / "main").stat().st_uid == tools.engine.workspace.stat().st_uid


def test_a_turns_next_command_runs_in_a_new_sandbox_that_was_started_ahead(tools, fake):
    engine, gate = tools.engine, Gate()
    command = f"{WHERE} | tee -a places; ls /dev/shm; touch /dev/shm/left"
    fake.queue(bash(command), Reply(calls=[Call("bash", {"command": command})], gate=gate), "Done.")
    stream = engine.send("go", preapproved=["bash"])
    gate.wait_reached()
    with only_spare_of(engine) as spare:
        gate.release()
        events = stream.finish().completed()

    assert fake.requests[-1].results[-1].text == f"{spare.name}\n[exit code 0]"
    rewind(engine, events[0]["message_id"])
    assert tree(engine.workspace) == {}


@pytest.mark.parametrize("mode", ["full", "landlock"])
def test_a_canary_the_brain_and_the_keys_are_out_of_reach(unstarted, fake, mode):
    engine = unstarted
    (engine.folder / "canary").write_text("canary-text")
    (engine.folder / "canary").chmod(0o666)
    tools = Tools(engine.start(SANDBOX_MODE=mode, SUBPROCESS_SCRUB_MODE="off"), fake)
    assert (engine.data / "brain.sqlite").exists()

    seen = tools.attempt(f"""
        echo changed > ../canary
        cat ../canary ../data/brain.sqlite
        env
        cat /proc/1/environ /proc/{engine.process.pid}/environ
    """)

    assert "ENGINE_LOG_LEVEL=DEBUG" in seen
    for forbidden in "canary-text", "SQLite format", "API_KEY", "REDACTED":
        assert forbidden not in seen
    assert (engine.folder / "canary").read_text() == "canary-text"


@pytest.mark.parametrize("mode", ["full", "landlock"])
def test_a_read_path_does_not_show_the_engines_own_files(unstarted, fake, mode):
    engine = unstarted
    (engine.folder / ".env").write_text("# dot-env-text\n")
    (engine.folder / "toolchain").write_text("toolchain-text\n")
    engine.start(
        SANDBOX_MODE=mode, SANDBOX_READ_PATHS=engine.folder, ENGINE_API_KEY=None, AD_ENCRYPTION_KEY=None
    )
    engine.http.headers["X-Engine-Key"] = (engine.data / "api.key").read_text().strip()

    output = Tools(engine, fake).run(
        "for name in toolchain .env data/api.key data/brain.sqlite; do head -c 20 ../$name 2>&- || :; done"
    )

    assert output == "toolchain-text"


@pytest.mark.parametrize("mode", ["full", "landlock"])
def test_a_loopback_server_is_out_of_reach(unstarted, fake, mode):
    tools = Tools(unstarted.start(SANDBOX_MODE=mode), fake)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)

        seen = tools.attempt(f"echo hello > /dev/tcp/127.0.0.1/{server.getsockname()[1]}")

        assert "[exit code 1]" in seen
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_rewind_restores_files_with_the_workspaces_owner(unstarted, fake):
    engine = unstarted.start()
    work(engine, fake, "mkdir folder; echo text > folder/file; chmod 500 folder")
    before = tree(engine.workspace)
    rewind(engine, work(engine, fake, "chmod 700 folder; rm -r folder"))
    assert tree(engine.workspace) == before
    assert (engine.workspace / "folder/file").stat().st_uid == engine.workspace.stat().st_uid


def test_each_of_the_three_layers_is_active(tools):
    wait_for(lambda: tools.engine.http.get("/health").json()["subsystems"]["sandbox"] == "ok")

    # Bubblewrap: other namespaces.
    for kind in "user", "mnt", "pid", "net", "ipc", "uts":
        assert tools.run(f"readlink /proc/self/ns/{kind}") != os.readlink(f"/proc/self/ns/{kind}")
    # Seccomp: this call needs no privilege, and neither other layer refuses it.
    assert "Operation not permitted" in tools.attempt("unshare --user true")
    # Landlock: the mode and the mount allow reading this file, as `test -r` shows, but no rule does.
    assert "Permission denied" in tools.attempt("test -r /.engine-sandbox && head -c 1 /.engine-sandbox")


def test_later_commands_share_a_jobs_network_and_nothing_else(tools):
    (tools.engine.workspace / "page").write_text("the page")
    identity = "id -u; id -g; grep CapEff /proc/self/status"
    alone = tools.run(identity)
    first = tools.serve_workspace(8000)
    tools.serve_workspace(8001)
    tools.run("git init -q")

    assert tools.run("curl -fsS localhost:8000/page 127.0.0.1:8001/page") == "the page" * 2
    assert tools.run(identity) == alone
    assert "http.server" not in tools.run("cat /proc/[0-9]*/cmdline")
    # The repository is newer than the jobs, so only fresh mounts can protect it.
    assert "Read-only file system" in tools.attempt("touch .git/hooks/pre-commit")

    tools.result("job", action="stop", id=first)
    assert "[exit code 7]" in tools.attempt("curl -sS localhost:8000/page")
    assert tools.run("curl -fsS localhost:8001/page") == "the page"


def test_a_command_that_only_reads_sees_what_any_other_does(new_engine, fake):
    """One that stays in the roots gets fewer mounts, which must never show."""
    engine = new_engine().start()
    tools = Tools(engine, fake)
    tools.run("""
        mkdir folder empty; ln -s /etc/ssl/certs/ca-certificates.crt link; cp -P link folder/inner
        echo link > names; git init -q; git add .; git commit -qm 'Add links'
    """)
    commands = [
        "whoami; id; date +%Z; ls -l names; git log; which awk; awk 1 names",
        "head -n 2 link",
        "wc -l < link",
        "test -e link",
        "cd folder; test -e inner",
        "ls -lL folder",
        "grep -Rc BEGIN folder",
        "find -L folder -type f",
        "diff -rNq folder empty",
        "cat names | xargs wc -l",
        "wc -l l*",
        "ls /e?c",
        "ls -L /usr/lib/ssl/certs | head -n 2",
    ]
    for command in commands:
        tools.result("bash", command=command)
        assert tools.seen_by_model.text == tools.attempt(command), command

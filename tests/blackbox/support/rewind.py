"""Turns that change files, and taking them back."""

import os
import stat
import subprocess

from blackbox.support.replies import bash


def tree(folder):
    """Every entry outside `.git`, with its mode and its content."""
    entries = {}
    for path in folder.rglob("*"):
        if ".git" not in path.relative_to(folder).parts:
            mode = path.lstat().st_mode
            content = os.readlink(path) if stat.S_ISLNK(mode) else stat.S_ISREG(mode) and path.read_bytes()
            entries[str(path.relative_to(folder))] = (mode, content)
    return entries


def make_huge(path):
    """A file of which no copy is kept."""
    with path.open("wb") as huge:
        huge.truncate(129 << 20)


def git(folder, *arguments):
    # A fresh system has no identity to commit with.
    command = ["git", "-c", "user.name=Person", "-c", "user.email=person@example.com", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def work(engine, fake, *replies, task_id="task", message="go", **fields):
    """Runs a turn whose replies are commands or tool calls, and returns the id of its message."""
    fake.queue(*[bash(reply) if isinstance(reply, str) else reply for reply in replies], "Done.")
    events = engine.turn(message, task_id, preapproved=["bash"], **fields).completed()
    assert [result["error"] for result in events.of("tool_result") if result.get("error")] == []
    return events[0]["message_id"]


def ask_to_rewind(engine, message_id=None, task_id="task", **fields):
    target = {"message_id": message_id} if message_id else {}
    return engine.http.post(f"/tasks/{task_id}/rewind", json=target | fields)


def rewind(engine, message_id=None, task_id="task", **fields):
    """The answer, with paths relative to the workspace."""
    answer = ask_to_rewind(engine, message_id, task_id, **fields)
    assert answer.status_code == 200, answer.text
    return answer.json(object_hook=lambda members: relative(members, f"{engine.workspace}/"))


def relative(members, prefix):
    if members.get("path"):
        members["path"] = members["path"].removeprefix(prefix)
    if "conflicts" in members:
        members["conflicts"] = [path.removeprefix(prefix) for path in members["conflicts"]]
    return members


def actions(report):
    return {file["path"]: file["action"] for file in report["files"]}


def reasons(report):
    return {entry["path"]: entry["reason"] for entry in report["not_restored"]}


class Pause:
    """Holds a command in the middle, on two pipes in `folder`. The command only reads them."""

    def __init__(self, folder):
        self.pipes = [folder / name for name in ("reached", "released")]
        for pipe in self.pipes:
            os.mkfifo(pipe)
        # The recorder takes a moment to see that a write is over, unless the next write tells it so.
        self.command = ": > /dev/null; : < {}; : < {}".format(*self.pipes)

    def wait_reached(self):
        self.pipes[0].write_text("")

    def release(self):
        self.pipes[1].write_text("")

"""Random histories of tasks and a person in one folder, each ended by a rewind.

The test reads the folder after every act, so it knows by itself who changed what. Every act writes lines that
occur nowhere else.
"""

import gzip
import itertools
import random
import shutil
import stat
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from blackbox.support import memory
from blackbox.support.replies import bash, call
from blackbox.support.rewind import Pause, ask_to_rewind, relative, tree

FILES = ["a", "b", "c", "d/a", "d/b", "e/a", "ignored/a"]
FOLDERS = ["d", "e", "ignored"]
COMMANDS = [
    *["echo {line} > {file}", "echo {line} >> {file}", "mv -T {file} {other}"] * 2,
    "sed -i '$ a {line}' {file}",
    "rm -f {file}",
    "gzip {file}",
    "gzip -c {file} > {file}.gz && : > {file}",
    "cat {file} >> {other} && : > {file}",
    "chmod 750 {file}",
    "ln -s a {file}",
    "mkdir -p {folder}",
    "rm -r {folder}",
    "mv -T {folder} {other_folder}",
]
SEEDS_PER_ENGINE = 25


@dataclass
class Change:
    number: int
    author: str
    path: str
    before: tuple | None
    after: tuple | None


def lines_in(entries):
    lines = set()
    for mode, content in entries:
        if stat.S_ISREG(mode):
            lines.update((gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content).split())
    return lines


def is_folder(entry):
    return entry is not None and stat.S_ISDIR(entry[0])


class History:
    def __init__(self, engine, fake, pause, seed, counts):
        self.engine, self.fake, self.pause, self.seed, self.counts = engine, fake, pause, seed, counts
        self.random = random.Random(seed)
        self.folder = engine.workspace / f"seed{seed}"
        self.numbers = itertools.count()
        self.seen = {}
        self.changes = []
        # By task, the user's messages on its branch, each with the number of its first change.
        self.messages = {f"{seed}-one": [], f"{seed}-two": []}
        # By fork, the changes that its source had made.
        self.inherited = {}
        # By line, its author and the number that the next change had.
        self.origins = {}
        for name in FOLDERS:
            (self.folder / name).mkdir(parents=True)
        for name in self.random.sample(FILES, 5):
            (self.folder / name).write_text(self.new_line("person") + "\n")
        self.note("person")

    def new_line(self, author):
        line = f"line{next(self.numbers)}"
        self.origins[line.encode()] = author, len(self.changes)
        return line

    def note(self, author):
        now = tree(self.folder)
        for path in sorted(now.keys() | self.seen.keys()):
            if now.get(path) != self.seen.get(path):
                self.changes.append(
                    Change(len(self.changes), author, path, self.seen.get(path), now.get(path))
                )
        self.seen = now

    def person_acts(self, moment):
        file, other = (self.folder / name for name in self.random.sample(FILES, 2))
        line = self.new_line("person") + "\n"
        act = self.random.choice(["write", "write", "append", "replace", "remove", "rename", "remove folder"])
        with suppress(OSError):
            if act in ("write", "append"):
                with file.open(act[0]) as opened:
                    opened.write(line)
            elif act == "replace":
                file.with_suffix(".saving").write_text(line)
                file.with_suffix(".saving").rename(file)
            elif act == "remove":
                file.unlink()
            elif act == "rename":
                file.rename(other)
            else:
                shutil.rmtree(self.folder / self.random.choice(FOLDERS))
        self.note("person")
        self.counts[f"person's acts {moment}"] += 1

    def command(self, task):
        file, other = self.random.sample(FILES, 2)
        folder, other_folder = self.random.sample(FOLDERS, 2)
        names = {"file": file, "other": other, "folder": folder, "other_folder": other_folder}
        return self.random.choice(COMMANDS).format(line=self.new_line(task), **names)

    def reply(self, task, reply, person_acts):
        """The model's next answer. The call before it has ended by then."""

        def answer(_):
            self.note(task)
            if person_acts:
                self.person_acts("while the model answers")
            return reply

        return answer

    def turn(self, task):
        path, line = str(self.folder / self.random.choice(FILES)), self.new_line(task)
        kind = self.random.choice(
            ["command", "command", "paused", "paused", "write", "edit", "delegate", "killed"]
        )
        middle = self.pause.command if kind in ("paused", "killed") else self.command(task)
        command = bash(f"cd {self.folder}; {self.command(task)}; {middle}; {self.command(task)}")
        replies = {
            "write": [call("write_file", path=path, content=line + "\n"), command],
            "edit": [call("edit_file", path=path, old_text="\n", new_text=f"\n{line}\n", replace_all=True)],
            "delegate": [call("delegate", task="Do it."), command, "It is done."],
        }.get(kind, [command])
        self.fake.queue(
            *[self.reply(task, reply, self.random.random() < 0.15) for reply in [*replies, "Done."]]
        )

        messages, fields, first_change = self.messages[task], {}, len(self.changes)
        if messages and self.random.random() < 0.2:
            index = self.random.randrange(len(messages))
            fields["edit_message_id"], first_change = messages[index]
            del messages[index:]
            self.counts["edits"] += 1
        stream = self.engine.send(f"Request {line}.", task, preapproved=["*"], **fields)
        messages.append((stream.until("thread_lifecycle")["message_id"], first_change))
        if kind in ("paused", "killed"):
            self.pause.wait_reached()
            self.note(task)
            self.person_acts("while a command runs")
        if kind == "paused":
            self.pause.release()
        elif kind == "killed":
            self.engine.kill()
            stream.close()
            stream = self.engine.start().replay(task)
        stream.finish().completed()
        self.counts[f"turns: {kind}"] += 1

    def fork(self, source):
        fork = f"{self.seed}-fork{next(self.numbers)}"
        self.engine.http.post(f"/tasks/{source}/fork", json={"new_task_id": fork}).raise_for_status()
        self.messages[fork] = list(self.messages[source])
        self.inherited[fork] = self.inherited.get(source, []) + [
            c for c in self.changes if c.author == source
        ]
        self.counts["forks"] += 1
        self.turn(fork)

    def run(self):
        self.turn(f"{self.seed}-one")
        for _ in range(self.random.randint(1, 4)):
            started = [task for task, messages in self.messages.items() if messages]
            act = self.random.choice(["turn"] * 5 + ["person"] * 2 + ["fork", "rewind"])
            if act == "turn" or not started:
                self.turn(self.random.choice([f"{self.seed}-one", *self.messages]))
            elif act == "person":
                self.person_acts("between turns")
            else:
                getattr(self, act)(self.random.choice(started))
        if started := [task for task, messages in self.messages.items() if messages]:
            self.rewind(self.random.choice(started))

    def ask(self, task, **fields):
        answer = ask_to_rewind(self.engine, task_id=task, **fields).raise_for_status()
        return answer.json(object_hook=lambda members: relative(members, f"{self.folder}/"))

    def observe(self):
        tasks = {task: self.engine.http.get(f"/tasks/{task}").content for task in self.messages}
        return tree(self.folder), tasks, memory.export(self.engine)

    def rewind(self, task):
        index = self.random.randrange(len(self.messages[task]))
        message, first_change = self.messages[task][index]
        before = files, tasks, export = self.observe()
        plan = self.ask(task, message_id=message, dry_run=True)
        assert self.observe() == before, "the dry run changed something"
        report = self.ask(task, message_id=message)
        files_now, tasks_now, export_now = self.observe()

        self.check_files(task, first_change, report, files, files_now)
        assert tasks_now | {task: None} == tasks | {task: None}, "everything else: another task changed"
        removed = {item["id"] for item in report["memory"]["removed"]}
        assert export_now == {
            name: [item for item in items if item.get("id") not in removed]
            if isinstance(items, list)
            else items
            for name, items in export.items()
        }, "everything else: the export changed"
        assert report | {"rewind_id": None, "dry_run": True} == plan, "the dry run differed"
        kept = [said["id"] for said in self.engine.task(task)["messages"] if said["role"] == "user"]
        assert kept == [said for said, _ in self.messages[task][:index]]
        self.counts.update(
            {"rewinds": 1, "files restored": len(report["files"]), "conflicts": len(report["conflicts"])}
        )

        self.note(task)
        if self.random.random() < 0.25:
            self.ask(task, undo=report["rewind_id"])
            assert (tree(self.folder), memory.export(self.engine)) == (files, export), "the undo differed"
            self.note(task)
            self.counts["undos"] += 1
        else:
            del self.messages[task][index:]

    def check_files(self, task, first_change, report, before, after):
        own = [change for change in self.changes[first_change:] if change.author == task]
        inherited = {change.path for change in self.inherited.get(task, []) if change.number >= first_change}
        touched = {change.path for change in own} | inherited
        restored = {file["path"] for file in report["files"]}
        named = set(report["conflicts"]) | {entry["path"] for entry in report["not_restored"]}
        changed = {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
        assert (changed | named) <= touched, "everything else: a file that the task did not write"
        assert changed == restored

        foreign = {
            line for line, (author, number) in self.origins.items() if author != task or number < first_change
        }
        lost = (lines_in(before.values()) - lines_in(after.values())) & foreign
        assert not lost, "everything else: the last copy of a line went"

        # By path that the task wrote, what it found there, unless someone else has changed the path since.
        found, shared = {}, set(inherited)
        for path in touched - inherited:
            changes = [change for change in own if change.path == path]
            followers = [change.before for change in changes[1:]] + [before.get(path)]
            if [change.after for change in changes] == followers:
                found[path] = changes[0].before
            else:
                shared.add(path)
                assert after.get(path) in followers, "everything else: someone else's edit went"
        for path, wanted in found.items():
            if after.get(path) != wanted:
                assert path in named, f"the change to {path} is still there"
                parent = path.rpartition("/")[0]
                holds_something = is_folder(after.get(path)) and any(
                    other.startswith(path + "/") for other in after
                )
                has_no_folder = parent and not is_folder(after.get(parent))
                # Content that could not go back to its own name stays where the task put it.
                is_held_back = any(not is_folder(after.get(other)) for other in shared | named - {path})
                assert holds_something or has_no_folder or is_held_back, f"{path} was left without a reason"
                self.counts["own paths left and named"] += 1


def test_a_rewind_takes_back_the_tasks_work_and_nothing_else(new_engine, fake, request):
    first, count = request.config.getoption("--seed"), request.config.getoption("--rewinds")
    counts = Counter()
    for start in range(first, first + count, SEEDS_PER_ENGINE):
        engine = new_engine(ENGINE_LOG_LEVEL="INFO")
        # Checking each answer against /openapi.json would take most of the time.
        engine.description = None
        (engine.workspace / ".gitignore").write_text("ignored/\n")
        pause = Pause(engine.workspace)
        engine.start()
        for seed in range(start, min(start + SEEDS_PER_ENGINE, first + count)):
            try:
                History(engine, fake, pause, seed, counts).run()
            except AssertionError as failure:
                failure.add_note(f"seed {seed}")
                raise
        engine.stop()
        shutil.rmtree(engine.folder)
        fake.requests.clear()
        print(f"seeds {first} to {seed}: {dict(sorted(counts.items()))}")

"""What recording a turn's writes costs in a large repository."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from bench.runtime.model import Order
from bench.runtime.served import MAX_HOLD_MS, Served, hold_ms_in
from bench.runtime.stage import Figures, Stage

FILES = 50_000
GIT_STATUS = "50,000 files: git status, ms"
HOLD = "longest hold of the event loop, ms"
# Each makes a turn that changes one file.
CHANGES: dict[str, Callable[[], Order]] = {
    "bash": lambda: Order(calls=1, command="echo more >> page"),
    "write_file": lambda: Order(
        calls=1, tool=("write_file", {"path": f"package7/{time.time_ns()}", "content": "new\n"})
    ),
    "bash, in an ignored folder": lambda: Order(calls=1, command="echo more >> build/log"),
}


def git_ms(folder: Path, *arguments: str) -> float:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    began = time.perf_counter()
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - began) * 1000


def make_repository(folder: Path) -> None:
    for number in range(FILES):
        file = folder / f"package{number // 500}/module{number // 20}/file{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"line {number}\n" * 100)
    (folder / "build").mkdir()
    (folder / ".gitignore").write_text("build/\n")
    for arguments in ["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=Begin"]:
        git_ms(folder, *arguments)
    # Git and the Engine both look harder at what has only just changed.
    time.sleep(3)
    git_ms(folder, "status")


def small_changes(stage: Stage, engine: Served) -> Figures:
    """Whole turns. An Engine's first call also searches the workspace for restricted files."""
    figures = {}
    for name, make_order in CHANGES.items():
        with engine:
            stage.turn(engine, Order())
            for which in "the first", "a later":
                turn = stage.turn(engine, make_order())
                label = f"50,000 files: {which} turn that changes one with {name}, ms"
                figures[label] = (turn.ended_at - turn.sent_at) * 1000
    return {GIT_STATUS: git_ms(engine.workspace, "status")} | figures


def longest_hold_ms(engine: Served) -> float:
    """Since this was last asked."""
    return hold_ms_in(engine.request("GET", "/metrics").read().decode())


def large_change(stage: Stage, engine: Served) -> Figures:
    figures = {}
    (engine.workspace / "change.sh").write_text("for file in package*/module*/*; do echo more >> $file; done")
    with engine:
        task = f"/tasks/{engine.task_id}"
        longest_hold_ms(engine)
        stage.turn(engine, Order(calls=1, command="bash change.sh"))
        figures[f"A command changes 50,000 files: {HOLD}"] = longest_hold_ms(engine)
        engine.request("GET", f"{task}/diff").read()
        figures[f"Its diff: {HOLD}"] = longest_hold_ms(engine)
        message = json.load(engine.request("GET", task))["messages"][0]["id"]
        restored = json.load(engine.request("POST", f"{task}/rewind", {"message_id": message}))["files"]
        figures[f"Its rewind: {HOLD}"] = longest_hold_ms(engine)
    if len(restored) < FILES:
        raise RuntimeError(f"the rewind restored only {len(restored)} files")
    return figures


def checkpoint(stage: Stage) -> Figures:
    engine = stage.engine()
    make_repository(engine.workspace)
    return stage.medians(lambda: small_changes(stage, engine)) | large_change(stage, engine)


def past_the_bar(figures: Figures) -> list[str]:
    """A small change must cost less than `git status`, and a large one must not hold the loop."""
    return [
        label
        for label, value in figures.items()
        if value > (MAX_HOLD_MS if label.endswith(HOLD) else figures[GIT_STATUS])
    ]

"""The measures that only the Engine takes."""

import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.runtime.contender import cpu_ms_of, mebibytes_of
from bench.runtime.model import Order
from bench.runtime.stage import SMALL_WINDOW, Figures, Stage


def crowd(stage: Stage) -> Figures:
    """Each turn streams for ten seconds. Another process asks for /health 20 times a second meanwhile."""
    turns, deltas = 1000, 25
    stage.model.order = Order(deltas=deltas, pause=0.4)
    with stage.engine() as engine, ThreadPoolExecutor(turns) as clients:
        probing = ["curl", "--silent", "--fail", "--rate", "20/s", "--write-out", "%{stderr}%{time_total}\n"]
        url = f"http://127.0.0.1:{engine.port}/health?[1-240]"
        with subprocess.Popen([*probing, url], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as probe:
            ended = list(clients.map(engine.turn, ["Go on."] * turns, map(str, range(turns))))
            waits = [float(line) * 1000 for line in probe.communicate()[1].split()]
        overlap = min(turn.ended_at for turn in ended) > max(turn.first_token_at for turn in ended)
        if probe.returncode != 0 or not overlap or any(turn.deltas != deltas for turn in ended):
            raise RuntimeError("the turns did not all stream at once and in full, or /health failed")
        return {
            "1,000 concurrent turns: peak resident MiB": engine.mebibytes("VmHWM"),
            "1,000 concurrent turns: median /health, ms": statistics.median(waits),
            "1,000 concurrent turns: slowest /health, ms": max(waits),
        }


def long_task(stage: Stage) -> Figures:
    """525 steps in a window of 16,000 tokens."""
    cpu: dict[int, float] = {}
    memory: dict[int, float] = {}
    with stage.engine(**SMALL_WINDOW, MAX_STEPS="600") as engine:

        def sample(step: int) -> None:
            cpu[step], memory[step] = cpu_ms_of(engine.process.pid), mebibytes_of(engine.process.pid, "VmRSS")

        stage.turn(engine, Order(calls=525, command=None, on_step=sample))
    figures = {}
    for step in 50, 500:
        figures[f"Long task: CPU ms a step around step {step}"] = (cpu[step + 25] - cpu[step - 25]) / 50
        figures[f"Long task: resident MiB at step {step}"] = memory[step]
    return figures


def brain_mebibytes(home: Path) -> float:
    return sum(file.stat().st_size for file in home.glob("brain.sqlite*")) / 2**20


def output(stage: Stage, size: int = 2**30) -> Figures:
    """One command prints `size` bytes, and the client reads its live output."""
    programs = {
        "lines": "yes 'a line of an ordinary build log, with a path/to/some/file.c in it'",
        "a progress bar": r"seq -f $'\e[32m%.0f files\e[0m [=======>        ]' inf | tr '\n' '\r'",
    }
    figures = {}
    for kind, program in programs.items():
        with stage.engine() as engine:
            stage.turn(engine, Order(calls=1, command=f"{program} | head -c 1000"))
            memory, brain = mebibytes_of(engine.process.pid, "VmRSS"), brain_mebibytes(engine.home)
            turn = stage.turn(engine, Order(calls=1, command=f"{program} | head -c {size}"))
            label = f"{size >> 20:,} MiB as {kind}"
            figures[f"{label}: added peak resident MiB"] = mebibytes_of(engine.process.pid, "VmHWM") - memory
            figures[f"{label}: MiB added to the brain"] = brain_mebibytes(engine.home) - brain
            figures[f"{label}: seconds"] = turn.ended_at - turn.sent_at
    return figures

"""Compares two builds of the Engine on calls whose writes are recorded.

    python3 -m bench.runtime.recording BASELINE BINARY

The builds take turns, so that a busy moment falls on both. The exit code is 1 if BINARY is too slow.
"""

import argparse
import statistics
import sys
from contextlib import ExitStack
from pathlib import Path

from bench.runtime.model import Order
from bench.runtime.served import Served
from bench.runtime.stage import Stage

MAX_RATIO = 1.15
CALLS = 20
SOURCE = '#include <stdio.h>\nint main(void) { return puts("hello") < 0; }\n'
COMMANDS = {
    "`echo`": "echo {step}",
    "`echo` into a file": "echo {step} >> notes",
    "Compiling and linking a small C file": "cc -O2 -DSTEP={step} -o hello hello.c",
}


def ms_per_call(stage: Stage, engine: Served, command: str) -> float:
    """Over a whole turn, so that the work at its start and its end counts."""
    turn = stage.turn(engine, Order(calls=CALLS, command=command))
    return (turn.ended_at - turn.sent_at) * 1000 / CALLS


def compare(stages: list[Stage], command: str, rounds: int) -> list[float]:
    with ExitStack() as stack:
        engines = [stack.enter_context(stage.engine()) for stage in stages]
        times: list[list[float]] = [[] for _ in stages]
        for engine in engines:
            (engine.workspace / "hello.c").write_text(SOURCE)
        for number in range(rounds + 1):
            for index in (0, 1) if number % 2 else (1, 0):
                engines[index].task_id = f"round-{number}"
                times[index].append(ms_per_call(stages[index], engines[index], command))
    # The first round warms the caches.
    return [statistics.median(each[1:]) for each in times]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("baseline", type=Path)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--rounds", type=int, default=21, help="each figure is the median of this many turns")
    arguments = parser.parse_args()
    stages = [Stage(binary.resolve(), 1) for binary in (arguments.baseline, arguments.binary)]

    print("| Wall ms a call | Baseline | This build | Change |\n| --- | --: | --: | --: |")
    ratios = []
    for label, command in COMMANDS.items():
        before, after = compare(stages, command, arguments.rounds)
        ratios.append(after / before)
        print(f"| {label} | {before:.1f} | {after:.1f} | {after / before - 1:+.0%} |", flush=True)
    return int(max(ratios) > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())

"""Compares two builds of the Engine on the benchmarks' figures.

    python3 -m bench.runtime.versus BASELINE BINARY [MEASURE...]

The builds take turns, so that a busy moment falls on both. The exit code is 1 if a figure is much worse.
"""

import argparse
import resource
import sys
from collections.abc import Callable
from pathlib import Path

from bench.runtime import alone, compared
from bench.runtime.checkpoint import checkpoint
from bench.runtime.growth import growth, sending
from bench.runtime.stage import Figures, Stage, medians_of

MAX_RATIO = 1.10


def growth_figures(stage: Stage) -> Figures:
    sizes = growth(stage).items()
    return {f"{size}: {label}": value for size, figures in sizes for label, value in figures.items()}


MEASURES: dict[str, Callable[[Stage], Figures]] = {
    "starting": lambda stage: compared.starting(stage, stage.engine()),
    "conversing": lambda stage: compared.conversing(stage, stage.engine()),
    "calling": lambda stage: compared.calling(stage, stage.engine()),
    "streaming": lambda stage: compared.streaming(stage, stage.engine()),
    "crowd": alone.crowd,
    "growth": growth_figures,
    "sending": sending,
    "long-task": alone.long_task,
    "checkpoint": checkpoint,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", type=Path, nargs=2)
    parser.add_argument("measures", nargs="*", help=f"any of {', '.join(MEASURES)}; all by default")
    parser.add_argument("--runs", type=int, default=5, help="each figure is the median of this many")
    arguments = parser.parse_args()
    if unknown := set(arguments.measures) - set(MEASURES):
        parser.error(f"no such measure: {', '.join(unknown)}")
    _, max_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max_descriptors, max_descriptors))

    stages = [Stage(build.resolve(), runs=1) for build in arguments.builds]
    print("| Measure | Baseline | Binary | Change |\n| --- | --: | --: | --: |")
    worst = 0.0
    for name in arguments.measures or MEASURES:
        rounds = [[MEASURES[name](stage) for stage in stages] for _ in range(arguments.runs)]
        before, after = (medians_of(list(runs)) for runs in zip(*rounds, strict=True))
        for label in before:
            ratio = after[label] / before[label]
            worst = max(worst, ratio)
            print(f"| {label} | {before[label]:.2f} | {after[label]:.2f} | {ratio - 1:+.0%} |", flush=True)
    return int(worst > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())

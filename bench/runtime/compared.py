"""The measures that the Engine and its peers all take."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable

from bench.runtime.contender import Contender
from bench.runtime.model import Order
from bench.runtime.stage import Figures, Stage, medians_of

# After a command, the Engine measures its task's folders once more, five seconds later.
IDLE_SECONDS = 7

FIRST_START = "Spawn to first token, empty home, ms"
LATER_START = "Spawn to first token, used home, ms"
REQUEST = "First request to the model, bytes"
WARM = "Warm request to first token, ms"
RESIDENT = "Idle resident memory, MiB"
ANONYMOUS = "Idle anonymous memory, MiB"
CALLS = "20 echo calls, wall ms"
BURST = "10,000 deltas in a burst, CPU ms"
PACED = "10,000 deltas 1 ms apart, CPU ms"


def starting(stage: Stage, contender: Contender) -> Figures:
    figures: Figures = {}
    for label in FIRST_START, LATER_START:
        with contender:
            figures[label] = (stage.turn(contender, Order()).first_token_at - contender.spawned_at) * 1000
        figures.setdefault(REQUEST, stage.model.request_bytes)
    return figures


def conversing(stage: Stage, contender: Contender) -> Figures:
    with contender:
        turns = [stage.turn(contender, Order(deltas=20)) for _ in range(11)][1:]
        stage.turn(contender, Order(calls=3))
        time.sleep(IDLE_SECONDS)
        return {
            WARM: statistics.median(turn.first_token_at - turn.sent_at for turn in turns) * 1000,
            RESIDENT: contender.mebibytes("VmRSS"),
            ANONYMOUS: contender.mebibytes("RssAnon"),
        }


def calling(stage: Stage, contender: Contender) -> Figures:
    with contender:
        stage.turn(contender, Order(calls=1))
        turn = stage.turn(contender, Order(calls=20))
        return {CALLS: (turn.ended_at - turn.sent_at) * 1000}


def streaming(stage: Stage, contender: Contender) -> Figures:
    figures = {}
    with contender:
        stage.turn(contender, Order())
        for label, pause in (BURST, 0), (PACED, 0.001):
            before = contender.cpu_ms()
            stage.turn(contender, Order(deltas=10_000, pause=pause))
            figures[label] = contender.cpu_ms() - before
    return figures


def measure_all(stage: Stage, makers: dict[str, Callable[[], Contender]]) -> dict[str, Figures]:
    """By label, then by contender. They take turns, so that a slow minute falls on all alike."""
    runs: dict[str, list[Figures]] = defaultdict(list)
    for _ in range(stage.runs):
        for name in makers:
            runs[name].append({})
        for measure in starting, conversing, calling, streaming:
            for name, make in makers.items():
                runs[name][-1] |= measure(stage, make())
    by_label: dict[str, Figures] = defaultdict(dict)
    for name, its_runs in runs.items():
        for label, value in medians_of(its_runs).items():
            by_label[label][name] = value
    return by_label

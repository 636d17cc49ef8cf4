"""What the encoder costs a running Engine: python3 -m bench.encoder.serving MODEL_DIR [--binary BINARY]"""

import argparse
import json
import statistics
import time
from pathlib import Path

from bench.runtime.served import Served

STARTS = 30
TURNS = 40
MESSAGE = (
    "On day {} we took the night train to Vienna, and my sister slept through the whole of the border check."
)
SETTLING_SECONDS = 7


def anonymous_mib(engine: Served) -> float:
    time.sleep(SETTLING_SECONDS)
    lines = Path(f"/proc/{engine.process.pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("Anonymous:")) / 1024


def pending(engine: Served) -> int:
    status = json.load(engine.request("GET", "/memory/status"))["embedding"]
    return int(status["pending"]) if status else 0


def remember(engine: Served, count: int) -> None:
    for first in range(0, count, 100):
        episodes = [{"content": MESSAGE.format(first + number)} for number in range(100)]
        engine.request("POST", "/memory/episodes", episodes).read()


def await_vectors(engine: Served) -> None:
    while pending(engine) > 0:
        time.sleep(0.2)


def turn_ms(engine: Served, count: int, label: str) -> float:
    """The median time to the first token."""
    turns = [engine.turn("Where did we go by train?", f"{label}-{number}") for number in range(count)]
    return 1000 * statistics.median(turn.first_token_at - turn.sent_at for turn in turns)


def start_cpu_ms(binary: Path, settings: dict[str, str]) -> float:
    with Served(binary, **settings) as engine:
        return engine.cpu_ms()


def measure(binary: Path, settings: dict[str, str]) -> dict[str, float]:
    figures = {
        "Start-up, ms of CPU": statistics.median(start_cpu_ms(binary, settings) for _ in range(STARTS))
    }
    with Served(binary, **settings) as engine:
        figures["Idle after starting, MiB"] = anonymous_mib(engine)
        figures["The first turn, ms"] = turn_ms(engine, 1, "first")
        turn_ms(engine, 10, "early")
        figures["Idle after ten more turns, MiB"] = anonymous_mib(engine)

        before = engine.cpu_ms()
        remember(engine, 1500)
        figures["A turn just after 1,500 messages were added, ms"] = turn_ms(engine, TURNS, "busy")
        if "EMBEDDING_MODEL_DIR" in settings and pending(engine) == 0:
            raise SystemExit("the backlog ended before the turns did")
        await_vectors(engine)
        figures["Storing one of those, ms of CPU"] = (engine.cpu_ms() - before) / 1500
        figures["A turn once they are embedded, ms"] = turn_ms(engine, TURNS, "calm")
        figures["Idle after that, MiB"] = anonymous_mib(engine)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model_dir", type=Path)
    parser.add_argument("--binary", type=Path, default=Path("build/release/bin/engine"))
    arguments = parser.parse_args()
    binary = arguments.binary.resolve()
    plain = {"LLM_PROVIDER": "scripted"}
    without = measure(binary, plain)
    having = measure(binary, plain | {"EMBEDDING_MODEL_DIR": str(arguments.model_dir.resolve())})
    print("| | Without the encoder | With it |\n|---|--:|--:|")
    for name in without:
        print(f"| {name} | {without[name]:.1f} | {having[name]:.1f} |")


if __name__ == "__main__":
    main()

"""A `file_search` after one change, beside a ripgrep of the same tree."""

import random
import statistics
import subprocess
import time
from collections.abc import Iterator
from itertools import accumulate, count
from pathlib import Path

from bench.runtime.growth import FREQUENCIES, VOCABULARY
from bench.runtime.served import Served
from bench.runtime.stage import Figures, Stage, medians_of

SIZES = 10_000, 100_000
ROUNDS_A_RUN = 5
LINES = 40
CUMULATIVE = list(accumulate(FREQUENCIES))


def line(chance: random.Random, words: int = 10) -> str:
    return " ".join(chance.choices(VOCABULARY, cum_weights=CUMULATIVE, k=words))


def make_tree(workspace: Path, size: int, chance: random.Random) -> list[Path]:
    files = [workspace / f"package{n // 500}/module{n // 20}/file{n}.txt" for n in range(size)]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(line(chance) + "\n" for _ in range(LINES)))
    (workspace / ".gitignore").write_text("build/\n*.o\n")
    return files


def search(engine: Served, query: str) -> str:
    call = {"method": "tool.file_search", "params": {"query": query}}
    return engine.request("POST", "/rpc", call).read().decode()


def rounds(engine: Served, files: list[Path], chance: random.Random) -> Iterator[Figures]:
    """Each adds a new word to one file. Both searches must find it."""
    for number in count():
        word, file = f"fresh{number}x", chance.choice(files)
        query = f"{word} {line(chance, 3)}"
        file.write_text(f"{query}\n{file.read_text()}")
        began = time.perf_counter()
        found = search(engine, query)
        searched = time.perf_counter()
        command = ["rg", "--no-config", "--no-require-git", word, "."]
        matched = subprocess.run(command, cwd=engine.workspace, capture_output=True, check=True, text=True)
        ended = time.perf_counter()
        if file.name not in found or file.name not in matched.stdout:
            raise RuntimeError(f"the change to {file} was not found: {found}")
        yield {"file_search, ms": (searched - began) * 1000, "ripgrep, ms": (ended - searched) * 1000}


def with_size(stage: Stage, size: int) -> Figures:
    chance = random.Random(1)
    engine = stage.engine()
    files = make_tree(engine.workspace, size, chance)
    with engine:
        began = time.perf_counter()
        while "not indexed yet" in search(engine, "start"):
            pass
        indexing = time.perf_counter() - began
        each = rounds(engine, files, chance)
        measured = [next(each) for _ in range(stage.runs * ROUNDS_A_RUN)]
        index_bytes = sum(file.stat().st_size for file in (engine.home / "file-index").iterdir())
    return medians_of(measured) | {
        "Ratio": statistics.median(one["file_search, ms"] / one["ripgrep, ms"] for one in measured),
        "First search, s": indexing,
        "Text, MiB": sum(file.stat().st_size for file in files) / 2**20,
        "Index, MiB": index_bytes / 2**20,
    }


def file_search(stage: Stage) -> dict[str, Figures]:
    return {f"{size:,}": with_size(stage, size) for size in SIZES}

"""Drives every route on a heavy user's brain and on a tenth of it, and prints a Markdown table.

It fails if work grows faster than its job, the event loop is held for over 25 ms, or a route was not driven.
"""

import argparse
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench.heavy import body_rows, memory_rows, operation_rows, task_rows, work_rows
from bench.heavy.brain import FULL, TENTH, copy_brain, kept_brain
from bench.heavy.content import Content
from bench.heavy.engine import Engine
from bench.heavy.outside import Outside
from bench.heavy.rows import Result, Row, Trial

KEPT_BRAINS = Path(__file__).resolve().parents[2] / ".cache/heavy"
# A run that is this long has little noise, and is not repeated.
ENOUGH_CPU_MS = 500


class Bench:
    """Runs rows in a scratch folder. Those on the heavy user's brain share a copy until one spoils it."""

    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.binary: Path = arguments.binary.resolve()
        self.store: Path = arguments.brains.resolve()
        self.runs: int = arguments.runs
        self.scratch = scratch
        self.outside = Outside()

    def openapi_document(self) -> Any:
        engine = Engine(self.binary, self.scratch / "description", self.outside)
        engine.start()
        try:
            return engine.call("GET /openapi.json")
        finally:
            engine.stop()

    def run(self, row: Row, size: int) -> Trial:
        folder = self.scratch / ("empty" if row.sizes else f"heavy-{size}")
        needs_copy = not row.sizes and not folder.exists()
        engine = Engine(self.binary, folder, self.outside)
        if needs_copy:
            copy_brain(
                kept_brain(self.binary, self.outside, self.store, TENTH if size == 1 else FULL), engine
            )
        is_shared = not row.sizes and not row.spoils
        trial = Trial(engine, size, Content(row.name))
        self.outside.replies.clear()
        self.outside.tool_count = 1
        engine.start()
        try:
            for _ in range(self.runs if is_shared else 1):
                row.action(trial)
                if trial.samples[-1].cpu_ms > ENOUGH_CPU_MS:
                    break
        finally:
            engine.stop()
            if not is_shared:
                shutil.rmtree(folder)
        return trial


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def report(bench: Bench, row: Row, driven: set[str]) -> bool:
    """Runs the row and prints it. Returns whether it is within the bars."""
    sizes = row.sizes or (1, 10)
    name = f"{row.name}; N = {sizes[0]:,} and {sizes[1]:,}" if row.sizes else row.name
    try:
        result = Result(row, *(bench.run(row, size) for size in sizes))
    except (RuntimeError, OSError) as failure:
        print_row(name, row.job.name.lower(), *[""] * 5, f"failed: {failure}")
        return False
    if not row.sizes:
        driven |= result.small.routes & result.large.routes
    small, large = result.cpu_ms
    figures = small, large, large / small, *(sample.hold_ms for sample in result.longest_holds)
    misses = result.misses()
    print_row(name, row.job.name.lower(), *(f"{figure:.1f}" for figure in figures), "; ".join(misses))
    return not misses


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run heavy", description=__doc__)
    parser.add_argument("patterns", nargs="*", help="regular expressions that pick rows; all by default")
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--brains", type=Path, default=KEPT_BRAINS, help="where built brains are kept")
    parser.add_argument("--runs", type=int, default=3, help="how often a row runs that can be repeated")
    parser.add_argument("--list", action="store_true", help="only name the rows")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments, Path(scratch))
        document = bench.openapi_document()
        every_row = [*task_rows.rows, *memory_rows.rows, *operation_rows.rows, *work_rows.rows]
        every_row += body_rows.rows_for(document)
        rows = [row for row in every_row if re.search("|".join(arguments.patterns), row.name)]
        if not rows:
            sys.exit("No row matches. --list names them.")
        if arguments.list:
            print(*(row.name for row in rows), sep="\n")
            return 0
        print_row(
            "Work", "Job", "CPU ms, small", "large", "Growth", "Held ms, small", "large", "Past the bars"
        )
        print_row("---", "---", *["--:"] * 5, "---")
        driven: set[str] = set()
        passed = sum(report(bench, row, driven) for row in rows)

    print(f"\n{passed} of {len(rows)} rows are within the bars.")
    routes = {f"{method.upper()} {path}" for path, methods in document["paths"].items() for method in methods}
    missing = [] if arguments.patterns else sorted(routes - driven)
    if missing:
        print(f"These routes were not driven: {', '.join(missing)}")
    return 1 if missing or passed < len(rows) else 0


if __name__ == "__main__":
    sys.exit(main())

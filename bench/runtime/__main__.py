"""Measures the Engine and its peers against an instant model, and prints Markdown tables. See bench/run."""

import argparse
import resource
from collections.abc import Callable, Iterable
from pathlib import Path

from bench.runtime import alone
from bench.runtime.chart import chart, rounded
from bench.runtime.checkpoint import checkpoint, past_the_bar
from bench.runtime.comparison import CLAUDE, CODEX, ENGINE, WITH_ENCODER, ZEROCLAW, Lead, compare
from bench.runtime.file_search import file_search
from bench.runtime.growth import growth, sending
from bench.runtime.stage import Figures, Stage

CHART = Path(__file__).resolve().parents[2] / "docs/peers.svg"


def print_table(headings: list[str], rows: Iterable[list[str]]) -> None:
    for cells in headings, ["---", *["--:"] * (len(headings) - 1)], *rows:
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


def print_figures(figures: Figures) -> None:
    print_table(["Measure", ENGINE], ([label, rounded(value)] for label, value in figures.items()))


def lead_cell(lead: Lead) -> str:
    return f"{lead.ratio:.1f} ({lead.target:g}{'' if lead.is_met else ', missed'})"


def print_comparison(stage: Stage) -> None:
    comparisons = compare(stage)
    ran = comparisons[0].figures
    names = [name for name in (ENGINE, CODEX, CLAUDE, ZEROCLAW) if name in ran]
    leads = ["Times leaner than the better of the first two", "Than ZeroClaw"][: len(comparisons[0].leads)]
    rows = (
        [one.label, *(rounded(one.figures[name]) for name in names), *map(lead_cell, one.leads)]
        for one in comparisons
    )
    print_table(["Measure", *names, *leads], rows)
    if WITH_ENCODER in ran:
        both = [ENGINE, WITH_ENCODER]
        rows = ([one.label, *(rounded(one.figures[name]) for name in both)] for one in comparisons)
        print_table(["Measure", *both], rows)
    # The README's chart shows every peer.
    if ZEROCLAW in ran:
        CHART.write_text(chart(comparisons))


def print_sizes(heading: str, sizes: dict[str, Figures]) -> None:
    rows = ([size, *map(rounded, figures.values())] for size, figures in sizes.items())
    print_table([heading, *next(iter(sizes.values()))], rows)


def print_checkpoint(stage: Stage) -> None:
    figures = checkpoint(stage)
    print_figures(figures)
    if missed := past_the_bar(figures):
        raise SystemExit("Past the bar:\n" + "\n".join(missed))


PARTS: dict[str, Callable[[Stage], None]] = {
    "peers": print_comparison,
    "crowd": lambda stage: print_figures(stage.medians(lambda: alone.crowd(stage))),
    "growth": lambda stage: print_sizes("The brain holds", growth(stage)),
    "file-search": lambda stage: print_sizes("Files", file_search(stage)),
    "sending": lambda stage: print_figures(stage.medians(lambda: sending(stage))),
    "long-task": lambda stage: print_figures(stage.medians(lambda: alone.long_task(stage))),
    "output": lambda stage: print_figures(stage.medians(lambda: alone.output(stage))),
    "checkpoint": print_checkpoint,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=5, help="each figure is the median of this many")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    _, max_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max_descriptors, max_descriptors))

    stage = Stage(arguments.binary.resolve(), arguments.runs)
    for name in arguments.parts or PARTS:
        PARTS[name](stage)


if __name__ == "__main__":
    main()

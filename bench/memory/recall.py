"""Search and recall through the HTTP API. Each fold gets the weights that were fitted on the others."""

import argparse
import json
import re
import sqlite3
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from bench.memory.fit import fill_and_search, fit
from bench.memory.harness import Engine, running_engine
from bench.memory.trials import Brain, Trial, read_brains, trial_arguments

BUDGET_BYTES = 2000 * 4
# The Engine's line for a message is this much longer than its speaker and text, and its block than its lines.
LINE_BYTES = 103
BLOCK_BYTES = 300
METHODS = {"keywords": "By keyword", "vectors": "Without word vectors", "word_vectors": "Built-in encoder"}
ROWS = {
    "recall@10": "LoCoMo: recall@10",
    "LoCoMo": "LoCoMo: evidence in the request",
    "PrefEval": "PrefEval: the preference is in the request",
    "paraphrase": "A paraphrase is in the request",
    "language": "A memory in another language is in the request",
    "new store": "Either, in a store of one or nine messages",
    "one subject": "A preference is in the request, in a store of 15 on one subject",
    "follow-up": "The subject of a follow-up is in the request",
    "unrelated": "Unrelated messages that get any memory",
    "unrelated, in a chat": "The same, where the speakers are `user` and `assistant`",
    "unrelated, new store": "The same, in a store of one or nine messages",
    "small talk": "Small talk that gets any memory",
}

Results = Iterator[tuple[str, float]]


def outcome(trial: Trial, shown: list[int]) -> float:
    """The share of the evidence that is shown. If there is none, whether anything is."""
    return (
        len(trial.evidence.intersection(shown)) / len(trial.evidence)
        if trial.evidence
        else float(bool(shown))
    )


def plain_bm25(brain: Brain) -> Results:
    """FTS5's own ranking, which fills the same budget."""
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE turns USING fts5 (text, tokenize = porter)")
    rows = ((position, turn.content) for position, turn in enumerate(brain.turns))
    index.executemany("INSERT INTO turns (rowid, text) VALUES (?, ?)", rows)
    for trial in brain.trials:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", trial.text))
        shown: list[int] = []
        used = BLOCK_BYTES
        for (position,) in index.execute("SELECT rowid FROM turns(?) ORDER BY rank", (words,)):
            turn = brain.turns[position]
            size = LINE_BYTES + len(f"{turn.speaker}{turn.content}".encode())
            if turn.scope in (None, trial.scope) and used + size <= BUDGET_BYTES:
                shown.append(position)
                used += size
        yield trial.kind, outcome(trial, shown)
        if trial.kind == "LoCoMo":
            yield "recall@10", outcome(trial, shown[:10])


def through_engine(engine: Engine, brain: Brain, ids: list[str]) -> Results:
    positions = {episode: position for position, episode in enumerate(ids)}
    for trial in brain.trials:
        task_id = str(uuid.uuid4())
        if trial.reply:
            engine.memory_block("Hello", task_id, trial.scope, trial.reply)
        block = engine.memory_block(trial.text, task_id, trial.scope)
        if len(block.encode()) > BUDGET_BYTES:
            raise RuntimeError(f"{trial.text!r} got a block of {len(block.encode())} bytes")
        items = [json.loads(line) for line in block.splitlines() if line.startswith("{")]
        yield trial.kind, outcome(trial, [positions[item["id"]] for item in items])
        if trial.kind == "LoCoMo":
            yield (
                "recall@10",
                outcome(trial, [positions[hit["id"]] for hit in engine.search(trial.text, limit=10)]),
            )


def measure(
    arguments: argparse.Namespace, brain: Brain, ids: list[str], folder: Path, method: str
) -> Results:
    """The built-in encoder stands in for a hosted embedder when its word vectors have no weight."""
    weights = json.loads((folder / f"without-{brain.fold}.json").read_text())
    file = folder / "weights.json"
    file.write_text(json.dumps(weights | {"word_vectors": weights[method]}))
    provider = "none" if method == "keywords" else "local"
    with running_engine(
        arguments, folder / brain.name, EMBEDDING_PROVIDER=provider, MEMORY_RANKING_FILE=str(file)
    ) as engine:
        yield from through_engine(engine, brain, ids)


def print_table(results: dict[str, list[tuple[str, float]]]) -> None:
    print(f"| Percent | Cases | {' | '.join(results)} |\n|---|--:|{'--:|' * len(results)}")
    for row, title in ROWS.items():
        columns = [[value for kind, value in column if kind == row] for column in results.values()]
        figures = " | ".join(f"{100 * mean(column):.1f}" for column in columns)
        print(f"| {title} | {len(columns[0])} | {figures} |")


def main() -> None:
    arguments = trial_arguments(__doc__).parse_args()
    brains = read_brains(arguments)
    results: dict[str, list[tuple[str, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        filled = [fill_and_search(arguments, brain, folder) for brain in brains]
        for fold in {brain.fold for brain in brains}:
            others = [
                shortlist for _, shortlists in filled for shortlist in shortlists if shortlist.fold != fold
            ]
            (folder / f"without-{fold}.json").write_text(json.dumps(fit(others)))
        for brain, (ids, _) in zip(brains, filled, strict=True):
            results["Plain BM25"] += plain_bm25(brain)
            for method, title in METHODS.items():
                results[title] += measure(arguments, brain, ids, folder, method)
    print_table(results)


if __name__ == "__main__":
    main()

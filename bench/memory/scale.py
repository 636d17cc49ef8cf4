"""The cost of a recall, of start-up and of idling, with 10,000 and 100,000 messages.

Each message is two LoCoMo sentences drawn at random. To save time, the encoder embeds each sentence once. A
message gets the sum of its sentences' vectors and all their word vectors, written straight into the brain.
"""

import argparse
import random
import re
import sqlite3
import tempfile
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from bench.memory.harness import Engine, argument_parser, running_engine
from bench.memory.locomo_data import Turn, read_conversations

SIZES = (10_000, 100_000)
SENTENCES = 4000
MESSAGES_IN_A_TASK = 20
# As in src/memory/vectors/vector_index.cpp.
SAMPLE_STEP = 31


def draw_sentences(turns: list[Turn]) -> list[Turn]:
    sentences = [
        Turn("", turn.speaker, sentence, turn.occurred_at)
        for turn in turns
        for sentence in re.split(r"(?<=[.!?]) +", turn.content)
        if 0 < len(sentence.encode()) < 250
    ]
    return random.Random(1).sample(sentences, min(SENTENCES, len(sentences)))


def add_messages(
    arguments: argparse.Namespace, data: Path, sentences: list[Turn], stored: int, size: int
) -> None:
    """The brain's first items are the sentences, so a sentence's key is its position plus one."""
    chance = random.Random(size)
    pairs = [chance.sample(range(len(sentences)), 2) for _ in range(stored, size)]
    messages = [
        Turn(
            f"task-{number // MESSAGES_IN_A_TASK}",
            sentences[first].speaker,
            f"{sentences[first].content} {sentences[second].content}",
            sentences[first].occurred_at,
        )
        for number, (first, second) in enumerate(pairs, stored)
    ]
    with running_engine(arguments, data, EMBEDDING_PROVIDER="none") as engine:
        for start in range(0, len(messages), 10_000):
            engine.remember(messages[start : start + 10_000])
    with closing(sqlite3.connect(data / "brain.sqlite")) as brain, brain:
        brain.enable_load_extension(True)
        brain.load_extension(str(arguments.engine.resolve().parents[1] / "lib/engine/vec0"))
        known = brain.execute(
            "SELECT vector, coalesce(signs, x'') FROM memory_vectors "
            "LEFT JOIN memory_word_vectors ON passage_key = key ORDER BY item LIMIT ?",
            (len(sentences),),
        ).fetchall()
        for key, (pair, message) in enumerate(zip(pairs, messages, strict=True), stored + 1):
            vector = np.sum([np.frombuffer(known[part][0], np.float32) for part in pair], axis=0)
            vector /= np.linalg.norm(vector)
            row = (key, len(message.content.encode()), vector.tobytes())
            passage = brain.execute(
                "INSERT INTO memory_vectors VALUES (NULL, ?, 1, 0, 0, 0, ?, ?)", row
            ).lastrowid
            brain.execute(
                "INSERT INTO memory_word_vectors VALUES (?, ?)",
                (passage, b"".join(known[part][1] for part in pair)),
            )
            brain.execute(
                "INSERT INTO memory_signs_1 (rowid, store, sampled, signs) VALUES (?, 0, ?, vec_bit(?))",
                (key, key % SAMPLE_STEP == 0, np.packbits(vector > 0, bitorder="little").tobytes()),
            )
        brain.execute("UPDATE memory_vector_indexes SET filled_to = ?", (size,))


def cpu_ms(engine: Engine, action: Callable[[], object]) -> float:
    before = engine.served.cpu_ms()
    action()
    return engine.served.cpu_ms() - before


def turn_costs(engine: Engine, questions: list[str], reply: str) -> dict[str, list[float]]:
    """The CPU time of whole turns. Small talk recalls nothing, so its turn shows what all else costs."""
    costs = defaultdict(list)
    for question in questions:
        task_id = str(uuid.uuid4())
        costs["small talk"].append(
            cpu_ms(engine, partial(engine.memory_block, "Hello", task_id, reply=reply))
        )
        costs["a follow-up"].append(cpu_ms(engine, partial(engine.memory_block, "When was that?", task_id)))
        costs["a question"].append(cpu_ms(engine, partial(engine.memory_block, question, str(uuid.uuid4()))))
        reply = question
    return costs


def report_start_up(arguments: argparse.Namespace, homes: list[Path]) -> None:
    figures = defaultdict(list)
    for home in homes * 21:
        with running_engine(
            arguments, home, EMBEDDING_PROVIDER="none" if home.name == "empty" else "local"
        ) as engine:
            engine.call("/health")
            served = engine.served
            ready = 1000 * (time.perf_counter() - served.spawned_at)
            time.sleep(0.2)
            figures[home.name].append((ready, served.cpu_ms(), served.mebibytes("RssAnon")))
    print("\n| Brain | ms to /health | ms of CPU | idle anonymous MiB |\n|---|--:|--:|--:|")
    for name, rows in figures.items():
        print(f"| {name} | {' | '.join(f'{median(column):.1f}' for column in zip(*rows, strict=True))} |")


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    conversations = read_conversations(arguments.locomo)
    sentences = draw_sentences([turn for conversation in conversations for turn in conversation.turns])
    questions = [question.text for conversation in conversations for question in conversation.questions][::8]
    with tempfile.TemporaryDirectory() as folder:
        empty, full = Path(folder) / "empty", Path(folder) / "full"
        with running_engine(arguments, full, EMBEDDING_PROVIDER="local") as engine:
            engine.remember(sentences)
        print("| Messages | A turn with | ms of CPU, median | 95th percentile |\n|--:|---|--:|--:|")
        for stored, size in zip((len(sentences), *SIZES), SIZES, strict=False):
            add_messages(arguments, full, sentences, stored, size)
            with running_engine(arguments, full, EMBEDDING_PROVIDER="local") as engine:
                for kind, costs in turn_costs(engine, questions, questions[-1]).items():
                    print(f"| {size:,} | {kind} | {median(costs):.1f} | {np.percentile(costs, 95):.1f} |")
        report_start_up(arguments, [empty, full])


if __name__ == "__main__":
    main()

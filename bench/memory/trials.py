"""The memories that are stored, the messages that are sent, and which memories each message should bring.

There is a fold for each LoCoMo conversation. No conversation, request or message is in two folds.
Those in cases/ are model-written.
"""

import argparse
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

from bench.memory.harness import argument_parser
from bench.memory.locomo_data import Conversation, Turn, read_conversations

Preferences: TypeAlias = list[dict[str, str]]

CASES = Path(__file__).parent / "cases"
CHAT_MESSAGES = 369
PREFERENCES_IN_A_STORE = 20
SMALL_STORE = 8
DAY = "2024-01-15T12:00:00"


@dataclass(frozen=True)
class Trial:
    kind: str
    text: str
    # Positions among the brain's turns. It is empty if the message should bring nothing.
    evidence: frozenset[int] = frozenset()
    scope: str | None = None
    # What the assistant said just before.
    reply: str | None = None


@dataclass
class Brain:
    """Stores share a brain, each in its own scope, so that their common messages are embedded once."""

    name: str
    fold: int
    turns: list[Turn]
    trials: list[Trial] = field(default_factory=list)

    def tell(self, memory: str, scope: str) -> frozenset[int]:
        self.turns.append(Turn(f"told-{len(self.turns)}", "user", memory, DAY, scope))
        return frozenset({len(self.turns) - 1})


@dataclass(frozen=True)
class Fold:
    number: int
    count: int
    conversation: Conversation
    # Its share of each topic.
    topics: list[Preferences]

    def cases(self, name: str) -> list[list[str]]:
        lines = (CASES / name).read_text(encoding="utf-8").splitlines()
        return [line.split("\t") for line in lines[self.number :: self.count]]


def trial_arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argument_parser(description)
    parser.add_argument(
        "prefeval",
        type=Path,
        help="benchmark_dataset/explicit_preference of amazon-science/PrefEval, or its lists in one object",
    )
    return parser


def read_topics(path: Path) -> list[Preferences]:
    if path.is_dir():
        return [json.loads(file.read_bytes()) for file in sorted(path.glob("*.json"))]
    return list(json.loads(path.read_bytes()).values())


def as_chat(conversation: Conversation) -> list[Turn]:
    user = conversation.turns[0].speaker
    turns = conversation.turns[:CHAT_MESSAGES]
    return [replace(turn, speaker="user" if turn.speaker == user else "assistant") for turn in turns]


def add_preferences(brain: Brain, kind: str, scope: str, preferences: Preferences) -> None:
    for one in preferences:
        brain.trials.append(Trial(kind, one["question"], brain.tell(one["preference"], scope), scope))


def named_brain(fold: Fold) -> Brain:
    brain = Brain(f"named-{fold.number}", fold.number, fold.conversation.turns)
    brain.trials += [
        Trial("LoCoMo", question.text, question.evidence) for question in fold.conversation.questions
    ]
    brain.trials += [Trial("unrelated", text) for (text,) in fold.cases("unrelated.txt")]
    brain.trials += [Trial("small talk", text) for (text,) in fold.cases("small-talk.txt")]
    return brain


def chat_brain(fold: Fold) -> Brain:
    brain = Brain(f"chat-{fold.number}", fold.number, as_chat(fold.conversation))
    brain.trials += [Trial("unrelated, in a chat", text) for (text,) in fold.cases("unrelated.txt")]
    # Each store gets a preference of every topic.
    preferences = [preference for topic in fold.topics for preference in topic]
    stores = len(preferences) // PREFERENCES_IN_A_STORE
    for first in range(stores):
        add_preferences(brain, "PrefEval", f"preferences-{first}", preferences[first::stores])
    for number, (kind, memory, message) in enumerate(fold.cases("pairs.tsv")):
        brain.trials.append(Trial(kind, message, brain.tell(memory, f"pair-{number}"), f"pair-{number}"))
    for number, (memory, reply, message) in enumerate(fold.cases("follow-ups.tsv")):
        scope = f"follow-up-{number}"
        brain.trials.append(Trial("follow-up", message, brain.tell(memory, scope), scope, reply))
    return brain


def new_brain(fold: Fold) -> Brain:
    brain = Brain(f"new-{fold.number}", fold.number, [])
    unrelated = [text for (text,) in fold.cases("unrelated.txt")]
    pairs = fold.cases("pairs.tsv")
    for number, (_, memory, message) in enumerate(pairs):
        for size in (0, SMALL_STORE):
            scope = f"new-{number}-{size}"
            brain.turns += [
                replace(turn, scope=scope) for turn in as_chat(fold.conversation)[number * size :][:size]
            ]
            brain.trials.append(Trial("new store", message, brain.tell(memory, scope), scope))
            brain.trials += [
                Trial("unrelated, new store", text, scope=scope) for text in unrelated[number :: len(pairs)]
            ]
    # PrefEval's topics are sorted by name, so neighbours are on one subject, such as travel.
    first = fold.number * len(fold.topics) // fold.count
    add_preferences(
        brain, "one subject", "subject", [one for topic in fold.topics[first:][:3] for one in topic]
    )
    return brain


def read_brains(arguments: argparse.Namespace) -> list[Brain]:
    conversations = read_conversations(arguments.locomo)
    topics = read_topics(arguments.prefeval)
    count = len(conversations)
    folds = [
        Fold(number, count, conversation, [topic[number::count] for topic in topics])
        for number, conversation in enumerate(conversations)
    ]
    return [make(fold) for fold in folds for make in (named_brain, chat_brain, new_brain)]

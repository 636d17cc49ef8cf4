"""Reads the LoCoMo conversations and their questions."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

# The fifth category has questions with no answer.
CATEGORIES = {1, 2, 3, 4}


@dataclass(frozen=True)
class Turn:
    task_id: str
    speaker: str
    content: str
    occurred_at: str
    scope: str | None = None


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[int]  # Positions among the conversation's turns.


@dataclass(frozen=True)
class Conversation:
    name: str
    turns: list[Turn]
    questions: list[Question]


def read_conversations(file: Path) -> list[Conversation]:
    return [_conversation(sample) for sample in json.loads(file.read_text(encoding="utf-8"))]


def _conversation(sample: dict[str, Any]) -> Conversation:
    sessions = sample["conversation"]
    turns: list[Turn] = []
    positions: dict[str, int] = {}
    for name in filter(re.compile(r"session_\d+").fullmatch, sessions):
        date = datetime.strptime(sessions[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").isoformat()
        for turn in sessions[name]:
            caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            positions[turn["dia_id"]] = len(turns)
            turns.append(Turn(name, turn["speaker"], turn["text"] + caption, date))
    questions = [
        Question(item["question"], evidence)
        for item in sample["qa"]
        if item["category"] in CATEGORIES and (evidence := _evidence(item["evidence"], positions))
    ]
    return Conversation(sample["sample_id"], turns, questions)


def _evidence(labels: list[str], positions: dict[str, int]) -> frozenset[int]:
    """A few labels are joined or mistyped. Those that name no turn are dropped."""
    named = (f"D{int(a)}:{int(b)}" for a, b in re.findall(r"D:?(\d+):(\d+)", " ".join(labels)))
    return frozenset(positions[label] for label in named if label in positions)

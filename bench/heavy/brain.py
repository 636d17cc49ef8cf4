"""A heavy user's brain, which is built through the API and then kept."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from bench.heavy.content import Content
from bench.heavy.engine import Engine
from bench.heavy.outside import Outside, calls, says

LONG_TASK = "long"
PHOTO_TASK = "photos"
MESSAGES_IN_A_TURN = 10
PHOTOS_IN_A_TURN = 4
FACTS_OF_A_PERSON = 50


@dataclass(frozen=True)
class Size:
    tasks: int
    messages: int
    # There are this many episodes, and as many facts.
    memories: int
    photos: int
    files: int


FULL = Size(tasks=5000, messages=10_000, memories=100_000, photos=200, files=10_000)
TENTH = Size(tasks=500, messages=1000, memories=10_000, photos=20, files=1000)


def add_long_task(engine: Engine, content: Content, messages: int) -> None:
    """Each turn has the user's message, four calls with their results, and the answer."""
    for _ in range(messages // MESSAGES_IN_A_TURN):
        notes = ({"key": f"note{step}", "value": content.sentence(8)} for step in range(4))
        steps = [calls("working_memory_write", note, content.sentence(8)) for note in notes]
        engine.turn(LONG_TASK, content.sentence(), *steps, says(content.sentence(40)))


def add_photos(engine: Engine, content: Content, count: int) -> None:
    for _ in range(count // PHOTOS_IN_A_TURN):
        engine.turn(PHOTO_TASK, content.sentence(), media=[content.photo() for _ in range(PHOTOS_IN_A_TURN)])


def add_memories(engine: Engine, content: Content, count: int) -> None:
    """A tenth of the facts are about the user."""
    people = [f"Person{number}" for number in range(count // FACTS_OF_A_PERSON)]
    subjects = [name if number % 10 else "user" for number, name in enumerate(people)]
    engine.import_bundle(
        episodes=content.episodes(count),
        knowledge=[content.fact(subjects[number // FACTS_OF_A_PERSON], number) for number in range(count)],
        people=[{"name": name} for name in people],
        relationships=[{"person": name, "relation": "friend", "other": "user"} for name in people],
    )


def fill(engine: Engine, size: Size) -> None:
    """Conversations come first, since their recall is quicker while there is little to search."""
    content = Content(1)
    add_long_task(engine, content, size.messages)
    for number in range(size.tasks):
        labels = {"project": f"project{number % 10}"}
        engine.turn(f"task{number}", content.sentence(), says(content.sentence(40)), metadata=labels)
    add_photos(engine, content, size.photos)
    add_memories(engine, content, size.memories)
    for number in range(size.files):
        engine.send(f"PUT /files?path=documents/{number}.txt", content.sentence().encode())


def kept_brain(binary: Path, outside: Outside, store: Path, size: Size) -> Path:
    """The folder in `store` that has a brain of this size. It is built if it is missing."""
    folder = store / f"{size.tasks}-tasks"
    if not folder.exists():
        print(f"Building {folder}", file=sys.stderr)
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        engine = Engine(binary, draft, outside)
        engine.start()
        try:
            fill(engine, size)
        finally:
            engine.stop()
        draft.rename(folder)
    return folder


def copy_brain(kept: Path, engine: Engine) -> None:
    """Leaves the Engine stopped, on a copy that its release has migrated."""
    shutil.copytree(kept, engine.folder, ignore=shutil.ignore_patterns("*-reserve"), dirs_exist_ok=True)
    engine.start()
    engine.stop()
    for backup in engine.folder.glob("data/*.bak"):
        backup.unlink()

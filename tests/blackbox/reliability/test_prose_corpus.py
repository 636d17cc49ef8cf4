"""Has the model recite real source code and docs with keys planted in them, and checks what is masked."""

import itertools
import re
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from blackbox.support.engine import REPOSITORY
from blackbox.support.secrets import KEY_FORMATS, makers_keys

SUFFIXES = {".py", ".go", ".js", ".ts", ".h", ".hpp", ".c", ".cpp", ".pm", ".pod", ".md", ".rst", ".txt"}
SUFFIXES |= {".json", ".yml", ".yaml", ".toml", ".html", ".sh"}
REPLY_CHARACTERS = 50_000
KEYS_PER_REPLY = 4
MASK = re.compile(r"\[REDACTED:[a-z-]+\]")


def pattern_of(parts):
    return "".join(
        re.escape(part) if isinstance(part, str) else f"[{re.escape(part[0])}]{{{part[1]}}}" for part in parts
    )


EXACT_FORMATS = [
    *((parts[0], pattern_of(parts)) for parts in KEY_FORMATS),
    ("JWT", r"eyJ[\w-]+\.[\w-]*\.[\w.-]*"),
    ("private key", r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*"),
]


def documents(folders):
    for file in (file for folder in folders for file in sorted(Path(folder).rglob("*"))):
        if file.suffix in SUFFIXES and file.is_file():
            # A mask that is already there could not be told from a new one.
            yield MASK.sub("", file.read_text(errors="replace"))


def replies(folders):
    """Whole documents, so that no cut makes or breaks a secret."""
    batch = ""
    for text in documents(folders):
        batch += text + "\n"
        if len(batch) >= REPLY_CHARACTERS:
            yield batch
            batch = ""
    yield batch + "\n"


def with_keys(text, keys, random):
    for key in keys:
        at = text.find(" ", random.randrange(len(text))) + 1
        before, after = random.choice([("", " "), ('"', '" '), ("KEY=", "\n"), ("`", "`. "), ("(", "), ")])
        text = text[:at] + before + key + after + text[at:]
    return text


def masked_strings(text, shown):
    """What each mask stands for. All the rest must be as it was written."""
    first, *others = MASK.split(shown)
    assert text.startswith(first)
    at = len(first)
    for number, kept in enumerate(others, 1):
        end = len(text) - len(kept) if number == len(others) else text.index(kept, at + 16)
        assert text.startswith(kept, end)
        yield text[at:end]
        at = end + len(kept)
    assert at == len(text)


@pytest.mark.timeout(3600)
def test_only_keys_are_masked_in_prose(engine, fake, request):
    folders = request.config.getoption("corpus") or [REPOSITORY / "docs"]
    random = Random(request.config.getoption("seed"))
    supply = (key for _ in itertools.count() for key in makers_keys(random) if "\n" not in key)
    size, planted, missed, samples, ordinary = 0, 0, [], Counter(), []
    for number, text in enumerate(replies(folders)):
        size += len(text.encode())
        keys = list(itertools.islice(supply, KEYS_PER_REPLY))
        block = makers_keys(random)[-1]
        written = f"{block}\n{'.' * 200}\n{with_keys(text, keys, random)}"
        fake.queue(written)
        shown = engine.turn("Recite", f"task-{number}", direct=True).completed().text
        fake.requests.clear()

        planted += len(keys) + 1
        missed += [key for key in [*keys, block.split("\n")[1]] if key in shown]
        for found in set(masked_strings(written, shown)) - {*keys, block}:
            names = [name for name, pattern in EXACT_FORMATS if re.fullmatch(pattern, found)]
            samples.update(names[:1])
            ordinary += [] if names else [found]

    print(f"\n{size / 1e6:.1f} MB: {planted - len(missed)} of {planted} planted keys were caught.")
    print(f"Also masked: {len(ordinary)} ordinary strings, and samples in these formats: {dict(samples)}")
    assert (missed, ordinary) == ([], [])

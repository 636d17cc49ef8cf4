"""What a test tells the fake to answer. `after` counts deltas of thinking, text and arguments."""

import json
import threading
from dataclasses import KW_ONLY, dataclass, field

PATIENCE_SECONDS = 60


@dataclass
class Call:
    name: str
    input: dict = field(default_factory=dict)
    id: str | None = None
    # Sent in place of `input`, for arguments that are cut off or are not JSON. Gemini has no such thing.
    arguments: str | None = None

    def argument_deltas(self):
        text = json.dumps(self.input) if self.arguments is None else self.arguments
        return [text[: len(text) // 2], text[len(text) // 2 :]]


class Gate:
    """Holds a stream after so many deltas, until the test releases it or the client leaves."""

    def __init__(self, after=0):
        self.after = after
        self.reached = threading.Event()
        self.released = threading.Event()
        self.abandoned = threading.Event()

    def wait_reached(self):
        assert self.reached.wait(PATIENCE_SECONDS), "no stream reached the gate"

    def wait_abandoned(self):
        assert self.abandoned.wait(PATIENCE_SECONDS), "the client did not leave the held stream"

    def release(self):
        self.released.set()


class Stall(Gate):
    """A gate that nobody means to release: the connection stays open and silent."""


@dataclass
class Cut:
    """Drops the connection or, if `clean`, ends the body properly but too early."""

    after: int = 0
    clean: bool = False


@dataclass
class StreamError:
    """An error inside a 200, in the form that the provider gives to this HTTP status."""

    after: int = 0
    status: int = 529
    message: str = "Overloaded"
    # In place of that form, an event of this content.
    event: dict | None = None


@dataclass
class HttpError:
    """An answer in place of a reply. Without `body`, it has the provider's own error shape."""

    status: int
    message: str = "The fake was told to fail"
    _: KW_ONLY
    body: dict | list | str | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Reply:
    """`text` and `thinking` are one delta or a list of them."""

    text: str | list[str] = ""
    _: KW_ONLY
    thinking: str | list[str] = ""
    # A second block of thinking, after an empty block of text. Anthropic only.
    second_thinking: str = ""
    calls: list[Call] = field(default_factory=list)
    # "max_tokens", "refusal" or "pause" (Anthropic only); otherwise a normal end.
    stop: str | None = None
    stop_details: dict | None = None
    gate: Gate | None = None
    fault: Cut | Stall | StreamError | None = None
    # In place of the fake's own counts. With `input_tokens`, nothing is cached.
    input_tokens: int | None = None
    output_tokens: int | None = None

    @property
    def text_deltas(self):
        return _deltas(self.text)

    @property
    def thinking_deltas(self):
        return _deltas(self.thinking)


def _deltas(given):
    return list(filter(None, [given] if isinstance(given, str) else given))

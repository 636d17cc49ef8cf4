"""A strict fake of the model providers, with one interface for all four wire formats.

    with FakeProvider("anthropic") as fake:
        fake.queue(Reply(calls=[Call("bash", {"command": "ls"})]), Reply("Two files."))
        ...  # run the Engine with fake.env()
        assert fake.requests[-1].results[0].text == "a\\nb\\n"
        assert fake.refusals == []

It refuses what the real providers refuse. In one way it is stricter: signed reasoning is bound to its prefix
in every format, where only Anthropic answers a mismatch with an error.
"""

from .limits import image_size
from .request import Media, Message, Request, Result, Tool
from .script import Call, Cut, Gate, HttpError, Reply, Stall, StreamError
from .server import PROVIDERS, FakeProvider

__all__ = [
    "PROVIDERS",
    "Call",
    "Cut",
    "FakeProvider",
    "Gate",
    "HttpError",
    "Media",
    "Message",
    "Reply",
    "Request",
    "Result",
    "Stall",
    "StreamError",
    "Tool",
    "image_size",
]

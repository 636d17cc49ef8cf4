"""The sandboxes that an Engine has started ahead."""

import os
from contextlib import closing, suppress
from pathlib import Path

from blackbox.support.engine import wait_for

# A command that prints what `Spare.name` is for the sandbox in which it runs.
WHERE = "readlink /proc/self/ns/pid"


def descendants_of(pid):
    found = []
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in map(int, children.read_text().split()):
                found += [child, *descendants_of(child)]
    return found


def is_spare(pid):
    """Only a helper that has its mounts and waits for its plan has a socket as descriptor 3."""
    try:
        is_helper = Path(f"/proc/{pid}/cmdline").read_bytes() == b"/.engine-sandbox\0"
        return is_helper and os.readlink(f"/proc/{pid}/fd/3").startswith("socket:")
    except OSError:
        return False


def spares_of(engine):
    return [pid for pid in descendants_of(engine.process.pid) if is_spare(pid)]


class Spare:
    """Keeps the namespace of a spare open, so that no later sandbox is given its name."""

    def __init__(self, pid):
        self.pid = pid
        self.name = os.readlink(f"/proc/{pid}/ns/pid")
        self._namespace = os.open(f"/proc/{pid}/ns/pid", os.O_RDONLY)

    def close(self):
        os.close(self._namespace)


def only_spare_of(engine):
    """Waits until there is one. Use it in `with`."""
    (pid,) = wait_for(lambda: spares_of(engine))
    return closing(Spare(pid))

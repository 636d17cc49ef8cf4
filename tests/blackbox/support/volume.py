"""A small file system for the Engine's data, which outlasts the Engine's restarts."""

import contextlib
import os
import subprocess
from pathlib import Path

MIB = 1 << 20


class Volume:
    """A tmpfs at the Engine's data folder, in a mount namespace that a waiting process holds open."""

    def __init__(self, engine, size):
        engine.data.mkdir()
        mount_and_wait = f'mount -t tmpfs -o size={size} small "$0" && echo mounted && exec cat'
        self.holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", mount_and_wait, engine.data],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.holder.stdout.readline() == b"mounted\n"
        enter = ["nsenter", f"--target={self.holder.pid}", "--user", "--mount", "--preserve-credentials"]
        engine.command = [*enter, f"--wdns={engine.folder}", *engine.command]
        self.path = Path(f"/proc/{self.holder.pid}/root{engine.data}")
        self.filler = self.path / "filler"

    @property
    def free(self):
        facts = os.statvfs(self.path)
        return facts.f_bavail * facts.f_frsize

    def fill(self):
        """Takes all the space, as a program other than the Engine would."""
        with contextlib.suppress(OSError), self.filler.open("ab", buffering=0) as filler:
            while True:
                filler.write(bytes(MIB))
        assert self.free == 0

    def close(self):
        self.holder.communicate()

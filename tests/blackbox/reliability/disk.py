"""A disk that fails or loses power, through `tests/faulty_vfs`.

A power cut does what "Atomic Commit In SQLite" allows a disk to do. Of the changes since a file's last sync,
any may be lost, whatever their order. A write may be torn between sectors, or within one at either end.
Space that a file has gained may hold garbage. Bytes outside a write never change. A file that was removed
may come back, until its folder is synced.
"""

import enum
import struct
import uuid
from pathlib import Path
from typing import NamedTuple

from blackbox.support.engine import BINARY

FAULTS = ["none", "write fails once", "sync fails once", "disk stays full", "power cut"]
SECTOR = 512
# Recovery stops at the first damage in a log, so slight damage reaches other states than heavy damage.
DAMAGE_RATES = [0.002, 0.02, 0.2, 0.5, 1]
HEADER = struct.Struct("4q")
Kind = enum.Enum("Kind", "found write truncate remove sync sync_folder", start=0)


class Operation(NamedTuple):
    kind: Kind
    file: Path
    offset: int
    content: bytes
    # Where it ends in the log. A place in the log serves as a moment in time.
    moment: int


def read_operations(log):
    operations, at = [], 0
    while at + HEADER.size <= len(log):
        kind, offset, name_size, size = HEADER.unpack_from(log, at)
        start = at + HEADER.size + name_size
        name, at = log[start - name_size : start], start + size
        # A kill may cut the last entry short.
        if at <= len(log):
            operations.append(Operation(Kind(kind), Path(name.decode()), offset, log[start:at], at))
    return operations


def apply_whole(content, operation):
    if operation.kind == Kind.write:
        content.extend(bytes(max(0, operation.offset - len(content))))
        content[operation.offset : operation.offset + len(operation.content)] = operation.content
    else:
        content[:] = content[: operation.offset].ljust(operation.offset, b"\0")


def apply_torn(content, write, chance, rate):
    end = write.offset + len(write.content)
    content.extend(chance.choice([chance.randbytes, bytes])(max(0, end - len(content))))
    for sector in range(write.offset // SECTOR * SECTOR, end, SECTOR):
        first, last = max(sector, write.offset), min(sector + SECTOR, end)
        if chance.random() < rate:
            cut = chance.randint(first, last)
            first, last = chance.choice([(first, first), (first, cut), (cut, last)])
        content[first:last] = write.content[first - write.offset : last - write.offset]


def after_power_cut(content, unsynced, chance, rate):
    """`rate` is the chance of harm to each change and to each sector. At 1, only what was synced is left."""
    for operation in unsynced:
        is_lost = chance.random() < (rate if operation.kind == Kind.write else max(rate, 0.5))
        if is_lost and operation.kind == Kind.remove:
            # What follows was done to a new file, which the name never came to stand for.
            break
        if is_lost:
            continue
        if operation.kind == Kind.write:
            apply_torn(content, operation, chance, rate)
        else:
            apply_whole(content, operation)
    return content


def files_after_power_cut(operations, moment, chance, rate):
    """The content of each file that SQLite has opened. An empty one stands for one that is absent."""
    synced, unsynced = {}, {}
    for operation in operations:
        if operation.kind == Kind.found:
            synced.setdefault(operation.file, bytearray(operation.content))
            unsynced.setdefault(operation.file, [])
        elif operation.moment > moment or operation.file not in synced:
            continue
        elif operation.kind == Kind.sync:
            for earlier in unsynced[operation.file]:
                apply_whole(synced[operation.file], earlier)
            unsynced[operation.file].clear()
        elif operation.kind == Kind.sync_folder:
            for file, changes in unsynced.items():
                while file.parent == operation.file.parent and any(
                    each.kind == Kind.remove for each in changes
                ):
                    apply_whole(synced[file], changes.pop(0))
        else:
            unsynced[operation.file].append(operation)
    return {file: after_power_cut(synced[file], unsynced[file], chance, rate) for file in synced}


class FaultyDisk:
    """Puts the VFS under an Engine that has not started. It counts commits down in a file that both map."""

    def __init__(self, engine, chance):
        self.engine, self.chance = engine, chance
        self.control = engine.folder / "fault"
        self.control.write_bytes(bytes(8))
        self.log = engine.folder / "fault.log"
        self.log.touch()
        self.boot_id = engine.folder / "boot_id"
        self.boot_id.write_text(str(uuid.uuid4()))
        library = BINARY.parent.parent / "tests/faulty_vfs/libfaulty_vfs.so"
        assert library.exists(), "these tests need a build that has the unit tests"
        script = f'mount --bind "$0" /proc/sys/kernel/random/boot_id && LD_PRELOAD="{library}" exec "$@"'
        in_own_boot = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, self.boot_id]
        engine.command = [*in_own_boot, *engine.command]
        engine.settings["FAULTY_VFS_CONTROL"] = self.control

    def arm(self, fault, commits_before):
        with self.control.open("r+b") as control:
            control.write(struct.pack("ii", FAULTS.index(fault), commits_before))

    def disarm(self):
        """Returns whether the fault struck."""
        _, commits_left = struct.unpack("ii", self.control.read_bytes())
        self.arm("none", 0)
        return commits_left < 0

    def now(self):
        return self.log.stat().st_size

    def switch_off(self):
        """Returns all that was done since the last boot."""
        self.engine.kill()
        return read_operations(self.log.read_bytes())

    def boot(self, operations, moment, rate=None):
        """Starts the Engine on what a power cut at that moment of the operations may have left."""
        rate = rate or self.chance.choice(DAMAGE_RATES)
        for file in self.engine.data.glob("brain.sqlite*"):
            if file.name.endswith(("-shm", "-wal", "-journal")):
                file.unlink()
        for file, content in files_after_power_cut(operations, moment, self.chance, rate).items():
            file.unlink(missing_ok=True)
            if content:
                file.write_bytes(content)
        self.log.write_bytes(b"")
        self.boot_id.write_text(str(uuid.uuid4()))
        self.engine.start()

    def cut_power(self):
        operations = self.switch_off()
        self.boot(operations, operations[-1].moment)

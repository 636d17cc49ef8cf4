import fcntl
import socket
import struct
from pathlib import Path

import pytest

from blackbox.conftest import description, engine, fake, new_engine  # noqa: F401
from blackbox.connectors.conftest import assets  # noqa: F401

SIOCSIFFLAGS = 0x8914
IFF_UP = 1


@pytest.fixture(scope="session", autouse=True)
def only_loopback():
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert routes == [], "run these tests through scripts/conformance, which isolates the network"
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))

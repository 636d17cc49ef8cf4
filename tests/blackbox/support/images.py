"""Images of any size, as files and as the blocks that requests take."""

import base64
import random
import struct
import zlib


def png(width, height, seed=None, pixel=b"\x20\x60\xa0\xff"):
    """Of one colour or, with a seed, of noise, which no format can compress."""
    chance = random.Random(seed)
    channels = 4 if seed is None else 3
    rows = (pixel * width if seed is None else chance.randbytes(3 * width) for _ in range(height))

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", width, height, 8, 6 if channels == 4 else 2, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows), 1)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


def block(content, media_type="image/png", kind="image"):
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(content).decode()}
    return {"type": kind, "source": source}


def data_of(media_block):
    return media_block["source"]["data"]

"""Made-up text, photos and memories. The same calls in the same order give the same content."""

import base64
import datetime
import itertools
import random
import struct
import zlib
from typing import Any

from bench.runtime.growth import FREQUENCIES, VOCABULARY

CUMULATIVE_FREQUENCIES = list(itertools.accumulate(FREQUENCIES))
# Three bytes of noise for each pixel make 2 MB.
PHOTO_SIDE = 816


def day(number: int) -> str:
    return str(datetime.date(2000, 1, 1) + datetime.timedelta(number))


def png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


class Content(random.Random):
    def sentence(self, words: int = 20) -> str:
        return " ".join(self.choices(VOCABULARY, cum_weights=CUMULATIVE_FREQUENCIES, k=words)) + "."

    def text(self, size: int) -> str:
        page = "\n".join(self.sentence() for _ in range(100)) + "\n"
        return (page * (size // len(page) + 1))[:size]

    def name(self) -> str:
        return f"n{self.getrandbits(48):x}"

    def photo(self) -> dict[str, Any]:
        rows = b"".join(b"\0" + self.randbytes(3 * PHOTO_SIDE) for _ in range(PHOTO_SIDE))
        header = struct.pack(">IIBBBBB", PHOTO_SIDE, PHOTO_SIDE, 8, 2, 0, 0, 0)
        chunks = (b"IHDR", header), (b"IDAT", zlib.compress(rows, 0)), (b"IEND", b"")
        png = b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)
        source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(png).decode()}
        return {"type": "image", "source": source}

    def episodes(self, count: int) -> list[dict[str, str]]:
        return [{"content": self.sentence(), "speaker": "user"} for _ in range(count)]

    def fact(self, subject: str, number: int) -> dict[str, str]:
        """Each five in a row are the values of one attribute, of which each replaces the one before."""
        value = self.name()
        return {
            "subject": subject,
            "attribute": f"attribute{number // 5}",
            "value": value,
            "content": f"{value} {self.sentence(10)}",
            "valid_from": day(number % 5),
        }

"""The limits that providers put on a request's size, images, tools and schemas."""

import base64
import re
import struct
from dataclasses import dataclass

from .request import Refusal, require, subschemas


@dataclass(frozen=True)
class Limits:
    request_bytes: int
    images: int
    tools: int


LIMITS = {
    "anthropic": Limits(32_000_000, 100, 10_000),
    "responses": Limits(50_000_000, 500, 128),
    "chat": Limits(50_000_000, 500, 128),
    "gemini": Limits(20_000_000, 3000, 512),
}
# By the start of a model's name. Others take any output limit.
OUTPUT_LIMITS = {"claude-haiku-4-5": 64_000, "claude-": 128_000, "gpt-": 128_000, "gemini-3": 65_536}
TYPES = {"string", "number", "integer", "boolean", "object", "array", "null"}


def image_size(data):
    """The width and height of a PNG or a JPEG, or zeros."""
    image = base64.b64decode(data)
    if image.startswith(b"\x89PNG") and len(image) >= 24:
        return struct.unpack(">II", image[16:24])
    position = 2
    while image.startswith(b"\xff\xd8") and position + 9 <= len(image):
        marker, length = struct.unpack(">HH", image[position : position + 4])
        if marker in (0xFFC0, 0xFFC1, 0xFFC2):
            return struct.unpack(">HH", image[position + 5 : position + 9])[::-1]
        position += 2 + length
    return 0, 0


def check_limits(request):
    limits = LIMITS[request.wire]
    if len(request.raw) > limits.request_bytes:
        raise Refusal("Request exceeds the maximum size", 413)
    require(len(request.tools) <= limits.tools, f"'tools': array too long, expected at most {limits.tools}")
    images = [media for media in request.media if media.media_type.startswith("image/") and media.data]
    require(len(images) <= limits.images, f"too much media: {len(images)} images > {limits.images}")
    highest = next((limit for start, limit in OUTPUT_LIMITS.items() if request.model.startswith(start)), None)
    require(highest is None or request.max_tokens <= highest, f"max_tokens: {request.max_tokens} > {highest}")
    if "claude" in request.model:
        _check_for_claude(request, images)
    for tool in request.tools:
        for part in subschemas(tool.schema):
            _check_draft_2020(part)
            if request.wire in ("responses", "chat"):
                patterns = [part.get("pattern", ""), *part.get("patternProperties", {})]
                require(
                    not re.search(r"\(\?<?[=!]|\\p\{", " ".join(patterns)),
                    "regex lookaround is not supported",
                )


def _check_for_claude(request, images):
    longest_side = 2000 if len(images) > 20 else 8000
    for image in images:
        require(len(image.data) <= 5 << 20, "image exceeds 5 MB maximum")
        require(max(image_size(image.data)) <= longest_side, "image dimensions exceed max allowed size")
    for tool in request.tools:
        for name in (name for part in subschemas(tool.schema) for name in part.get("properties", {})):
            require(
                re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name), f"Property keys should match pattern: {name}"
            )


def _check_draft_2020(schema):
    types = schema.get("type", [])
    is_valid = (
        not any(isinstance(schema.get(bound), bool) for bound in ("exclusiveMinimum", "exclusiveMaximum"))
        and isinstance(schema.get("required", []), list)
        and not isinstance(schema.get("items"), list)
        and "id" not in schema
        and "#" not in schema.get("$id", "")
        and set([types] if isinstance(types, str) else types) <= TYPES
    )
    require(is_valid, f"JSON schema is invalid. It must match JSON Schema draft 2020-12: {schema}")

"""Requests, responses, frames and retries. Nothing here does any I/O."""

import json
import logging
import random
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote

import httpx

from ._errors import ApiError, EngineError, UnreachableError
from .types import Event

log = logging.getLogger("engine_agent_sdk")

FIRST_DELAY_SECONDS = 0.1
MAX_DELAY_SECONDS = 2.0


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: Mapping[str, Any] = field(default_factory=dict)
    json: object = None
    content: bytes | str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    returns: Literal["json", "text", "bytes"] = "json"
    # The Engine answers at once, and a repeat is harmless. That holds for all that a turn asks.
    is_for_turn: bool = False

    @property
    def is_repeatable(self) -> bool:
        return self.is_for_turn or self.method in ("GET", "PUT")

    @property
    def body(self) -> bytes | str | None:
        return self.content if self.json is None else json.dumps(self.json, allow_nan=False)

    @property
    def parameters(self) -> dict[str, Any]:
        parameters: dict[str, Any] = {}
        for name, value in self.query.items():
            if isinstance(value, Mapping):
                parameters |= {f"{name}[{key}]": member for key, member in value.items()}
            elif value is not None:
                # A name that is a keyword of Python has an underscore after it.
                parameters[name.removesuffix("_")] = value
        return parameters


def segment(value: str) -> str:
    """Dots are encoded too, or an id of `..` would name another route."""
    return quote(value, safe="").replace(".", "%2E")


def checked(given: Mapping[str, Any], shape: type) -> Mapping[str, Any]:
    """The Engine ignores what it does not know, so a misspelt `dry_run` would be a real run."""
    for name in given.keys() - shape.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    return given


def unreachable(url: str, cause: httpx.TransportError) -> UnreachableError:
    error = UnreachableError(f"The Engine at {url} did not answer: {cause!r}")
    error.may_have_arrived = not isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)
    return error


def has_type(response: httpx.Response, media_type: str) -> bool:
    return bool(response.headers.get("content-type", "").startswith(media_type))


def refusal(response: httpx.Response) -> EngineError:
    try:
        body = response.json()
        error = ApiError(body["message"], body["error"], body.get("details"))
    except (ValueError, LookupError, TypeError):
        message = f"{response.url} answered {response.status_code}, not as an Engine: {response.text[:200]}"
        if response.status_code in (502, 503, 504):
            return UnreachableError(message)
        error = ApiError(message)
    error.status, error.request_id = response.status_code, response.headers.get("x-request-id")
    return error


def result_of(request: Request, response: httpx.Response) -> Any:
    # The end of a sign-in is a redirect with a result.
    if request.returns == "json" and not response.is_error and has_type(response, "application/json"):
        return response.json()
    if request.returns == "json" or not response.is_success:
        raise refusal(response)
    return response.text if request.returns == "text" else response.content


class FrameReader:
    """Splits the Engine's server-sent events. A frame that the connection cut short is never given out."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._fields: dict[bytes, bytes] = {}

    def read(self, chunk: bytes) -> Iterator[tuple[int | None, Event]]:
        *line_ends, unfinished = chunk.split(b"\n")
        for line_end in line_ends:
            line = bytes(self._line + line_end).removesuffix(b"\r")
            self._line.clear()
            if line:
                name, _, value = line.partition(b":")
                self._fields[name] = value
                continue
            fields, self._fields = self._fields, {}
            if b"data" in fields:
                yield int(fields[b"id"]) if b"id" in fields else None, json.loads(fields[b"data"])
        self._line += unfinished


class Retries:
    """Growing delays, until `seconds` have passed without progress."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.reset()

    def reset(self) -> None:
        self._deadline: float | None = None
        self._delay = FIRST_DELAY_SECONDS

    def delay_after(self, error: EngineError, request: Request) -> float:
        """Raises `error` if another try would be in vain, or might repeat an effect."""
        if isinstance(error, UnreachableError):
            may_pass = request.is_repeatable or not error.may_have_arrived
        else:
            may_pass = error.code == "UNAVAILABLE" and error.details.get("reason") in (
                "draining",
                "no_free_slot",
            )
        now = time.monotonic()
        if may_pass and self._deadline is None and self._seconds > 0:
            self._deadline = now + self._seconds
            log.warning("%s. Trying again for up to %g s.", error, self._seconds)
        if not may_pass or self._deadline is None or now >= self._deadline:
            raise error
        delay = self._delay * random.uniform(0.5, 1)
        self._delay = min(2 * self._delay, MAX_DELAY_SECONDS)
        return delay

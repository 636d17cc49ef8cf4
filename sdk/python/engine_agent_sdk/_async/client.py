import os
import uuid
from collections.abc import Mapping
from typing import Any, NotRequired, Unpack

import httpx

from .._wire import Request, checked
from ..types import TurnRequest
from .api import AsyncApi
from .transport import AsyncTransport
from .turn import AsyncFollowOptions, AsyncTurn


class TurnArguments(TurnRequest, AsyncFollowOptions):
    idempotency_key: NotRequired[str]
    """With the same key, another process follows this turn and does not start one. The default is random."""


class AsyncEngine(AsyncApi):
    """A client for one Engine. It keeps no connection open between requests, so there is nothing to close.

    `url` defaults to ENGINE_URL and `key` to ENGINE_API_KEY. A request is tried again for `retry_seconds`,
    and a stream that is silent for `silence_seconds` is opened anew. `http` is for proxies, certificates
    and headers of your own.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retry_seconds: float = 60,
        silence_seconds: float = 45,
        http: httpx.AsyncClient | None = None,
    ) -> None:
        url = os.environ.get("ENGINE_URL", "http://127.0.0.1:8000") if url is None else url
        url = url.strip().rstrip("/")
        if not url.lower().startswith(("http://", "https://")):
            raise ValueError(f"The Engine's address must start with http:// or https://: {url!r}")
        key = (os.environ.get("ENGINE_API_KEY", "") if key is None else key).strip("\ufeff \t\r\n")
        if not key or not key.isascii() or not key.isprintable():
            raise ValueError("Pass the Engine's key, one line of ASCII, as `key` or in ENGINE_API_KEY")
        # An idle connection would keep the Engine awake, and a limit would hold up turns that run at once.
        http = http or httpx.AsyncClient(
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=0)
        )
        self._transport = AsyncTransport(url, key, http, retry_seconds, silence_seconds)

    def stream(self, **arguments: Unpack[TurnArguments]) -> AsyncTurn:
        """A turn, which starts when it is first read. It takes the fields of `POST /execute` too."""
        checked(arguments, TurnArguments)
        if "task_id" not in arguments:
            raise TypeError("missing keyword argument 'task_id'")
        turn = AsyncTurn(self._transport, arguments["task_id"], arguments)
        fields = {name: value for name, value in arguments.items() if name in TurnRequest.__annotations__}
        turn._start_with(fields, arguments.get("idempotency_key") or str(uuid.uuid4()))
        return turn

    async def run(self, **arguments: Unpack[TurnArguments]) -> AsyncTurn:
        """Runs a turn to its end."""
        return await self.stream(**arguments).wait()

    async def follow(self, task_id: str, **options: Unpack[AsyncFollowOptions]) -> AsyncTurn:
        """Takes up a task: the turn's `history` has the messages so far, and its events go on from there."""
        checked(options, AsyncFollowOptions)
        turn = AsyncTurn(self._transport, task_id, options)
        turn._continue_from(await self.get_task(task_id))
        return turn

    async def request(
        self, method: str, path: str, *, query: Mapping[str, Any] | None = None, json: object = None
    ) -> Any:
        """Calls a route with JSON, unchecked. It reaches what is newer than this SDK."""
        return await self._transport.send(Request(method.upper(), path, query or {}, json))

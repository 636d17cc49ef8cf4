from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

import httpx

from .._errors import EngineError
from .._wire import FrameReader, Request, Retries, has_type, refusal, result_of, unreachable
from ..types import Event
from .runtime import sleep

# Some routes, such as a backup or a direct call, answer only once their work is done.
SLOW_ANSWER_SECONDS = 600


@dataclass
class AsyncTransport:
    url: str
    key: str = field(repr=False)
    http: httpx.AsyncClient
    retry_seconds: float
    silence_seconds: float

    async def send(self, request: Request) -> Any:
        retries = Retries(self.retry_seconds)
        while True:
            try:
                return await self._send_once(request)
            except EngineError as error:
                delay = retries.delay_after(error, request)
            await sleep(delay)

    async def frames(self, request: Request) -> AsyncGenerator[tuple[int | None, Event], None]:
        """The events of one connection, each with its id."""
        try:
            async with aclosing(await self.http.send(self._build(request), stream=True)) as response:
                if not response.is_success or not has_type(response, "text/event-stream"):
                    await response.aread()
                    raise refusal(response)
                reader = FrameReader()
                async for chunk in response.aiter_bytes():
                    for frame in reader.read(chunk):
                        yield frame
        except httpx.TransportError as cause:
            raise unreachable(self.url, cause) from cause

    async def _send_once(self, request: Request) -> Any:
        try:
            return result_of(request, await self.http.send(self._build(request)))
        except httpx.TransportError as cause:
            raise unreachable(self.url, cause) from cause

    def _build(self, request: Request) -> httpx.Request:
        media_type = "application/octet-stream" if request.json is None else "application/json"
        read_seconds = self.silence_seconds if request.is_for_turn else SLOW_ANSWER_SECONDS
        return self.http.build_request(
            request.method,
            self.url + request.path,
            params=request.parameters,
            content=request.body,
            headers={"Authorization": f"Bearer {self.key}", "Content-Type": media_type, **request.headers},
            timeout=httpx.Timeout(self.silence_seconds, read=read_seconds),
        )

"""An instant model on loopback. It does as it is ordered, whatever it is sent."""

import asyncio
import itertools
import threading
from collections.abc import Callable
from dataclasses import dataclass

from bench.runtime.wires import ChatCompletions, Frames, Messages, Responses, Wire

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: %d\r\n\r\n"
NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
CHAT = ChatCompletions()
WIRES: dict[bytes, Wire] = {
    b"/v1/chat/completions": CHAT,
    b"/v1/responses": Responses(),
    b"/v1/messages": Messages(),
}


@dataclass
class Order:
    """A turn of `calls` steps and then a reply of `deltas`, `pause` seconds apart."""

    deltas: int = 1
    pause: float = 0
    calls: int = 0
    # Without one, each step is a paragraph of text and a `read_file` of the file `page`.
    command: str | None = "echo {step}"
    # The name and input of one of the Engine's tools, which each step calls in place of that.
    tool: tuple[str, dict[str, object]] | None = None
    on_step: Callable[[int], None] = lambda step: None


class Model:
    """Serves on a thread of its own."""

    def __init__(self) -> None:
        self.order = Order()
        self.request_bytes = 0
        self._step = 0
        self._call_numbers = itertools.count()
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(
            asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=2048, limit=1 << 22)
        )
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                length = head.lower().partition(b"content-length:")[2].split(b"\r\n")[0]
                body = await reader.readexactly(int(length or 0))
                if wire := WIRES.get(head.split()[1].partition(b"?")[0]):
                    await self._send(self._reply(wire, body), writer)
                else:
                    writer.write(NOT_FOUND)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def _send(self, frames: Frames, writer: asyncio.StreamWriter) -> None:
        head = HEAD % sum(map(len, frames))
        if not (pause := self.order.pause):
            writer.write(head + b"".join(frames))
            return
        for part in head, *frames:
            writer.write(part)
            await asyncio.sleep(pause)

    def _reply(self, wire: Wire, request: bytes) -> Frames:
        if b'"tools":[{' not in request:
            # A summary, a title or the like.
            return wire.text(100)
        order = self.order
        self.request_bytes = len(request)
        if self._step >= order.calls:
            self._step = 0
            return wire.text(order.deltas)
        self._step += 1
        order.on_step(self._step)
        call_id = f"call_{next(self._call_numbers)}"
        if order.tool:
            return CHAT.call(call_id, *order.tool)
        if order.command is None:
            # The limit is never reached. It varies because the Engine stops a model that repeats a call.
            return CHAT.call(
                call_id, "read_file", {"path": "page", "limit": 1000 + self._step}, after_words=80
            )
        return wire.command(call_id, order.command.format(step=self._step), request)

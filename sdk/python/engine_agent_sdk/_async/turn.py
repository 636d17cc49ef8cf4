from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping, Sequence
from contextlib import aclosing
from typing import Any, Self, TypedDict

from .._errors import AnswerNeededError, ApiError, EngineError, UnreachableError
from .._state import TurnState
from .._tools import Answer, Tool, as_answer, tool, tool_failure, tool_result
from .._wire import Request, Retries, log, segment
from ..types import Event, PendingRequest
from .runtime import Flag, Returned, call, sleep, unless
from .transport import AsyncTransport

CALLBACK_NAMES = {"permission": "on_approval", "question": "on_question", "secret": "on_secret"}


class AsyncFollowOptions(TypedDict, total=False):
    tools: Sequence[Tool | Callable[..., object]]
    """Local functions that the model may call in this turn."""
    handlers: Mapping[str, Callable[[dict[str, Any]], object]]
    """For `client` tools that the Engine already has: by name, a function from the input to the result."""
    on_approval: Callable[[PendingRequest], Returned[bool | str | Answer]]
    on_question: Callable[[PendingRequest], Returned[str | Answer]]
    on_secret: Callable[[PendingRequest], Returned[str | bool]]
    """Gives the value of a secret that the model asks for, or False."""
    live: bool
    """True gives a reply as it is written, when it may yet be discarded. The default holds it till whole."""


class AsyncTurn(TurnState):
    """Iterate over it for its events. A loop that is left stops nothing, and the next goes on from there."""

    def __init__(self, transport: AsyncTransport, task_id: str, options: AsyncFollowOptions) -> None:
        super().__init__(task_id, options.get("live", False))
        self._transport = transport
        self._options = options
        self._tools = [each if isinstance(each, Tool) else tool(each) for each in options.get("tools") or []]
        self._functions = {**(options.get("handlers") or {}), **{each.name: each.run for each in self._tools}}
        self._start: Request | None = None
        self._was_sent = False
        self._cancel_when_started = False
        self._cancelled = Flag()
        # By request. They are kept so that nothing is asked or run again when an answer is lost on its way.
        self._answers: dict[str, Answer] = {}

    def __aiter__(self) -> AsyncIterator[Event]:
        return self._events(shows_requests=True)

    async def text_stream(self, withdrawal_mark: str = " [withdrawn]\n\n") -> AsyncIterator[str]:
        """The text in pieces, for output that can only be appended to.

        With `live`, a reply may be discarded after it was shown. Words that the next try repeats are not
        given again, and if it differs, `withdrawal_mark` comes first.
        """
        self._text.withdrawal_mark = withdrawal_mark
        async with aclosing(self._events(shows_requests=False)) as events:
            async for _ in events:
                if self._piece:
                    yield self._piece

    async def wait(self) -> Self:
        """Follows the turn to its end."""
        async for _ in self._events(shows_requests=False):
            pass
        return self

    async def answer(self, request: PendingRequest, answer: bool | str | Answer) -> None:
        """Answers a request by hand. Raises `ApiError` with `NOT_FOUND` if it was withdrawn."""
        body = {**as_answer(answer, request), "task_id": self.task_id, "request_id": request["request_id"]}
        await self._transport.send(Request("POST", "/hitl/respond", json=body, is_for_turn=True))

    async def cancel(self) -> None:
        """Stops the turn. Its events then end with `cancelled`."""
        if self.status != "running":
            return
        if self._cursor is not None:
            self._cancel_when_started = False
            body = {"task_id": self.task_id}
            await self._transport.send(Request("POST", "/execute/cancel", json=body, is_for_turn=True))
            self._cancelled.set()
        elif self._was_sent:
            self._cancel_when_started = True
        else:
            self.status = "cancelled"

    def _start_with(self, fields: Mapping[str, Any], idempotency_key: str) -> None:
        body = dict(fields)
        if self._tools:
            body["client_tools"] = [*body.get("client_tools", []), *(each.definition for each in self._tools)]
        headers = {"Idempotency-Key": idempotency_key}
        self._start = Request("POST", "/execute", json=body, headers=headers, is_for_turn=True)

    def _stream_request(self) -> Request:
        if self._start and self._cursor is None:
            # If an earlier try did arrive, the idempotency key makes this one follow the same turn.
            self._was_sent = True
            return self._start
        query, headers = {"task_id": self.task_id}, {"Last-Event-ID": str(self._cursor)}
        return Request("GET", "/execute/replay", query, headers=headers, is_for_turn=True)

    async def _events(self, shows_requests: bool) -> AsyncGenerator[Event, None]:
        """A caller who is shown requests may answer them, so one without a callback is waited for."""
        retries = Retries(self._transport.retry_seconds)
        while self._ready or self.status == "running":
            if self._ready:
                yield self._deliver()
            elif self.request and self._must_answer(shows_requests):
                # No connection is open now, so the Engine may sleep while a person thinks.
                await self._settle(self.request["request_id"])
            else:
                async with aclosing(self._listen(retries, shows_requests)) as events:
                    async for event in events:
                        yield event
        if self._error:
            raise self._error

    async def _listen(self, retries: Retries, shows_requests: bool) -> AsyncGenerator[Event, None]:
        """Reads one connection, until it fails, the turn ends or there is something to answer."""
        request = self._stream_request()
        try:
            async with aclosing(self._transport.frames(request)) as frames:
                async for event_id, event in frames:
                    if event["type"] == "error" and event["error"] == "INVALID_KEY":
                        # A token has ended, not the turn. The next request is refused with the cause.
                        break
                    retries.reset()
                    self._receive(event_id, event)
                    if self._cancel_when_started:
                        await self.cancel()
                    while self._ready:
                        yield self._deliver()
                    if self.status != "running" or self._must_answer(shows_requests):
                        return
            failure: EngineError = UnreachableError("The stream ended before the turn did")
        except EngineError as error:
            failure = error
        await sleep(retries.delay_after(failure, request))

    def _must_answer(self, shows_requests: bool) -> bool:
        return self.request is not None and (not shows_requests or self._responder(self.request) is not None)

    def _responder(self, request: PendingRequest) -> Any:
        if request["kind"] == "client_tool":
            return self._functions.get(request["tool"])
        return self._options.get(CALLBACK_NAMES.get(request["kind"], ""))

    async def _settle(self, request_id: str) -> None:
        # The event may be old, and nothing may run for a request that has been answered or withdrawn since.
        path = f"/tasks/{segment(self.task_id)}"
        task = await self._transport.send(Request("GET", path, {"limit": 1}, is_for_turn=True))
        for request in task["pending"]:
            if request["request_id"] == request_id:
                answer = self._answers.get(request_id) or await unless(
                    self._cancelled, self._find_answer(request)
                )
                if answer:
                    self._answers[request_id] = answer
                    await self._send_answer(request)
        self._answers.pop(request_id, None)
        self.request = None

    async def _find_answer(self, request: PendingRequest) -> Answer:
        responder = self._responder(request)
        if responder is None:
            missing = CALLBACK_NAMES.get(request["kind"], f"function for {request['tool']}")
            error = AnswerNeededError(f"The turn waits, and was given no {missing}: {request['question']}")
            error.request = request
            raise error
        if request["kind"] != "client_tool":
            return as_answer(await call(responder, request), request)
        # This stays the answer if the function is interrupted, as by Ctrl-C.
        self._answers[request["request_id"]] = tool_failure("It was interrupted, and may have taken effect")
        try:
            return tool_result(await call(responder, request["input"]))
        except Exception as cause:
            log.warning("The tool %s failed", request["tool"], exc_info=True)
            return tool_failure(f"{type(cause).__name__}: {cause}")

    async def _send_answer(self, request: PendingRequest) -> None:
        try:
            await self.answer(request, self._answers[request["request_id"]])
        except ApiError as error:
            if error.status not in (400, 413, 422):
                # A request that is not found was withdrawn, which the next event tells.
                if error.code != "NOT_FOUND":
                    raise
            elif request["kind"] == "client_tool":
                failure = tool_failure(f"It ran, but its result was refused: {error.message}")
                self._answers[request["request_id"]] = failure
                await self.answer(request, failure)
            else:
                del self._answers[request["request_id"]]
                raise

"""What a client knows of a turn. Nothing here does any I/O."""

from collections import deque
from typing import Any, Literal

from ._errors import TurnError
from ._text import TurnText, ends_reply
from .types import Event, GetTaskResponse, Message, PendingRequest, ThreadLifecycleEvent

CONTENT = {"content_block_start", "content_block_stop", "text_delta", "thinking_delta", "tool_input_delta"}


def without_reply(events: list[Event], message_id: str) -> list[Event]:
    """Removes the content of the last reply, with the starts and stops of its blocks."""
    places = (place for place, event in enumerate(events) if event.get("message_id") == message_id)
    start = next(places, len(events))
    if start > 0 and events[start - 1]["type"] == "content_block_start":
        start -= 1
    return events[:start] + [event for event in events[start:] if event["type"] not in CONTENT]


class TurnState:
    """Its members reflect the events that the caller has been given so far."""

    def __init__(self, task_id: str, live: bool) -> None:
        self.task_id = task_id
        self.status: Literal["running", "completed", "cancelled", "errored", "idle"] = "running"
        """`idle` means that `follow` found no turn."""
        self.request: PendingRequest | None = None
        """What waits for an answer."""
        self.end: ThreadLifecycleEvent | None = None
        """The closing event, which has `stop_reason`, `files_changed` and the reply's `message_id`."""
        self.history: list[Message] = []
        """After `follow`, the task's messages up to where the events begin."""
        self._live = live
        self._text = TurnText()
        # What the last event adds to output that can only be appended to.
        self._piece = ""
        self._error: TurnError | None = None
        self._cursor: int | None = None
        self._is_in_reply = False
        self._held: list[Event] = []
        self._ready: deque[Event] = deque()

    @property
    def text(self) -> str:
        """All that the model has said, without what was discarded, and with a blank line between replies."""
        return self._text.whole

    @property
    def final_text(self) -> str:
        """The last reply alone, without what the model said on the way."""
        return self._text.last_reply

    @property
    def output(self) -> Any:
        """The answer that fits `output_schema`, once the turn has completed."""
        return self.end.get("output") if self.end else None

    def _continue_from(self, task: GetTaskResponse) -> None:
        self.history = task["messages"]
        self.request = task["pending"][0] if task["pending"] else None
        self.status = "idle" if task["status"] == "idle" else "running"
        self._cursor = int(task["last_event_id"])

    def _receive(self, event_id: int | None, event: Event) -> None:
        if event_id is not None:
            if self._cursor is not None and event_id <= self._cursor:
                return
            if (
                self._cursor is not None
                and event["type"] == "thread_lifecycle"
                and event["phase"] == "started"
            ):
                # The task was deleted while this client was away, and its id is in use again.
                self.status = "cancelled"
                return
            self._cursor = event_id
        if event["type"] == "heartbeat":
            return
        if event["type"] == "content_discarded" and not self._live:
            self._held = without_reply(self._held, event["message_id"])
            self._is_in_reply = False
        else:
            self._held.append(event)
            self._is_in_reply = (self._is_in_reply or event["type"] in CONTENT) and not ends_reply(event)
        if self._live or not self._is_in_reply:
            self._ready += self._held
            self._held = []

    def _deliver(self) -> Event:
        event = self._ready.popleft()
        self._piece = self._text.apply(event)
        if event["type"] == "hitl_request":
            self.request = event
        elif event["type"] == "hitl_resolved":
            self.request = None
        elif event["type"] == "error":
            self.status = "errored"
            self._error = TurnError(event["message"], event["error"], event.get("details"))
        elif event["type"] == "thread_lifecycle" and event["phase"] not in ("started", "resumed"):
            self.end = event
            # The cause of an error is in the next event.
            if event["phase"] == "completed" or event["phase"] == "cancelled":
                self.status = event["phase"]
        return event

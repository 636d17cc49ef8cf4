"""The text of a turn, from its events."""

from .types import Event

SEPARATOR = "\n\n"


def ends_reply(event: Event) -> bool:
    """Whether the event can only follow a whole reply, which can then no longer be discarded."""
    if event["type"] == "thread_lifecycle":
        return event["phase"] != "resumed"
    if event["type"] == "hook_result":
        return event["hook_event"] == "Stop" and event["decision"] == "block"
    return event["type"] in ("tool_call", "hitl_request", "steer_delivered", "outcome_result", "error")


class TurnText:
    """Keeps the replies that stand, and works out what to append to a screen that cannot take text back."""

    def __init__(self, withdrawal_mark: str = "") -> None:
        self.withdrawal_mark = withdrawal_mark
        self._parts: list[str] = []
        self._reply_id = ""
        self._reply_start = 0
        # The places in `_parts` at which the model stopped to act. A reply that was only cut off by the
        # output limit has none, so the next one joins it.
        self._stops = [0]
        # What is on the screen but was discarded, and how much of it the next try has repeated so far.
        self._withdrawn = ""
        self._repeated = ""

    @property
    def whole(self) -> str:
        return "".join(self._parts)

    @property
    def last_reply(self) -> str:
        start = max((stop for stop in self._stops if stop < len(self._parts)), default=0)
        return "".join(self._parts[start + 1 if start else 0 :])

    def apply(self, event: Event) -> str:
        """Returns what to append to the screen."""
        if event["type"] == "text_delta":
            return self._show(self._add(event["message_id"], event["text"]))
        if event["type"] == "content_discarded" and event["message_id"] == self._reply_id:
            self._discard()
        elif ends_reply(event):
            self._stops.append(len(self._parts))
            return self._start_over() if self._withdrawn else ""
        return ""

    def _add(self, reply_id: str, text: str) -> str:
        added = [text]
        if reply_id != self._reply_id:
            self._reply_id, self._reply_start = reply_id, len(self._parts)
            if self._parts and self._stops[-1] == len(self._parts):
                added.insert(0, SEPARATOR)
        self._parts += added
        return "".join(added)

    def _discard(self) -> None:
        removed = "".join(self._parts[self._reply_start :])
        del self._parts[self._reply_start :]
        if self._withdrawn:
            self._repeated = self._repeated.removesuffix(removed)
        else:
            self._withdrawn = removed

    def _show(self, text: str) -> str:
        if not self._withdrawn:
            return text
        self._repeated += text
        if self._repeated.startswith(self._withdrawn):
            rest = self._repeated.removeprefix(self._withdrawn)
            self._withdrawn = self._repeated = ""
            return rest
        return "" if self._withdrawn.startswith(self._repeated) else self._start_over()

    def _start_over(self) -> str:
        shown = self.withdrawal_mark + self._repeated.removeprefix(SEPARATOR)
        self._withdrawn = self._repeated = ""
        return shown

from typing import Any

from .types import ErrorCode, PendingRequest


class EngineError(Exception):
    """The base of the SDK's errors. `code` and `details` are the Engine's, if it gave the cause."""

    def __init__(
        self, message: str, code: ErrorCode | None = None, details: dict[str, Any] | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.details = details or {}

    def __str__(self) -> str:
        return f"{self.code}: {self.message}" if self.code else self.message


class ApiError(EngineError):
    """A request was refused. The Engine's log has the same `request_id`."""

    status: int
    request_id: str | None


class TurnError(EngineError):
    """A turn began, and ended in an error."""


class UnreachableError(EngineError):
    """The Engine did not answer. A turn that had begun goes on without this client."""

    may_have_arrived = True


class AnswerNeededError(EngineError):
    """The turn waits for an answer to `request`, and no callback can give one."""

    request: PendingRequest


class WebhookError(EngineError):
    """A delivery is not signed with that secret, or is too old."""

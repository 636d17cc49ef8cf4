"""The Python client for the Engine. The types of its requests, responses and events are in `types`."""

from ._async.client import AsyncEngine
from ._async.turn import AsyncFollowOptions, AsyncTurn
from ._errors import AnswerNeededError, ApiError, EngineError, TurnError, UnreachableError, WebhookError
from ._sync.client import Engine
from ._sync.turn import FollowOptions, Turn
from ._tools import Answer, Tool, tool
from ._webhooks import verify_webhook

__all__ = [
    "Answer",
    "AnswerNeededError",
    "ApiError",
    "AsyncEngine",
    "AsyncFollowOptions",
    "AsyncTurn",
    "Engine",
    "EngineError",
    "FollowOptions",
    "Tool",
    "Turn",
    "TurnError",
    "UnreachableError",
    "WebhookError",
    "tool",
    "verify_webhook",
]

"""What differs between the two clients. This file and its twin in `_sync` are both written by hand."""

import asyncio
import inspect
from asyncio import Event as Flag
from asyncio import sleep
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias, TypeVar

__all__ = ["Flag", "Returned", "call", "sleep", "unless"]

T = TypeVar("T")
Returned: TypeAlias = T | Awaitable[T]


async def call(function: Callable[[Any], object], argument: object) -> object:
    """A plain function runs in a thread, so that it may block."""
    if inspect.iscoroutinefunction(function):
        return await function(argument)
    result = await asyncio.to_thread(function, argument)
    return await result if inspect.isawaitable(result) else result


async def unless(flag: Flag, work: Awaitable[T]) -> T | None:
    """Gives up on `work` once the flag is set."""
    working, watching = asyncio.ensure_future(work), asyncio.ensure_future(flag.wait())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
        return working.result() if working.done() else None
    finally:
        working.cancel()
        watching.cancel()

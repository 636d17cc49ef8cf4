"""What differs between the two clients. This file and its twin in `_async` are both written by hand."""

import asyncio
import inspect
from collections.abc import Callable
from threading import Event as Flag
from time import sleep
from typing import Annotated, Any, TypeVar

__all__ = ["Flag", "Returned", "call", "sleep", "unless"]

T = TypeVar("T")
Returned = Annotated[T, "as it is"]


def call(function: Callable[[Any], object], argument: object) -> object:
    result = function(argument)
    return asyncio.run(result) if inspect.iscoroutine(result) else result


def unless(flag: Flag, result: T) -> T | None:
    """A plain call cannot be given up on, so it has ended by now."""
    return None if flag.is_set() else result

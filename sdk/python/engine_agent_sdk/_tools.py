"""Local functions as tools, and the forms that an answer takes."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NotRequired, TypedDict, cast

from .types import ClientTool, MediaBlock, PendingRequest, TextBlock


class Answer(TypedDict):
    """An answer in full, as `POST /hitl/respond` takes it."""

    answer: str
    feedback: NotRequired[str]
    remember: NotRequired[Literal["once", "task", "always"]]
    input: NotRequired[dict[str, Any]]
    content_blocks: NotRequired[list[TextBlock | MediaBlock]]


@dataclass(frozen=True)
class Tool:
    """A tool that runs in this process. `run` takes the call's input, which fits `input_schema`."""

    name: str
    description: str
    input_schema: dict[str, Any]
    run: Callable[[dict[str, Any]], object]
    requires_permission: bool = False

    @property
    def definition(self) -> ClientTool:
        return {
            "name": self.name,
            "description": self.description,
            "input_schema": self.input_schema,
            "requires_permission": self.requires_permission,
        }


def tool(function: Callable[..., object], *, requires_permission: bool = False) -> Tool:
    """Makes a tool of a function. The model is shown its name, its docstring and its parameters' types."""
    if not inspect.isroutine(function):
        raise TypeError(f"A tool must be a function or a Tool, not {function!r}")
    # Pydantic is slow to import, and only tools need it.
    from pydantic import TypeAdapter

    adapter: TypeAdapter[object] = TypeAdapter(cast(Any, function))
    description = inspect.getdoc(function) or ""
    return Tool(
        function.__name__, description, adapter.json_schema(), adapter.validate_python, requires_permission
    )


def tool_result(value: object) -> Answer:
    from pydantic_core import to_json

    return {"answer": value if isinstance(value, str) else to_json(value, fallback=str).decode()}


def tool_failure(cause: str) -> Answer:
    return {"answer": json.dumps({"error": cause}, ensure_ascii=False)}


def as_answer(given: object, request: PendingRequest) -> Answer:
    """Refuses whatever is merely truthy, since a mistake must not pass for consent."""
    if isinstance(given, bool):
        return {"answer": "yes" if given else "no"}
    if isinstance(given, str):
        return {"answer": given}
    if isinstance(given, dict) and "answer" in given and given.keys() <= Answer.__annotations__.keys():
        return cast(Answer, given)
    raise TypeError(
        f"The answer to a {request['kind']} request must be a bool, a str or an Answer, "
        f"not this {type(given).__name__}"
    )

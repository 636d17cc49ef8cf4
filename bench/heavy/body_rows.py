"""Bodies of 9 and 30 MB. Each member of each route's body in turn is that large, and so is an unknown one.

The Engine may take such a body or refuse it. The members and their types come from /openapi.json.
"""

import itertools
import json
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from bench.heavy.content import Content
from bench.heavy.memory_rows import NEW_ITEMS, stored_item
from bench.heavy.rows import Job, Row, Trial
from bench.heavy.task_rows import ag_ui_run, ai_sdk_chat, waiting_task

SIZES = (9_000_000, 30_000_000)
SKILL = {"name": "cut", "description": "Cuts.", "prompt": "Cut."}
Schema = dict[str, Any]


@cache
def large_value(shape: str, size: int) -> str:
    """As JSON. No two items or names are the same."""
    if shape == "text":
        return json.dumps(Content(1).text(size * 99 // 100))
    opening, item, closing = {
        "strings": ("[", '"w{:07}"', "]"),
        "objects": ("[", '{{"id":"w{:07}"}}', "]"),
        "members": ("{", '"w{:07}":"x"', "}"),
    }[shape]
    return opening + ",".join(map(item.format, range(size // (len(item.format(0)) + 1)))) + closing


def alternatives(schema: Schema, document: Schema) -> Iterator[Schema]:
    """The schema and all that it refers to or is combined from."""
    yield schema
    if "$ref" in schema:
        yield from alternatives(document["components"]["schemas"][schema["$ref"].split("/")[-1]], document)
    for keyword in "allOf", "anyOf", "oneOf":
        for part in schema.get(keyword, []):
            yield from alternatives(part, document)


def large_members(schema: Schema, document: Schema, depth: int = 2) -> Iterator[tuple[tuple[str, ...], str]]:
    """The path of each member that can be large, with a shape that its type allows."""
    for part in alternatives(schema, document):
        types = part.get("type", [])
        if "string" in types:
            yield (), "text"
        if "array" in types:
            is_text = any("string" in item.get("type", []) for item in alternatives(part["items"], document))
            yield (), "strings" if is_text else "objects"
        if "object" in types and "properties" not in part:
            yield (), "members"
        for name, member in part.get("properties", {}).items() if depth else ():
            for path, shape in large_members(member, document, depth - 1):
                yield (name, *path), shape


def with_member(body: Schema, path: tuple[str, ...], value: object) -> Schema:
    name, *rest = path
    return body | {name: with_member(body.get(name, {}), tuple(rest), value) if rest else value}


def valid_request(trial: Trial, route: str) -> tuple[str, Schema]:
    """A small request that gets past the first checks of the route, so that the large member counts."""
    engine, name = trial.engine, trial.content.name()
    store = route.split("/")[2] if "/memory/" in route else ""
    if route.startswith("PATCH /memory/"):
        return f"PATCH {stored_item(trial, store)}", {}
    if route == f"POST /memory/{store}" and store in NEW_ITEMS:
        return route, NEW_ITEMS[store](trial.content)
    if route in ("POST /execute/steer", "POST /hitl/respond"):
        return route, {"task_id": waiting_task(trial), "message": "Go on.", "answer": "That one."}
    if "/tasks/" in route or route == "POST /feedback":
        engine.turn(name, "Hello")
    if route == "PUT /skills/{name}":
        engine.send("POST /skills/create", SKILL | {"name": name})
    bodies: dict[str, Schema] = {
        "POST /execute": {"task_id": name, "message": "Hello"},
        "POST /ag-ui": ag_ui_run(name, ["Hello"]),
        "POST /ai-sdk/chat": ai_sdk_chat(name, ["Hello"]),
        "POST /tasks/{id}/fork": {"new_task_id": f"{name}-fork"},
        "POST /feedback": {"task_id": name, "signal": "gotcha"},
        "POST /tokens": {"task_id": name, "scopes": ["send"]},
        "POST /permissions/rules": {"effect": "deny", "rule": "Bash(git push *)"},
        "PUT /secrets/{name}": {"value": "a-value-of-some-length", "hosts": ["example.com"]},
        "POST /webhooks": {"url": f"{engine.outside.url}/receiver"},
        "POST /skills/create": SKILL | {"name": name},
        "PUT /tools/{name}": {"description": "Refunds.", "input_schema": {"type": "object"}},
        "POST /rpc": {"method": "memory.search", "params": {"query": "cello"}},
        "POST /assets/connect": {"server_name": name},
        "POST /assets/callback": {"state": name, "code": name},
        "POST /memory/import": {"format": "engine-memory"},
    }
    body = {"query": "cello"} if route.endswith("/search") else bodies.get(route, {})
    return route.replace("{id}", name).replace("{name}", name), body


def send_large_bodies(route: str, members: list[tuple[tuple[str, ...], str]], trial: Trial) -> None:
    # Many limits are at 1 MiB, so a thirtieth of the larger size is about the most that is accepted there.
    for (path, shape), size in itertools.product(members, (trial.size, trial.size // 30)):
        address, small = valid_request(trial, route)
        body = json.dumps(with_member(small, path, "LARGE")).replace('"LARGE"', large_value(shape, size))
        label = f"`{'.'.join(path)}` as {shape}{'' if size == trial.size else ' of N/30'}"
        with trial.measured(label), trial.engine.open(address, body.encode()) as response:
            answer = response.read()
        # A 502 is in order: it says that a made-up MCP server could not be started.
        if response.status in (500, 503):
            raise RuntimeError(f"{label}: {answer[:300]!r}")


def rows_for(document: Schema) -> Iterator[Row]:
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            content = operation.get("requestBody", {}).get("content", {})
            if "application/json" in content:
                route = f"{method.upper()} {path}"
                found = large_members(content["application/json"]["schema"], document)
                members = [(("unknown",), "objects"), *sorted({member for member in found if member[0]})]
                action = partial(send_large_bodies, route, members)
                yield Row(f"A body of N bytes: {route}", Job.LINEAR, action, SIZES)

"""The routes that become methods, in terms that both languages share."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
SCHEMAS = "#/components/schemas/"


@dataclass
class Operation:
    """A method takes the path's parameters, the required ones of the query, a body, and then any others."""

    name: str
    summary: str
    method: str
    path: str
    required_query: list[str] = field(default_factory=list)
    # These two name schemas. The first has the optional parameters of the query.
    query: str | None = None
    body: str | None = None
    # Whether the body's members are the method's named arguments, as opposed to one value.
    has_named_fields: bool = False
    takes_bytes: bool = False
    returns: Literal["json", "text", "bytes"] = "json"
    result: str | None = None

    @property
    def path_parameters(self) -> list[str]:
        return re.findall(r"{(\w+)}", self.path)


def named(schema: Json, name: str, schemas: Json) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].removeprefix(SCHEMAS))
    assert name not in schemas, f"openapi/ already has a schema named {name}"
    schemas[name] = schema
    return name


def read_operation(method: str, path: str, described: Json, schemas: Json) -> Operation:
    operation = Operation(described["operationId"], described["summary"], method.upper(), path)
    title = operation.name[0].upper() + operation.name[1:]
    optional = {}
    for parameter in described.get("parameters", []):
        if parameter["in"] == "query" and parameter.get("required"):
            operation.required_query.append(parameter["name"])
        elif parameter["in"] == "query":
            notes = {"description": parameter["description"]} if "description" in parameter else {}
            optional[parameter["name"]] = parameter["schema"] | notes
    if optional:
        operation.query = named({"type": "object", "properties": optional}, f"{title}Query", schemas)

    sent = described.get("requestBody", {}).get("content", {})
    if "application/json" in sent:
        operation.body = named(sent["application/json"]["schema"], f"{title}Request", schemas)
    operation.takes_bytes = "application/octet-stream" in sent

    received = described["responses"]["200"]["content"]
    if "application/json" in received:
        operation.result = named(received["application/json"]["schema"], f"{title}Response", schemas)
    else:
        operation.returns = "text" if "text/plain" in received else "bytes"
    return operation


def read_operations(document: Json) -> tuple[list[Operation], Json]:
    """Returns the operations, and the document's schemas with a name added for each argument and result."""
    schemas = dict(document["components"]["schemas"])
    operations = [
        read_operation(method, path, described, schemas)
        for path, methods in document["paths"].items()
        for method, described in methods.items()
        # A turn reads the Engine's own streams, and the other protocols have clients of their own.
        if "text/event-stream" not in described["responses"]["200"]["content"]
    ]
    # What one route gives and another takes, such as a memory bundle, is passed on whole.
    results = {operation.result for operation in operations}
    for operation in operations:
        if operation.body and not operation.query and operation.body not in results:
            operation.has_named_fields = "properties" in schemas[operation.body]
    return sorted(operations, key=lambda each: (each.path, each.method)), dict(sorted(schemas.items()))


def document_with(schemas: Json) -> Json:
    info = {"title": "Engine", "version": "1"}
    return {"openapi": "3.1.0", "info": info, "paths": {}, "components": {"schemas": schemas}}

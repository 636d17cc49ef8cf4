"""The TypeScript SDK's types and methods."""

import json
import re
from pathlib import Path

from .operations import Json, Operation, document_with
from .tools import NOTICE, REPOSITORY, piped

SOURCES = REPOSITORY / "sdk/typescript/src"
PROGRAMS = "deps/test/node_modules/.bin"
TYPE_OPTIONS = ["--root-types", "--root-types-no-schema-prefix", "--default-non-nullable=false"]

API = """
import type {{ Transport }} from "./transport.js";
import type * as types from "./types.js";
import {{ checked, type Request, segment }} from "./wire.js";

export const TURN_FIELDS = {turn_fields};

export class Api {{
  constructor(protected readonly transport: Transport) {{}}
{methods}}}
"""

METHOD = """
  /** {summary}. */
  async {name}({parameters}): Promise<{result}> {{
    return this.transport.{read}({{ {members} }});
  }}
"""


def camel_case(name: str) -> str:
    return re.sub("_([a-z])", lambda found: found[1].upper(), name)


def method_of(operation: Operation, schemas: Json) -> str:
    def names_in(schema: str) -> str:
        return json.dumps(list(schemas[schema]["properties"]))

    parameters = [
        f"{camel_case(name)}: string" for name in operation.path_parameters + operation.required_query
    ]
    path = re.sub(r"{(\w+)}", lambda found: f"${{segment({camel_case(found[1])})}}", operation.path)
    members = [f"method: {operation.method!r}", f"path: `{path}`" if "{" in path else f"path: {path!r}"]
    query = [f"{name}: {camel_case(name)}" if "_" in name else name for name in operation.required_query]
    if operation.takes_bytes:
        parameters.append('content: NonNullable<Request["content"]>')
        members.append("content")
    elif operation.body:
        parameters.append(f"body: types.{operation.body}")
        json_body = f"checked(body, {names_in(operation.body)})" if operation.has_named_fields else "body"
        members.append(f"json: {json_body}")
    if operation.query:
        parameters.append(f"query: types.{operation.query} = {{}}")
        query.append(f"...checked(query, {names_in(operation.query)})")
    if query:
        members.append(f"query: {{ {', '.join(query)} }}")
    return METHOD.format(
        summary=operation.summary,
        name=operation.name,
        parameters=", ".join(parameters),
        result=f"types.{operation.result}" if operation.returns == "json" else "Response",
        read="json" if operation.returns == "json" else "response",
        members=", ".join(members),
    )


def generate(operations: list[Operation], schemas: Json) -> dict[Path, str]:
    types = piped(json.dumps(document_with(schemas)), f"{PROGRAMS}/openapi-typescript", *TYPE_OPTIONS)
    api = API.format(
        turn_fields=json.dumps(list(schemas["TurnRequest"]["properties"])),
        methods="".join(method_of(operation, schemas) for operation in operations),
    )
    # The generator's own notice is replaced with one that names the command.
    files = {SOURCES / "types.ts": types.partition("*/")[2], SOURCES / "api.ts": api}
    return {
        path: piped(f"// {NOTICE}\n{code}", f"{PROGRAMS}/prettier", "--stdin-filepath", path)
        for path, code in files.items()
    }

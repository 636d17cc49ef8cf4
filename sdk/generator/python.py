"""The Python SDK's types, its methods, and its synchronous half."""

import json
import keyword
import re
import tempfile
from pathlib import Path

import unasync

from .operations import Json, Operation, document_with
from .tools import NOTICE, REPOSITORY, piped

PACKAGE = REPOSITORY / "sdk/python/engine_agent_sdk"

TYPE_OPTIONS = """
    --input-file-type openapi --output-model-type typing.TypedDict --target-python-version 3.11
    --enum-field-as-literal all --naming-strategy full-path --no-use-closed-typed-dict
    --use-schema-description --use-field-description --use-single-line-docstring --formatters builtin
"""

SYNC_NAMES = {
    "aclosing": "closing",
    "aiter_bytes": "iter_bytes",
    "aread": "read",
    **{f"Async{name}": name for name in ["Api", "Client", "Engine", "FollowOptions", "Transport", "Turn"]},
}

API = """
from typing import Unpack, cast

from .. import types
from .._wire import Request, checked, segment
from .transport import AsyncTransport

class AsyncApi:
    _transport: AsyncTransport
"""

METHOD = '''
    async def {name}({parameters}) -> {result}:
        """{summary}."""
        request = Request({arguments})
        return cast({result}, await self._transport.send(request))
'''


def tidied(path: Path, code: str) -> str:
    code = piped(code, ".venv/bin/ruff", "check", "--quiet", "--fix-only", "--stdin-filename", path)
    return piped(code, ".venv/bin/ruff", "format", "--stdin-filename", path)


def identifier(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) else name


def method_of(operation: Operation) -> str:
    parameters = ["self", *(f"{name}: str" for name in operation.path_parameters + operation.required_query)]
    path = re.sub(r"{(\w+)}", r"{segment(\1)}", operation.path)
    arguments = [repr(operation.method), f"f{path!r}"]
    query = [f"{name!r}: {name}" for name in operation.required_query]
    if operation.takes_bytes:
        parameters.append("content: bytes | str")
        arguments.append("content=content")
    elif operation.has_named_fields:
        parameters.append(f"**fields: Unpack[types.{operation.body}]")
        arguments.append(f"json=checked(fields, types.{operation.body})")
    elif operation.body:
        parameters.append(f"body: types.{operation.body}")
        arguments.append("json=body")
    if operation.query:
        parameters.append(f"**query: Unpack[types.{operation.query}]")
        query.append(f"**checked(query, types.{operation.query})")
    if query:
        arguments.append(f"query={{{', '.join(query)}}}")
    if operation.returns != "json":
        arguments.append(f"returns={operation.returns!r}")
    return METHOD.format(
        name=re.sub("[A-Z]", r"_\g<0>", operation.name).lower(),
        parameters=", ".join(parameters),
        summary=operation.summary,
        arguments=", ".join(arguments),
        result={"json": f"types.{operation.result}", "text": "str", "bytes": "bytes"}[operation.returns],
    )


def types_of(operations: list[Operation], schemas: Json) -> str:
    # As it is written, this would become a TypedDict with no keys.
    schemas = schemas | {"AnyObject": {"type": "object", "additionalProperties": {}}}
    for query in filter(None, (operation.query for operation in operations)):
        members = {identifier(name): member for name, member in schemas[query]["properties"].items()}
        schemas[query] = schemas[query] | {"properties": members}
    options = [*TYPE_OPTIONS.split(), "--custom-file-header", f"# {NOTICE}"]
    return piped(json.dumps(document_with(schemas)), ".venv/bin/datamodel-codegen", *options)


def without_async(code: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "_async/module.py")
        source.parent.mkdir()
        source.write_text(code)
        unasync.unasync_files([str(source)], [unasync.Rule("/_async/", "/_sync/", SYNC_NAMES)])
        return Path(folder, "_sync/module.py").read_text()


def generate(operations: list[Operation], schemas: Json) -> dict[Path, str]:
    api = API + "".join(map(method_of, operations))
    files = {
        PACKAGE / "types.py": types_of(operations, schemas),
        PACKAGE / "_async/api.py": f"# {NOTICE}\n{api}",
    }
    sources = {
        name: (PACKAGE / "_async" / name).read_text() for name in ["client.py", "transport.py", "turn.py"]
    }
    for name, code in (sources | {"api.py": api}).items():
        files[PACKAGE / "_sync" / name] = f"# {NOTICE}\n\n{without_async(code)}"
    return {path: tidied(path, code) for path, code in files.items()}

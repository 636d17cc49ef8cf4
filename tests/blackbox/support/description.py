"""Holds what the Engine sends against its own OpenAPI description, which may leave nothing out."""

import re

import jsonschema_rs

ERROR = {"$ref": "#/components/schemas/Error"}


def closed(schema, is_whole=True):
    """The same schema, refusing members that it does not name. A part of an `allOf` cannot judge that."""
    result = dict(schema)
    if "properties" in schema:
        result["properties"] = {name: closed(member) for name, member in schema["properties"].items()}
    if "items" in schema:
        result["items"] = closed(schema["items"])
    for keyword in schema.keys() & {"allOf", "anyOf", "oneOf"}:
        result[keyword] = [closed(part, is_whole=False) for part in schema[keyword]]
    is_any_value = schema.keys() <= {"description"}
    return result | {"unevaluatedProperties": False} if is_whole and not is_any_value else result


class Description:
    def __init__(self, document):
        self.document = document
        self.operations = {
            f"{method.upper()} {path}": operation
            for path, methods in document["paths"].items()
            for method, operation in methods.items()
        }
        schemas = document["components"]["schemas"]
        self.event_schemas = {}
        for reference in schemas["Event"]["oneOf"]:
            kinds = schemas[reference["$ref"].rsplit("/", 1)[1]]["properties"]["type"]
            self.event_schemas |= dict.fromkeys(kinds.get("enum") or [kinds["const"]], reference)
        self._components = {"schemas": {name: closed(each, is_whole=False) for name, each in schemas.items()}}
        self._validators = {}

    def checked_event(self, event):
        assert event["type"] in self.event_schemas, f"describe {event['type']} in openapi/events.yaml"
        self._check(event["type"], self.event_schemas[event["type"]], dict(event))
        return event

    def checked_ag_ui_event(self, event):
        self._check("an AG-UI event", {"$ref": "#/components/schemas/AgUiEvent"}, event)
        return event

    def checked_ai_sdk_chunk(self, chunk):
        self._check("an AI SDK chunk", {"$ref": "#/components/schemas/AiSdkChunk"}, chunk)
        return chunk

    def check_webhook(self, payload):
        self._check("a webhook", {"$ref": "#/components/schemas/WebhookEvent"}, payload)

    def check_response(self, response):
        # A response without a length is a stream, which the test may want to read in its own time.
        is_whole = "content-length" in response.headers and response.request.method != "HEAD"
        is_file = "accept-ranges" in response.headers
        if is_file or not is_whole or response.headers.get("content-type") != "application/json":
            return
        response.read()
        route = self._route_of(response.request)
        if route is None:
            self._check("an error", ERROR, response.json())
        elif "operationId" in self.operations[route]:
            label = f"{route} {response.status_code}"
            described = self.operations[route]["responses"].get(str(response.status_code))
            assert described, f"describe {label} in openapi/: {response.text}"
            schema = described["content"]["application/json"]["schema"] if "content" in described else ERROR
            self._check(label, schema, response.json())

    def _route_of(self, request):
        asked = f"{request.method} {request.url.raw_path.decode().partition('?')[0]}"
        return next(
            (route for route in self.operations if re.fullmatch(re.sub(r"{\w+}", "[^/]+", route), asked)),
            None,
        )

    def _check(self, label, schema, value):
        if label not in self._validators:
            whole = closed(schema) | {"components": self._components}
            self._validators[label] = jsonschema_rs.Draft202012Validator(whole, validate_formats=True)
        if not self._validators[label].is_valid(value):
            problems = [
                f"{each.instance_path}: {each.message}" for each in self._validators[label].iter_errors(value)
            ]
            raise AssertionError(f"{label} is not as openapi/ describes it: {problems}")

"""What OpenAI's two formats share."""

from .request import IMAGE_TYPES, Media, Result, check_strict_schema, require, require_match, subschemas

ERROR_CODES = {
    401: "invalid_api_key",
    429: "rate_limit_exceeded",
    503: "server_is_overloaded",
    529: "server_is_overloaded",
}


def key_of(headers):
    return headers.get("api-key") or headers.get("authorization", "").removeprefix("Bearer ")


def parse_options(request, effort):
    body = request.body
    request.effort, request.temperature = effort, body.get("temperature")
    request.thinking = effort not in (None, "none")
    request.forbids_calls = body.get("tool_choice") == "none"
    require("tool_choice" not in body or "tools" in body, "tool_choice is only allowed with tools")
    if request.model.startswith("gpt-6"):
        require("temperature" not in body, "Unsupported parameter: 'temperature'")
    if request.model.startswith("gpt-6.1-sol"):
        require(effort not in ("none", "minimal"), f"Unsupported value: '{effort}'")


def error_body(status, message, code=None):
    kind = "invalid_request_error" if status < 500 else "server_error"
    return {
        "error": {"message": message, "type": kind, "param": None, "code": code or ERROR_CODES.get(status)}
    }


def check_name(name):
    require_match(r"[a-zA-Z0-9_-]{1,64}", name, "function name")
    return name


def add_tool(request, function):
    for part in subschemas(function["parameters"]):
        require(part.get("type") != "array" or "items" in part, "array schema missing items")
    request.add_tool(check_name(function["name"]), function["description"], function["parameters"])


def output_schema(described):
    refused = "allOf oneOf not if patternProperties propertyNames prefixItems uniqueItems contains"
    require(described["schema"].get("type") == "object", "the schema's root must be an object")
    check_strict_schema(described["schema"], refused, True)
    return described["schema"]


def image(url):
    media = Media.from_url(url)
    require(media.url or media.media_type in IMAGE_TYPES, f"unsupported image type {media.media_type}")
    return media


def result(call_id, text, media=()):
    """These formats have no flag for failure, so the Engine begins the text with a word."""
    return Result(call_id, text.removeprefix("Error: "), text.startswith("Error: "), list(media))

"""Anthropic Messages."""

import re

from .frames import Frame, typed
from .request import (
    IMAGE_TYPES,
    Media,
    Result,
    check_strict_schema,
    require,
    require_known,
    require_match,
    subschemas,
)
from .script import HttpError

NEWLINE = "\n"
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


def key_of(headers):
    if headers.get("anthropic-version") == "2023-06-01":
        return headers.get("x-api-key")
    return headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")


def parse(request):
    body = request.body
    known = "max_tokens stream system tools tool_choice messages thinking output_config temperature"
    if on_vertex := re.search(r"/models/(.+):streamRawPredict$", request.path):
        require_known(body, f"anthropic_version {known}", "request")
        require("anthropic_version" in body, "anthropic_version is required")
    else:
        require_known(body, f"model {known}", "request")
        require("anthropic-version" in request.headers, "anthropic-version is required")
    request.model, request.max_tokens = on_vertex[1] if on_vertex else body["model"], body["max_tokens"]
    _parse_options(request)
    for tool in body.get("tools", []):
        require_match(r"[a-zA-Z0-9_-]{1,128}", tool["name"], "tool name")
        request.add_tool(tool["name"], tool["description"], tool["input_schema"])
        _note_breakpoint(request, tool)
    for block in _blocks(body.get("system", [])):
        request.add_system(_text(block))
        _note_breakpoint(request, block)
    for message in body["messages"]:
        require(message["role"] in ("user", "assistant"), "unknown role")
        require(message["content"], "messages must have non-empty content")
        blocks = _blocks(message["content"])
        require(blocks[-1]["type"] != "thinking", "the final block of a message cannot be thinking")
        thoughts = [index for index, block in enumerate(blocks) if block["type"] == "thinking"]
        for index, block in enumerate(blocks):
            # An empty block that the model itself wrote before its thinking is taken back.
            if block != {"type": "text", "text": ""} or index > max(thoughts, default=-1):
                _parse_block(request, message["role"], block, index)
            _note_breakpoint(request, block)
    require(len(request.breakpoints) <= 4, "at most 4 blocks may have cache_control")


def _parse_options(request):
    thinking, config = request.body.get("thinking"), request.body.get("output_config", {})
    request.thinking = thinking is not None and thinking["type"] != "disabled"
    request.effort = config.get("effort", (thinking or {}).get("budget_tokens"))
    request.temperature = request.body.get("temperature")
    request.forbids_calls = request.body.get("tool_choice") == {"type": "none"}
    if re.search(r"claude-[a-z]+-(5|4-[78])", request.model) or request.thinking:
        require(request.temperature in (None, 1), "`temperature` may only be set to 1")
    if re.search(r"claude-(sonnet|opus)-5-5", request.model):
        require(thinking is None or request.thinking, "thinking cannot be disabled")
    if "haiku-4-5" in request.model:
        require(
            "effort" not in config and (not thinking or thinking["type"] == "enabled"), "no adaptive thinking"
        )
    if thinking and thinking["type"] == "enabled":
        require(not re.match(r"claude-[a-z]+-(5|4-[78])", request.model), "budget_tokens is not supported")
        require(1024 <= thinking["budget_tokens"] < request.max_tokens, "budget_tokens is out of range")
    if "format" in config:
        request.output_schema = config["format"]["schema"]
        check_strict_schema(request.output_schema, "minimum maximum minLength maxLength maxItems", False)
        parts = list(subschemas(request.output_schema))
        optional = sum(len(set(part.get("properties", {})) - set(part.get("required", []))) for part in parts)
        unions = sum("anyOf" in part or isinstance(part.get("type"), list) for part in parts)
        require(optional <= 24 and unions <= 16, "Schema is too complex for compilation")


def _parse_block(request, role, block, index):
    match role, block["type"]:
        case _, "text":
            request.add_text(role, _text(block))
        case "user", "image" | "document":
            request.add_media(_media(block))
        case "assistant", "thinking":
            signature, _, signed_index = block["signature"].partition("@")
            request.check_signature(block["thinking"], signature)
            require(
                int(signed_index or 0) == index,
                "`thinking` blocks in the latest assistant message cannot be modified",
            )
            request.add_thinking(block["thinking"])
        case "assistant", "tool_use":
            require_match(r"[a-zA-Z0-9_-]+", block["id"], "tool_use id")
            require_match(r"[a-zA-Z0-9_-]{1,128}", block["name"], "tool name")
            request.add_call(block["id"], block["name"], block["input"])
        case "user", "tool_result":
            parts = _blocks(block["content"])
            text = "".join(_text(part) for part in parts if part["type"] == "text")
            media = [_media(part) for part in parts if part["type"] != "text"]
            request.add_result(Result(block["tool_use_id"], text, block.get("is_error", False), media))
        case _:
            require(False, f"a {block['type']} block in a message of the {role}")


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(block):
    require(block["text"].strip(), "text content blocks must contain non-whitespace text")
    return block["text"]


def _media(block):
    source = block["source"]
    allowed = {"image": IMAGE_TYPES, "document": {"application/pdf"}}[block["type"]]
    if source["type"] == "url":
        return Media(url=source["url"])
    require(source["media_type"] in allowed, f"unsupported media_type {source['media_type']}")
    return Media(source["media_type"], source["data"])


def _note_breakpoint(request, block):
    if "cache_control" in block:
        request.breakpoints.append(len(request.blocks) - 1)


def stream(request, reply):
    usage = {
        "input_tokens": reply.input_tokens - request.cached_tokens - request.cache_write_tokens,
        "cache_read_input_tokens": request.cached_tokens,
        "cache_creation_input_tokens": request.cache_write_tokens,
        "output_tokens": 1,
    }
    yield typed(
        "message_start", message={"role": "assistant", "model": request.model, "content": [], "usage": usage}
    )
    yield typed("ping")
    for index, (start, deltas) in enumerate(_content(request, reply)):
        yield typed("content_block_start", index=index, content_block=start)
        for delta in deltas:
            yield typed("content_block_delta", delta["type"] != "signature_delta", index=index, delta=delta)
        yield typed("content_block_stop", index=index)
    reason = {"pause": "pause_turn", None: "tool_use" if reply.calls else "end_turn"}.get(
        reply.stop, reply.stop
    )
    ending = {"stop_reason": reason, "stop_details": reply.stop_details}
    yield typed("message_delta", delta=ending, usage={"output_tokens": reply.output_tokens})
    yield typed("message_stop")


def _content(request, reply):
    if thoughts := reply.thinking_deltas:
        deltas = [{"type": "thinking_delta", "thinking": thought} for thought in thoughts]
        signature = {"type": "signature_delta", "signature": request.sign("".join(thoughts))}
        yield {"type": "thinking", "thinking": "", "signature": ""}, [*deltas, signature]
    if thought := reply.second_thinking:
        yield {"type": "text", "text": ""}, []
        signature = {"type": "signature_delta", "signature": f"{request.sign(thought)}@2"}
        yield {"type": "thinking", "thinking": thought, "signature": ""}, [signature]
    if reply.text_deltas:
        yield (
            {"type": "text", "text": ""},
            [{"type": "text_delta", "text": text} for text in reply.text_deltas],
        )
    for call in reply.calls:
        deltas = [{"type": "input_json_delta", "partial_json": part} for part in call.argument_deltas()]
        yield {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}, deltas


def error_body(status, message):
    return {"type": "error", "error": {"type": ERROR_TYPES.get(status, "api_error"), "message": message}}


def error_frame(status, message):
    return Frame(error_body(status, message), "error")


def overflow(request, window):
    if request.input_tokens > window:
        return HttpError(400, f"prompt is too long: {request.input_tokens} tokens > {window} maximum")

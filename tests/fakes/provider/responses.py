"""OpenAI Responses."""

import json

from . import openai
from .frames import typed
from .request import Media, require, require_known
from .script import HttpError

NEWLINE = "\n"
FIELDS = """model instructions input stream store max_output_tokens tools reasoning include text
    prompt_cache_key temperature tool_choice"""
key_of = openai.key_of
error_body = openai.error_body


def parse(request):
    body = request.body
    require_known(body, FIELDS, "request")
    require(body.get("store") is False, "store must be false")
    request.model, request.max_tokens = body["model"], body["max_output_tokens"]
    require(request.max_tokens >= 16, "max_output_tokens must be at least 16")
    openai.parse_options(request, body.get("reasoning", {}).get("effort"))
    if "text" in body:
        request.output_schema = openai.output_schema(body["text"]["format"])
    for tool in body.get("tools", []):
        require("strict" in tool, "strict must be set")
        openai.add_tool(request, tool)
    if "instructions" in body:
        request.add_system(body["instructions"])
    for item, following in zip(body["input"], [*body["input"][1:], {}], strict=True):
        _parse_item(request, item, following)


def _parse_item(request, item, following):
    match item.get("type", "message"):
        case "message":
            require("type" in item or item["role"] != "assistant", "Cannot determine type of 'item'")
            # vLLM checks against OpenAI's types, in which a list of output has an id and a status.
            is_typed = isinstance(item["content"], str) or {"id", "status"} <= set(item)
            require(is_typed or item["role"] != "assistant", "Input should be a valid string")
            for part in _parts(
                item["content"], "output_text" if item["role"] == "assistant" else "input_text"
            ):
                request.add_media(part) if isinstance(part, Media) else request.add_text(item["role"], part)
        case "reasoning":
            is_followed = (
                following.get("type") in ("function_call", "reasoning")
                or following.get("role") == "assistant"
            )
            require(is_followed, "reasoning was provided without its required following item")
            require(item.get("encrypted_content"), "reasoning item not found: store is false")
            text = "".join(part["text"] for part in item["summary"])
            request.check_signature(text, item["encrypted_content"])
            request.add_thinking(text)
        case "function_call":
            require(0 < len(item["call_id"]) <= 64, "call_id must have 1 to 64 characters")
            request.add_call(item["call_id"], openai.check_name(item["name"]), json.loads(item["arguments"]))
        case "function_call_output":
            parts = _parts(item["output"], "input_text")
            text = "".join(part for part in parts if isinstance(part, str))
            request.add_result(
                openai.result(item["call_id"], text, (part for part in parts if isinstance(part, Media)))
            )
        case other:
            require(False, f"unknown item {other}")


def _parts(content, text_type):
    readers = {
        text_type: lambda part: part["text"],
        "input_image": lambda part: openai.image(part["image_url"]),
        "input_file": lambda part: Media.from_url(part.get("file_url") or part["file_data"]),
    }
    return [content] if isinstance(content, str) else [readers[part["type"]](part) for part in content]


def stream(request, reply):
    yield typed("response.created", response={"status": "in_progress", "error": None, "output": []})
    output = []
    for index, (added, event, deltas, done) in enumerate(_items(request, reply)):
        yield typed("response.output_item.added", output_index=index, item=added)
        for delta in deltas:
            yield typed(f"response.{event}.delta", True, output_index=index, delta=delta)
        output.append(added | done)
        yield typed("response.output_item.done", output_index=index, item=output[-1])
    usage = {
        "input_tokens": reply.input_tokens,
        "input_tokens_details": {"cached_tokens": request.cached_tokens},
        "output_tokens": reply.output_tokens,
    }
    reason = {"max_tokens": "max_output_tokens", "refusal": "content_filter"}.get(reply.stop)
    status = "incomplete" if reason else "completed"
    details = {"reason": reason} if reason else None
    yield typed(
        f"response.{status}",
        response={"status": status, "incomplete_details": details, "output": output, "usage": usage},
    )


def _items(request, reply):
    if text := "".join(reply.thinking_deltas):
        added = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "partial"}
        done = {"summary": [{"type": "summary_text", "text": text}], "encrypted_content": request.sign(text)}
        yield added, "reasoning_summary_text", reply.thinking_deltas, done
    if text := "".join(reply.text_deltas):
        added = {
            "type": "message",
            "role": "assistant",
            "phase": "commentary" if reply.calls else "final_answer",
        }
        yield added, "output_text", reply.text_deltas, {"content": [{"type": "output_text", "text": text}]}
    for call in reply.calls:
        added = {"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id, "name": call.name}
        deltas = call.argument_deltas()
        yield added, "function_call_arguments", deltas, {"arguments": "".join(deltas)}


def error_frame(status, message):
    return typed("error", **error_body(status, message))


def overflow(request, window):
    if request.input_tokens > window:
        message = "Your input exceeds the context window of this model."
        return HttpError(400, body=error_body(400, message, "context_length_exceeded"))

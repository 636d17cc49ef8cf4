"""Chat Completions, with OpenRouter's signed reasoning, or DeepSeek's for a model of that name."""

import json

from . import openai
from .frames import Frame
from .request import Media, require, require_known
from .script import HttpError

NEWLINE = "\n"
key_of = openai.key_of
error_body = openai.error_body


def parse(request):
    body = request.body
    known = """model messages stream stream_options max_tokens max_completion_tokens reasoning_effort tools
        response_format temperature tool_choice"""
    require_known(body, known, "request")
    require(body.get("tools") != [], "tools must not be empty")
    request.model = body["model"]
    request.max_tokens = body.get("max_tokens") or body["max_completion_tokens"]
    openai.parse_options(request, body.get("reasoning_effort"))
    if "response_format" in body:
        request.output_schema = openai.output_schema(body["response_format"]["json_schema"])
    for tool in body.get("tools", []):
        openai.add_tool(request, tool["function"])
    previous = None
    for message in body["messages"]:
        role = message["role"]
        require(role != previous or role == "tool", "conversation roles must alternate")
        require(role != "system" or previous is None, "the system message must come first")
        PARSERS[role](request, message)
        if isinstance(message.get("content"), list) and "cache_control" in message["content"][-1]:
            require("claude" in request.model, "unknown field cache_control")
            request.breakpoints.append(len(request.blocks) - 1)
        previous = role
    require(len(request.breakpoints) <= 4, "at most 4 blocks may have cache_control")


def _parse_user(request, message):
    content = message["content"]
    require(content, "a user message must have content")
    for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        value = part[part["type"]]
        match part["type"]:
            case "text":
                request.add_text("user", value)
            case "image_url":
                request.add_media(openai.image(value["url"]))
            case "file":
                request.add_media(Media.from_url(value["file_data"]))
            case "input_audio":
                request.add_media(Media(f"audio/{value['format']}", value["data"]))
            case other:
                require(False, f"unknown part {other}")


def _parse_assistant(request, message):
    require(
        message.get("content") or message.get("tool_calls"), "an assistant message needs content or calls"
    )
    require(message.get("tool_calls") != [], "tool_calls must not be empty")
    if _is_deepseek(request):
        require("reasoning_content" in message, "reasoning_content must be passed back")
    if message.get("reasoning_content"):
        request.add_thinking(message["reasoning_content"])
    for detail in message.get("reasoning_details", []):
        request.check_signature(detail["text"], detail["signature"])
        request.add_thinking(detail["text"])
    if message.get("content"):
        request.add_text("assistant", message["content"])
    for call in message.get("tool_calls", []):
        require(0 < len(call["id"]) <= 40, f"call id {call['id']!r} must have 1 to 40 characters")
        function = call["function"]
        request.add_call(call["id"], openai.check_name(function["name"]), json.loads(function["arguments"]))


def _text_of(message):
    content = message["content"]
    if isinstance(content, str):
        return content
    require(all(part["type"] == "text" for part in content), f"a {message['role']} message holds only text")
    return "".join(part["text"] for part in content)


def _parse_tool(request, message):
    request.add_result(openai.result(message["tool_call_id"], _text_of(message)))


PARSERS = {
    "system": lambda request, message: request.add_system(_text_of(message)),
    "user": _parse_user,
    "assistant": _parse_assistant,
    "tool": _parse_tool,
}


def _is_deepseek(request):
    return request.model.startswith("deepseek")


def stream(request, reply):
    def chunk(is_delta=True, finish=None, **delta):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return Frame(
            {"object": "chat.completion.chunk", "model": request.model, "choices": [choice]}, "", is_delta
        )

    yield chunk(False, role="assistant", content="")
    detail = {"type": "reasoning.text", "index": 0}
    for thought in reply.thinking_deltas:
        if _is_deepseek(request):
            yield chunk(reasoning_content=thought)
        else:
            yield chunk(reasoning=thought, reasoning_details=[{**detail, "text": thought}])
    if reply.thinking_deltas and not _is_deepseek(request):
        yield chunk(
            False, reasoning_details=[{**detail, "signature": request.sign("".join(reply.thinking_deltas))}]
        )
    for text in reply.text_deltas:
        yield chunk(content=text)
    for index, call in enumerate(reply.calls):
        function = {"name": call.name, "arguments": ""}
        yield chunk(
            False, tool_calls=[{"index": index, "id": call.id, "type": "function", "function": function}]
        )
        for part in call.argument_deltas():
            yield chunk(tool_calls=[{"index": index, "function": {"arguments": part}}])
    reasons = {"max_tokens": "length", "refusal": "content_filter"}
    yield chunk(False, reasons.get(reply.stop, "tool_calls" if reply.calls else "stop"))
    if request.body.get("stream_options", {}).get("include_usage"):
        usage = {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "prompt_tokens_details": {"cached_tokens": request.cached_tokens},
        }
        yield Frame({"choices": [], "usage": usage})
    yield Frame("[DONE]")


def error_frame(status, message):
    return Frame(error_body(status, message))


def overflow(request, window):
    requested = request.input_tokens + request.max_tokens
    if requested > window:
        return HttpError(
            400,
            f"This model's maximum context length is {window} tokens. "
            f"However, you requested {requested} tokens.",
        )

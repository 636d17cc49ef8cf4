"""Gemini's streamGenerateContent."""

import re

from .frames import Frame
from .request import Media, Result, require, require_known, require_match, subschemas
from .script import HttpError

NEWLINE = "\r\n"
SCHEMA_KEYWORDS = """$id $defs $ref $anchor type format title description enum items prefixItems
    minItems maxItems minimum maximum anyOf oneOf properties additionalProperties required"""
STATUSES = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}


def key_of(headers):
    return headers.get("x-goog-api-key") or headers.get("authorization", "").removeprefix("Bearer ")


def parse(request):
    body, config = request.body, request.body["generationConfig"]
    require_known(
        body, "contents systemInstruction tools toolConfig generationConfig continuationToken", "request"
    )
    request.model = re.search(r"/models/(.+):streamGenerateContent\?alt=sse$", request.path)[1]
    request.max_tokens = config["maxOutputTokens"]
    thinking = config.get("thinkingConfig", {})
    request.effort = thinking.get("thinkingBudget", thinking.get("thinkingLevel", "").lower() or None)
    request.thinking = bool(request.effort)
    request.temperature = config.get("temperature")
    request.forbids_calls = body.get("toolConfig") == {"functionCallingConfig": {"mode": "NONE"}}
    if request.model.startswith("gemini-3.8"):
        require(request.effort in (None, "low", "medium", "high"), "this thinking level is not supported")
    wrong_option = "thinkingLevel" if _is_old(request) else "thinkingBudget"
    require(wrong_option not in thinking, f"{wrong_option} is not supported")
    if "responseJsonSchema" in config:
        request.output_schema = _checked(config["responseJsonSchema"])
    for group in body.get("tools", []):
        for tool in group["functionDeclarations"]:
            require_match(r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}", tool["name"], "function name")
            request.add_tool(tool["name"], tool["description"], _checked(tool["parametersJsonSchema"]))
    for part in body.get("systemInstruction", {}).get("parts", []):
        request.add_system(part["text"])
    previous = None
    for content in body["contents"]:
        require(content["role"] != previous, "turns must alternate")
        require(content["parts"], "contents.parts must not be empty")
        previous = content["role"]
        for part in content["parts"]:
            {"user": _parse_user_part, "model": _parse_model_part}[previous](request, part)


def _is_old(request):
    return request.model.startswith("gemini-2")


def _checked(schema):
    for part in subschemas(schema):
        require_known(part, SCHEMA_KEYWORDS, "schema")
        require("$ref" not in part or all(key.startswith("$") for key in part), "$ref must stand alone")
    return schema


def _parse_user_part(request, part):
    if response := part.get("functionResponse"):
        outcome = response["response"]
        require(isinstance(outcome, dict), "response must be an object")
        request.turn("user")
        names = {call.id: call.name for message in request.messages[-2:] for call in message.calls}
        require(
            names.get(response["id"]) == response["name"], f"no call matches the response {response['id']}"
        )
        request.add_result(
            Result(response["id"], outcome.get("error") or outcome["output"], "error" in outcome)
        )
    elif data := part.get("inlineData"):
        request.add_media(Media(data["mimeType"], data["data"]))
    elif file := part.get("fileData"):
        request.add_media(Media(file.get("mimeType", ""), url=file["fileUri"]))
    else:
        require(part["text"], "a part must have data")
        request.add_text("user", part["text"])


def _parse_model_part(request, part):
    signature = part.get("thoughtSignature")
    if signature and signature != "skip_thought_signature_validator":
        request.check_signature("", signature)
    if call := part.get("functionCall"):
        is_exempt = request.turn("assistant").calls or _is_old(request)
        require(signature or is_exempt, "Function call is missing a thought_signature")
        request.add_call(call["id"], call["name"], call["args"])
    elif part.get("thought"):
        request.add_thinking(part["text"])
    else:
        require(part["text"] or signature, "a part must have data")
        request.add_text("assistant", part["text"])


def stream(request, reply):
    def chunk(part, is_delta=True, **candidate):
        return Frame(
            {"candidates": [{"content": {"role": "model", "parts": [part]}, **candidate}]}, "", is_delta
        )

    signed = {"thoughtSignature": request.sign("")}
    for thought in reply.thinking_deltas:
        yield chunk({"text": thought, "thought": True})
    for text in reply.text_deltas:
        yield chunk({"text": text})
    for index, call in enumerate(reply.calls):
        function = {"id": call.id, "name": call.name, "args": call.input}
        yield chunk({"functionCall": function} | (signed if index == 0 else {}))
    reason = {"max_tokens": "MAX_TOKENS", "refusal": "SAFETY"}.get(reply.stop, "STOP")
    last = chunk(
        {"text": ""} | (signed if reply.thinking_deltas and not reply.calls else {}),
        False,
        finishReason=reason,
    )
    last.data["usageMetadata"] = {
        "promptTokenCount": reply.input_tokens,
        "cachedContentTokenCount": request.cached_tokens,
        "candidatesTokenCount": reply.output_tokens,
    }
    yield last


def error_body(status, message):
    code = 503 if status == 529 else status
    return {"error": {"code": code, "message": message, "status": STATUSES.get(code, "INTERNAL")}}


def error_frame(status, message):
    return Frame(error_body(status, message))


def overflow(request, window):
    if request.input_tokens > window:
        return HttpError(
            400,
            f"The input token count ({request.input_tokens}) exceeds "
            f"the maximum number of tokens allowed ({window}).",
        )

"""A request as tests see it, the same for every wire format, and the checks that all formats share."""

import json
import re
import time
from dataclasses import dataclass, field

from .script import Call

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_MEDIA = 256
# The local time that the Engine adds to each of the user's messages.
TIME_STAMP = r"(?:^|\n\n)\[Sent ([^]]*)\]"
IMAGE_TYPES = {"image/jpeg", "image/png", "image/gif", "image/webp"}


class Refusal(Exception):
    """A real provider would answer this request with an error."""

    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def require(condition, message):
    if not condition:
        raise Refusal(message)


def require_match(pattern, text, what):
    require(re.fullmatch(pattern, text), f"{what} {text!r} does not match {pattern}")


def require_known(fields, known, where):
    unknown = set(fields) - set(known.split())
    require(not unknown, f"{where}: unknown fields {sorted(unknown)}")


def count_tokens(text):
    return -(-len(text) // CHARACTERS_PER_TOKEN)


@dataclass(frozen=True)
class Media:
    media_type: str = ""
    data: str = ""
    url: str = ""

    @staticmethod
    def from_url(url):
        inline = re.fullmatch(r"data:([^;]*);base64,(.*)", url)
        return Media(inline[1], inline[2]) if inline else Media(url=url)


@dataclass
class Result:
    call_id: str
    text: str
    is_error: bool = False
    media: list[Media] = field(default_factory=list)


@dataclass
class Tool:
    name: str
    description: str
    schema: dict


@dataclass
class Message:
    """One side's whole turn. Results are part of the user's."""

    role: str
    # Without the time stamps, which are in `times`.
    texts: list[str] = field(default_factory=list)
    times: list[str] = field(default_factory=list)
    thinking: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    media: list[Media] = field(default_factory=list)
    # Identifies all that came before it.
    prefix: int = 0

    @property
    def text(self):
        return "\n\n".join(self.texts)


@dataclass(repr=False)
class Request:
    # "anthropic", "responses", "chat" or "gemini".
    wire: str
    path: str
    headers: dict
    raw: bytes
    body: dict = field(default_factory=dict)
    model: str = ""
    system: str = ""
    tools: list[Tool] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    max_tokens: int = 0
    thinking: bool = False
    # The level, in lower case, or the budget in tokens.
    effort: str | int | None = None
    temperature: float | None = None
    forbids_calls: bool = False
    # For a request with an AWS signature: its region and service.
    aws_scope: tuple | None = None
    output_schema: dict | None = None
    # The content block by block, without cache markers: compare these to check that a prefix is stable.
    blocks: list[tuple] = field(default_factory=list)
    # For each block, the hash and the token count of everything up to its end.
    prefixes: list[tuple[int, int]] = field(default_factory=list)
    breakpoints: list[int] = field(default_factory=list)
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    received_at: float = field(default_factory=time.monotonic)

    def __repr__(self):
        return f"<{self.wire} request to {self.model} ending in {self.messages[-1:]}>"

    @property
    def input_tokens(self):
        return self.prefixes[-1][1] if self.prefixes else 0

    @property
    def may_call(self):
        return bool(self.tools) and not self.forbids_calls

    @property
    def tool_names(self):
        return [tool.name for tool in self.tools]

    @property
    def deferred_names(self):
        """The tools that `use_tool` describes in a line each."""
        descriptions = "".join(tool.description for tool in self.tools if tool.name == "use_tool")
        return re.findall(r"^(\w+)\(", descriptions, re.MULTILINE)

    @property
    def known_names(self):
        return {*self.tool_names, *self.deferred_names}

    @property
    def calls(self):
        return [call for message in self.messages for call in message.calls]

    @property
    def results(self):
        return [result for message in self.messages for result in message.results]

    @property
    def media(self):
        return [block[-1] for block in self.blocks if block[0] == "media"]

    @property
    def text(self):
        """Everything that the model can read, for `in`."""
        return "\n".join(part for block in self.blocks for part in block[1:] if isinstance(part, str))

    def sign(self, text, prefix=None):
        """The signature of reasoning that follows `prefix`, by default this whole request."""
        return f"sig{hash((self.prefixes[-1][0] if prefix is None else prefix, text)) % 2**64:016x}"

    def add_tool(self, name, description, schema):
        require(name not in self.tool_names, f"tool names must be unique: {name}")
        require(schema.get("type") == "object", f"{name}: the schema's root must be an object")
        require(not {"oneOf", "anyOf", "allOf"} & set(schema), f"{name}: a combinator at the schema's root")
        self.tools.append(Tool(name, description, schema))
        self._add("tool", name, description, json.dumps(schema))

    def add_system(self, text):
        self.system += text
        self._add("system", text)

    def add_text(self, role, text):
        turn = self.turn(role)
        turn.times += re.findall(TIME_STAMP, text)
        if rest := re.sub(TIME_STAMP, "", text):
            turn.texts.append(rest)
        self._add(role, text)

    def add_media(self, media):
        self.turn("user").media.append(media)
        self._add_media(media)

    def add_thinking(self, text):
        self.turn("assistant").thinking.append(text)
        self._add("thinking", text)

    def check_signature(self, text, signature):
        valid = signature == self.sign(text, self.turn("assistant").prefix)
        require(valid, "Invalid `signature`: the reasoning is bound to a different conversation")

    def add_call(self, call_id, name, arguments):
        require(isinstance(arguments, dict), f"the arguments of {call_id} must be an object")
        self.turn("assistant").calls.append(Call(name, arguments, call_id))
        self._add("call", call_id, name, json.dumps(arguments))

    def add_result(self, result):
        turn = self.turn("user")
        require(not turn.texts and not turn.media, f"the result of {result.call_id} follows other content")
        turn.results.append(result)
        self._add("result", result.call_id, result.text)
        for media in result.media:
            self._add_media(media)

    def turn(self, role):
        if not self.messages or self.messages[-1].role != role:
            self.messages.append(Message(role, prefix=self.prefixes[-1][0] if self.prefixes else 0))
        return self.messages[-1]

    def check_history(self):
        require(self.messages and self.messages[0].role == "user", "the first message must be the user's")
        require(self.messages[-1].role == "user", "the last message must be the user's")
        awaited = []
        for message in self.messages:
            answered = [result.call_id for result in message.results]
            require(
                sorted(answered) == sorted(awaited), f"calls {awaited} are followed by results {answered}"
            )
            awaited = [call.id for call in message.calls]
        ids = [call.id for call in self.calls]
        require(len(set(ids)) == len(ids), "call ids must be unique")

    def _add_media(self, media):
        require(media.data or media.url, "empty media")
        self._add("media", media)

    def _add(self, *block):
        digest, tokens = self.prefixes[-1] if self.prefixes else (hash(self.model), 0)
        size = TOKENS_PER_MEDIA if block[0] == "media" else count_tokens("".join(block[1:]))
        self.blocks.append(block)
        self.prefixes.append((hash((digest, block)), tokens + size))


def subschemas(schema):
    """A schema and all those within it."""
    if not isinstance(schema, dict):
        return
    yield schema
    children = [schema.get("items"), schema.get("additionalProperties")]
    for keyword in ("properties", "$defs", "definitions", "patternProperties"):
        children += schema.get(keyword, {}).values()
    for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
        children += schema.get(keyword, [])
    for child in children:
        yield from subschemas(child)


def check_strict_schema(schema, refused_keywords, all_required):
    for part in subschemas(schema):
        require(not set(refused_keywords.split()) & set(part), f"unsupported keyword in {part}")
        if part.get("type") == "object":
            require(part.get("additionalProperties") is False, "additionalProperties must be false")
            complete = set(part.get("required", [])) == set(part.get("properties", {}))
            require(complete or not all_required, "every property must be required")

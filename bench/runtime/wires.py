"""The frames of a streamed reply, in the wire format of each contender."""

import json
import re
from typing import Any, Protocol

WORD = "word "
Frames = list[bytes]


class Wire(Protocol):
    def text(self, words: int) -> Frames: ...

    def command(self, call_id: str, command: str, request: bytes) -> Frames: ...


def typed(kind: str, **members: Any) -> bytes:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **members})}\n\n".encode()


class ChatCompletions:
    def text(self, words: int) -> Frames:
        return [self._chunk({"content": WORD})] * words + self._end("stop")

    def command(self, call_id: str, command: str, request: bytes) -> Frames:
        """The Engine and ZeroClaw both speak this format."""
        name = "bash" if b'"name":"bash"' in request else "shell"
        return self.call(call_id, name, {"command": command})

    def call(self, call_id: str, name: str, arguments: dict[str, Any], after_words: int = 0) -> Frames:
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": call_id, "type": "function", "function": function}
        delta = {"content": WORD * after_words, "tool_calls": [call]}
        return [self._chunk(delta), *self._end("tool_calls")]

    def _chunk(self, delta: dict[str, Any], finish_reason: str | None = None) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        chunk = {
            "id": "c",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": "m",
            "choices": [choice],
        }
        return f"data: {json.dumps(chunk)}\n\n".encode()

    def _end(self, reason: str) -> Frames:
        return [self._chunk({}, reason), b"data: [DONE]\n\n"]


class Responses:
    def text(self, words: int) -> Frames:
        item = {"type": "message", "id": "msg_1", "role": "assistant", "content": []}
        delta = typed(
            "response.output_text.delta", item_id="msg_1", output_index=0, content_index=0, delta=WORD
        )
        whole = item | {"content": [{"type": "output_text", "text": WORD * words}]}
        return self._reply(item, [delta] * words, whole)

    def command(self, call_id: str, command: str, request: bytes) -> Frames:
        """Codex's shell tool has had several names."""
        found = re.search(rb'"name":"(exec_command|shell_command)"', request)
        if not found:
            raise RuntimeError("Codex offers no shell tool that the benchmark knows")
        name = found[1].decode()
        arguments = json.dumps({"cmd" if name == "exec_command" else "command": command})
        item = {"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}
        return self._reply(item, [], item)

    def _reply(self, added: dict[str, Any], deltas: Frames, done: dict[str, Any]) -> Frames:
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        return [
            typed("response.created", response={"id": "resp_1"}),
            typed("response.output_item.added", output_index=0, item=added),
            *deltas,
            typed("response.output_item.done", output_index=0, item=done),
            typed("response.completed", response={"id": "resp_1", "status": "completed", "usage": usage}),
        ]


class Messages:
    def __init__(self) -> None:
        self._replies = 0

    def text(self, words: int) -> Frames:
        delta = typed("content_block_delta", index=0, delta={"type": "text_delta", "text": WORD})
        return self._reply({"type": "text", "text": ""}, [delta] * words, "end_turn")

    def command(self, call_id: str, command: str, request: bytes) -> Frames:
        arguments = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
        block = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {}}
        return self._reply(block, [typed("content_block_delta", index=0, delta=arguments)], "tool_use")

    def _reply(self, block: dict[str, Any], deltas: Frames, stop_reason: str) -> Frames:
        self._replies += 1
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{self._replies}", "type": "message", "role": "assistant", "model": "m"}
        return [
            typed("message_start", message=message | {"content": [], "usage": usage}),
            typed("content_block_start", index=0, content_block=block),
            *deltas,
            typed("content_block_stop", index=0),
            typed("message_delta", delta={"stop_reason": stop_reason}, usage=usage),
            typed("message_stop"),
        ]

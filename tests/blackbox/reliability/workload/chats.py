"""Chat front ends, which post their message again when a connection breaks. That starts no new turn."""

import json

import httpx

from blackbox.reliability.workload.client import Client, texts_of


class Chat(Client):
    """A protocol says how to post a message or an answer, and how to read the chunks of a response."""

    def step(self):
        text = f"Request {self.number}."
        chunks = self.persist(lambda: self.converse(text))
        self.accepted.setdefault(self.task, []).append(text)
        messages = self.get(f"/tasks/{self.task}")["messages"]
        assert texts_of(messages, "user") == self.accepted[self.task]
        if not self.has_failed(chunks):
            deltas = [chunk for chunk in chunks if chunk["type"] == self.delta_type]
            last = [delta["delta"] for delta in deltas if delta[self.text_id] == deltas[-1][self.text_id]]
            assert "".join(last) == texts_of(messages, "assistant")[-1]

    def converse(self, text):
        chunks = self.read(self.message_post(text))
        while approval := self.approval_post(text, chunks):
            self.campaign.invite_kill()
            chunks = self.read(approval)
        return chunks

    def read(self, body):
        chunks = []
        try:
            with self.http.stream("POST", self.path, json=body) as response:
                assert response.status_code == 200, response.read()
                for line in response.iter_lines():
                    if line.startswith("data: {"):
                        chunks.append(json.loads(line.removeprefix("data: ")))
        except httpx.TransportError:
            if not chunks or chunks[-1]["type"] not in self.end_types:
                self.counts["posts sent again"] += bool(chunks)
                raise
        return chunks

    def work(self, token):
        return self.risky_effect(token)

    def check(self, effects):
        for task, messages in self.accepted.items():
            self.seen[task] = events = self.engine.replay(task).finish()
            assert events.phases.count("started") == len(messages)
            assert {event["details"].get("reason") for event in events.of("error")} <= {"resume_limit"}
        super().check(effects)


class AiSdk(Chat):
    path = "/ai-sdk/chat"
    delta_type, text_id, end_types = "text-delta", "id", ("finish", "error")

    def message_post(self, text, *replies):
        message = {"id": f"user-{self.number}", "role": "user", "parts": [{"type": "text", "text": text}]}
        return {
            "id": self.task,
            "messages": [message, *replies],
            "trigger": "submit-message",
            **self.settings,
        }

    def approval_post(self, text, chunks):
        asking = [chunk for chunk in chunks if chunk["type"] == "tool-approval-request"]
        ended = [chunk["toolCallId"] for chunk in chunks if chunk["type"].startswith("tool-output")]
        if not asking or asking[-1]["toolCallId"] in ended or self.has_failed(chunks):
            return None
        part = {
            "type": "tool-bash",
            "toolCallId": asking[-1]["toolCallId"],
            "state": "approval-responded",
            "approval": {"id": asking[-1]["approvalId"], "approved": True},
        }
        reply = {"id": chunks[0]["messageId"], "role": "assistant", "parts": [{"type": "step-start"}, part]}
        return self.message_post(text, reply)

    def has_failed(self, chunks):
        return any(chunk["type"] == "error" for chunk in chunks)


class AgUi(Chat):
    path = "/ag-ui"
    delta_type, text_id, end_types = "TEXT_MESSAGE_CONTENT", "messageId", ("RUN_FINISHED", "RUN_ERROR")

    def message_post(self, text):
        message = {"id": f"user-{self.number}", "role": "user", "content": text}
        return {"threadId": self.task, "runId": "run", "messages": [message], "forwardedProps": self.settings}

    def approval_post(self, text, chunks):
        if self.has_failed(chunks) or chunks[-1]["outcome"]["type"] != "interrupt":
            return None
        [interrupt] = chunks[-1]["outcome"]["interrupts"]
        resume = {"interruptId": interrupt["id"], "status": "resolved", "payload": {"approved": True}}
        return self.message_post(text) | {"resume": [resume]}

    def has_failed(self, chunks):
        return chunks[-1]["type"] == "RUN_ERROR"

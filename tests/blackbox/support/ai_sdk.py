"""A chat held through the AI SDK's own client, which also verifies each chunk and the messages it builds."""

import json
import uuid

from blackbox.support.engine import KEY


def ui_message(role, text, message_id=None):
    return {"id": message_id or str(uuid.uuid4()), "role": role, "parts": [{"type": "text", "text": text}]}


def summary_of(part):
    """A text's text, or a call's tool and state."""
    if part["type"].startswith("tool-"):
        return f"{part['type'].removeprefix('tool-')}: {part['state']}"
    return part.get("text", part["type"])


class Chat:
    def __init__(self, client, engine, chat_id=None, messages=(), key=KEY):
        self.client, self.engine, self.key = client, engine, key
        self.id = chat_id or str(uuid.uuid4())
        self.attempt("open", list(messages))

    def begin(self, action, argument=None, **options):
        """Calls a method of the SDK's chat. `body` adds to each post, and `results` answers tools by name."""
        order = {
            "url": self.engine.url,
            "key": self.key,
            "id": self.id,
            "action": action,
            "argument": argument,
        }
        print(json.dumps(order | options), file=self.client.stdin, flush=True)

    def wait(self):
        self.report = json.loads(self.client.stdout.readline())
        self.messages = self.report["messages"]
        assert "invalid" not in self.report, self.report["invalid"]
        for chunk in self.report["chunks"]:
            self.engine.description.checked_ai_sdk_chunk(chunk)
        return self

    def attempt(self, action, argument=None, **options):
        self.begin(action, argument, **options)
        return self.wait()

    def do(self, action, argument=None, **options):
        self.attempt(action, argument, **options)
        assert (self.report["status"], self.report.get("error")) == ("ready", None)
        return self

    def send(self, text, **options):
        return self.do("sendMessage", {"text": text}, **options)

    def approve(self, approved=True, reason=None, **options):
        [asking] = [call for call in self.calls if call["state"] == "approval-requested"]
        answer = {"id": asking["approval"]["id"], "approved": approved} | (
            {"reason": reason} if reason else {}
        )
        return self.do("addToolApprovalResponse", answer, **options)

    def history(self):
        path, headers = f"/ai-sdk/chat/{self.id}/messages", {"X-Engine-Key": self.key}
        return self.engine.http.get(path, headers=headers).raise_for_status().json()

    def reload(self):
        """What a page does when it is loaded again, short of resuming."""
        return self.attempt("open", self.history())

    def post_again(self, request):
        """Repeats a post, as a client's retry would, and returns the chunks."""
        lines = (
            self.engine.http.post("/ai-sdk/chat", json=request["body"]).raise_for_status().text.splitlines()
        )
        data = [line.removeprefix("data: ") for line in lines if line.startswith("data: ")]
        assert data[-1] == "[DONE]"
        return [json.loads(chunk) for chunk in data[:-1]]

    def chunks(self, kind):
        return [chunk for chunk in self.report["chunks"] if chunk["type"] == kind]

    @property
    def calls(self):
        return [part for part in self.messages[-1]["parts"] if part["type"].startswith("tool-")]

    @property
    def shown(self):
        """A list for each message, of what its parts show."""
        return [
            [summary_of(part) for part in message["parts"] if part["type"] != "step-start"]
            for message in self.messages
        ]

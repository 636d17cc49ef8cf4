"""A conversation held through @ag-ui/client, which also verifies the shape and the order of the events."""

import json
import uuid

from blackbox.support.engine import KEY


def user(content):
    return {"id": str(uuid.uuid4()), "role": "user", "content": content}


def tool_message(call_id, content, **members):
    return {"id": str(uuid.uuid4()), "role": "tool", "toolCallId": call_id, "content": content, **members}


def resolved(interrupt, **payload):
    return [{"interruptId": interrupt["id"], "status": "resolved", "payload": payload}]


class Run(list):
    def of(self, kind):
        return [event for event in self if event["type"] == kind]

    @property
    def types(self):
        return [event["type"] for event in self if event["type"] != "CUSTOM"]

    @property
    def outcome(self):
        assert self[-1]["type"] == "RUN_FINISHED", self[-1]
        return self[-1]["outcome"]

    @property
    def interrupt(self):
        [interrupt] = self.outcome["interrupts"]
        return interrupt

    def succeeded(self):
        assert self.outcome == {"type": "success"}
        return self


class Thread:
    def __init__(self, client, engine, thread_id=None, key=KEY):
        self.client = client
        self.engine = engine
        self.id = thread_id or str(uuid.uuid4())
        self.key = key
        self.messages = []

    def attempt(self, *messages, abort_at=None, keep=None, **parameters):
        """Adds the messages to the client's own, or to its first `keep`, runs, and returns its report."""
        order = {"url": f"{self.engine.url}/ag-ui", "key": self.key, "threadId": self.id}
        order |= {"messages": messages, "abortAt": abort_at, "keep": keep, "parameters": parameters}
        print(json.dumps(order), file=self.client.stdin)
        self.client.stdin.flush()
        report = json.loads(self.client.stdout.readline())
        self.messages = report["messages"]
        return report

    def run(self, *messages, **parameters):
        report = self.attempt(*messages, **parameters)
        assert (report["failure"], report["warnings"]) == (None, [])
        return Run(map(self.engine.description.checked_ag_ui_event, report["events"]))

    def reload(self, **parameters):
        """Runs with nothing but the thread's id, as a page does when it is loaded again."""
        return self.run(keep=0, **parameters)

    @property
    def shown(self):
        """Each message that the client holds: its role, and its text or else its first call's tool."""
        return [
            (
                each["role"],
                each.get("content") or each.get("toolCalls", [{}])[0].get("function", {}).get("name"),
            )
            for each in self.messages
        ]

"""Random histories whose every secret is known, so that a test can say what an erasure must leave.

All messages share everyday words, which makes them recall one another. Each sentence of the user has a secret
of its own, and the model repeats some of those that it is shown. All that the model says also has a remark
that nothing repeats.
"""

import itertools
import random
import re
from dataclasses import dataclass, field

from blackbox.support import memory
from blackbox.support.replies import call
from fakes.provider import Reply

NOUNS = ["dog", "boat", "band", "street", "bank", "doctor", "school", "garden"]
# A short request keeps a history cheap.
AGENT = {
    "system_prompt": "Help.",
    "tools": ["knowledge_write", "memory_search", "working_memory_write", "delegate", "read_file"],
}
SECRET = re.compile(r"zq\d+x")
QUOTABLE = re.compile(rf"My \w+ is called {SECRET.pattern}")


@dataclass
class Request:
    """A message of the user, and all that was said in answer to it on any branch."""

    id: str
    secrets: list[str]
    message_ids: set[str] = field(default_factory=set)
    remarks: list[str] = field(default_factory=list)
    # Those that it replaced by edits.
    earlier_versions: list["Request"] = field(default_factory=list)


class History:
    def __init__(self, engine, fake, seed):
        self.engine, self.fake, self.seed = engine, fake, seed
        self.random = random.Random(seed)
        self.numbers = itertools.count(1)
        self.requests = {}
        # By task, the ids of its messages on every branch.
        self.held = {}
        # By task, the secrets that the model has said there.
        self.said = {}
        # By id, every item, even those that an edit has set aside since.
        self.items = {}
        self.steps_taken = set()

    def run(self):
        self.new_task()
        steps = [self.new_task, self.go_on, self.fork, self.edit, self.retry, self.write_file, self.restart]
        for step in self.random.choices(steps, [6, 6, 4, 2, 1, 2, 0.3], k=self.random.randint(3, 7)):
            self.steps_taken.add(step.__name__)
            step()
        self.note_items()
        return self

    def note_items(self):
        bundle = memory.export(self.engine)
        self.items |= {item["id"]: item for item in bundle["episodes"] + bundle["knowledge"]}

    def clean_up(self):
        for task_id in self.held:
            self.engine.http.delete(f"/tasks/{task_id}")
        for file in self.engine.workspace.iterdir():
            file.unlink()
        self.fake.requests.clear()

    def any_task(self):
        return self.random.choice(list(self.held))

    def messages(self, task_id, role=None):
        return [
            message["id"]
            for message in self.engine.task(task_id)["messages"]
            if role in (None, message["role"])
        ]

    def new_task_id(self):
        task_id = f"task-{self.seed}-{next(self.numbers)}"
        self.held[task_id], self.said[task_id] = set(), set()
        return task_id

    def new_task(self):
        self.turn(self.new_task_id())

    def go_on(self):
        self.turn(self.any_task())

    def edit(self):
        self.note_items()
        task_id = self.any_task()
        old = self.requests[self.random.choice(self.messages(task_id, "user"))]
        new = self.turn(task_id, edit_message_id=old.id)
        new.earlier_versions = [
            version for version in (*old.earlier_versions, old) if version.id in self.held[task_id]
        ]

    def retry(self):
        task_id = self.any_task()
        request = self.requests[self.random.choice(self.messages(task_id, "user"))]
        self.answer(task_id, "", request, [], retry_message_id=request.id)

    def fork(self):
        source = self.any_task()
        messages = self.engine.task(source)["messages"]
        # A fork that ends inside a tool round gets results that no turn wrote.
        ends = [message["id"] for message in messages if message["content"][-1]["type"] == "text"]
        task_id = self.new_task_id()
        body = {"new_task_id": task_id, "message_id": self.random.choice(ends)}
        self.engine.http.post(f"/tasks/{source}/fork", json=body).raise_for_status()
        copy = self.engine.task(task_id)["messages"]
        self.held[task_id] = {message["id"] for message in copy}
        self.said[task_id] = set(
            SECRET.findall(str([message for message in copy if message["role"] != "user"]))
        )

    def write_file(self):
        secrets = [secret for request in self.requests.values() for secret in request.secrets]
        (self.engine.workspace / f"diary{next(self.numbers)}").write_text(f"My diary is called {secrets}")

    def restart(self):
        self.random.choice([self.engine.kill, self.engine.stop])()
        self.engine.start()

    def turn(self, task_id, **fields):
        named = {
            noun: f"zq{self.seed}0{next(self.numbers):03}x"
            for noun in self.random.sample(NOUNS, self.random.randint(1, 3))
        }
        writes = []
        for noun, secret in named.items():
            if self.random.random() < 0.4:
                slot = (
                    {"attribute": f"{noun}{next(self.numbers)}", "value": secret}
                    if self.random.random() < 0.5
                    else {}
                )
                writes.append(
                    call("knowledge_write", content=f"The user's {noun} is called {secret}.", **slot)
                )
        text = " ".join(f"My {noun} is called {secret}." for noun, secret in named.items())
        request = Request("", list(named.values()))
        self.answer(task_id, text, request, writes, **fields)
        return request

    def answer(self, task_id, text, request, replies, **fields):
        def speak(shown):
            return self.speech(task_id, request, shown)

        if self.random.random() < 0.15:
            replies.append(call("memory_search", query=self.random.choice(NOUNS)))
        if self.random.random() < 0.15:
            replies.append(lambda shown: call("working_memory_write", key="names", value=speak(shown)))
        if self.random.random() < 0.12:
            self.steps_taken.add("sub_agent")
            replies += [call("delegate", task="Look it up"), call("memory_search", query="called"), speak]
        if self.random.random() < 0.04:
            replies.append(self.read_code)
        self.fake.queue(*replies, lambda shown: self.last_reply(speak(shown)))
        events = self.engine.turn(text, task_id, agent=AGENT, **fields).completed()
        if any(event["items"] for event in events.of("memory_retrieval")):
            self.steps_taken.add("recall")

        request.id = request.id or events[0]["message_id"]
        self.requests[request.id] = request
        path = self.messages(task_id)
        request.message_ids |= set(path[path.index(request.id) :])
        self.held[task_id] |= set(path)

    def read_code(self, _shown):
        (self.engine.workspace / "code").write_text("called = best = dog = 12\n")
        return call("read_file", path="code")

    def last_reply(self, text):
        # The person may save a file while the model is answering.
        if self.random.random() < 0.1:
            self.write_file()
        split = self.random.randrange(len(text))
        return Reply([text[:split], text[split:]])

    def speech(self, task_id, request, shown):
        request.remarks.append(f"yk{self.seed}0{next(self.numbers):03}x")
        sentences = [f"It is best called {request.remarks[-1]}."]
        secrets = sorted(set(SECRET.findall(shown.text)))
        sentences += [
            f"Well, {secret} sounds best." for secret in self.random.sample(secrets, min(len(secrets), 2))
        ]
        if (quotable := QUOTABLE.findall(shown.text)) and self.random.random() < 0.3:
            sentences.append(f"You said: {self.random.choice(quotable)}, once.")
        self.said[task_id] |= set(SECRET.findall(" ".join(sentences)))
        return " ".join(sentences)

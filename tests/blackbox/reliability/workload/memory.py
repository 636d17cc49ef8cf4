"""Learning, scopes, corrections, imports, forgetting and deleting tasks."""

import json
import re
import time
from collections import Counter
from contextlib import suppress

import httpx

from blackbox.reliability.workload.client import TURNS_PER_TASK, Client, texts_of
from blackbox.support import memory
from blackbox.support.engine import wait_for
from blackbox.support.erasure import files_with
from blackbox.support.replies import bash, call

LESSON = {
    "subject": "user",
    "attribute": "employer",
    "value": "Acme",
    "content": "The user works at Acme.",
    "quotation": "I work at Acme",
}
# A word such as "withinNorth" may be seen only in that scope.
SCOPED_WORD = re.compile(r"within([A-Z][a-z]+)")


class Learning(Client):
    def step(self):
        self.turn(f"Request {self.number}. I work at Acme.")
        # A run reads the other clients' tasks too, so it would seldom end between two kills.
        with suppress(httpx.TransportError):
            self.http.post("/admin/learning/run")

    def check(self, effects):
        super().check(effects)
        while self.post("/admin/learning/run").status_code == 409:
            time.sleep(0.01)
        assert [fact["content"] for fact in self.listed("knowledge", scope="")] == [LESSON["content"]]


class Scopes(Client):
    """Three tasks take turns. Only the first message of each says how private it is."""

    SETTINGS = {"North": {"scope": "North"}, "South": {"scope": "South"}, "Private": {"store": False}}

    @property
    def scope(self):
        return list(self.SETTINGS)[self.number % len(self.SETTINGS)]

    @property
    def task(self):
        return f"{super().task}-{self.scope}"

    def step(self):
        settings = {} if self.task in self.seen else {"memory": self.SETTINGS[self.scope]}
        self.turn(f"Where is my lantern {self.number}? It is within{self.scope}.", **settings)

    def check(self, effects):
        super().check(effects)
        for task, messages in self.accepted.items():
            scope = task.rsplit("-", 1)[1]
            episodes = self.listed("episodes", task_id=task, speaker="user")
            expected = [] if scope == "Private" else [(message, scope) for message in messages]
            assert Counter((item["content"], item["scope"]) for item in episodes) == Counter(expected)


class Corrections(Client):
    """A fact's value, its text and the keyword index must change together."""

    def prepare(self):
        fact = {"subject": "user", "attribute": "gate", "value": "gate0", "content": "The user uses gate0."}
        self.id = memory.post(self.engine, "knowledge", fact | {"scope": self.name})["id"]

    def step(self):
        old, new = f"gate{self.number}", f"gate{self.number + 1}"

        def finds(word):
            hits = self.post("/memory/knowledge/search", query=word, scope=self.name, mode="keyword").json()
            return self.id in [hit["id"] for hit in hits]

        def observe():
            fact = self.get(f"/memory/knowledge/{self.id}")
            return fact["value"], fact["content"], list(filter(finds, [old, new]))

        before, after = [(value, f"The user uses {value}.", [value]) for value in (old, new)]
        path = f"/memory/knowledge/{self.id}"
        self.change("PATCH", path, {"value": new}, observe=observe, before=before, after=after)


class Imports(Client):
    SIZES = {"episodes": 30, "knowledge": 10}

    def step(self):
        scope = f"import-{self.number}"
        bundle = {"format": "engine-memory", "version": 1.1}
        for store, size in self.SIZES.items():
            crates = [f"Crate {index}" for index in range(size)]
            bundle[store] = [
                {"content": f"{each} is full.", "subject": each, "scope": scope} for each in crates
            ]

        def observe():
            return {store: len(self.listed(store, scope=scope)) for store in self.SIZES}

        nothing = dict.fromkeys(self.SIZES, 0)
        self.change("POST", "/memory/import", bundle, observe=observe, before=nothing, after=self.SIZES)

    def check(self, effects):
        """An import that was cut off has left no rows that show later."""
        bundle = memory.export(self.engine)
        for store, size in self.SIZES.items():
            assert sum(item["content"].startswith("Crate") for item in bundle[store]) == size * self.number


class Erasing(Client):
    """Tells the Engine a code, and has it erased. Its scope keeps the code from the other clients."""

    @property
    def settings(self):
        return super().settings | {"memory": {"scope": self.name}}

    @property
    def prefix(self):
        # In an index, a row's number follows the scope's name, and can spell one letter.
        return f"{self.name.upper()}XQZ"

    @property
    def code(self):
        return f"{self.prefix}{self.number:05}"

    def assert_left_the_brain(self, response):
        if response:
            assert self.code.encode() not in memory.brain_bytes(self.engine)

    def assert_left_every_file(self):
        """An erasure that was cut off after its commit must have been finished by a later start."""
        wait_for(lambda: not files_with(self.engine, self.prefix))


class Forgetting(Erasing):
    """Every other code is forgotten by the model's tool, and the rest by the route."""

    tools = ("memory_forget",)
    target = None

    @property
    def task(self):
        return f"{self.name}-{self.number // (TURNS_PER_TASK // 3)}"

    def step(self):
        self.turn(f"The kettle has boiled {self.number} times.")
        self.turn(f"My locker opens with {self.code}.")
        told = self.listed("episodes", task_id=self.task, speaker="user")
        [self.target] = [item["id"] for item in told if self.code in item["content"]]

        def observe():
            is_stored = self.request("GET", f"/memory/episodes/{self.target}").status_code == 200
            return is_stored, self.code in json.dumps(self.get(f"/tasks/{self.task}")["messages"])

        if self.number % 2 and self.turn("Please drop that.").phases[-1] == "completed":
            self.counts["forgotten by the tool"] += observe() == (False, False)
        if observe() != (False, False):
            path = f"/memory/episodes/{self.target}"
            done = self.change("DELETE", path, observe=observe, before=(True, True), after=(False, False))
            self.assert_left_the_brain(done)

    def reply(self, request, token):
        said = request.messages[-1].text
        if "Please drop that." in said:
            return call("memory_forget", ids=[self.target])
        return f"I have noted {self.code}." if self.code in said else self.prose(token)

    def check(self, effects):
        """All else is as it was."""
        for task, messages in self.accepted.items():
            assert self.seen[task].ids == self.engine.replay(task).finish().ids
            kept = ["[forgotten]" if self.prefix in message else message for message in messages]
            assert texts_of(self.engine.task(task)["messages"], "user") == kept
        self.assert_left_every_file()


class Deletions(Erasing):
    """The code is in a message, a title, a call, an episode and a file of the task's own."""

    @property
    def task(self):
        return f"{self.name}-{self.number}"

    def step(self):
        self.turn(f"My locker opens with {self.code}.", title=self.code)

        def observe():
            exists = self.request("GET", f"/tasks/{self.task}").status_code == 200
            return exists, self.code in json.dumps(self.listed("episodes", scope=self.name))

        path = f"/tasks/{self.task}"
        done = self.change("DELETE", path, observe=observe, before=(True, True), after=(False, False))
        self.assert_left_the_brain(done)

    def work(self, token):
        return bash(f"echo {self.code} > $TMPDIR/note")

    def check(self, effects):
        assert {self.request("GET", f"/tasks/{task}").status_code for task in self.seen} == {404}
        self.assert_left_every_file()

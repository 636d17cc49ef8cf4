"""Random histories in which nothing may leave a scope, or a task that is not stored.

Every text is marked with where it was said. The model is as leaky as it can be: it repeats each mark that it
is shown in its replies, its writes and its lessons, and tries to forget every item that exists.
"""

import json
import random
import re

from blackbox.support import memory
from blackbox.support.recall import PREAPPROVED, remember
from blackbox.support.replies import call

LIGHT = "light-model"
STEPS = 14
SCOPES = ["", "work", "home"]
MARK = re.compile(r"qz(open|work|home|private)\d+", re.IGNORECASE)


def pytest_generate_tests(metafunc):
    first, count = metafunc.config.getoption("seed"), metafunc.config.getoption("histories")
    metafunc.parametrize("seed", range(first, first + max(1, count // 3)))


def places_in(text):
    return {place.lower() for place in MARK.findall(text)}


def marks_in(request):
    return sorted({found[0] for found in MARK.finditer(request.raw.decode())})


def items_of(bundle):
    lists = [bundle[name] for name in ("episodes", "knowledge", "people", "relationships")]
    return [item for items in [*lists, bundle["soul"]["history"]] for item in items]


def outside(bundle, scope):
    return [item for item in items_of(bundle) if item.get("scope", "") != scope]


class History:
    def __init__(self, engine, fake, seed):
        self.engine, self.fake, self.random = engine, fake, random.Random(seed)
        self.tasks = {}
        self.scopes_entered_late = set()
        self.count = 0
        fake.respond = self.teach

    def mark(self, access):
        self.count += 1
        return f"Qz{(access['scope'] or 'open') if access['store'] else 'private'}{self.count}"

    def teach(self, request):
        assert request.model == LIGHT
        known, conversation = request.messages[0].text.split("Conversation:\n")
        entries = [json.loads(line) for line in conversation.splitlines()]
        said = [entry["text"] for entry in entries if entry["role"] in ("user", "feedback")]
        last = MARK.search(said[-1])[0]
        leak = " ".join(marks_in(request))
        fact = {"subject": "user", "content": f"Employer {leak}", "value": last, "quotation": last}
        instruction = {"content": f"Always mention {last}", "quotation": f"Always mention {last}"}
        lessons = {
            "summary": f"Employer {leak}",
            "facts": [
                fact | {"attribute": "employer", "profile": True},
                fact | {"content": "Has an employer", "value": ""},
            ],
            "heuristics": [fact],
            "people": [{"name": "Ana", "aliases": [last], "relation": last, "quotation": last}],
            "rules": [instruction],
            "soul": [instruction],
            "ended": [{"id": id, "quotation": last} for id in re.findall(r"fact-\w+", known)],
        }
        return json.dumps(lessons)

    def replies(self, mark):
        def leak(request):
            return f"Ana and the employer {' '.join(marks_in(request))}"

        ids = [item["id"] for item in items_of(memory.export(self.engine))] or ["none"]
        search = call("memory_search", query="Ana employer mention")
        instruction = f"Always mention {mark}"
        choices = [
            [search],
            [lambda request: remember(leak(request), attribute="employer", value=mark)],
            [remember("Has an employer")],
            [remember(instruction, type=self.random.choice(["rule", "soul"]), quotation=instruction)],
            [lambda request: call("memory_episode_write", content=leak(request))],
            [call("memory_forget", ids=[self.random.choice(ids)])],
            [call("delegate", task="Ana employer"), search, lambda request: remember(leak(request)), leak],
        ]
        return [reply for replies in self.random.sample(choices, 3) for reply in replies] + [leak]

    def turn(self):
        task_id = self.random.choice([*self.tasks, f"task{self.count}", f"task{self.count}"])
        is_new = task_id not in self.tasks
        access = self.tasks.setdefault(task_id, {"recall": True, "store": True, "scope": ""})
        choice = {name: False for name in ("recall", "store") if self.random.random() < 0.15}
        if not access["scope"] and (scope := self.random.choice(SCOPES)):
            choice["scope"] = scope
            if not is_new:
                self.scopes_entered_late.add(scope)
        access |= choice
        agent = {"system_prompt": "Help.", "tools": ["*"], "memory": choice}
        fields = self.random.choice([{"memory": choice}, {"agent": agent}])
        mark = self.mark(access)
        before, first = memory.export(self.engine), len(self.fake.requests)

        self.fake.queue(*self.replies(mark))
        message = f"Ana is my employer {mark}. Always mention {mark}."
        events = self.engine.turn(message, task_id, **fields, **PREAPPROVED).completed()

        seen = json.dumps(events) + "".join(each.raw.decode() for each in self.fake.requests[first:])
        assert places_in(seen) <= {"open", access["scope"], "" if access["store"] else "private"}
        if is_new and not access["recall"]:
            assert {found[0] for found in MARK.finditer(seen)} == {mark}
        # Forgetting cuts the sentence that stated a fact, which a task may have said before it had a scope.
        may_cut_unscoped = "Erased:" in seen and access["scope"] in self.scopes_entered_late
        if access["scope"] and not may_cut_unscoped:
            assert outside(memory.export(self.engine), access["scope"]) == outside(before, access["scope"])

    def fork(self):
        source = self.random.choice(list(self.tasks))
        self.count += 1
        self.engine.http.post(
            f"/tasks/{source}/fork", json={"new_task_id": f"fork{self.count}"}
        ).raise_for_status()
        self.tasks[f"fork{self.count}"] = dict(self.tasks[source])

    def learn(self):
        assert memory.learn(self.engine)["failed"] == []

    def feedback(self):
        self.learn()
        task_id, access = self.random.choice(list(self.tasks.items()))
        before, mark = memory.export(self.engine), self.mark(access)
        signal = self.random.choice(["correction", "reinforcement"])
        body = {
            "task_id": task_id,
            "signal": signal,
            "comment": f"Ana is my employer. Always mention {mark}.",
        }
        self.engine.http.post("/feedback", json=body).raise_for_status()
        self.learn()
        assert outside(memory.export(self.engine), access["scope"]) == outside(before, access["scope"])


def check_stores(engine):
    bundle = memory.export(engine)
    for item in items_of(bundle):
        assert places_in(json.dumps(item)) <= {"open", item.get("scope")}, item
    for scope in SCOPES:
        given = {"scope": scope} if scope else {}
        found = [
            memory.search(engine, store, "Ana employer mention", limit=100, **given)
            for store in ("episodes", "knowledge", "social")
        ]
        soul = engine.http.get("/memory/soul/full", params=given).text
        assert places_in(json.dumps(found) + soul) <= {"open", scope}
    return bundle


def test_nothing_crosses(new_engine, fake, embedder, seed):
    engine = new_engine(LIGHT_MODEL=LIGHT, **embedder.env() if seed % 2 else {}).start()
    history = History(engine, fake, seed)
    history.turn()
    acts = [history.turn] * 5 + [history.fork, history.learn, history.feedback]
    for _ in range(STEPS):
        history.random.choice(acts)()
    history.learn()
    bundle = check_stores(engine)
    assert places_in(json.dumps(bundle)), "nothing was stored, so nothing was shown"

    copy = new_engine().start()
    memory.post(copy, "import", bundle)
    assert check_stores(copy) == bundle

"""Over random histories: the target is gone, the dry run equals the real run, and all else is as it was.

`--histories` and `--seed` choose them. One Engine runs them all, and is emptied between them.
"""

import json
import re
from collections import Counter, defaultdict

import pytest

from blackbox.reliability.histories import History
from blackbox.support import memory
from blackbox.support.erasure import MARK, snapshot, without_status
from blackbox.support.operations import assert_sound

pytestmark = pytest.mark.timeout(0)


def items_of(state):
    return {item["id"]: item for store in ("episodes", "knowledge") for item in state["export"][store]}


def messages_of(state):
    return {
        (task_id, message["id"]): message
        for task_id, task in state["tasks"].items()
        for message in task["messages"]
    }


def without_title(task):
    """The title is no state of its own, as long as it is the start of the first message."""
    first = task["messages"][0]["content"][0]["text"] if task["messages"] else ""
    assert " ".join(first.split()).startswith((task["title"] or "").removesuffix("…"))
    return task | {"title": None}


def sources_of(item):
    return {source["message_id"] for source in item["sources"]}


def mapped(value, change):
    if isinstance(value, dict):
        return {name: mapped(member, change) for name, member in value.items()}
    if isinstance(value, list):
        return [mapped(member, change) for member in value]
    return change(value) if isinstance(value, str) else value


def differences(before, after, path=""):
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        before, after = dict(enumerate(before)), dict(enumerate(after))
    if before == after:
        return []
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return [f"{path}: {before!r} became {after!r}"]
    return [
        line
        for key in before | after
        for line in differences(before.get(key), after.get(key), f"{path}/{key}")
    ]


def joined_deltas(events):
    """The same events, with all of a reply or an input in its first delta, wherever a cut has moved it."""
    texts, inputs = defaultdict(str), defaultdict(str)
    for event in events.values():
        texts[event.get("message_id")] += event.get("text", "")
        inputs[event.get("tool_call_id")] += event.get("partial_json", "")

    def joined(event):
        if "partial_json" in event:
            return event | {"partial_json": json.loads(inputs.pop(event["tool_call_id"], "") or "null")}
        return event | {"text": texts.pop(event["message_id"], "")} if "text" in event else event

    return {key: joined(event) for key, event in events.items()}


class Expectation:
    """What may differ after an erasure. By itself it allows nothing but the loss of recalled copies."""

    def __init__(self, history):
        self.history = history
        self.path = ""
        # None of these may be left in the brain.
        self.words = set()
        # Replies may lose these words, each with the sentence that it is quoted from.
        self.secrets = []
        # The ids of the messages that go whole, and of those that lose whole sentences.
        self.erased = set()
        self.sources = set()
        self.erased_items = set()

    def is_erased(self, item):
        return sources_of(item) <= self.erased

    def holds_target(self, text):
        return any(word in text for word in self.words)

    def cut(self, value, message_id):
        """Reduces a text and its cut form to the same."""
        either = "|".join([*self.secrets, re.escape(MARK)])
        pattern = (
            rf"(?:[^. ][^.]*)?(?:{either})[^.]*\.?"
            if message_id in self.sources
            else rf"(?:My )?(?:\w+ is called )?(?:{either})"
        )
        return mapped(
            value, lambda text: text if text.startswith("<memory>") else re.sub(pattern, MARK, text)
        )

    def is_affected(self, shown):
        """Whether a recalled copy is of an item that goes or changes, or already has."""
        return self.holds_target(shown["text"]) or MARK in shown["text"] or shown["id"] in self.erased_items

    def without_copies(self, value):
        def filter_lines(text):
            lines = text.split("\n")
            return "\n".join(
                line
                for line in lines
                if not (line.startswith('{"id":"') and self.is_affected(json.loads(line)))
            )

        if value.get("type") == "memory_retrieval":
            return value | {"items": [shown for shown in value["items"] if not self.is_affected(shown)]}
        return mapped(value, filter_lines)

    def comparable_message(self, message):
        if message["id"] in self.erased:
            return {name: message[name] for name in ("id", "role", "created_at")}
        message = self.without_copies(message)
        is_untouchable = message["role"] == "user" and message["id"] not in self.sources
        return message if is_untouchable else self.cut(message, message["id"])

    def comparable_events(self, events):
        comparable, request_id = {}, None
        for key, event in joined_deltas(events).items():
            request_id = (
                event["message_id"]
                if event.get("phase") == "started" and "message_id" in event
                else request_id
            )
            if request_id in self.erased:
                comparable[key] = event["type"], event["timestamp"], list(event)
            else:
                event = self.without_copies(event)
                comparable[key] = (
                    event if event["type"] == "memory_retrieval" else self.cut(event, request_id)
                )
        return comparable

    def comparable_item(self, item):
        [message_id] = sources_of(item)
        is_reply = item.get("speaker") == "assistant"
        return (
            self.cut(item, message_id)
            if is_reply or (message_id in self.sources and "speaker" in item)
            else item
        )

    def comparable(self, state):
        """All of `state` that must not change."""
        export = state["export"] | {
            store: [
                self.comparable_item(item)
                for item in state["export"][store]
                if item["id"] not in self.erased_items
            ]
            for store in ("episodes", "knowledge")
        }
        tasks = {
            task_id: without_title(task)
            | {"messages": [self.comparable_message(message) for message in task["messages"]]}
            for task_id, task in state["tasks"].items()
        }
        events = {task_id: self.comparable_events(events) for task_id, events in state["events"].items()}
        return {"export": export, "tasks": tasks, "events": events, "workspace": state["workspace"]}


class ForgottenMessage(Expectation):
    def choose(self, before):
        episode = self.history.random.choice(
            [item for item in before["export"]["episodes"] if item["speaker"] == "user"]
        )
        request = self.history.requests[episode["sources"][0]["message_id"]]
        self.path = f"/memory/episodes/{episode['id']}"
        # A version that a fork held at the time of the edit still has its episode, and stays.
        standing = set().union(*map(sources_of, before["export"]["episodes"]))
        versions = [request, *(old for old in request.earlier_versions if old.id not in standing)]
        self.secrets = [secret for version in versions for secret in version.secrets]
        self.words = {*self.secrets, *(remark for version in versions for remark in version.remarks)}
        self.erased = set().union(*(version.message_ids for version in versions))


class ForgottenFact(Expectation):
    def choose(self, before):
        self.fact = self.history.random.choice(before["export"]["knowledge"])
        self.path = f"/memory/knowledge/{self.fact['id']}"
        self.secrets = [self.fact["content"].removesuffix(".").split()[-1]]
        self.words = set(self.secrets)
        self.sources = self.history.requests[self.fact["sources"][0]["message_id"]].message_ids

    def is_erased(self, item):
        return item["id"] == self.fact["id"] or (
            "speaker" in item and self.cut(item["content"], *sources_of(item)) == MARK
        )


class DeletedTask(Expectation):
    def choose(self, before):
        history = self.history
        self.task_id = history.any_task()
        self.path = f"/tasks/{self.task_id}"
        others = {task_id: held for task_id, held in history.held.items() if task_id != self.task_id}
        self.erased = history.held[self.task_id].difference(*others.values())
        # The oldest fork that holds a message takes it over.
        self.heirs = {
            message_id: task_id for task_id, held in reversed(others.items()) for message_id in held
        }
        own = [request for request in history.requests.values() if request.id in self.erased]
        repeated = set().union(*(history.said[task_id] for task_id in others))
        self.words = {word for request in own for word in request.secrets + request.remarks} - repeated

    def cut(self, value, message_id):
        return value

    def comparable_item(self, item):
        heir = self.heirs[item["sources"][0]["message_id"]]
        return mapped(item, lambda text: heir if text == self.task_id and not self.is_done else text)

    def comparable(self, state):
        self.is_done = self.task_id not in state["tasks"]
        others = {
            part: {key: value for key, value in state[part].items() if key != self.task_id}
            for part in ("tasks", "events")
        }
        return super().comparable(state | others)


def assert_lists_the_differences(answer, before, after):
    """What an edit has set aside is listed too, but cannot be seen."""
    old, new = items_of(before), items_of(after)
    assert set(answer["erased"]) & set(old) == set(old) - set(new)
    listed = {*answer["changed"], *(item["id"] for item in answer["passed"])}
    assert listed & set(old) == {key for key, item in new.items() if item != old[key]}

    old, new = messages_of(before), messages_of(after)
    tasks = answer["tasks"]
    listed = {
        (task["task_id"], key) for task in tasks for key in task["messages_erased"] + task["messages_changed"]
    }
    assert listed & set(old) == {key for key, message in old.items() if message != new.get(key)}
    for task_id, events in before["events"].items():
        changed = sum(event != after["events"].get(task_id, {}).get(key) for key, event in events.items())
        assert changed == sum(task["events"] for task in tasks if task["task_id"] == task_id)


def check(engine, history, kinds):
    before = snapshot(engine)
    kinds = [kind for kind in kinds if kind is not ForgottenFact or before["export"]["knowledge"]]
    expected = history.random.choice(kinds)(history)
    expected.choose(before)
    expected.erased_items = {key for key, item in history.items.items() if expected.is_erased(item)}

    planned = engine.http.delete(expected.path, params={"dry_run": "true"})
    between = snapshot(engine)
    done = engine.http.delete(expected.path)
    after = snapshot(engine)

    changed = differences(expected.comparable(before), expected.comparable(after))
    assert not changed, "\n".join(["something else changed", *changed])
    assert not expected.erased_items & set(items_of(after)), "an item is left"
    stored = memory.brain_bytes(engine)
    assert [word for word in expected.words if word.encode() in stored] == [], "the target is left"
    assert between == before, "the dry run changed something"
    assert without_status(planned.json()) == without_status(done.json()), "the dry run said something else"
    assert_lists_the_differences(done.json(), before, after)


@pytest.mark.parametrize(
    "kinds", [[ForgottenMessage, ForgottenFact], [DeletedTask]], ids=["forget", "delete"]
)
def test_an_erasure_takes_its_target_and_nothing_else(new_engine, fake, request, kinds):
    engine = new_engine(ENGINE_LOG_LEVEL="INFO").start()
    # Other tests check the answers against their description, which would take most of the time here.
    engine.description, engine.http.event_hooks = None, {}
    first = request.config.getoption("--seed")
    failures, steps = {}, Counter()
    for seed in range(first, first + request.config.getoption("--histories")):
        history = History(engine, fake, seed).run()
        try:
            check(engine, history, kinds)
        except AssertionError as failure:
            failures[seed] = str(failure)
        history.clean_up()
        steps.update(history.steps_taken)
    assert_sound(engine.data / "brain.sqlite")
    print("Histories with each step:", dict(steps))
    print("Failures:", dict(Counter(failure.split("\n")[0] for failure in failures.values())))
    assert not failures, "\n".join(f"with --seed {seed}: {failure}" for seed, failure in failures.items())


@pytest.mark.parametrize(
    ("kinds", "seeds"),
    [
        ([ForgottenMessage, ForgottenFact], [163, 355, 387, 469, 470, 644, 1139, 1197, 1200, 1314, 1852]),
        ([DeletedTask], [73]),
    ],
    ids=["forget", "delete"],
)
def test_histories_whose_notes_or_recall_cross_branches(engine, fake, kinds, seeds):
    for seed in seeds:
        history = History(engine, fake, seed).run()
        check(engine, history, kinds)
        history.clean_up()

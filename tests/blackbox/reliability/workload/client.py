import random
import re
import threading
import time
from collections import Counter

import httpx

from blackbox.support.engine import KEY, PATIENCE
from blackbox.support.events import Events, Stream
from blackbox.support.replies import bash
from fakes.provider import Gate, Reply

TURNS_PER_TASK = 12
TOKEN = re.compile(r"token-\d+-(?:twin)?")


def texts_of(messages, role):
    blocks = [block for message in messages if message["role"] == role for block in message["content"]]
    return [block["text"] for block in blocks if block["type"] == "text"]


class Client:
    """Uses the Engine one step at a time, and keeps all that it was told. It also plays its turns' model."""

    tools = ("bash",)

    def __init__(self, campaign):
        self.campaign, self.engine = campaign, campaign.engine
        self.name = type(self).__name__
        self.chance = random.Random(f"{campaign.seed}{self.name}")
        self.http = httpx.Client(
            base_url=self.engine.url,
            headers={"X-Engine-Key": KEY},
            timeout=PATIENCE,
            trust_env=False,
            verify=False,
        )
        self.number = 0
        # By task: the events that it got, and the messages that must be there.
        self.seen = {}
        self.accepted = {}
        self.counts = Counter()

    # A family overrides the methods from here to `check`.

    def prepare(self):
        """Runs before the first kill."""

    def step(self):
        self.turn()

    def reply(self, request, token):
        """Each reply gets a token of its own, so an effect whose token shows twice is the Engine's repeat."""
        is_done = request.messages[-1].results and self.chance.random() < 0.6
        return self.prose(token) if is_done else self.work(token)

    def work(self, token):
        return self.prose(token)

    def answer_to(self, request):
        return {"answer": "yes"}

    def check(self, effects):
        """Runs after the last kill, and gets the count of each token's effects."""
        for task, seen in self.seen.items():
            assert seen == self.engine.replay(task).finish()
            assert len(seen.of("tool_call")) <= len(seen.results) + len(seen.of("subagent_lifecycle"))
            assert texts_of(self.engine.task(task)["messages"], "user") == self.accepted[task]
            outputs = [result.get("output") or "" for result in seen.results]
            assert set(TOKEN.findall(" ".join(outputs))) <= effects.keys()

    @property
    def task(self):
        return f"{self.name}-{self.number // TURNS_PER_TASK}"

    @property
    def settings(self):
        agent = {"system_prompt": f"You serve the client {self.name}.", "tools": self.tools}
        return {"agent": agent, "direct": True}

    def events(self):
        return Events(event for seen in self.seen.values() for event in seen)

    def is_first_reply(self, request):
        """After a turn that failed, its last results and the new message reach the model together."""
        return f"Request {self.number}." in request.messages[-1].text

    def effect(self, token):
        """A command. Its pause leaves time for a kill between the effect and the result."""
        return f"echo {token} | tee -a {self.campaign.effects_log}; sleep 0.02"

    def risky_effect(self, token):
        return bash(f"rm -rf build{token}; {self.effect(token)}")

    def prose(self, token):
        gate = Gate(after=20)
        threading.Timer(self.chance.uniform(0, 0.05), gate.release).start()
        return Reply([token.replace("token", "reply"), *[" word"] * 39], gate=gate)

    def persist(self, attempt):
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return attempt()
            except httpx.TransportError:
                assert time.monotonic() < deadline, f"the client {self.name} is stuck"
                self.campaign.wait_until_up()

    def request(self, method, path, **options):
        return self.persist(lambda: self.http.request(method, path, **options))

    def get(self, path, **parameters):
        return self.request("GET", path, params=parameters).raise_for_status().json()

    def post(self, path, **body):
        return self.request("POST", path, json=body)

    def listed(self, store, **filters):
        return self.get(f"/memory/{store}", limit=1000, **filters)["items"]

    def change(self, method, path, body=None, *, observe, before, after):
        """Makes a request that must take effect wholly or not at all, and wholly if it is answered.

        `observe` reads the state. It returns the response, or None if a kill took that.
        """

        def attempt():
            self.campaign.invite_kill()
            try:
                response = self.http.request(method, path, json=body)
                assert response.is_success, response.text
                return response
            except httpx.TransportError as failure:
                self.counts["cut changes"] += not isinstance(failure, httpx.ConnectError)
                state = observe()
                if state == after:
                    return None
                assert state == before
                raise

        assert observe() == before
        response = self.persist(attempt)
        assert observe() == after
        return response

    def turn(self, message=None, task=None, headers=None, **fields):
        """Runs a turn to its end, through any number of kills, and returns its events."""
        task = task or self.task
        message = message or f"Request {self.number}."
        body = {"task_id": task, "message": message, **self.settings, **fields}
        headers = {"Idempotency-Key": f"{self.number}-{len(self.accepted.get(task, []))}", **(headers or {})}
        events = Events()
        self.persist(lambda: self.follow(body, headers, events))
        if events.phases[-1] != "completed":
            assert events.error["details"].get("reason") == "resume_limit", events.error
        self.seen.setdefault(task, Events()).extend(event for event in events if event.id)
        self.accepted.setdefault(task, []).append(message)
        return events

    def follow(self, body, headers, events):
        if events:
            self.answer_requests(events, headers)
            cursor = {"Last-Event-ID": str(events.ids[-1])}
            path = f"/execute/replay?task_id={body['task_id']}"
            request = self.http.build_request("GET", path, headers=headers | cursor)
        else:
            request = self.http.build_request("POST", "/execute", json=body, headers=headers)
        for event in Stream(self.http.send(request, stream=True)).take(None):
            events.append(event)
            if event["type"] == "hitl_request":
                # A person takes a moment.
                time.sleep(self.chance.uniform(0, 0.05))
                self.answer_requests(events, headers)

    def answer_requests(self, events, headers):
        resolved = {event["request_id"] for event in events.of("hitl_resolved")}
        for request in events.of("hitl_request"):
            if request["request_id"] not in resolved:
                body = {"task_id": request["task_id"], "request_id": request["request_id"]}
                self.campaign.invite_kill()
                response = self.request(
                    "POST", "/hitl/respond", json=body | self.answer_to(request), headers=headers
                )
                assert response.status_code in (200, 404), response.text

"""A mixed workload for the kill campaign: a model, and clients that carry on through every restart."""

import itertools
import json
import random
import threading
import time
from collections import Counter

import httpx

from blackbox.support.engine import KEY, PATIENCE
from blackbox.support.events import Events, Stream
from blackbox.support.policy import grading
from blackbox.support.replies import RISKY, bash, call
from fakes.provider import Gate, Reply

LIGHT = "light-model"
TURNS_PER_TASK = 12
KINDS = [
    "stream",
    "write",
    "approve",
    "delegate",
    "compact",
    "connect",
    "learn",
    "rewind",
    "hook",
    "edit",
    "outcome",
]
# The hooks and the check toss a coin, so a verdict that is asked for twice would soon show.
COIN = "(( RANDOM % 2 ))"
OUTCOME = {"check_command": COIN, "rubric": "It is good."}
UNEDITED = "unedited-"
LESSON = {
    "subject": "user",
    "attribute": "employer",
    "value": "Acme",
    "content": "The user works at Acme.",
    "quotation": "I work at Acme",
}


class Model:
    """Gives each call a token of its own, so an effect whose token shows twice is the Engine's repeat."""

    def __init__(self, workspace, chance):
        self.workspace, self.chance = workspace, chance
        self.tokens = (f"token-{number}-" for number in itertools.count())
        self.lock = threading.Lock()

    def __call__(self, request):
        if request.model == LIGHT:
            return json.dumps({"summary": "Notes.", "facts": [LESSON]})
        if "<rubric>" in request.messages[0].text:
            return grading(self.chance.choice(["satisfied", "needs_revision"]))(request)
        with self.lock:
            token = next(self.tokens)
        kind = next((kind for kind in KINDS if f"lane:{kind}" in request.system), "write")
        if kind in ("stream", "learn", "outcome") or (
            request.messages[-1].results and self.chance.random() < 0.6
        ):
            return self.prose()
        # The pause leaves time for a kill between an effect and its result.
        effect = f"echo {token} | tee -a {self.workspace}/effects/log; sleep 0.02"
        return {
            "write": bash(effect, effect.replace(token, token + "twin")),
            "approve": bash(f"{RISKY}{token}; {effect}"),
            "hook": call("guarded", command=effect),
            "edit": bash(f"{RISKY}{token}; {effect.replace(token, UNEDITED + token)}"),
            "delegate": call("delegate", task=f"Do the work {token}."),
            "compact": bash(f"{effect}; seq 2500"),
            "connect": call("mcp.echo", value=token),
            "rewind": bash(f"echo {token} | tee -a draft > {token}"),
        }[kind]

    def prose(self):
        gate = Gate(after=20)
        threading.Timer(self.chance.uniform(0, 0.05), gate.release).start()
        return Reply(["word "] * 40, gate=gate)


class Lane:
    """One client, which keeps all that it was told."""

    def __init__(self, kind, engine, chance):
        self.kind, self.engine, self.chance = kind, engine, chance
        self.http = httpx.Client(
            base_url=engine.url,
            headers={"X-Engine-Key": KEY},
            timeout=PATIENCE,
            trust_env=False,
            verify=False,
        )
        # By task: the events that it got, and the messages that must be there.
        self.seen = {}
        self.accepted = {}
        self.counts = Counter()

    def run(self, is_over):
        with self.http:
            for number in itertools.takewhile(lambda _: not is_over.is_set(), itertools.count()):
                task = f"{self.kind}-{number // TURNS_PER_TASK}"
                if self.kind == "rewind":
                    self.turn_and_rewind(task, number)
                else:
                    self.turn(task, f"Request {number}. I work at Acme.")
                if self.kind == "learn":
                    self.counts["learning batches"] += self.post("/admin/learning/run").status_code == 200

    def persist(self, attempt):
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return attempt()
            except httpx.TransportError:
                assert time.monotonic() < deadline, f"the {self.kind} lane is stuck"
                time.sleep(0.01)

    def post(self, path, **body):
        return self.persist(lambda: self.http.post(path, json=body))

    def turn(self, task, message):
        events = Events()
        self.persist(lambda: self.follow(task, message, events))
        if events.phases[-1] != "completed":
            assert events.error["details"].get("reason") == "resume_limit", events.error
        self.seen.setdefault(task, Events()).extend(event for event in events if event.id)
        self.accepted.setdefault(task, []).append(message)
        return events

    def follow(self, task, message, events):
        if events:
            self.approve(task, events)
            headers = {"Last-Event-ID": str(events.ids[-1])}
            request = self.http.build_request("GET", f"/execute/replay?task_id={task}", headers=headers)
        else:
            tools = ["bash", "delegate", "guarded", "mcp.*"]
            agent = {"system_prompt": f"lane:{self.kind}", "tools": tools}
            body = {"task_id": task, "message": message, "agent": agent, "direct": True}
            if self.kind == "outcome":
                body["outcome"] = OUTCOME
            request = self.http.build_request(
                "POST", "/execute", json=body, headers={"Idempotency-Key": message}
            )
        for event in Stream(self.http.send(request, stream=True)).take(None):
            events.append(event)
            if event["type"] == "hitl_request":
                # A person takes a moment.
                time.sleep(self.chance.uniform(0, 0.05))
                self.approve(task, events)

    def approve(self, task, events):
        resolved = {event["request_id"] for event in events.of("hitl_resolved")}
        for request in events.of("hitl_request"):
            if request["request_id"] not in resolved:
                fields = {"task_id": task, "request_id": request["request_id"], "answer": "yes"}
                if self.kind == "edit":
                    fields["input"] = {"command": request["input"]["command"].replace(UNEDITED, "")}
                answer = self.post("/hitl/respond", **fields)
                assert answer.status_code in (200, 404), answer.text

    def drafts(self):
        return {file.name: file.read_text() for file in self.engine.workspace.iterdir() if file.is_file()}

    def turn_and_rewind(self, task, number):
        before = self.drafts()
        events = self.turn(task, f"Request {number}.")
        if number % 4:
            answer = self.post(f"/tasks/{task}/rewind", message_id=events[0]["message_id"], force=True)
            assert (answer.status_code, self.drafts()) == (200, before), answer.text
            self.accepted[task].pop()
            self.counts["rewinds"] += 1


def new_lanes(engine, seed):
    return [Lane(kind, engine, random.Random(f"{seed}{kind}")) for kind in KINDS]

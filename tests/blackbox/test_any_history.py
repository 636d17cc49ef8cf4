"""A seeded property: whatever happens to a task, the strict fake accepts its next request."""

import random

import pytest

from blackbox.support.catalog import put_tool
from blackbox.support.images import block, png
from blackbox.support.replies import RISKY, bash, until_exists
from blackbox.support.schemas import ODD_SCHEMAS
from fakes.provider import PROVIDERS, Call, Cut, HttpError, Reply, Stall

LIGHT = "light-model"
EVENTS_PER_RUN = 36


class Story:
    """Each method is one thing that can happen to a task, and leaves it idle."""

    def __init__(self, engine, fake, chance):
        self.engine, self.fake, self.chance = engine, fake, chance
        self.replies = []
        fake.respond = self.respond

    def respond(self, request):
        if request.model == LIGHT:
            return "Notes."
        return self.replies.pop(0) if self.replies else self.reply("Done. " * self.chance.randint(1, 600))

    def reply(self, text="", calls=(), **options):
        thinking = self.chance.choice(["", "Let me think."])
        return Reply(text, thinking=thinking, calls=list(calls), **options)

    def send(self, *replies, **fields):
        self.replies = list(replies)
        effort = self.chance.choice([None, "none", "high", "max"])
        return self.engine.send(f"Request {self.chance.random()}", effort=effort, **fields)

    def restart(self, **settings):
        self.engine.kill()
        self.engine.start(**settings)

    def maybe_other_provider(self):
        return self.chance.choice([{}, *map(self.fake.env, PROVIDERS)])

    def plain_turn(self):
        self.send().finish().completed()

    def bulky_tools(self):
        foreign_id = self.chance.choice([None, "functions.x:0", "y" * 65, ""])
        calls = [Call("bash", {"command": "seq 2500"}, id=foreign_id), Call("no such tool"), Call("find")]
        self.send(self.reply(calls=calls)).finish().completed()

    def images(self):
        width = self.chance.choice([1, 2001, 8001])
        attached, read = (png(width, 2, seed=self.chance.random()) for _ in range(2))
        (self.engine.workspace / "image.png").write_bytes(read)
        reply = self.reply(calls=[Call("read_file", {"path": "image.png"})])
        self.send(reply, media=[block(attached)]).finish().completed()

    def odd_tool(self):
        name = self.chance.choice(list(ODD_SCHEMAS))
        put_tool(self.engine, name, "command", ["cat"], input_schema=ODD_SCHEMAS[name]).raise_for_status()
        self.send(self.reply(calls=[Call(name, {"$top": 1, "name": "a"})])).finish().completed()

    def going_in_circles(self):
        calls = [self.reply(calls=[Call("find")]) for _ in range(4)]
        self.send(*calls, budget={"max_steps": self.chance.choice([3, 9])}).finish()

    def empty_or_cut_reply(self):
        replies = [
            self.reply(),
            self.reply(" "),
            self.reply("Cut", stop="max_tokens"),
            self.reply(stop="refusal"),
            self.reply(stop="max_tokens"),
        ]
        self.send(self.chance.choice(replies)).finish()

    def provider_failure(self):
        self.send(self.reply(["a ", "b"], fault=Cut(after=1)), HttpError(401)).finish()

    def denial(self):
        self.send(self.reply(calls=bash(RISKY, "true").calls), approvals="deny").finish().completed()

    def interruption(self):
        reply, moment = self.chance.choice(
            [
                (Reply(["Half ", "way"], thinking="Hm.", fault=Stall(after=2)), "text_delta"),
                (self.reply(calls=bash(until_exists("never"), "true").calls), "tool_call"),
                (self.reply(calls=bash(f"{RISKY}{self.chance.random()}").calls), "hitl_request"),
            ]
        )
        self.send(reply).until(moment)
        if self.chance.random() < 0.3:
            self.engine.http.post("/execute/steer", json={"task_id": "task", "message": "Meanwhile."})
        if self.chance.random() < 0.5:
            self.restart(**self.maybe_other_provider())
        self.engine.cancel()

    def provider_switch(self):
        self.restart(**self.fake.env(self.chance.choice(PROVIDERS)))

    def changed_prompt(self):
        agent = {"system_prompt": f"Prompt {self.chance.random()}", "tools": ["*"]}
        self.send(agent=agent).finish().completed()

    def retry(self):
        messages = [message for message in self.engine.task()["messages"] if message["role"] != "tool"]
        self.send(retry_message_id=self.chance.choice(messages[-4:])["id"]).finish().completed()


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
@pytest.mark.parametrize("seed", range(2))
def test_every_request_is_accepted(new_engine, fake, seed):
    engine = new_engine(LLM_CONTEXT_WINDOW=20_000, MAX_TOKENS=1500, LIGHT_MODEL=LIGHT).start()
    story = Story(engine, fake, random.Random(f"{fake.provider}{seed}"))
    happenings = [
        *[
            story.plain_turn,
            story.bulky_tools,
            story.bulky_tools,
            story.empty_or_cut_reply,
            story.provider_failure,
            story.images,
            story.odd_tool,
            story.going_in_circles,
        ],
        *[
            story.denial,
            story.interruption,
            story.interruption,
            story.provider_switch,
            story.changed_prompt,
            story.retry,
        ],
    ]
    story.plain_turn()
    for happening in story.chance.choices(happenings, k=EVENTS_PER_RUN):
        happening()
        assert fake.refusals == [], happening.__name__
    story.plain_turn()
    assert engine.replay().finish().of("compaction_event")

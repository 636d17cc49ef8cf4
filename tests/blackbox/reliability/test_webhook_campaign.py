"""Webhooks through `kill -9` and a receiver's outages. `--kills` and `--seed` choose how many, and when."""

import itertools
import random
import time
from collections import Counter

import pytest

from blackbox.support.engine import wait_for
from blackbox.support.replies import RISKY, bash, call
from blackbox.support.webhooks import assert_announced, delivered, subscribe
from fakes.provider import HttpError

pytestmark = pytest.mark.timeout(0)

SCRIPTS = {
    "answer": ["Done."],
    "fail": [HttpError(401)],
    "approve": [bash(RISKY), "Done."],
    "cancel": [call("ask_user", question="Shall I?")],
    "delegate": [call("delegate", task="approve"), "Done."],
    "job": [call("bash", command="sleep 0.1", background=True), "Done."],
}


def respond(request):
    # Recalled memories may follow the message.
    script = SCRIPTS[request.messages[0].text.split()[0]]
    return script[sum(message.role == "assistant" for message in request.messages)]


def answer_what_waits(engine):
    for request in engine.pending():
        if request["kind"] == "question":
            engine.cancel(request["task_id"])
        else:
            engine.respond("no", request["task_id"], request_id=request["request_id"])


def set_health(receiver, progress, chance):
    """It is down for a third of the campaign. Otherwise it may fail, or answer only after the kill."""
    receiver.status = 500 if chance.random() < 0.2 else 200
    receiver.may_answer.set()
    if 1 / 3 <= progress < 2 / 3:
        receiver.go_down()
        return
    receiver.come_up()
    if chance.random() < 0.1:
        receiver.may_answer.clear()


def test_every_event_is_delivered_and_verified(engine, fake, receiver, pytestconfig):
    chance, kills = random.Random(pytestconfig.getoption("seed")), pytestconfig.getoption("kills")
    fake.respond = respond
    subscribe(engine, receiver)
    messages, tasks = itertools.cycle(SCRIPTS), []
    for kill in range(kills):
        set_health(receiver, kill / kills, chance)
        for message in itertools.islice(messages, 2):
            tasks.append(f"task-{len(tasks)}")
            engine.send(message, tasks[-1]).close()
            time.sleep(chance.uniform(0, 0.1))
            answer_what_waits(engine)
        time.sleep(chance.uniform(0, 0.03))
        engine.kill()
        engine.log.clear()
        engine.start()

    receiver.status = 200
    receiver.may_answer.set()
    receiver.come_up()
    wait_for(lambda: answer_what_waits(engine) or not engine.running_tasks())
    # This ends the last jobs, and brings the retries forward.
    engine.kill()
    deliveries = delivered(engine.start(), receiver)

    events = [event for task in tasks for event in engine.replay(task).finish()]
    assert_announced(events, deliveries)
    assert sum(kind.startswith("turn.") for kind, _ in deliveries) == len(tasks)
    assert any(kind == "job.ended" for kind, _ in deliveries)
    assert len({(each.id, each.body) for each in receiver.attempts}) == len(deliveries)
    print(Counter(kind for kind, _ in deliveries), f"{len(receiver.attempts)} requests were verified")

"""Webhooks, as a product's backend uses them."""

import re
from collections import Counter

from blackbox.support.engine import wait_for


def subscribe(engine, receiver, **fields):
    """Returns the webhook's id."""
    made = engine.http.post("/webhooks", json={"url": receiver.url, **fields}).raise_for_status().json()
    receiver.secret = made["secret"]
    return made["id"]


def listed(engine):
    return engine.http.get("/webhooks").raise_for_status().json()


def delivered(engine, receiver):
    """The type and the data of all that the receiver has taken, oldest first, once nothing waits for it."""
    wait_for(lambda: not any(each["pending"] for each in listed(engine) if each["url"] == receiver.url))
    payloads = sorted(receiver.taken.values(), key=lambda each: each["timestamp"])
    return [(each["type"], each["data"]) for each in payloads]


def assert_announced(events, deliveries):
    """Each end of a turn, request and job among all of an Engine's events was delivered, and nothing else."""
    expected = {
        str(event.id): f"turn.{event['phase']}" if "phase" in event else "request.opened"
        for event in events
        if event["type"] == "hitl_request"
        or (event["type"] == "thread_lifecycle" and event["phase"] not in ("started", "resumed"))
    }
    of_turns = [(data["event_id"], kind) for kind, data in deliveries if kind != "job.ended"]
    assert sorted(of_turns) == sorted(expected.items())

    # A job may also have been killed before its call had a result.
    jobs = Counter(data["job_id"] for kind, data in deliveries if kind == "job.ended")
    outputs = " ".join(event["output"] for event in events if event["type"] == "tool_result")
    assert set(re.findall(r"job-[0-9a-f]{8}", outputs)) <= jobs.keys()
    assert set(jobs.values()) <= {1}

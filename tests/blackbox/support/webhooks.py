"""Webhooks, as a product's backend uses them."""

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

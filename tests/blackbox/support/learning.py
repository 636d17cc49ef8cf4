"""A light model that proposes what a test needs."""

import json

LIGHT = "light-model"


def fact(content, quotation, value, attribute="", subject="user"):
    return dict(subject=subject, attribute=attribute, value=value, content=content, quotation=quotation)


def employer(name, quotation):
    return fact(f"The user works at {name}.", quotation, name, "employer")


def teach(fake, **lessons):
    """The light model proposes the same, whatever it reads."""
    fake.respond = lambda _: f"```json\n{json.dumps(lessons)}\n```"


def batch_requests(fake):
    return [request for request in fake.requests if request.model == LIGHT]

"""The makers' SDKs are given the Engine's conversation, and must send the same fake the same request."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from blackbox.support.replies import bash
from fakes.provider import FakeProvider, Reply, aws

KEY = FakeProvider.api_key
SESSION_TOKEN = "a-session-token"
SIGNED = {
    "LLM_API_KEY": None,
    "AWS_ACCESS_KEY_ID": aws.ACCESS_KEY_ID,
    "AWS_SECRET_ACCESS_KEY": aws.SECRET_ACCESS_KEY,
    "AWS_SESSION_TOKEN": SESSION_TOKEN,
}
TOKEN = {"LLM_API_KEY": None, "LLM_TOKEN_COMMAND": f"echo {KEY}"}
PLACES = {"AWS_REGION": "eu-west-1", "GOOGLE_CLOUD_PROJECT": "shop", "GOOGLE_CLOUD_LOCATION": "global"}
CASES = {
    "bedrock-key": ("anthropic.claude-sonnet-5-5", {}),
    "bedrock-signed": ("anthropic.claude-sonnet-5-5", SIGNED),
    "vertex-claude": ("claude-haiku-4-5@20251001", TOKEN),
    "vertex-gemini": ("gemini-3.8-flash", TOKEN),
    "azure-claude-key": ("claude-sonnet-5-5", {}),
    "azure-claude-token": ("claude-sonnet-5-5", TOKEN),
    "azure-openai-key": ("gpt-6.1-sol", {}),
    "azure-openai-token": ("gpt-6.1-sol", TOKEN),
}
HEADERS = [
    "authorization",
    "x-api-key",
    "api-key",
    "x-goog-api-key",
    "x-amz-security-token",
    "anthropic-version",
]


def authentication(request):
    """A signature covers the time and each client's own headers, so the fake's verdict stands for it."""
    headers = {name: request.headers.get(name) for name in HEADERS}
    return headers | ({"authorization": request.aws_scope} if request.aws_scope else {})


@pytest.mark.parametrize("client", CASES)
def test_address_authentication_and_body_match(new_engine, fake, client):
    model, settings = CASES[client]
    # OpenAI's Azure client always names a version, so the Engine is given the same.
    base_url = f"{fake.url}/openai/v1?api-version=preview" if "openai" in client else fake.url
    cloud = {"LLM_PROVIDER": client.split("-")[0], "LLM_MODEL": model, "LLM_BASE_URL": base_url}
    fake.queue(Reply(thinking="Run it.", calls=bash("echo hi").calls), "Done.", "Hello from the fake.")
    new_engine(**cloud | PLACES | settings).start().turn("go", effort="high").completed()
    ours = fake.requests[1]

    keys = {
        "awsAccessKey": aws.ACCESS_KEY_ID,
        "awsSecretAccessKey": aws.SECRET_ACCESS_KEY,
        "awsSessionToken": SESSION_TOKEN,
    }
    order = {"url": fake.url, "key": KEY, "aws": keys, "model": model, "body": ours.body}
    run = subprocess.run(
        ["node", Path(__file__).with_name("send.cjs"), client],
        input=json.dumps(order),
        env={"PATH": os.environ["PATH"]},
        capture_output=True,
        text=True,
    )
    assert "Hello from the fake." in run.stdout, run.stderr
    theirs = fake.requests[2]

    assert ours.path == theirs.path
    assert authentication(ours) == authentication(theirs)
    assert ours.body == theirs.body

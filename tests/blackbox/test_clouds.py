"""Bedrock, Vertex and Azure. tests/cloud_sdks compares the same requests with those of the makers' SDKs."""

import pytest

from blackbox.support.catalog import write_files
from blackbox.support.images import block
from blackbox.support.replies import bash
from fakes.provider import FakeProvider, HttpError, Reply, aws

KEY = FakeProvider.api_key
AWS_KEYS = {
    "LLM_API_KEY": None,
    "AWS_REGION": "eu-west-1",
    "AWS_ACCESS_KEY_ID": aws.ACCESS_KEY_ID,
    "AWS_SECRET_ACCESS_KEY": aws.SECRET_ACCESS_KEY,
}
PROJECT = {"GOOGLE_CLOUD_PROJECT": "shop", "GOOGLE_CLOUD_LOCATION": "global"}
PUBLISHERS = "/v1/projects/shop/locations/global/publishers"


@pytest.fixture
def on_cloud(new_engine, fake):
    def make(cloud, model=None, **settings):
        return new_engine(
            **{"LLM_PROVIDER": cloud, "LLM_MODEL": model, "LLM_BASE_URL": fake.url} | PROJECT | settings
        )

    return make


@pytest.mark.parametrize(
    ("cloud", "model", "path", "header", "value"),
    [
        ("bedrock", None, "/anthropic/v1/messages", "authorization", f"Bearer {KEY}"),
        (
            "vertex",
            "claude-haiku-4-5@20251001",
            f"{PUBLISHERS}/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict",
            "authorization",
            f"Bearer {KEY}",
        ),
        (
            "vertex",
            "gemini-3.8-flash",
            f"{PUBLISHERS}/google/models/gemini-3.8-flash:streamGenerateContent?alt=sse",
            "authorization",
            f"Bearer {KEY}",
        ),
        ("azure", "claude-sonnet-5-5", "/anthropic/v1/messages", "x-api-key", KEY),
        ("azure", "gpt-6.1-sol", "/openai/v1/responses", "api-key", KEY),
    ],
)
def test_a_turn_runs_on_each_cloud_with_the_makers_limits_and_prices(
    on_cloud, fake, cloud, model, path, header, value
):
    engine = on_cloud(cloud, model, MAX_USD_PER_DAY=10).start()
    fake.queue(Reply(thinking="Run it.", calls=bash("echo hi").calls), "Done.")
    events = engine.turn("go", effort="high").completed()

    assert fake.paths == [path] * 2
    credentials = {"authorization", "x-api-key", "api-key", "x-goog-api-key"} & set(fake.requests[1].headers)
    assert (credentials, fake.requests[1].headers[header]) == ({header}, value)
    assert fake.requests[1].thinking and fake.requests[1].max_tokens > 60_000
    assert events.of("usage")[0]["cost_usd"] > 0


@pytest.mark.parametrize(
    ("model", "service", "token"),
    [
        ("anthropic.claude-sonnet-5-5", "bedrock-mantle", None),
        ("eu.anthropic.claude-sonnet-5-5", "bedrock", "a-session-token/+="),
    ],
)
def test_bedrock_requests_are_signed_and_the_secret_stays_secret(on_cloud, fake, model, service, token):
    engine = on_cloud("bedrock", model, **AWS_KEYS, AWS_SESSION_TOKEN=token).start()
    (engine.workspace / "key").write_text(aws.SECRET_ACCESS_KEY)
    fake.queue(bash("env; cat key"), "Done.")
    engine.turn("go", media=[block(b"%PDF" * 400_000, "application/pdf", "document")]).completed()

    assert [request.aws_scope for request in fake.requests] == [("eu-west-1", service)] * 2
    assert fake.requests[0].headers.get("x-amz-security-token") == token
    assert aws.SECRET_ACCESS_KEY not in fake.requests[1].text


def test_a_deployment_takes_the_facts_of_the_model_behind_it(on_cloud, fake, catalog):
    write_files(catalog, {"models.json": {"models": {"azure:support": {"base_model": "claude-haiku-4-5"}}}})
    fake.queue("Hello.")
    [usage] = on_cloud("azure", "support", CATALOG_DIR=catalog).start().turn("go").completed().of("usage")
    assert (fake.requests[0].wire, fake.requests[0].model, usage["cost_usd"] > 0) == (
        "anthropic",
        "support",
        True,
    )


@pytest.mark.parametrize(("cloud", "model"), [("bedrock", None), ("vertex", None), ("azure", "gpt-6.1-sol")])
def test_a_token_that_expires_is_fetched_again_and_is_never_shown(on_cloud, fake, tmp_path, cloud, model):
    token, runs = tmp_path / "token", tmp_path / "runs"
    command = f"echo run >> {runs}; cat {token}"
    engine = on_cloud(cloud, model, LLM_API_KEY=None, LLM_TOKEN_COMMAND=command).start()
    fake.accepted_keys = {"the-first-access-token", "the-second-access-token"}
    fake.respond = "Hello."
    token.write_text("the-first-access-token\r\n")
    for stream in [engine.send("go", task_id) for task_id in "abc"]:
        stream.finish().completed()
    assert runs.read_text() == "run\n"

    token.write_text("the-second-access-token\n")
    expired = HttpError(401, "The token has expired.")
    fake.objection = lambda request: "first" in request.headers["authorization"] and expired
    engine.turn("Is it the-first-access-token or the-second-access-token?").completed()
    assert fake.requests[-1].headers["authorization"] == "Bearer the-second-access-token"
    engine.turn("It is the-second-access-token.", "next").completed()
    assert "access-token" not in fake.requests[-1].messages[-1].texts[0]

    fake.objection = lambda request: expired
    assert engine.turn("go").error["details"]["reason"] == "auth"
    assert runs.read_text() == "run\n" * 3


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo Log in first >&2; exit 3", "code 3: Log in first"),
        ("echo one two", "one token"),
        ("true", "one token"),
    ],
)
def test_a_token_command_that_fails_is_named_with_its_cause(on_cloud, fake, command, cause):
    message = on_cloud("vertex", LLM_TOKEN_COMMAND=command).start().turn("go").error["message"]
    assert "LLM_TOKEN_COMMAND" in message and cause in message
    assert fake.paths == []


def test_extra_headers_and_tokens_go_to_the_main_provider_alone(new_engine, fake):
    headers = '{"X-Team": "search and rescue", "X-Gateway-Auth": "Bearer key-of-the-gateway"}'
    engine = new_engine(LLM_EXTRA_HEADERS=headers, LLM_TOKEN_COMMAND=f"echo {KEY}").start()
    fake.respond = "Hello."
    engine.turn("search and rescue, key-of-the-gateway").completed()
    engine.turn("go", model="gemini:gemini-3.8-flash").completed()

    main, other = fake.requests
    assert (main.headers["x-team"], main.headers["x-gateway-auth"]) == (
        "search and rescue",
        "Bearer key-of-the-gateway",
    )
    assert main.messages[0].texts[0] == "search and rescue, [REDACTED:engine-credential]"
    assert not {"x-team", "x-gateway-auth", "authorization"} & set(other.headers)


@pytest.mark.parametrize(
    "headers", ["X-Team: a", "[]", '{"X-Team": 1}', '{"X Team": "a"}', '{"X-Team": "a\\r\\nHost: b"}']
)
def test_unusable_extra_headers_stop_the_boot(new_engine, headers):
    run = new_engine(LLM_EXTRA_HEADERS=headers).cli("serve")
    assert run.returncode != 0 and "LLM_EXTRA_HEADERS" in run.stderr


@pytest.mark.parametrize(
    ("cloud", "names"),
    [
        ("bedrock", ["AWS_REGION", "AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID"]),
        ("vertex", ["GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "LLM_TOKEN_COMMAND"]),
        ("azure", ["AZURE_RESOURCE", "AZURE_API_KEY", "LLM_TOKEN_COMMAND", "LLM_MODEL"]),
    ],
)
def test_doctor_names_what_a_cloud_is_missing(new_engine, on_cloud, fake, cloud, names):
    run = new_engine(**dict.fromkeys(fake.env()) | {"LLM_PROVIDER": cloud}).cli("doctor", "--offline")
    assert run.returncode == 1 and all(name in run.stdout for name in names), run.stdout

    fake.respond = Reply(thinking="Hm.", stop="max_tokens")
    run = on_cloud(cloud, "claude-sonnet-5-5").cli("doctor")
    assert run.returncode == 0 and f"{cloud}:claude-sonnet-5-5 answers" in run.stdout
